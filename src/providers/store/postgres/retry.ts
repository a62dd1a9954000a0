import { setTimeout } from 'node:timers/promises';
import { VerbatimError } from '../../../events/errors.js';
import { asObject } from '../../../events/fields.js';
import type { FigureTable } from '../../../seams/figure-table.js';
import { LEASE_MS, type Store } from '../../../seams/store.js';
import type { SqlStore } from '../sql-store.js';

/**
 * The SQLSTATEs that another try may not meet again: a lost connection (08), a restart (57P0), a deadlock (40), a
 * transaction that was idle for too long (25P03), and too many connections (53300).
 */
const TRANSIENT_SQLSTATE = /^(08|57P0|40|25P03|53300)/;

const MIN_PAUSE_MS = 50;
const PAUSE_JITTER_MS = 400;

/**
 * Repeats work that fails for a transient reason, for as long as a lease lasts, which rides out a restart of the
 * server. The work must be safe to repeat, because the answer to a commit can be lost.
 */
export async function retryTransient<T>(work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + LEASE_MS;
  while (true) {
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error) || Date.now() > deadline) throw error;
    }
    await setTimeout(MIN_PAUSE_MS + Math.random() * PAUSE_JITTER_MS);
  }
}

/** Makes every method of a store retry. Each method is one transaction, or is otherwise safe to repeat. */
export function withRetries(store: SqlStore): Store {
  return {
    acquire: (session) => retryTransient(() => store.acquire(session)),
    renew: (lease) => retryTransient(() => store.renew(lease)),
    release: (lease) => retryTransient(() => store.release(lease)),
    occupy: (lease, root, slots) => retryTransient(() => store.occupy(lease, root, slots)),
    vacate: (lease) => retryTransient(() => store.vacate(lease)),
    append: (batches) => retryTransient(() => store.append(batches)),
    head: (session) => retryTransient(() => store.head(session)),
    read: (session, after, limit) => retryTransient(() => store.read(session, after, limit)),
    blob: (sha256) => retryTransient(() => store.blob(sha256)),
    list: (filter) => retryTransient(() => store.list(filter)),
    listIds: () => retryTransient(() => store.listIds()),
    index: (session, summary) => retryTransient(() => store.index(session, summary)),
    beginnings: () => retryTransient(() => store.beginnings()),
    trim: (choose) => retryTransient(() => store.trim(choose)),
    trimListed: (choose, isNeeded) => retryTransient(() => store.trimListed(choose, isNeeded)),
    size: () => retryTransient(() => store.size()),
    erase: () => retryTransient(() => store.erase()),
    post: (session, mail) => retryTransient(() => store.post(session, mail)),
    mailbox: (session) => retryTransient(() => store.mailbox(session)),
    discard: (session, mail) => retryTransient(() => store.discard(session, mail)),
    readMatching: (...query) => retryTransient(() => store.readMatching(...query)),
    importedFiles: () => retryTransient(() => store.importedFiles()),
    noteImportedFiles: (files) => retryTransient(() => store.noteImportedFiles(files)),
    figures: figuresWithRetries(store.figures),
  };
}

function figuresWithRetries(table: FigureTable): FigureTable {
  return {
    outdated: (version) => retryTransient(() => table.outdated(version)),
    save: (version, entries) => retryTransient(() => table.save(version, entries)),
    totals: (filter) => retryTransient(() => table.totals(filter)),
    saveTotals: (rows) => retryTransient(() => table.saveTotals(rows)),
    requests: (session) => retryTransient(() => table.requests(session)),
    rivals: (sessions) => retryTransient(() => table.rivals(sessions)),
  };
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof VerbatimError) || error.code !== 'store_failed') return false;

  // Only an error that the server sent has a severity. Any other is a fault of the network.
  const { severity, code } = asObject(error.cause);
  return !severity || TRANSIENT_SQLSTATE.test(String(code));
}
