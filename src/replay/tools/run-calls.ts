import { openWorkspace } from '../../changes/open-workspace.js';
import { workspace as findWorkspace } from '../../config/resolve-settings.js';
import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { type Call, imagesOf, textOf, textParts } from '../../events/content.js';
import { flagName } from '../../events/declare-setting.js';
import { VerbatimError } from '../../events/errors.js';
import { parseObject } from '../../events/json.js';
import type { FileChange, FileState } from '../../events/vocabulary/files.js';
import type { EventOf } from '../../events/vocabulary.js';
import { runAll } from '../../kernel/run-all.js';
import { IN_MEMORY } from '../../providers/store/sqlite/file.js';
import { openSqlite } from '../../providers/store/sqlite/open.js';
import type { SessionServices } from '../../session/services.js';
import type { WorkspaceFiles } from '../../workspace/workspace-files.js';
import type { Divergence } from '../divergence.js';
import { recordedSelection } from '../plan.js';
import type { PlayOptions } from '../play-session.js';
import { CallRunner } from './call-runner.js';
import { Comparer } from './comparer.js';
import { compileMasks, moveFolder } from './masks.js';
import { type ContentSources, putFiles } from './recorded-files.js';
import { type RecordedCall, type RecordedWork, readRecordedWork } from './recorded-work.js';
import { optionsForCalls, type ToolRights } from './session-options.js';
import { withWorkspaceCopy } from './workspace-copy.js';

/** The options that only a replay with `runTools` has. */
export interface ToolOptions extends ToolRights {
  /** What may differ in results and files: `times`, `paths`, or whatever a regular expression matches. */
  mask?: (string | RegExp)[];
  /** The names of tools whose calls are not run again. */
  skipTool?: string[];
}

const TOOL_OPTIONS = ['mask', 'skipTool', 'sandbox', 'network', 'writable', 'allow', 'deny', 'passEnv'] as const;

type RunOptions = PlayOptions & ToolOptions & { update?: boolean };

/** A recorded result with today's text. */
export interface NewResult {
  result: EventOf<'tool/result'>;
  divergence: Divergence;
}

/** What came of running a recording's calls again. */
export interface ToolRun {
  /** How many calls ran before the divergence. */
  calls: number;
  divergence: Divergence | undefined;
  /** With `update`, the results that differ only in their text. These are no divergence then. */
  newResults: NewResult[];
}

/** Throws if an option for the tools is wrong, or would be ignored. */
export function checkToolOptions(options: ToolOptions & { runTools?: boolean }): void {
  compileMasks(options.mask);
  const given = TOOL_OPTIONS.find((name) => options[name] !== undefined);
  if (given && !options.runTools) throw new VerbatimError('usage', `--${flagName(given)} needs --run-tools.`);
}

/** Runs the recorded calls with today's tools, in a copy of the workspace, up to the first result or file that differs. */
export async function runRecordedCalls(
  services: SessionServices,
  { logs, sessions }: { logs: ReadableLogs; sessions: string[] },
  options: RunOptions,
): Promise<ToolRun> {
  const { configLoader } = services;
  const warn = (text: string) => options.onNotice?.(text);
  const work = await readRecordedWork(logs, sessions, options.skipTool);
  const skipped = work.skippedTools.join(', ');
  if (skipped) warn(`Some calls of session ${sessions[0]} were not run again: ${skipped}.`);

  const configured = work.steps.find((step) => step.type === 'call')?.configured;
  if (!configured) return { calls: 0, divergence: undefined, newResults: [] };
  if (!work.hasAllChanges) {
    warn(`Session ${sessions[0]} did not record all changes to files. The rest are neither taken back nor compared.`);
  }

  const workspace = findWorkspace(options.cwd ?? '.');
  const commit = work.history.baselines[0]?.data.commit;
  const isSandboxed = options.sandbox !== 'off';
  const source = { workspace, configured, needsRepository: commit !== undefined, isSandboxed, warn };
  return withWorkspaceCopy(configLoader, source, async (folder) => {
    const copy = await openWorkspace(configLoader, folder, configured);
    const store = await openSqlite(IN_MEMORY);
    const rerun = new Rerun(
      { ...services, store },
      work,
      { copy, recorded: { logs, workspace, commit, configLoader } },
      options,
    );
    try {
      return await rerun.run();
    } finally {
      await runAll([() => rerun.close(), () => store.close()]);
    }
  });
}

interface Files {
  copy: WorkspaceFiles;
  recorded: ContentSources;
}

