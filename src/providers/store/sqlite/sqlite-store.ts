import { sql } from 'kysely';
import type { Batch, Lease, Mail } from '../../../seams/store.js';
import type { Database } from '../schema.js';
import { SqlStore } from '../sql-store.js';
import { Coalescer } from './coalescer.js';
import { finishCopy, withConnection } from './copy.js';
import { SQLITE_ENGINE } from './engine.js';
import { damagedStoreMessage } from './faults.js';
import { IN_MEMORY } from './file.js';
import {
  acquireTogether,
  appendTogether,
  isPlain,
  listSessionsWithMail,
  readMailboxesTogether,
  releaseTogether,
  renewTogether,
} from './together.js';

/** A store in a SQLite database. It has one connection, so what many sessions ask for at once is done in one go. */
export class SqliteStore extends SqlStore {
  readonly readOnly: string | undefined;
  readonly #db: Database;
  readonly #path: string;

  readonly #acquisitions = new Coalescer<string, Lease>(
    (session) => super.acquire(session),
    (sessions) => acquireTogether(this.#db, sessions),
  );
  readonly #renewals = new Coalescer<Lease, void>(
    (lease) => super.renew(lease),
    (leases) => renewTogether(this.#db, leases),
  );
  readonly #releases = new Coalescer<Lease, void>(
    (lease) => super.release(lease),
    (leases) => releaseTogether(this.#db, leases),
  );
  readonly #appends = new Coalescer<Batch, void>(
    (batch) => super.append([batch]),
    (batches) => appendTogether(this.#db, batches),
  );
  readonly #mailboxes = new Coalescer<string, Mail[]>(
    (session) => super.mailbox(session),
    (sessions) => readMailboxesTogether(this.#db, sessions),
  );

  constructor(db: Database, path: string, readOnly: string | undefined) {
    super(db, SQLITE_ENGINE);
    this.readOnly = readOnly;
    this.#db = db;
    this.#path = path;
  }

  override acquire(session: string): Promise<Lease> {
    return this.#acquisitions.call(session);
  }

  override renew(lease: Lease): Promise<void> {
    return this.#renewals.call(lease);
  }

  override release(lease: Lease): Promise<void> {
    return this.#releases.call(lease);
  }

  override append(batches: Batch[]): Promise<void> {
    const [batch] = batches;
    return batch && batches.length === 1 && isPlain(batch) ? this.#appends.call(batch) : super.append(batches);
  }

  override mailbox(session: string): Promise<Mail[]> {
    return this.#mailboxes.call(session);
  }

  sessionsWithMail(): Promise<string[]> {
    return listSessionsWithMail(this.#db);
  }

  async copyTo(file: string): Promise<number> {
    const copyFrom = (db: Database) => sql`vacuum into ${file}`.execute(db);
    // On a connection of its own, the copy does not hold up this process's sessions.
    const canConnectAgain = this.#path !== IN_MEMORY && !this.readOnly;
    await (canConnectAgain ? withConnection(this.#path, copyFrom) : copyFrom(this.#db));
    return withConnection(file, finishCopy);
  }

  async damage(): Promise<string | undefined> {
    const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(this.#db);
    const report = rows.map((row) => row.quick_check).find((text) => text !== 'ok');
    if (!report) return undefined;

    const lastLine = report.slice(report.lastIndexOf('\n') + 1);
    return damagedStoreMessage(this.#path, lastLine);
  }
}
