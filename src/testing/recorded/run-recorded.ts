import { AssertionError } from 'node:assert';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadExport } from '../../archive/exports/export-file.js';
import { readEvents } from '../../core/log/read-log.js';
import { parseAnswer } from '../../delegation/output-parser.js';
import { textOf } from '../../events/content.js';
import { meantCallsOf } from '../../events/deferred-call.js';
import { VerbatimError } from '../../events/errors.js';
import { parseObject } from '../../events/json.js';
import type { Event } from '../../events/vocabulary.js';
import type { Environment } from '../../platform/files/home.js';
import { readChoice } from '../../platform/lenient.js';
import { describePlace } from '../../replay/divergence.js';
import type { ReplayOptions } from '../../replay/replay.js';
import type { RuntimeOptions } from '../../runtime/options.js';
import { type SessionOptions, settingsAmong } from '../../session/options.js';
import { findOtherInput } from './other-input.js';
import { record } from './record.js';
import { type TestPlace, withTestPlace } from './test-place.js';

const MODES = ['missing', 'never', 'update', 'all'] as const;

/** A session's options, and how the session is recorded and replayed. */
export interface RecordedRunOptions
  extends Omit<SessionOptions, 'resume' | 'continue' | 'cwd' | 'ssh'>,
    Pick<ReplayOptions, 'runTools' | 'mask' | 'skipTool'> {
  /** A folder with the files that the agent starts from. The agent works in a copy. The default is an empty folder. */
  cwd?: string | URL;
  /**
   * `missing` records if there is no file, `never` fails then, and `all` records anew. `update` accepts changes and
   * keeps the replies. The default is `$VERBATIM_RECORD`, or else `never` in CI and `missing` elsewhere.
   */
  record?: (typeof MODES)[number];
  /** Also keep the content of changed files, which masks and diffs of those files need. */
  files?: boolean;
  /** The options of the runtime. It has a temporary home, so your own config and store play no part. */
  runtime?: Pick<RuntimeOptions, 'config' | 'keys' | 'env' | 'ambient'>;
}

/** What a recorded session did. It is read from the file, so it is the same on the first run and on every later one. */
export interface RecordedRun {
  /** The text of the last reply. */
  text: string;
  /** That text as a value, if the session has an output schema. */
  output?: unknown;
  /** The calls that the model made, without those of its children. */
  calls: { name: string; input: unknown }[];
  events: Event[];
  /** Whether this run has asked the model. */
  wasRecorded: boolean;
}

/**
 * Runs prompts once against a real model and records them in a file. Each later run replays that file, with no key and
 * no network, and throws if the model would now be sent other bytes. Any test runner can call it.
 *
 * @example
 * const { calls } = await runRecorded('tests/refund.jsonl', 'Refund order 7.', { model, tools: [refund] });
 * assert.deepEqual(calls, [{ name: 'refund', input: { order: 7 } }]);
 */
export async function runRecorded(
  file: string | URL,
  prompts: string | string[],
  options: RecordedRunOptions = {},
): Promise<RecordedRun> {
  const { cwd, record: chosen, files, runtime = {}, runTools, mask, skipTool, mcpServers, ...session } = options;
  const path = toPath(file);
  const promptList = [prompts].flat();
  const mode = chooseMode(chosen, runtime.env ?? process.env);
  const wasRecorded = mode === 'all' || !existsSync(path);
  if (wasRecorded && mode === 'never') fail(`There is no recording ${path}.`, 'missing', 'record it');

  // A replay has no option for servers, and finds those of the config.
  const config = { ...runtime.config, mcpServers: { ...runtime.config?.mcpServers, ...mcpServers } };
  return withTestPlace(cwd === undefined ? undefined : toPath(cwd), { ...runtime, config }, async (inNewCopy) => {
    if (wasRecorded) await inNewCopy((place) => record(place, { path, prompts: promptList, session, files }));

    const exported = await loadExport(path);
    const events = await readEvents(exported, exported.sessions[0] ?? '');
    await inNewCopy(async (place) => {
      const difference = findOtherInput(events, promptList, session, place.mask);
      if (difference) fail(`${path} was recorded with ${difference}.`, 'all', 'record it again');

      const tools = runTools ? { runTools, mask, skipTool, ...rightsAmong(session) } : {};
      await assertReplays(place, path, { ...compositionAmong(session), ...tools, update: mode === 'update' });
    });
    const summary = summarise(events);
    return { ...summary, ...(await readOutput(path, summary.text, session)), events, wasRecorded };
  });
}

const toPath = (name: string | URL) => (name instanceof URL ? fileURLToPath(name) : resolve(name));

function chooseMode(chosen: string | undefined, env: Environment): (typeof MODES)[number] {
  const isInCi = !['', '0', 'false'].includes(env.CI?.toLowerCase() ?? '');
  const name = chosen ?? (env.VERBATIM_RECORD || (isInCi ? 'never' : 'missing'));
  const mode = readChoice(name, MODES);
  if (!mode)
    throw new VerbatimError('usage', `The mode of recording is one of ${MODES.join(', ')}, and not "${name}".`);
  return mode;
}

function fail(problem: string, mode: (typeof MODES)[number], purpose: string): never {
  throw new AssertionError({ message: `${problem}\nTo ${purpose}, run the test with VERBATIM_RECORD=${mode}.` });
}

/** An addition to the system prompt that the test no longer makes must not come from the log. */
function compositionAmong(session: SessionOptions): ReplayOptions {
  const { plugins, tools, without, trustProject } = session;
  return {
    plugins,
    tools,
    without,
    trustProject,
    preset: session.preset ?? undefined,
    profile: session.profile ?? undefined,
    patch: session.patch ?? undefined,
    otherSetups: session.otherSetups ?? undefined,
    system: session.system ?? '',
    appendSystem: session.appendSystem ?? '',
  };
}

function rightsAmong({ sandbox, network, writable, allow, deny, passEnv }: SessionOptions): ReplayOptions {
  const rights = Object.entries({ sandbox, network, writable, allow, deny, passEnv });
  return Object.fromEntries(rights.filter(([, value]) => value !== null));
}

async function assertReplays({ runtime, cwd }: TestPlace, path: string, options: ReplayOptions): Promise<void> {
  const { divergence } = await runtime.replay(path, { ...options, cwd, current: true });
  if (!divergence) return;
  fail(`${path} diverged ${describePlace(divergence)}\n${divergence.diff}`, 'update', 'accept the change');
}

/** A zod schema's refinements are in no recording, so the recorded answer may have ceased to fit them. */
async function readOutput(path: string, answer: string, session: SessionOptions): Promise<{ output?: unknown }> {
  const { outputSchema } = settingsAmong(session);
  if (!outputSchema) return {};

  const parsed = await parseAnswer(answer, outputSchema, session.output);
  if ('mismatch' in parsed) fail(`${path}: ${parsed.mismatch}`, 'all', 'record it again');
  return parsed;
}

function summarise(events: Event[]): Pick<RecordedRun, 'text' | 'calls'> {
  const replies = events.filter((event) => event.type === 'assistant/message').map(({ data }) => data.content);
  const calls = replies.flatMap(meantCallsOf).map((call) => {
    return { name: call.name, input: parseObject(call.arguments) ?? call.arguments };
  });

  // If the model stays silent after its calls, its answer is what it wrote with them.
  const last = events.findLast(({ type }) => type === 'assistant/message' || type === 'repair/answered');
  return { text: last?.type === 'repair/answered' ? last.data.answer : textOf(replies.at(-1) ?? []), calls };
}
