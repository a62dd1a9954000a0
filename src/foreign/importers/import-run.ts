import { Semaphore } from 'async-mutex';
import { FigureWriter } from '../../archive/figures/writer.js';
import { type ErrorCode, hasErrorCode } from '../../events/errors.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import { type Bundle, bundleSessions } from './drafts/bundles.js';
import type { Draft } from './drafts/draft.js';
import { Drafting } from './drafts/drafting.js';
import { storeDrafts } from './drafts/store-drafts.js';
import type { PlannedSession } from './import-plan.js';
import type { ImportReport } from './import-report.js';
import type { ImportServices } from './import-services.js';
import { type ImportWatch, importSession, type SessionOutcome, shareOf } from './import-session.js';

/** The options of an import. */
export interface ImportOptions {
  /** Hears how much has been read of the files that are new or have changed. */
  onProgress?(progress: { bytes: number; total: number }): void;
  /** Stops the import, which then rejects with the signal's reason. The next import goes on from there. */
  signal?: AbortSignal;
}

type OnDone = (session: PlannedSession) => Promise<void>;

/** While one bundle waits for the disk or the store, another is parsed. */
const BUNDLES_AT_ONCE = 4;
/** A session takes the room of one more for each time that its log has this size, which keeps the memory bounded. */
const BYTES_PER_SLOT = 2 * 2 ** 20;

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
  readonly #slots = new Semaphore(BUNDLES_AT_ONCE);
  #drafting: Drafting | undefined;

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
    this.#progress.total = sessions.reduce((sum, { source }) => sum + shareOf(source), 0);

    const waiting = bundleSessions(sessions).values();
    const work = async () => {
      for (const bundle of waiting) await this.#importBundle(bundle, onDone);
    };
    await Promise.all(
      Array.from({ length: BUNDLES_AT_ONCE }, () => work().catch((error) => this.#failure.abort(error))),
    );

    await this.#drafting?.close();
    this.#failure.signal.throwIfAborted();
    await this.#figures.finish();
  }

  async #importBundle({ sessions, isDrafted }: Bundle, onDone: OnDone): Promise<void> {
    this.#watch.signal.throwIfAborted();
    const stored = isDrafted ? await this.#draftAndStore(sessions) : undefined;

    for (const session of sessions) {
      const draft = stored?.get(session.id);
      if (draft) this.#advance(shareOf(session.source));
      await this.#writers.runExclusive(session.id, async () => {
        await this.#noteOutcome(session, draft?.outcome ?? (await this.#importHere(session)));
      });
      await onDone(session);
    }
  }

  /** Gives the drafts that have been stored, by session. */
  async #draftAndStore(sessions: PlannedSession[]): Promise<Map<string, Draft> | undefined> {
    const { store, setup } = this.#services;
    this.#drafting ??= new Drafting(setup);
    const drafts = await this.#drafting.draftAll(sessions);
    return (await storeDrafts(store, drafts)) ? drafts : undefined;
  }

  /** Imports a session in this thread, once there is room for it. */
  #importHere(session: PlannedSession): Promise<SessionOutcome> {
    const slots = Math.min(1 + Math.floor(shareOf(session.source) / BYTES_PER_SLOT), BUNDLES_AT_ONCE);
    return this.#slots.runExclusive(() => {
      this.#watch.signal.throwIfAborted();
      return importSession(this.#services, session, this.#watch);
    }, slots);
  }

  async #noteOutcome({ id, source }: PlannedSession, outcome: SessionOutcome): Promise<void> {
    const { path } = source.file;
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
