import { Semaphore } from 'async-mutex';
import { FigureWriter } from '../../archive/figures/writer.js';
import { type ErrorCode, VerbatimError } from '../../events/errors.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import type { ImportContext } from '../../seams/importer.js';
import type { FoundSession } from './discover.js';
import type { PlannedSession } from './import-plan.js';
import type { ImportReport } from './import-report.js';
import { readRecords } from './json-lines.js';
import { SkippedRecords } from './skipped-records.js';
import { type ImportServices, transcribe } from './transcribe.js';

/** The options of an import. */
export interface ImportOptions {
  /** Hears how much has been read of the files that are new or have changed. */
  onProgress?(progress: { bytes: number; total: number }): void;
  /** Stops the import, which then rejects with the signal's reason. The next import goes on from there. */
  signal?: AbortSignal;
}

/** While one session waits for the disk or the store, another is parsed. */
const SESSIONS_AT_ONCE = 4;
/** A session takes the room of one more for each time that its log has this size, which keeps the memory bounded. */
const BYTES_PER_SLOT = 2 * 2 ** 20;

/** A fault of one file must not keep out the others, but a fault of the store stops the whole import. */
const STORE_FAULTS: ErrorCode[] = ['store_unavailable', 'store_failed', 'lease_lost'];
const isStoreFault = (error: unknown) => error instanceof VerbatimError && STORE_FAULTS.includes(error.code);

/** A session's share of its file's size, by which progress is measured. */
const shareOf = ({ file, sessionsInFile }: FoundSession) => file.bytes / sessionsInFile;

const slotsFor = (source: FoundSession) => Math.min(1 + Math.floor(shareOf(source) / BYTES_PER_SLOT), SESSIONS_AT_ONCE);

/** Imports a list of sessions, a few at a time. */
export class ImportRun {
  readonly #services: ImportServices & { figureWriter: FigureWriter };
  readonly #report: ImportReport;
  readonly #options: ImportOptions;
  readonly #progress = { bytes: 0, total: 0 };
  readonly #slots = new Semaphore(SESSIONS_AT_ONCE);
  /** Two files can hold the same session, which has room for one writer. */
  readonly #writers = new KeyedMutex();
  /** The first fault that ends the whole run. */
  readonly #failure = new AbortController();

  constructor(services: ImportServices, report: ImportReport, options: ImportOptions) {
    this.#services = { ...services, figureWriter: new FigureWriter(services.store) };
    this.#report = report;
    this.#options = options;
  }

  /** Starts the sessions in order, and calls `onDone` after each. Every log is closed when this settles. */
  async importAll(sessions: PlannedSession[], onDone: (session: PlannedSession) => Promise<void>): Promise<void> {
    this.#progress.total = sessions.reduce((sum, { source }) => sum + shareOf(source), 0);
    const waiting = sessions.values();
    const work = async () => {
      for (const session of waiting) {
        const importOne = () => this.#writers.runExclusive(session.id, () => this.#importOne(session));
        await this.#slots.runExclusive(importOne, slotsFor(session.source));
        await onDone(session);
      }
    };

    const workers = Array.from({ length: SESSIONS_AT_ONCE }, () => work().catch((error) => this.#failure.abort(error)));
    await Promise.all(workers);
    this.#failure.signal.throwIfAborted();
    await this.#services.figureWriter.finish();
  }

  async #importOne({ id, source, depth }: PlannedSession): Promise<void> {
    this.#throwIfStopped();
    const { path } = source.file;
    const skipped = new SkippedRecords();
    let unread = shareOf(source);
    const onRead = (bytes: number) => {
      this.#advance(Math.min(bytes, unread));
      unread = Math.max(0, unread - bytes);
      this.#throwIfStopped();
    };

    try {
      const newEvents = await transcribe(this.#services, source, depth, createContext(path, skipped, onRead));
      if (newEvents > 0) this.#report.changed.add(id);
      this.#report.finished.add(id);
    } catch (error) {
      this.#throwIfStopped();
      if (isStoreFault(error)) throw error;
      this.#report.passOver(path, error);
    }
    for (const text of skipped.describe(path)) this.#report.warn(path, text);
    this.#advance(unread);
  }

  #advance(bytes: number): void {
    this.#progress.bytes = Math.min(this.#progress.bytes + bytes, this.#progress.total);
    this.#options.onProgress?.({ ...this.#progress });
  }

  #throwIfStopped(): void {
    this.#options.signal?.throwIfAborted();
    this.#failure.signal.throwIfAborted();
  }
}

/** `onRead` is told the size of each chunk of the session's own file. */
function createContext(ownPath: string, skipped: SkippedRecords, onRead: (bytes: number) => void): ImportContext {
  const skip = (kind: string, detail?: string) => skipped.add(kind, detail);
  return { skip, records: (path = ownPath) => readRecords(path, path === ownPath ? { skip, onRead } : { skip }) };
}
