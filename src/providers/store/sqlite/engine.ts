import { setTimeout } from 'node:timers/promises';
import { type QueryExecutorProvider, sql } from 'kysely';
import { VerbatimError } from '../../../events/errors.js';
import { LEASE_MS } from '../../../seams/store.js';
import type { Columns, Engine } from '../engine.js';
import { packedRecords } from './packed-records.js';
import { appendPlainBatches } from './plain-batches.js';

const CHECKPOINT_PAUSE_MS = 20;

/** SQLite's side of the SQL store. Every transaction locks the whole file, so none needs a lock of its own. */
export const SQLITE_ENGINE: Engine = {
  types: { text: 'text', blob: 'blob' },
  setupStatements: [
    `create trigger move_head after insert on events begin
      update heads set seq = new.seq, hash = new.hash, time = new.time where session = new.session and seq < new.seq;
    end`,
  ],
  listTables: "select name from sqlite_master where type = 'table'",
  valuesOf: (values) => sql`json_each(${JSON.stringify(values)})`,
  rowsOf,
  dataIsLike: (pattern) => sql`data like ${pattern}`,
  manyRecords: packedRecords,
  appendPlain: appendPlainBatches,
  now: () => sql.val(Date.now()),
  locksRows: false,
  forUpdate: sql``,
  lock: async () => {},
  lockAll: async () => {},
  erase,
  measure: `select page_count * page_size as bytes, freelist_count * page_size as freeBytes
    from pragma_page_count, pragma_freelist_count, pragma_page_size`,
};

/** The rows go in one JSON text, as a list of lists. */
function rowsOf<Name extends string>(columns: Columns<Name>, rows: Record<Name, string | number>[]) {
  const names = Object.keys(columns) as Name[];
  const fields = names.map((name, index) => `value ->> ${index} as ${name}`);
  const lists = rows.map((row) => names.map((name) => row[name]));
  return sql`select ${sql.raw(fields.join(', '))} from json_each(${JSON.stringify(lists)})`;
}

/** Deleted rows live on in free pages, which a vacuum drops, and in the write-ahead log, which a checkpoint empties. */
async function erase(db: QueryExecutorProvider): Promise<void> {
  try {
    await sql`vacuum`.execute(db);
  } catch (error) {
    // What the vacuum wrote before it failed would keep the disk full for as long as any process has the store open.
    await emptyWal(db).catch(() => {});
    throw error;
  }

  if (await emptyWal(db)) return;
  throw new VerbatimError(
    'store_failed',
    'The sessions are removed, but another program is reading the store, so traces stay in its -wal file until all have closed it.',
  );
}

/** Gives false if a reader has kept the write-ahead log in use for too long. */
async function emptyWal(db: QueryExecutorProvider): Promise<boolean> {
  const deadline = Date.now() + LEASE_MS;
  while (Date.now() < deadline) {
    const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db);
    if (rows[0]?.busy === 0) return true;
    await setTimeout(CHECKPOINT_PAUSE_MS);
  }
  return false;
}
