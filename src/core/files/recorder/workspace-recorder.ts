import { dirname } from 'node:path';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../../events/errors.js';
import { RECORDING_STOPPED } from '../../../events/file-states.js';
import type { Period, Work } from './causes.js';
import { NamedTracker } from './named-tracker.js';
import {
  freeAbandonedFolders,
  HEARTBEAT_MS,
  type InterruptedWork,
  RecordingFolder,
  readInterruptedWork,
} from './recording-folder.js';
import { type RecordedPlace, scriptRunner, type Tracker } from './tracker.js';
import { TreeTracker } from './tree-tracker.js';

/**
 * Keeps the history of one workspace, for all the sessions of a tree that share it. Whenever some work starts or ends,
 * it logs what has changed since the last time, as the doing of the work that ran in between.
 */
export class WorkspaceRecorder {
  readonly place: RecordedPlace;
  readonly #mutex = new Mutex();
  readonly #running = new Set<Work>();
  readonly #closing = new AbortController();
  #interrupted: InterruptedWork | undefined;
  #folder: RecordingFolder | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #preparing: Promise<Tracker> | undefined;
  /** Present once the baseline is in the log. */
  #tracker: Tracker | undefined;
  #lookedAt = 0;
  #hasStopped = false;

  constructor(place: RecordedPlace) {
    this.place = place;
    if (place.log.state.files.baseline) this.#interrupted = readInterruptedWork(place.folder);
  }

  /** Starts to take the snapshot that the first work needs. This logs nothing. */
  prepare(): void {
    // Whoever needs the snapshot hears of a failure.
    if (!this.#hasStopped) this.#prepared().catch(() => {});
  }

  /** Logs what has changed so far. What changes from then on is put down to this work too. */
  start(work: Work): Promise<void> {
    return this.#exclusively(async (tracker) => {
      await this.#record(tracker, work);
      this.#running.add(work);
      this.#noteWork();
    });
  }

  /** Logs what has changed while the work ran. `successor` is what the work has left running. */
  end(work: Work, successor?: Work): Promise<void> {
    return this.#exclusively(async (tracker) => {
      await this.#record(tracker);
      this.#running.delete(work);
      if (successor) this.#running.add(successor);
      this.#noteWork();
    });
  }

  /** Logs what has changed so far. A session that has never been about to write has nothing to log. */
  async catchUp(): Promise<void> {
    if (this.#tracker || this.#interrupted) await this.#exclusively((tracker) => this.#record(tracker));
  }

  /** Logs the changes that are known already. Callers take turns, so that calls still start in their order. */
  async logNoticed(): Promise<void> {
    if (!this.#tracker) return;
    await this.#exclusively(async (tracker) => tracker.recordNoticed?.(this.#period()));
  }

  /** Catches up, and then runs a task that logs its own changes, which are not counted again. */
  whilePaused<T>(task: () => Promise<T>): Promise<T> {
    return this.#mutex.runExclusive(async () => {
      await this.#attempt((tracker) => this.#record(tracker));
      const { log } = this.place;
      const planned = [...log.state.files.unapplied.values()];
      const subscription = log.appended.subscribe((event) => {
        if (event.type === 'files/changed') planned.push(event);
      });
      try {
        return await task();
      } finally {
        subscription.unsubscribe();
        for (const { seq, data } of planned) this.#tracker?.accept(data.changes, !log.state.files.unapplied.has(seq));
      }
    });
  }

  /** Logs the last changes, and frees the copies. */
  async close(): Promise<void> {
    await this.catchUp();
    this.#hasStopped = true;
    this.#closing.abort();
    clearInterval(this.#heartbeat);

    await this.#mutex.waitForUnlock();
    const tracker = await this.#preparing?.catch(() => undefined);
    tracker?.close();
    this.#folder?.close({ isStillNeeded: this.#interrupted !== undefined });
  }

  #exclusively(action: (tracker: Tracker) => Promise<void>): Promise<void> {
    return this.#mutex.runExclusive(() => this.#attempt(action));
  }

  /** A fault of the recorder must not cost the user a turn, so it only ends the recording. */
  async #attempt(action: (tracker: Tracker) => Promise<void>): Promise<void> {
    if (this.#hasStopped) return;
    try {
      await action(this.#tracker ?? (await this.#begin()));
    } catch (error) {
      const { log } = this.place;
      const text = `${RECORDING_STOPPED}: ${messageOf(error)}`;
      if (!this.#hasStopped && !log.broken.aborted)
        log.append({ type: 'session/warned', source: 'core', data: { text } });
      this.#hasStopped = true;
    }
  }

  async #begin(): Promise<Tracker> {
    const tracker = await this.#prepared();
    await tracker.begin(this.#interrupted);
    await this.place.log.commit();
    this.#tracker = tracker;
    this.#interrupted = undefined;

    this.#noteWork();
    this.#heartbeat = setInterval(() => this.#running.size > 0 && this.#noteWork(), HEARTBEAT_MS).unref();
    return tracker;
  }

  #prepared(): Promise<Tracker> {
    this.#preparing ??= this.#openTracker();
    return this.#preparing;
  }

  async #openTracker(): Promise<Tracker> {
    const { place } = this;
    const { signal } = this.#closing;
    const run = scriptRunner(place, signal);
    if (!place.isLocal) return new NamedTracker(place, run, 'remote');

    this.#folder = new RecordingFolder(place.folder);
    freeAbandonedFolders(dirname(place.folder));
    const tracker = await TreeTracker.open(place, this.#folder.copies, run, signal);
    return tracker ?? new NamedTracker(place, run, 'too-many-files');
  }

  async #record(tracker: Tracker, next?: Work): Promise<void> {
    const named = [...this.#running, next].flatMap((work) => work?.path ?? []);
    await tracker.record(this.#period(), named);
    this.#lookedAt = Date.now();
  }

  #period(): Period {
    return { works: this.#suspected(), ms: Date.now() - this.#lookedAt };
  }

  /** Jobs come last, because they are the least likely. */
  #suspected(): Work[] {
    const works = [...this.#running].filter((work) => !work.isExcused?.());
    return works.sort((a, b) => Number(a.author.type === 'job') - Number(b.author.type === 'job'));
  }

  #noteWork(): void {
    const authors = this.#suspected().map(({ author }) => author);
    this.#folder?.noteWork({ authors, startedAt: this.#lookedAt });
  }
}
