import { sql } from 'kysely';
import { listSessionsWithMail } from '../mailbox.js';
import type { Database } from '../schema.js';
import { SqlStore } from '../sql-store.js';
import { finishCopy, withConnection } from './copy.js';
import { SQLITE_ENGINE } from './engine.js';
import { damagedStoreMessage } from './faults.js';
import { IN_MEMORY } from './file.js';

/** A store in a SQLite database. */
export class SqliteStore extends SqlStore {
  readonly readOnly: string | undefined;
  readonly #db: Database;
  readonly #path: string;

  constructor(db: Database, path: string, readOnly: string | undefined) {
    super(db, SQLITE_ENGINE);
    this.readOnly = readOnly;
    this.#db = db;
    this.#path = path;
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
