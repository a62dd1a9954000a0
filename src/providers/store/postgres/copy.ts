import { sql } from 'kysely';
import { noteImportedFiles, readImportedFiles } from '../imported-files.js';
import { type Database, type Tables, table } from '../schema.js';
import { finishCopy, withConnection } from '../sqlite/copy.js';
import { SQLITE_ENGINE } from '../sqlite/engine.js';
import { migrateIfNeeded } from '../sqlite/format.js';
import { POSTGRES_ENGINE } from './engine.js';

/** The tables to copy, each with the number of rows that are held in memory at once. The figures are made anew. */
const PAGE_SIZES: [keyof Tables, number][] = [
  ['events', 256],
  ['heads', 256],
  ['blobs', 8],
  ['blob_refs', 256],
  ['mailbox', 256],
  ['sessions', 256],
];

/** Writes a PostgreSQL store, as it is at one moment, to an empty file as a SQLite store. Counts its sessions. */
export function copyToSqlite(db: Database, file: string): Promise<number> {
  return withConnection(file, async (copy) => {
    await migrateIfNeeded(copy, file);
    // A copy that fails is thrown away, and a whole one is flushed by whoever asked for it.
    await sql`pragma journal_mode = off`.execute(copy);
    await sql`pragma synchronous = off`.execute(copy);

    await db
      .transaction()
      .setIsolationLevel('repeatable read')
      .execute((snapshot) => copyTables(snapshot, copy));
    return finishCopy(copy);
  });
}

async function copyTables(snapshot: Database, copy: Database): Promise<void> {
  // A table that was rewritten after the snapshot began must not be read from it, so a rewrite has to wait.
  await sql`lock table ${sql.join(PAGE_SIZES.map(([name]) => table(name)))} in access share mode`.execute(snapshot);
  for (const [name, pageSize] of PAGE_SIZES) await copyTable(snapshot, copy, name, pageSize);
  await noteImportedFiles(copy, SQLITE_ENGINE, await readImportedFiles(snapshot, POSTGRES_ENGINE));
}

async function copyTable(snapshot: Database, copy: Database, name: keyof Tables, pageSize: number): Promise<void> {
  await sql`declare rows_to_copy no scroll cursor for select * from ${table(name)}`.execute(snapshot);
  while (true) {
    const { rows } = await sql<Tables[typeof name]>`fetch ${sql.lit(pageSize)} from rows_to_copy`.execute(snapshot);
    if (rows.length === 0) break;
    await copy.insertInto(name).values(rows).execute();
  }
  await sql`close rows_to_copy`.execute(snapshot);
}
