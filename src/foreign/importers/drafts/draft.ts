import { SYSTEM_AMBIENT } from '../../../core/log/system-ambient.js';
import type { Batch, Store } from '../../../seams/store.js';
import { BUILT_IN_IMPORTERS } from '../built-in.js';
import { createImportServices, type ImportServices, type ImportSetup } from '../import-services.js';
import { type ImportWatch, importSession } from '../import-session.js';
import { findSessionsInFile } from '../reading/discover.js';
import type { LogFile } from '../reading/log-files.js';
import type { Transcribed } from '../writing/transcribe.js';

/** A session to draft. An importer's session holds functions, so another thread has to find it again in its file. */
export interface DraftOrder {
  session: string;
  file: LogFile;
  program: string;
  /** The program's own id for the session. */
  foreignId: string;
  depth: number;
}

/** A new session that has been imported whole, but not stored yet. */
export interface Draft {
  session: string;
  batch: Omit<Batch, 'lease'>;
  outcome: Transcribed & { warnings: string[] };
}

const UNWATCHED: ImportWatch = { onRead() {}, signal: new AbortController().signal };

/** Imports sessions into memory, with no store. */
export class Drafter {
  readonly #services: Omit<ImportServices, 'store'>;

  constructor(setup: ImportSetup) {
    this.#services = createImportServices({ store: collectingStore([]), ambient: SYSTEM_AMBIENT }, setup);
  }

  /** Gives nothing if anything goes wrong. The session is then imported in the usual way, which reports the fault. */
  async draft({ session, file, program, foreignId, depth }: DraftOrder): Promise<Draft | undefined> {
    const importers = BUILT_IN_IMPORTERS.filter(({ name }) => name === program);
    const [source] = await findSessionsInFile(importers, file, () => {}).catch(() => []);
    if (source?.session.id !== foreignId) return undefined;

    const batches: Batch[] = [];
    const services = { ...this.#services, store: collectingStore(batches) };
    const outcome = await importSession(services, { source, depth }, UNWATCHED);
    return 'fault' in outcome ? undefined : { session, batch: joinBatches(batches), outcome };
  }
}

/** An empty store that only collects what is appended. It has just the methods that writing a new log needs. */
function collectingStore(batches: Batch[]): Store {
  const store: Partial<Store> = {
    head: async () => undefined,
    acquire: async (session) => ({ session, fence: 0 }),
    renew: async () => {},
    release: async () => {},
    append: async (added) => void batches.push(...added),
  };
  return store as Store;
}

/** An imported session has no blobs and no mail. */
function joinBatches(batches: Batch[]): Draft['batch'] {
  return {
    after: 0,
    records: batches.flatMap(({ records }) => records),
    blobs: [],
    mail: [],
    summary: batches.findLast(({ summary }) => summary)?.summary,
  };
}
