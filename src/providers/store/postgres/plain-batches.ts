import { type RawBuilder, sql } from 'kysely';
import type { Batch } from '../../../seams/store.js';
import type { Engine } from '../engine.js';
import { headMatches } from '../leases.js';
import { summaryRow, upsertSummaries } from '../listing.js';
import { type Database, table } from '../schema.js';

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

/**
 * Stores the plain batches of many sessions in one commit, and says of each whether it was stored. A batch is left out
 * if its fence or its head is not the stored one, or if another transaction has locked its session. So is a batch with
 * blobs, whose insert may have to wait for another writer of the same blob.
 */
export async function appendPlainBatches(db: Database, engine: Engine, batches: Batch[]): Promise<boolean[]> {
  const withoutBlobs = batches.filter(({ blobs }) => blobs.length === 0);
  const stored = withoutBlobs.length > 0 ? await write(db, engine, withoutBlobs) : [];
  return batches.map(isAmongStored(stored));
}

async function write(db: Database, engine: Engine, batches: Batch[]): Promise<StoredEvent[]> {
  const insert = insertEvents(engine, batches);
  if (!batches.some(({ summary }) => summary)) return (await insert.execute(db)).rows;

  const summaries = sql`${summaryRows(engine, batches)} where (id, hash) in (select session, hash from stored)`;
  const both = sql<StoredEvent>`with stored as (${insert}), saved as (${upsertSummaries(summaries)}) select * from stored`;
  return (await both.execute(db)).rows;
}

function insertEvents(engine: Engine, batches: Batch[]): RawBuilder<StoredEvent> {
  const events = batches.flatMap(({ lease, after, records }) =>
    records.map((record) => ({ ...record, ...lease, head: after })),
  );
  const expected = { session: sql`batch.session`, fence: sql`batch.fence`, seq: sql`batch.head` };
  return sql`insert into ${table('events')} (session, seq, time, type, source, hash, data)
    select session, seq, time, type, source, hash, data from (${engine.rowsOf(EVENT_COLUMNS, events)}) as batch
    where ${headMatches(expected, sql`for update skip locked`)}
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
