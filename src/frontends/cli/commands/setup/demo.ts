import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { Verification } from '../../../../archive/verify.js';
import { packageFile } from '../../../../platform/package-files.js';
import type { Runtime } from '../../../../runtime/interface.js';
import { loadRuntime } from '../../../../runtime/load-runtime.js';
import type { SessionOptions } from '../../../../session/options.js';
import type { Session } from '../../../../session/session.js';
import { type ScriptedModel, startScriptedModel } from '../../../../testing/scripted-model.js';
import { type Line, styled } from '../../../views/layout.js';
import { findingsLines } from '../../../views/reports/bisect.js';
import { cacheLines } from '../../../views/reports/cache.js';
import { treeLines } from '../../../views/reports/tree.js';
import { matchLines } from '../../../views/reports/why.js';
import type { CommandDefinition } from '../../command.js';
import { INTERRUPTED, onInterrupt } from '../../interrupt.js';
import { isSandboxUnavailable } from '../../one-turn.js';
import { showProgress } from '../../output/progress.js';
import { print, report, show } from '../../output/terminal.js';
import { ownCommand } from '../../own-command.js';
import { replayLines } from '../reading/replay.js';
import { describeVerification } from '../reading/verify.js';
import { type DemoScript, type DemoTurn, demoModel, type PlantedCause } from './demo-script.js';

const MODEL = 'compatible/scripted-demo';
const CONTEXT_WINDOW = 200_000;
const PRICE = { input: 3, cacheRead: 0.3, output: 15 };

export const demoCommand: CommandDefinition = {
  name: 'demo',
  description: 'watch a scripted model fix a test with the real tools; needs no key and no network',
  action: demo,
};

