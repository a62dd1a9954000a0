import { Kysely, sql } from 'kysely';
import { messageOf } from '../../../events/errors.js';
import type { Database, Tables } from '../schema.js';
import { sqliteDialect } from './sqlite-dialect.js';

/** Opens a connection to a file for as long as `use` takes. Errors are in SQLite's own words, and name no file. */
export async function withConnection<Result>(path: string, use: (db: Database) => Promise<Result>): Promise<Result> {
  const db = new Kysely<Tables>({ dialect: sqliteDialect(path, messageOf) });
  try {
    return await use(db);
  } finally {
    await db.destroy();
  }
}

/** Makes a copy of a store ready for use by itself, and gives the number of its sessions. */
export async function finishCopy(copy: Database): Promise<number> {
  // The owners of the leases write to the original.
  await copy.updateTable('heads').set({ owner: null, seat: '', expires: 0 }).where('owner', 'is not', null).execute();
  const { count } = await copy
    .selectFrom('heads')
    .select(({ fn }) => fn.countAll<number>().as('count'))
    .where('seq', '>', 0)
    .where('removed', '=', 0)
    .executeTakeFirstOrThrow();

  // This comes last, so that all of the copy is in its one file.
  await sql`pragma journal_mode = wal`.execute(copy);
  return count;
}