/** One pass over the recorded work. Each agent has a session of its own, as it had in the recording. */
class Rerun {
  readonly #services: SessionServices;
  readonly #work: RecordedWork;
  readonly #files: Files;
  readonly #options: RunOptions;
  readonly #comparer: Comparer;
  readonly #changes: FileChange[];
  readonly #finalStates: Map<string, FileState>;
  readonly #runners = new Map<string, CallRunner>();
  readonly #newResults: NewResult[] = [];

  constructor(services: SessionServices, work: RecordedWork, files: Files, options: RunOptions) {
    this.#services = services;
    this.#work = work;
    this.#files = files;
    this.#options = options;
    this.#changes = work.history.changes.flatMap(({ data }) => data.changes);
    this.#finalStates = statesAfter(this.#changes);
    this.#comparer = new Comparer({
      copy: files.copy.root,
      recorded: files.recorded,
      todaysLogs: services.store,
      mask: compileMasks(options.mask),
      secrets: services.secrets,
    });
  }

  async run(): Promise<ToolRun> {
    await this.#putFiles(statesBefore(this.#changes));

    const newResults = this.#newResults;
    let calls = 0;
    for (const step of this.#work.steps) {
      if (step.type === 'given') {
        await this.#putFiles(statesAfter(step.changes));
        continue;
      }
      const divergence = await this.#runCall(step);
      if (divergence) return { calls, divergence, newResults };
      calls++;
    }
    return { calls, divergence: await this.#compareFinalFiles(), newResults };
  }

  close(): Promise<void> {
    return runAll([...this.#runners.values()].map((runner) => () => runner.close()));
  }

  async #putFiles(states: Map<string, FileState>): Promise<void> {
    for (const warning of await putFiles(this.#files.copy, states, this.#files.recorded)) {
      this.#options.onNotice?.(warning);
    }
  }

  async #runCall(recorded: RecordedCall): Promise<Divergence | undefined> {
    const runner = this.#runners.get(recorded.session) ?? (await this.#openRunner(recorded));
    const { result, changes } = await runner.run(moveCall(recorded, this.#files.copy.root));

    const divergence = await this.#comparer.compareResult(recorded, result);
    if (divergence && !this.#accept(recorded, result, divergence)) return divergence;

    const unexpected = changes.filter(({ path }) => this.#work.hasAllChanges && !this.#finalStates.has(path));
    for (const [path, state] of [...statesAfter(recorded.changes), ...statesBefore(unexpected)]) {
      const difference = await this.#comparer.compareFile(recorded, path, state);
      if (difference) return difference;
    }
    return undefined;
  }

  async #openRunner({ session, configured }: RecordedCall): Promise<CallRunner> {
    const folders = { workspace: this.#files.recorded.workspace, copy: this.#files.copy.root };
    const selection = await recordedSelection(this.#services.configLoader, configured);
    const runner = new CallRunner();
    this.#runners.set(session, runner);
    await runner.open(this.#services, optionsForCalls(this.#options, configured, selection, folders));
    return runner;
  }

  /** An update takes new text. It takes no other outcome, since the model's next reply rested on the old one. */
  #accept(recorded: RecordedCall, today: EventOf<'tool/result'>, divergence: Divergence): boolean {
    const { outcome, content, whole, original } = today.data;
    const isPlainText = !whole && !original && imagesOf(content).length === 0;
    if (!this.#options.update || !isPlainText || outcome !== recorded.result.data.outcome) return false;

    const text = this.#comparer.asRecorded(textOf(content), recorded);
    const data = { ...recorded.result.data, content: textParts(text), whole, original };
    this.#newResults.push({ result: { ...recorded.result, source: today.source, data }, divergence });
    return true;
  }

  /** This finds what jobs and overlapping calls have changed, and any file that was right only for a while. */
  async #compareFinalFiles(): Promise<Divergence | undefined> {
    for (const [path, state] of this.#finalStates) {
      const author = this.#work.lastAuthors.get(path);
      const difference = author && (await this.#comparer.compareFile(author, path, state));
      if (difference) return difference;
    }
    return undefined;
  }
}

const statesAfter = (changes: FileChange[]) => new Map(changes.map(({ path, after }) => [path, after]));

const statesBefore = (changes: FileChange[]) => new Map(changes.toReversed().map(({ path, before }) => [path, before]));

/** Where a call names the recorded workspace by its full path, it gets the copy's. */
function moveCall({ call, configured }: RecordedCall, copy: string): Call {
  const input = parseObject(call.arguments);
  const move = (_key: string, value: unknown) =>
    typeof value === 'string' ? moveFolder(value, configured.settings.cwd, copy) : value;
  return input ? { ...call, arguments: JSON.stringify(input, move) } : call;
}