async function demo(): Promise<number> {
  const signal = onInterrupt();
  const fixture = packageFile('fixtures/demo');
  const script: DemoScript = JSON.parse(readFileSync(join(fixture, 'script.json'), 'utf8'));

  const runtime = await startDemoRuntime();
  const model = await startScriptedModel(demoModel(script), { cache: true });
  const cwd = mkdtempSync(join(tmpdir(), 'verbatim-demo-'));
  try {
    cpSync(join(fixture, 'project'), cwd, { recursive: true });
    print('The model in this demo is scripted, and so are its cache and its price. The tools, the HTTP and the log');
    print('are real. It works on a temporary copy of a sample project.');

    const { listeners } = showProgress(process.stdout);
    const session = await openInSandbox(runtime, { model: MODEL, baseUrl: model.baseUrl, cwd, ...listeners });
    for (const turn of script.turns) {
      const exitCode = await playTurn(runtime, session, turn, signal);
      if (exitCode !== 0) return exitCode;
    }
    const logHolds = await questionTheLog(runtime, session.id, script.question, model);
    const isFound = await findPlantedCause(runtime, session.id, script.planted, signal);
    if (signal.aborted) return INTERRUPTED;

    showNextSteps();
    return logHolds && isFound ? 0 : 1;
  } finally {
    await Promise.all([runtime.dispose(), model.close()]);
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** The sample's tests need this Node on the PATH, and the scripted model needs nobody's key. */
async function startDemoRuntime(): Promise<Runtime> {
  const { createRuntime } = await loadRuntime();
  const PATH = [process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
  const config = { models: { [MODEL]: { price: PRICE, contextWindow: CONTEXT_WINDOW } } };
  return createRuntime({ env: { ...process.env, PATH }, keys: { compatible: '' }, config });
}

/** The demo's commands are fixed, so they may run unconfined where no sandbox works. */
async function openInSandbox(runtime: Runtime, options: SessionOptions): Promise<Session> {
  try {
    const session = await runtime.open({ ...options, sandbox: 'workspace-write' });
    print('Its commands run in the sandbox.');
    return session;
  } catch (error) {
    if (!isSandboxUnavailable(error)) throw error;
    print(`No sandbox works here, so its fixed commands run unconfined. "${ownCommand()} doctor" has the remedy.`);
    return runtime.open({ ...options, sandbox: 'off' });
  }
}

/** Runs one turn of the script, and gives 0 if the demo can go on. */
async function playTurn(runtime: Runtime, session: Session, turn: DemoTurn, signal: AbortSignal): Promise<number> {
  const { prompt, appendSystem } = turn;
  if (appendSystem) print(`\nNow a deliberate mistake: --append-system "${appendSystem}" in mid-session.`);
  await session.configure({ appendSystem });

  show(['', styled('bold', `> ${prompt}`)]);
  const { status, text, error } = await session.run(prompt, { signal });
  if (status === 'cancelled') return INTERRUPTED;

  // A script says the same whatever happens, so the log decides whether the test passed.
  const [tester] = (await runtime.tree(session.id)).children;
  const lastResult = tester && (await runtime.log(tester.id)).findLast((event) => event.type === 'tool/result');
  if (error || lastResult?.data.outcome !== 'ok') {
    const cause = error?.message ?? "the sample's test did not pass.";
    report(`verbatim: The demo failed: ${cause} See "${ownCommand()} log ${tester?.id ?? session.id}".`);
    return 1;
  }
  print(text);
  return 0;
}

/** Asks the log what a user would, and says whether its checks hold. */
async function questionTheLog(runtime: Runtime, session: string, text: string, model: ScriptedModel): Promise<boolean> {
  const verification = await runtime.verify(session);
  const replay = await runtime.replay(session);
  const isAsReceived = await equalsReceived(runtime, verification, model);
  const comparison = `They ${isAsReceived ? 'equal' : 'DIFFER FROM'} what the server received.`;
  const { matches } = await runtime.why(session, text);

  const verbatim = ownCommand();
  show([
    ...asTyped(`${verbatim} verify last`, [`${describeVerification(verification)} ${comparison}`]),
    ...asTyped(
      `${verbatim} why last "${text}"`,
      matches.flatMap((match) => matchLines(match)),
    ),
    ...asTyped(`${verbatim} cache last`, cacheLines(await runtime.cache(session))),
    ...asTyped(`${verbatim} tree last`, treeLines(await runtime.tree(session))),
    ...asTyped(`${verbatim} replay last`, replayLines(replay)),
  ]);
  return isAsReceived && verification.ok && replay.ok;
}

/** Runs a real search against the scripted model, and says whether it names the planted line. */
async function findPlantedCause(runtime: Runtime, session: string, planted: PlantedCause, signal: AbortSignal) {
  const { request, line, match } = planted;
  print(`\nThe fix came with "${match}", which nobody asked for. What made the model do that? Here the model is`);
  print('scripted to act on one planted line, nine times in ten. The search does not know which line.');

  const result = await runtime.bisect(session, request, { match, signal });
  const sent = `It sent request ${request} again ${result.usage.requests} times, and ran no tool.`;
  show(asTyped(`${ownCommand()} bisect last ${request} --match ${match}`, [...findingsLines(result), sent]));
  return result.causes.some(({ excerpt }) => excerpt.includes(line));
}

function showNextSteps(): void {
  const verbatim = ownCommand();
  show([
    '',
    `"${verbatim} rm last" removes the demo, and its scripted cost with it.`,
    `Use a real model: DEEPSEEK_API_KEY=... ${verbatim} run "Fix the failing test". "${verbatim} doctor" finds keys and local servers.`,
  ]);
}

/** Says whether the requests that the log rebuilds are exactly those that the scripted server received. */
async function equalsReceived(runtime: Runtime, { requests }: Verification, model: ScriptedModel): Promise<boolean> {
  const rebuilt = await Promise.all(requests.map(({ session, n }) => runtime.request(session, n)));
  return (
    model.received.length === rebuilt.length &&
    model.received.every(({ body }) => rebuilt.some((request) => body.equals(request.body)))
  );
}

/** Shows a command as if the user had typed it, and its output without empty lines. */
function asTyped(command: string, output: Line[]): Line[] {
  return ['', styled('bold', `$ ${command}`), ...output.filter(Boolean)];
}
