import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { messageOf, VerbatimError } from '../../../../../events/errors.js';
import { collectSecrets } from '../../../../../foreign/secrets.js';
import { findRecording } from '../../../../../foreign/tap/replay/find-recording.js';
import { TapPlayer } from '../../../../../foreign/tap/replay/player.js';
import { startReplayServer } from '../../../../../foreign/tap/replay/server.js';
import { renderLines } from '../../../../views/layout.js';
import { onInterrupt } from '../../../interrupt.js';
import { tapReplayLines } from '../../../output/tap-replay.js';
import { print, report } from '../../../output/terminal.js';
import { runThroughTap } from '../../../tapped-program.js';
import { withArchive } from '../../../with-archive.js';

export interface ReplayFlags {
  replay: string[];
  port?: number;
  strict?: boolean;
  mask?: RegExp[];
  report?: string;
}

const PLACEHOLDER_KEY = 'replay';

/** Answers a program from a recording, and then reports where its requests differ. */
export function replay(program: string[], flags: ReplayFlags): Promise<number> {
  return withArchive(async (_archive, store) => {
    const recording = await findRecording(store, flags.replay);
    const player = new TapPlayer(recording, collectSecrets(process.env), { strict: flags.strict, mask: flags.mask });

    const server = await startReplayServer(player, flags.port ?? 0);
    const served = program.length > 0 ? runOffline(program, server.url) : serveUntilStopped(server.url);
    const exitCode = await served.finally(() => server.close());

    const result = player.report();
    process.stderr.write(renderLines(tapReplayLines(result)));
    if (flags.report) await writeReport(flags.report, result);
    return flags.strict && !result.ok ? 1 : exitCode;
  });
}

async function serveUntilStopped(url: string): Promise<number> {
  const signal = onInterrupt();
  print(url);
  report('That address answers from the recording. Ctrl-C stops the tap.');
  if (!signal.aborted) await once(signal, 'abort');
  return 0;
}

/** Every vendor's address leads to the tap. A program that will not start without a key is given a placeholder. */
function runOffline([program = '', ...args]: string[], url: string): Promise<number> {
  for (const name of keyVariables(basename(program))) process.env[name] ||= PLACEHOLDER_KEY;
  process.env.DEEPSEEK_BASE_URL = url;
  const added = basename(program) === 'claude' ? claudeSettings(url) : [];
  return runThroughTap([program, ...added, ...args], new URL(url), url);
}

/** An address in Claude Code's settings.json beats the variable, and would get the requests. This flag beats both. */
function claudeSettings(url: string): string[] {
  return ['--settings', JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } })];
}

function keyVariables(program: string): string[] {
  // Claude Code asks before it uses a new API key, and takes a token with no question.
  if (program === 'claude') return process.env.ANTHROPIC_API_KEY ? [] : ['ANTHROPIC_AUTH_TOKEN'];
  return ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'CODEX_API_KEY', 'DEEPSEEK_API_KEY'];
}

async function writeReport(path: string, result: object): Promise<void> {
  try {
    await writeFile(path, `${JSON.stringify(result, null, 2)}\n`);
  } catch (error) {
    throw new VerbatimError('usage', `Cannot write ${path}: ${messageOf(error)}`);
  }
}
