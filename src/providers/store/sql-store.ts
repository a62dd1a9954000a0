import { sql } from 'kysely';
import type { EventRecord, Head } from '../../events/record.js';
import type { Summary } from '../../projections/session/summary.js';
import type { FigureTable } from '../../seams/figure-table.js';
import type {
  Batch,
  Beginning,
  ImportedFile,
  Lease,
  ListFilter,
  Listing,
  Mail,
  RecordCondition,
  Store,
  Trim,
  TrimChooser,
} from '../../seams/store.js';
import { appendBatches } from './append.js';
import { readBlob } from './blobs.js';
import type { Engine } from './engine.js';
import { SqlFigureTable } from './figures.js';
import { inGroups, oneByOne, type Serve } from './groups.js';
import { noteImportedFiles, readImportedFiles } from './imported-files.js';
import {
  acquireFirstLeases,
  acquireNextLease,
  leaseLost,
  occupySlot,
  releaseLeases,
  renewLeases,
  vacateSlot,
} from './leases.js';
import { listSessionIds, listSessions, restoreSummary } from './listing.js';
import { restoreLostHeads } from './lost-heads.js';
import { postMail, readMailboxes, removeMail } from './mailbox.js';
import { type FirstMatchQuery, readFirstMatches, readMatching } from './matching.js';
import { isPlain } from './plain-batches.js';
import type { Database } from './schema.js';
import { makeTrims, readBeginnings, readSessionIds } from './trim.js';

/** A store that holds connections, which whoever opened it has to close. */
export interface ClosableStore extends Store {
  close(): Promise<void>;
}

/** The store over a SQL database. SQLite and PostgreSQL share all of it, and differ only in their `Engine`. */
export class SqlStore implements ClosableStore {
  readonly figures: FigureTable;
  readonly #db: Database;
  readonly #engine: Engine;
  readonly #acquireFirst: Serve<string, Lease | undefined>;
  readonly #renew: Serve<Lease, boolean>;
  readonly #release: Serve<Lease, void>;
  readonly #appendPlain: Serve<Batch, boolean>;
  readonly #readMailbox: Serve<string, Mail[]>;
  readonly #readFirstMatch: Serve<FirstMatchQuery, EventRecord[]>;

  constructor(db: Database, engine: Engine) {
    this.figures = new SqlFigureTable(db, engine);
    this.#db = db;
    this.#engine = engine;

    // A statement that waits for the locks of several rows can deadlock, and holds up all its callers for one's sake.
    const forLeases = engine.locksRows ? oneByOne : inGroups;
    this.#acquireFirst = forLeases((sessions) => acquireFirstLeases(db, engine, sessions));
    this.#renew = forLeases((leases) => renewLeases(db, engine, leases));
    this.#release = forLeases((leases) => releaseLeases(db, engine, leases));
    this.#appendPlain = inGroups((batches) => engine.appendPlain(db, batches));
    this.#readMailbox = inGroups((sessions) => readMailboxes(db, engine, sessions));
    this.#readFirstMatch = inGroups((queries) => readFirstMatches(db, engine, queries));
  }

