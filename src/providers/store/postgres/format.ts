import { sql } from 'kysely';
import { VerbatimError } from '../../../events/errors.js';
import { assertKnownFormat, CURRENT_FORMAT, runMigrations } from '../migrations.js';
import type { Database } from '../schema.js';
import { POSTGRES_ENGINE } from './engine.js';

interface DatabaseInfo {
  encoding: string;
  /** The tables in the schema "verbatim". */
  tables: string[];
}

/** Checks that the schema "verbatim" is a store or is empty, and brings it to the current format. */
export async function migrateIfNeeded(db: Database, storeName: string): Promise<void> {
  if ((await readFormat(db, storeName)) >= CURRENT_FORMAT) return;

  await db.transaction().execute(async (transaction) => {
    await POSTGRES_ENGINE.lock(transaction, 'migration');
    // The migrations name their tables without a schema. This setting ends with the transaction.
    await sql`set local search_path = verbatim`.execute(transaction);
    // The format is read again, because another process may have migrated the store first.
    const format = await readFormat(transaction, storeName);
    if (format === 0) {
      await sql`create schema if not exists verbatim`.execute(transaction);
      await sql`create table verbatim_format as select 0 as format`.execute(transaction);
    }
    await runMigrations(transaction, POSTGRES_ENGINE, format);
    await sql`update verbatim_format set format = ${CURRENT_FORMAT}`.execute(transaction);
  });
}

/** Returns the store's format, which is 0 while it has no tables. It throws for a database that must not be used. */
async function readFormat(db: Database, storeName: string): Promise<number> {
  const info = await sql<DatabaseInfo>`select current_setting('server_encoding') as encoding,
    array(select cast(tablename as text) from pg_tables where schemaname = 'verbatim') as tables`.execute(db);
  const { encoding = '', tables = [] } = info.rows[0] ?? {};

  if (encoding !== 'UTF8') {
    throw new VerbatimError('store_unavailable', `${storeName} has the encoding ${encoding}. Create it with UTF8.`);
  }
  if (tables.length === 0) return 0;
  if (!tables.includes('verbatim_format')) {
    throw new VerbatimError('foreign_store', `The schema "verbatim" of ${storeName} has another program's tables.`);
  }

  const { rows } = await sql<{ format: number }>`select format from verbatim.verbatim_format`.execute(db);
  const format = rows[0]?.format ?? 0;
  assertKnownFormat(format, storeName);
  return format;
}
