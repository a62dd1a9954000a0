import { type RawBuilder, sql } from 'kysely';
import type { Batch } from '../../seams/store.js';
import type { Engine } from './engine.js';
import { headMatches } from './leases.js';
import { summaryRow, upsertSummaries } from './listing.js';
import { type Database, table } from './schema.js';

/** A group's events are copied into one parameter, so a large batch is better written by itself. */
const MAX_BATCH_CHARACTERS = 64 * 1024;

/** An event, with the lease and the head that its batch expects. */
const EVENT_COLUMNS = {
  session: 'text',
  seq: 'integer',
  time: 'text',
  type: 'text',
  source: 'text',
  hash: 'text',
  data: 'text',
  fence: 'integer',
  head: 'integer',
} as const;

/** A summary, with the hash of its batch's last event. */
const SUMMARY_COLUMNS = { id: 'text', root: 'text', parent: 'text', summary: 'text', hash: 'text' } as const;

interface StoredEvent {
  session: string;
  hash: string;
}

/** Whether a batch holds only a few events, and perhaps a summary. Nearly all of a step's batches do. */
export function isPlain({ records, blobs, mail, post = [], guard, origin, isRemoved }: Batch): boolean {
  const hasMore = blobs.length + mail.length + post.length > 0 || guard || origin || isRemoved !== undefined;
  const size = records.reduce((sum, { data }) => sum + data.length, 0);
  return !hasMore && records.length > 0 && size <= MAX_BATCH_CHARACTERS;
}

/**
 * Stores the plain batches of many sessions in one commit, and says of each whether it was stored. A batch is left out
 * if its fence or its head is not the stored one, or if another transaction has locked its session.
 */
export async function appendPlainBatches(db: Database, engine: Engine, batches: Batch[]): Promise<boolean[]> {
  const stored = await write(db, engine, batches);
  return batches.map(isAmongStored(stored));
}

async function write(db: Database, engine: Engine, batches: Batch[]): Promise<StoredEvent[]> {
  const insert = insertEvents(engine, batches);
  if (!batches.some(({ summary }) => summary)) return (await insert.execute(db)).rows;

  if (engine.canWriteInWith) {
    const summaries = sql`${summaryRows(engine, batches)} where (id, hash) in (select session, hash from stored)`;
    const both = sql<StoredEvent>`with stored as (${insert}), saved as (${upsertSummaries(summaries)}) select * from stored`;
    return (await both.execute(db)).rows;
  }

  return db.transaction().execute(async (transaction) => {
    const { rows } = await insert.execute(transaction);
    await upsertSummaries(summaryRows(engine, batches.filter(isAmongStored(rows)))).execute(transaction);
    return rows;
  });
}

function insertEvents(engine: Engine, batches: Batch[]): RawBuilder<StoredEvent> {
  const events = batches.flatMap(({ lease, after, records }) =>
    records.map((record) => ({ ...record, ...lease, head: after })),
  );
  const expected = { session: sql`batch.session`, fence: sql`batch.fence`, seq: sql`batch.head` };
  return sql`insert into ${table('events')} (session, seq, time, type, source, hash, data)
    select session, seq, time, type, source, hash, data from (${engine.rowsOf(EVENT_COLUMNS, events)}) as batch
    where ${headMatches(expected, engine.forUpdateIfFree)}
    returning session, hash`;
}

function summaryRows(engine: Engine, batches: Batch[]): RawBuilder<unknown> {
  const rows = batches.flatMap(({ lease, summary, records }) =>
    summary ? { ...summaryRow(lease.session, summary), hash: records.at(-1)?.hash ?? '' } : [],
  );
  return sql`select * from (${engine.rowsOf(SUMMARY_COLUMNS, rows)}) as batch`;
}

/** A group can hold two batches of one session, of which one has an old lease. The hash tells them apart. */
function isAmongStored(stored: StoredEvent[]): (batch: Batch) => boolean {
  const keys = new Set(stored.map(({ session, hash }) => `${session} ${hash}`));
  return ({ lease, records }) => keys.has(`${lease.session} ${records.at(-1)?.hash}`);
}
