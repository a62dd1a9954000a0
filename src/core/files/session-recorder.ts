import type { ChangeAuthor } from '../../events/vocabulary/files.js';
import { unlessAborted } from '../../platform/abort.js';
import type { LogWriter } from '../log/log-writer.js';
import type { Work } from './recorder/causes.js';
import type { WorkspaceRecorder } from './recorder/workspace-recorder.js';

/** Work of one session that may change files. By default it begins at the session's last event. */
export type Activity = Pick<ChangeAuthor, 'type' | 'call' | 'tool'> &
  Pick<Work, 'path' | 'isFileTool'> & { seq?: number };

/** Tells the recorder of a workspace what one session is doing in it. */
export class SessionRecorder {
  readonly workspace: WorkspaceRecorder;
  readonly #ownLog: LogWriter;
  /** For each call that may write, the commands that were started while it ran, and have not ended. */
  readonly #commands = new Map<Work, Set<Promise<unknown>>>();
  #activities = 0;
  #isInTurn = false;

  constructor(ownLog: LogWriter, workspace: WorkspaceRecorder) {
    this.#ownLog = ownLog;
    this.workspace = workspace;
  }

  /** The log that has the workspace's history. It may be an ancestor's. */
  get log(): LogWriter {
    return this.workspace.place.log;
  }

  /** Logs what has changed so far. */
  catchUp(): Promise<void> {
    return this.workspace.catchUp();
  }

  /** Logs the changes that are known already, so that they share a commit with what is staged. A cancel ends the wait. */
  logNoticed(signal: AbortSignal): Promise<void> {
    return unlessAborted(signal, () => this.workspace.logNoticed());
  }

  /** Catches up, and then runs a task that logs its own changes. The task must not wait for the recorder. */
  whilePaused<T>(task: () => Promise<T>): Promise<T> {
    return this.workspace.whilePaused(task);
  }

  /** Runs a task, and logs what changes meanwhile as its doing. A cancel ends the wait for the baseline. */
  async during<T>(
    { path, isFileTool, ...activity }: Activity,
    signal: AbortSignal,
    task: () => Promise<T>,
  ): Promise<T> {
    const { lease, state } = this.#ownLog;
    const request = state.requests.count || undefined;
    const work = { author: { session: lease.session, seq: state.seq, request, ...activity }, path, isFileTool };

    let hasStarted = false;
    await unlessAborted(signal, async () => {
      await this.workspace.start(work);
      hasStarted = true;
    });
    if (activity.type === 'call') this.#commands.set(work, new Set());
    this.#activities++;
    try {
      return await task();
    } finally {
      this.#activities--;
      const ended = this.#end(work);
      if (hasStarted) await ended;
    }
  }

  /** Runs a command of the session's world. One that outlives its call is a job, and one between steps is a hook. */
  runCommand<T>(signal: AbortSignal, command: () => Promise<T>): Promise<T> {
    const isBetweenSteps = this.#ownLog.state.turn?.calls.size === 0 && this.#activities === 0;
    if (isBetweenSteps) return this.during({ type: 'hook' }, signal, command);

    const running = command();
    const ofLatestCall = [...this.#commands.values()].at(-1);
    const forget = () => ofLatestCall?.delete(running);
    ofLatestCall?.add(running);
    running.then(forget, forget);
    return running;
  }

  /** Logs what has changed since the last turn. That is the user's time, even while a job is running. */
  async beginTurn(): Promise<void> {
    await this.catchUp();
    this.#isInTurn = true;
  }

  async endTurn(): Promise<void> {
    await this.catchUp();
    this.#isInTurn = false;
  }

  #end(work: Work): Promise<void> {
    const commands = [...(this.#commands.get(work) ?? [])];
    this.#commands.delete(work);
    if (commands.length === 0) return this.workspace.end(work);

    const job: Work = { author: { ...work.author, type: 'job' }, isExcused: () => !this.#isInTurn };
    const ended = this.workspace.end(work, job);
    void Promise.allSettled(commands).then(() => this.workspace.end(job));
    return ended;
  }
}

/** Runs a task as recorded work, or just runs it if nothing is recorded. */
export function recorded<T>(
  { recorder, signal }: { recorder?: SessionRecorder; signal: AbortSignal },
  activity: Activity | false,
  task: () => Promise<T>,
): Promise<T> {
  return recorder && activity ? recorder.during(activity, signal, task) : task();
}
