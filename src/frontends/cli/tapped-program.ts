// What `verbatim tap` knows about the programs that it starts: their servers, and how to point them at the tap.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, getPriority, setPriority } from 'node:os';
import { basename } from 'node:path';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import { baseUrl } from '../../events/settings.js';
import { findVendorByUrl } from '../../foreign/tap/recorder.js';
import { CHATGPT_BACKEND, findCodexUpstream, pointCodexAt } from './tapped-codex.js';

/** A shell reports death by a signal as this plus the signal's number. */
const SIGNAL_EXIT_BASE = 128;

/** Gives the model's server: the one that `--upstream` names, or else the one that the program would use. */
export async function chooseUpstream(named: string | undefined, command: string[]): Promise<URL> {
  const text = named ?? (await usualUpstream(command));
  if (!text) {
    throw new VerbatimError('usage', 'Name the model’s server with --upstream, such as https://api.anthropic.com.');
  }
  const { data, error } = baseUrl.safeParse(text);
  if (error) throw new VerbatimError('usage', `The upstream is wrong: ${error.issues[0]?.message}.`);
  return new URL(data);
}

/** Runs a program that is pointed at the tap, and gives its exit code. */
export async function runThroughTap([program = '', ...args]: string[], upstream: URL, tapUrl: string): Promise<number> {
  const variables = tapVariables(upstream, tapUrl);
  const isCodex = basename(program) === 'codex';
  const allArgs = isCodex ? await pointCodexAt(openAiBaseUrl(upstream, tapUrl), args, process.env) : args;
  const child = spawn(program, allArgs, { stdio: 'inherit', env: { ...process.env, ...variables } });
  lowerRecorderPriority();

  process.on('SIGINT', () => {
    // A terminal sends Ctrl-C to the program itself.
    if (!process.stdin.isTTY) child.kill('SIGINT');
  });
  for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));

  try {
    const [code, signal] = await once(child, 'exit');
    return code ?? SIGNAL_EXIT_BASE + constants.signals[signal as NodeJS.Signals];
  } catch (error) {
    const cause = systemCode(error) === 'ENOENT' ? 'it was not found. Install it, or give its path.' : messageOf(error);
    throw new VerbatimError('usage', `Cannot run ${program}: ${cause}`);
  }
}

/** Recording can wait for the program. Only on Linux does this touch one thread alone, and not the proxy's too. */
export function lowerRecorderPriority(): void {
  if (process.platform === 'linux') setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
}

async function usualUpstream(command: string[]): Promise<string | undefined> {
  const program = basename(command[0] ?? '');
  const { ANTHROPIC_BASE_URL, OPENAI_BASE_URL } = process.env;
  if (program === '') return undefined;
  if (program === 'claude') return ANTHROPIC_BASE_URL || 'https://api.anthropic.com';
  if (program === 'codex') return findCodexUpstream(command, process.env);

  const candidates = [ANTHROPIC_BASE_URL, OPENAI_BASE_URL].filter(Boolean);
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** For a known vendor, the other vendor's variable is left alone, so that its key is not sent to this one. */
function tapVariables(upstream: URL, tapUrl: string): Record<string, string> {
  const vendor = findVendorByUrl(upstream);
  const excluded = process.env.NO_PROXY ?? process.env.no_proxy;
  const noProxy = excluded === undefined ? '127.0.0.1' : `${excluded},127.0.0.1`;

  const variables: Record<string, string> = { VERBATIM_TAP_URL: tapUrl, NO_PROXY: noProxy, no_proxy: noProxy };
  // This server takes only Codex's own login, and no key of a program that Codex starts.
  if (upstream.href === CHATGPT_BACKEND) return variables;

  if (vendor !== 'openai') variables.ANTHROPIC_BASE_URL = tapUrl;
  if (vendor !== 'anthropic') variables.OPENAI_BASE_URL = openAiBaseUrl(upstream, tapUrl);
  if (vendor === 'deepseek') variables.DEEPSEEK_BASE_URL = tapUrl;
  return variables;
}

const openAiBaseUrl = (upstream: URL, tapUrl: string) => (upstream.pathname === '/' ? `${tapUrl}/v1` : tapUrl);
