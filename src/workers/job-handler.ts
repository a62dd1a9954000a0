import { indexedSession } from '../core/log/catalog.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { foldLog } from '../core/log/read-log.js';
import { deliverDueWakeups } from '../core/log/wakeups.js';
import { endWaitingWork, withoutAgent } from '../delegation/cancel.js';
import { toProblem, VerbatimError } from '../events/errors.js';
import type { Event } from '../events/vocabulary.js';
import type { State } from '../projections/session/state.js';
import { onlyWaits } from '../projections/session/waiting.js';
import type { Job, Queue } from '../providers/store/postgres/queue.js';
import type { RuntimeInternals } from '../runtime/runtime.js';
import type { LiveSession } from '../session/live-session.js';

/** A session that kills its worker must not go on to kill every other one for ever. */
const MAX_INTERRUPTIONS = 20;

/** The codes of failures that are not the session's fault. After one of these, the session is tried again. */
const TRANSIENT_CODES = ['store_unavailable', 'store_failed', 'lease_lost', 'session_in_use', 'closed'];

/** How a worker opens its sessions. */
export interface JobOptions {
  trustProject?: boolean;
  onEvent(event: Event): void;
}

/**
 * Looks at the session that a job names, and runs it if it has work.
 * The next job for a session is always queued before the present one is removed, so that a kill cannot lose the session.
 */
export class JobHandler {
  readonly #internals: RuntimeInternals;
  readonly #queue: Queue;
  readonly #options: JobOptions;

  constructor(internals: RuntimeInternals, queue: Queue, options: JobOptions) {
    this.#internals = internals;
    this.#queue = queue;
    this.#options = options;
  }

  async handle(job: Job): Promise<unknown> {
    const indexed = await indexedSession(this.#internals.services.store, job.session);
    if (!indexed) return job.done();
    if (indexed.isOpen) return this.#checkAgainLater(job);

    const { state, interruptions } = await this.#readLog(job);
    const isUnfinished = (state.summary.isBusy || interruptions > 0) && !onlyWaits(state);
    const hasWork = isUnfinished || indexed.hasMail || this.#isWakeupDue(state);
    if (!hasWork) {
      await this.#queueNextWakeup(state);
      return job.done();
    }

    await this.#checkAgainLater(job);
    const finalState =
      interruptions < MAX_INTERRUPTIONS ? await this.#run(job.session) : await this.#giveUp(job.session, interruptions);
    return this.#queueRemainingWork(job.session, finalState);
  }

  /** Replaces the job with a later one, which finds the session if the process that runs it has died by then. */
  async #checkAgainLater(job: Job): Promise<void> {
    await this.#queue.scheduleCheck(job.session);
    await job.done();
  }

  /** Folds the log, and counts how many of the latest turns in a row a kill has interrupted. */
  async #readLog(job: Job): Promise<{ state: State; interruptions: number }> {
    let interruptions = 0;
    function visit({ type, data }: Event): void {
      if (type === 'turn/ended') interruptions = data.status === 'interrupted' ? interruptions + 1 : 0;
    }

    try {
      const { state } = await foldLog(this.#internals.services.store, job.session, { visit });
      // A turn that is still open was interrupted too, and its repair has not been logged yet.
      if (state.turn) interruptions++;
      return { state, interruptions };
    } catch (error) {
      if (!isTransient(error)) await job.done();
      throw error;
    }
  }

  #isWakeupDue(state: State): boolean {
    const time = nextWakeupTime(state);
    return time !== undefined && Date.parse(time) <= this.#internals.services.ambient.now();
  }

  async #run(id: string): Promise<State> {
    const { trustProject, onEvent } = this.#options;
    let session: LiveSession;
    try {
      session = await this.#internals.open({ resume: id, trustProject, onEvent }, { isWorker: true });
    } catch (error) {
      if (isTransient(error)) throw error;
      return this.#logFailure(id, error);
    }

    try {
      await session.untilIdle();
    } finally {
      await session.close();
    }
    return session.state;
  }

  #giveUp(id: string, interruptions: number): Promise<State> {
    const message = `It was cut off ${interruptions} times in a row, so the workers have given it up.`;
    return this.#logFailure(id, new VerbatimError('plugin', message));
  }

  /** Logs why a session cannot run as a failed turn, because that is where whoever waits for it will look. */
  #logFailure(id: string, reason: unknown): Promise<State> {
    const { services } = this.#internals;
    function failTurn(log: LogWriter): void {
      deliverDueWakeups(log, services.ambient.now());
      endWaitingWork(log, { status: 'failed', error: toProblem(reason) });
    }
    return withoutAgent(services, id, failTurn, this.#options.onEvent);
  }

  async #queueRemainingWork(id: string, state: State): Promise<void> {
    const indexed = await indexedSession(this.#internals.services.store, id);
    // Mail that came while the session was closing needs a new job: whoever took its own job found the session in use.
    if (indexed?.hasMail) await this.#queue.scheduleNow(id);
    else await this.#queueNextWakeup(state);
  }

  async #queueNextWakeup(state: State): Promise<void> {
    const time = nextWakeupTime(state);
    if (time) await this.#queue.scheduleWakeup(state.session, time);
  }
}

function isTransient(error: unknown): boolean {
  return TRANSIENT_CODES.includes(toProblem(error).code);
}

function nextWakeupTime({ inbox }: State): string | undefined {
  const times = [...inbox.wakeups.values()].map(({ at }) => at);
  return times.sort()[0];
}
