import { forkSession } from '../../archive/fork.js';
import { type AgentTrace, toAgentTrace } from '../../changes/blame/agent-trace.js';
import { type Blame, blame } from '../../changes/blame/blame.js';
import { type ChangeRange, type Changes, type Patch, readChanges, readPatch } from '../../changes/changes.js';
import { readFileLog } from '../../changes/history.js';
import type { Undo, UndoOptions } from '../../changes/undo.js';
import { forkIntoFolder, type WorktreeFork, type WorktreeOptions } from '../../changes/worktree/fork.js';
import { findSession } from '../../core/log/catalog.js';
import { VerbatimError } from '../../events/errors.js';
import type { PastPrompt } from '../../projections/questions/file-history.js';
import { type FileServices, undoSession } from './undo-session.js';

const REWIND_TARGETS = ['files', 'conversation', 'both'] as const;

export interface RewindOptions extends Omit<UndoOptions, 'to'> {
  /** What goes back. The default is `both`. */
  what?: (typeof REWIND_TARGETS)[number];
}

export interface Rewind {
  /** The session to go on in. It is a new fork if the conversation has gone back. */
  session: string;
  /** The prompt that was gone back to, for the user to change and send again. */
  prompt: PastPrompt;
  /** What happened to the files. With a conflict, the conversation has not gone back either. */
  undo?: Undo;
}

/** What a runtime can do with the history of files. A `session` is an id, a unique prefix of one, or `last`. */
export interface FileMethods {
  /** Lists the net change by a session and its children, without edits from outside. */
  changes(session: string, options?: ChangeRange & { diff?: boolean }): Promise<Changes>;
  /** Gives the same changes as a patch for `git apply`. */
  patch(session: string, options?: ChangeRange): Promise<Patch>;
  /**
   * Takes back the last turn that changed files. The session is closed, or this runtime has it open and it is idle.
   * A conflict is a result, not an exception.
   *
   * @example
   * const { restored, conflicts } = await runtime.undo('last');
   */
  undo(session: string, options?: UndoOptions): Promise<Undo>;
  /**
   * Starts a session that inherits the events up to and including `at`, which by default is the last. With `worktree`,
   * its workspace is that new folder, with the files as they were then.
   */
  fork(session: string, options?: Partial<WorktreeOptions>): Promise<{ session: string } & Partial<WorktreeFork>>;
  /** Says which session, call and request wrote each line of a file. A relative path starts at the current folder. */
  blame(path: string): Promise<Blame>;
  /** Gives the same as a record in the Agent Trace format. */
  agentTrace(path: string): Promise<AgentTrace>;
  /** @internal Lists the prompts that have started a session's turns, oldest first. */
  prompts(session: string): Promise<PastPrompt[]>;
  /**
   * @internal Goes back to just before the prompt with this `seq`: in the files by an undo, and in the conversation by
   * a fork.
   */
  rewind(session: string, prompt: number, options?: RewindOptions): Promise<Rewind>;
}

export function fileMethods(runner: FileServices): FileMethods {
  const { liveStore } = runner;
  const find = (session: string) => findSession(liveStore(), session);
  return {
    changes: async (session, options = {}) => readChanges(liveStore(), await find(session), options),
    patch: async (session, options = {}) => readPatch(liveStore(), await find(session), options),
    undo: async (session, options = {}) => undoSession(runner, await find(session), options),
    fork: async (session, options = {}) => fork(runner, await find(session), options),
    blame: async (path) => blame(liveStore(), path),
    agentTrace: async (path) => toAgentTrace(liveStore(), await blame(liveStore(), path)),
    prompts: async (session) => listPrompts(runner, await find(session)),
    rewind: async (session, prompt, options = {}) => rewind(runner, await find(session), prompt, options),
  };
}

async function fork({ services }: FileServices, session: string, { worktree, ...options }: Partial<WorktreeOptions>) {
  if (worktree !== undefined) return forkIntoFolder(services, session, { ...options, worktree });
  if (options.cwd !== undefined) throw new VerbatimError('usage', 'A fork takes --cwd only with --worktree.');
  return { session: await forkSession(services.store, services.ambient, session, options.at) };
}

async function listPrompts({ liveStore }: FileServices, session: string): Promise<PastPrompt[]> {
  const { histories } = await readFileLog(liveStore(), session);
  return histories.prompts;
}

async function rewind(runner: FileServices, session: string, seq: number, options: RewindOptions): Promise<Rewind> {
  const { what = 'both', ...undoOptions } = options;
  if (!REWIND_TARGETS.includes(what)) throw new VerbatimError('usage', '"what" is files, conversation or both.');
  const prompt = (await listPrompts(runner, session)).find((one) => one.seq === seq);
  if (!prompt) throw new VerbatimError('not_found', `Event ${seq} of session ${session} is not one of its prompts.`);

  const to = prompt.before;
  const undo = what === 'conversation' ? undefined : await undoSession(runner, session, { ...undoOptions, to });
  const stays = what === 'files' || options.dryRun || undo?.conflicts.length;
  const next = stays ? session : await forkSession(runner.liveStore(), runner.services.ambient, session, to);
  return { session: next, prompt, undo };
}