  async acquire(session: string): Promise<Lease> {
    const lease = (await this.#acquireFirst(session)) ?? (await acquireNextLease(this.#db, this.#engine, session));
    // The session may have been removed between the two.
    return lease ?? this.acquire(session);
  }

  async renew(lease: Lease): Promise<void> {
    if (!(await this.#renew(lease))) throw leaseLost(lease.session);
  }

  release(lease: Lease): Promise<void> {
    return this.#release(lease);
  }

  occupy(lease: Lease, root: string, slots: number): Promise<boolean> {
    return occupySlot(this.#db, this.#engine, lease, root, slots);
  }

  vacate(lease: Lease): Promise<void> {
    return vacateSlot(this.#db, lease);
  }

  async append(batches: Batch[]): Promise<void> {
    const [batch] = batches;
    const isStored = batch && batches.length === 1 && isPlain(batch) && (await this.#appendPlain(batch));
    // This also finds out why a plain batch was not stored.
    if (!isStored) await appendBatches(this.#db, this.#engine, batches);
  }

  head(session: string): Promise<Head | undefined> {
    return this.#db.selectFrom('heads').select(['seq', 'hash']).where('session', '=', session).executeTakeFirst();
  }

  read(session: string, after: number, limit: number): Promise<EventRecord[]> {
    return this.#db
      .selectFrom('events')
      .selectAll()
      .where('session', '=', session)
      .where('seq', '>', after)
      .orderBy('seq')
      .limit(limit)
      .execute();
  }

  readMatching(session: string, after: number, limit: number, conditions: RecordCondition[]): Promise<EventRecord[]> {
    // A search begins with this in every session, and in most it asks no more.
    if (after === 0 && limit === 1) return this.#readFirstMatch({ session, conditions });
    return readMatching(this.#db, this.#engine, { session, after, limit, conditions });
  }

  blob(sha256: string): Promise<Uint8Array | undefined> {
    return readBlob(this.#db, sha256);
  }

  async list(filter: ListFilter = {}): Promise<Listing[]> {
    const listings = await listSessions(this.#db, this.#engine, filter);
    // A look-up that has found all that it wants is spared the search for lost heads.
    if (listings.length >= expectedCount(this.#engine, filter)) return listings;

    const hasRestored = await restoreLostHeads(this.#db);
    return hasRestored ? listSessions(this.#db, this.#engine, filter) : listings;
  }

  async listIds(): Promise<string[]> {
    await restoreLostHeads(this.#db);
    return listSessionIds(this.#db);
  }

  index(session: string, summary: Summary): Promise<void> {
    return restoreSummary(this.#db, session, summary);
  }

  async beginnings(): Promise<Beginning[]> {
    await restoreLostHeads(this.#db);
    return readBeginnings(this.#db, this.#engine);
  }

  trim(choose: TrimChooser): Promise<Trim[]> {
    return this.#trim(async (transaction) => choose(await readBeginnings(transaction, this.#engine)));
  }

  trimListed(
    choose: (beginnings: Beginning[], listings: Listing[]) => Trim[],
    isNeeded: (session: string) => boolean,
  ): Promise<Trim[]> {
    return this.#trim(async (transaction) => {
      const ids = (await readSessionIds(transaction)).filter(isNeeded);
      const beginnings = await readBeginnings(transaction, this.#engine, ids);
      return choose(beginnings, await listSessions(transaction, this.#engine, { ids }));
    });
  }

  #trim(choose: (transaction: Database) => Promise<Trim[]>): Promise<Trim[]> {
    return this.#db.transaction().execute(async (transaction) => {
      await this.#engine.lockAll(transaction);
      const trims = await choose(transaction);
      await makeTrims(transaction, this.#engine, trims);
      return trims;
    });
  }

  async size(): Promise<{ bytes: number; freeBytes?: number }> {
    const { rows } = await sql.raw<{ bytes: number; freeBytes?: number }>(this.#engine.measure).execute(this.#db);
    return rows[0] ?? { bytes: 0 };
  }

  erase(): Promise<void> {
    return this.#engine.erase(this.#db);
  }

  post(session: string, mail: Mail): Promise<void> {
    return postMail(this.#db, session, mail);
  }

  mailbox(session: string): Promise<Mail[]> {
    return this.#readMailbox(session);
  }

  discard(session: string, mail: string[]): Promise<void> {
    return removeMail(this.#db, session, mail);
  }

  importedFiles(): Promise<ImportedFile[]> {
    return readImportedFiles(this.#db, this.#engine);
  }

  noteImportedFiles(files: ImportedFile[]): Promise<void> {
    return noteImportedFiles(this.#db, this.#engine, files);
  }

  close(): Promise<void> {
    return this.#db.destroy();
  }
}

/**
 * How many sessions a list must hold to count as complete: a full page for a plain list, and one for a search. A search
 * by indexes is always complete.
 */
function expectedCount(engine: Engine, { limit = Infinity, offset, ...conditions }: ListFilter): number {
  const isSearch = Object.keys(conditions).length > 0;
  if (!isSearch) return limit;
  return engine.indexedConditions ? 0 : 1;
}
