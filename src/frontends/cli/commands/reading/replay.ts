import { resolve } from 'node:path';
import type { Command } from 'commander';
import { SANDBOXES } from '../../../../events/rights.js';
import { counted } from '../../../../events/texts.js';
import { type Divergence, describePlace } from '../../../../replay/divergence.js';
import type { Replay, ReplayOptions } from '../../../../replay/replay.js';
import { isFolderName, type ReplayResult, type ReplaySuite } from '../../../../replay/suite.js';
import type { Runtime } from '../../../../runtime/interface.js';
import { type Line, styled } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';
import { choiceOption, collect, JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { printJson, report, show } from '../../output/terminal.js';
import { addCompositionFlags } from '../../setting-flags.js';
import { withRuntime } from '../../with-runtime.js';
import { changeLines } from './diff.js';

export const replayCommand: CommandDefinition = {
  name: 'replay',
  description: 'run sessions again on their recorded replies, and compare each request',
  declare: (command) => addToolFlags(addReplayFlags(addCompositionFlags(command))).option(...JSON_FLAG),
  action: replay,
};

function addReplayFlags(command: Command): Command {
  return command
    .argument('<session>', `${SESSION}, or the path of an export or of a folder of them`)
    .argument('[more...]', 'further sessions, exports or folders')
    .option('--current', "use today's config, plugins and instruction files")
    .option('--cwd <dir>', 'the workspace that --current reads and --run-tools copies (default: this folder)')
    .option('--system <text>', 'in place of the recorded system prompt')
    .option('--append-system <text>', 'in place of the recorded one')
    .option('--update', 'accept the changes: rewrite the exported files, and keep their replies')
    .option('--summary', 'report as for several, even if there is only one')
    .option('--junit <file>', 'also write a JUnit report');
}

function addToolFlags(command: Command): Command {
  return command
    .option('--run-tools', 'run the real tools in a copy of the workspace, and compare their results and files')
    .option(
      '--mask <pattern>',
      'what may differ there: times, paths, or a regular expression; may be repeated',
      collect,
    )
    .option('--skip-tool <name>', 'a tool not to run; may be repeated', collect)
    .addOption(choiceOption('--sandbox <mode>', 'what the tools may write (default: workspace-write)', SANDBOXES))
    .option('--network', 'let the tools use the network')
    .option('--writable <dir>', 'one more folder that the tools may write', collect)
    .option('--allow <rule>', 'approve in advance, as in "host(example.com)"', collect)
    .option('--deny <rule>', 'refuse, as in "read(.env)"', collect)
    .option('--pass-env <name>', 'give the tools a variable although it holds a key', collect);
}

type ReplayFlags = JsonFlag & ReplayOptions & { summary?: boolean };

async function replay(first: string, more: string[], { json, summary, ...flags }: ReplayFlags): Promise<number> {
  const notices = new Set<string>();
  const options = { ...flags, onNotice: (text: string) => notices.add(text) };
  const result = await withRuntime<Replay | ReplaySuite>({}, async (runtime) => {
    const isSuite = summary || more.length > 0 || (await isFolder(runtime, first));
    return isSuite ? runtime.replay([first, ...more], options) : runtime.replay(first, options);
  });

  for (const text of notices) report(`Warning: ${text}`);
  if (json) printJson(result);
  else show('results' in result ? suiteLines(result) : replayLines(result));

  const replays = 'results' in result ? result.results : [result];
  if (!json && flags.current && replays.some(({ divergence }) => divergence && !divergence.call)) {
    report(`Instruction files were read from ${resolve(flags.cwd ?? '.')}. --cwd names another folder.`);
  }
  return result.ok ? 0 : 1;
}

function isFolder(runtime: Runtime, name: string): Promise<boolean> {
  return isFolderName(name, async (prefix) => (await runtime.sessions()).some(({ id }) => id.startsWith(prefix)));
}

/** Shows that a replay sent the recorded bytes, or where it first did not. */
export function replayLines({ requests, calls, divergence, accepted }: Replay): Line[] {
  if (divergence) return divergenceLines(divergence, 'DIVERGED');
  if (accepted) return divergenceLines(accepted, 'UPDATED');

  const ofRequests = `: the replay made ${counted(requests, 'request')}, each with the recorded bytes.`;
  const ofCalls = calls === undefined ? '' : ` It ran ${counted(calls, 'call')}, with the recorded results and files.`;
  return [[styled('green', 'OK'), ofRequests + ofCalls]];
}

function divergenceLines(divergence: Divergence, verdict: 'DIVERGED' | 'UPDATED', name = ''): Line[] {
  const { changes, diff } = divergence;
  const details = changes.length > 0 ? changes.flatMap(changeLines) : [diff];
  const colour = verdict === 'DIVERGED' ? 'red' : 'yellow';
  const lead = verdict === 'DIVERGED' ? name : `${name} what first differed`;
  return [...details, [styled(colour, verdict), `${lead} ${oneLine(describePlace(divergence))}`]];
}

function suiteLines({ ok, results }: ReplaySuite): Line[] {
  const count = (isCounted: (result: ReplayResult) => unknown) => results.filter(isCounted).length;
  const counts = {
    passed: count((result) => result.ok && !result.accepted),
    updated: count(({ accepted }) => accepted),
    diverged: count(({ divergence }) => divergence),
    'ended in an error': count(({ error }) => error),
  };
  const tally = Object.entries(counts)
    .filter(([, number]) => number > 0)
    .map(([word, number]) => `${number} ${word}`);
  const verdict = ok ? styled('green', 'OK') : styled('red', 'FAILED');
  return [
    ...results.flatMap(resultLines),
    '',
    [verdict, `: of ${counted(results.length, 'replay')}, ${tally.join(', ')}.`],
  ];
}

function resultLines({ name, requests, calls, divergence, accepted, error }: ReplayResult): Line[] {
  const label = ` ${oneLine(name)}:`;
  if (error) return [[styled('red', 'ERROR'), `${label} ${oneLine(error.message)}`]];
  if (divergence) return divergenceLines(divergence, 'DIVERGED', label);
  if (accepted) return divergenceLines(accepted, 'UPDATED', label);

  const ofCalls = calls === undefined ? '' : `, ${counted(calls, 'call')}`;
  return [[styled('green', 'OK'), `${label} ${counted(requests, 'request')}${ofCalls}`]];
}
