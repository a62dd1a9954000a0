import { FigureWriter } from '../../archive/figures/writer.js';
import { type ErrorCode, hasErrorCode } from '../../events/errors.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import type { PlannedSession } from './import-plan.js';
import type { ImportReport } from './import-report.js';
import type { ImportServices } from './import-services.js';
import { type ImportWatch, importSession, shareOf } from './import-session.js';
import { Lane } from './lane.js';
import { fitsThread, ImportThread, needsThread } from './thread/import-thread.js';

/** The options of an import. */
export interface ImportOptions {
  /** Hears how much has been read of the files that are new or have changed. */
  onProgress?(progress: { bytes: number; total: number }): void;
  /** Stops the import, which then rejects with the signal's reason. The next import goes on from there. */
  signal?: AbortSignal;
}

type OnDone = (session: PlannedSession) => Promise<void>;

/** While one session waits for the disk or the store, another is parsed. */
const SESSIONS_AT_ONCE = 4;
/** The other thread waits longer for the store, and should never run out of work. */
const SESSIONS_IN_THREAD = 8;

/** A fault of one file must not keep out the others, but a fault of the store stops the whole import. */
const STORE_FAULTS: ErrorCode[] = ['store_unavailable', 'store_failed', 'lease_lost'];
const isStoreFault = (error: unknown) => STORE_FAULTS.some((code) => hasErrorCode(error, code));

/** Imports a list of sessions, a few at a time. In a large import, a second thread reads and this one stores. */
export class ImportRun {
  readonly #services: ImportServices;
  readonly #report: ImportReport;
  readonly #onProgress: ImportOptions['onProgress'];
  readonly #progress = { bytes: 0, total: 0 };
  readonly #figures: FigureWriter;
  /** Two files can hold the same session, which has room for one writer. */
  readonly #writers = new KeyedMutex();
  /** The first fault that ends the whole run. */
  readonly #failure = new AbortController();
  readonly #watch: ImportWatch;

  constructor(services: ImportServices, report: ImportReport, { onProgress, signal }: ImportOptions) {
    this.#services = services;
    this.#report = report;
    this.#onProgress = onProgress;
    this.#figures = new FigureWriter(services.store);
    this.#watch = {
      onRead: (bytes) => this.#advance(bytes),
      signal: signal ? AbortSignal.any([signal, this.#failure.signal]) : this.#failure.signal,
    };
  }

  /** Starts the sessions in order, and calls `onDone` after each. Every log is closed when this settles. */
  async importAll(sessions: PlannedSession[], onDone: OnDone): Promise<void> {
    const sources = sessions.map(({ source }) => source);
    this.#progress.total = sources.reduce((sum, source) => sum + shareOf(source), 0);

    const thread = needsThread(sources) ? await ImportThread.start(this.#services, this.#watch) : undefined;
    const here = new Lane(SESSIONS_AT_ONCE, (session) => importSession(this.#services, session, this.#watch));
    // Each statement waits for a tick of this thread. If it parsed logs as well, the store would mostly stand idle.
    const lane = thread ? new Lane(SESSIONS_IN_THREAD, (session) => thread.import(session)) : here;

    const waiting = sessions.values();
    const work = async () => {
      for (const session of waiting) {
        const importOne = () => this.#importOne(session, fitsThread(session.source) ? lane : here);
        await this.#writers.runExclusive(session.id, importOne);
        await onDone(session);
      }
    };
    await Promise.all(Array.from({ length: lane.width }, () => work().catch((error) => this.#failure.abort(error))));

    await thread?.close();
    this.#failure.signal.throwIfAborted();
    await this.#figures.finish();
  }

  async #importOne(session: PlannedSession, lane: Lane): Promise<void> {
    const { id, source } = session;
    const { path } = source.file;
    this.#watch.signal.throwIfAborted();
    const outcome = await lane.import(session);

    if ('fault' in outcome) {
      this.#watch.signal.throwIfAborted();
      if (isStoreFault(outcome.fault)) throw outcome.fault;
      this.#report.passOver(path, outcome.fault);
    } else {
      if (outcome.figures) await this.#figures.addEntry(outcome.figures);
      if (outcome.newEvents > 0) this.#report.changed.add(id);
      this.#report.finished.add(id);
    }
    for (const text of outcome.warnings) this.#report.warn(path, text);
  }

  #advance(bytes: number): void {
    this.#progress.bytes = Math.min(this.#progress.bytes + bytes, this.#progress.total);
    this.#onProgress?.({ ...this.#progress });
  }
}
