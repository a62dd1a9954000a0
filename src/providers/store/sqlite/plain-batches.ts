// Each statement is a trip to another thread, and those trips are most of what a commit costs. A trigger is SQLite's way
// to write several tables in one statement. This one and its view belong to the connection, and are not in the file.
import { CompiledQuery } from 'kysely';
import type { Batch } from '../../../seams/store.js';
import { summaryRow } from '../listing.js';
import type { Database } from '../schema.js';

const CREATE_VIEW = `create temp view if not exists new_batches (position, session, events, blobs, summary) as
  select null, null, null, null, null`;

// Without a `where`, SQLite would take `on conflict` for the condition of a join.
const CREATE_TRIGGER = `create temp trigger if not exists store_batch instead of insert on new_batches begin
  insert into events (session, seq, time, type, source, hash, data)
    select new.session, value ->> 'seq', value ->> 'time', value ->> 'type', value ->> 'source', value ->> 'hash',
      value ->> 'data'
    from json_each(new.events);
  insert into blobs (sha256, bytes)
    select value ->> 'sha256', unhex(value ->> 'hex') from json_each(new.blobs) where true
    on conflict do nothing;
  insert into blob_refs (sha256, session, seq)
    select value ->> 'sha256', new.session, value ->> 'seq' from json_each(new.blobs) where true
    on conflict do nothing;
  insert into sessions (id, root, parent, summary)
    select new.session, new.summary ->> 'root', new.summary ->> 'parent', new.summary ->> 'summary'
    where new.summary is not null
    on conflict (id) do update set summary = excluded.summary;
end`;

const INSERT_BATCHES = `insert into new_batches
  select key, session, value ->> 'events', value ->> 'blobs', value ->> 'summary'
  from json_each(?) cross join heads
  where session = value ->> 'session' and fence = value ->> 'fence' and seq = value ->> 'after'
  returning position`;

const databasesWithTrigger = new WeakSet<Database>();

/** Stores those batches whose fence and head are the stored ones, and says of each batch whether it was stored. */
export async function appendPlainBatches(db: Database, batches: Batch[]): Promise<boolean[]> {
  if (!databasesWithTrigger.has(db)) await createTrigger(db);

  const insert = CompiledQuery.raw(INSERT_BATCHES, [JSON.stringify(batches.map(toJsonRow))]);
  const { rows } = await db.executeQuery<{ position: number }>(insert);
  const stored = new Set(rows.map(({ position }) => position));
  return batches.map((_, position) => stored.has(position));
}

async function createTrigger(db: Database): Promise<void> {
  await db.executeQuery(CompiledQuery.raw(CREATE_VIEW));
  await db.executeQuery(CompiledQuery.raw(CREATE_TRIGGER));
  databasesWithTrigger.add(db);
}

function toJsonRow({ lease: { session, fence }, after, records, blobs, summary }: Batch) {
  return {
    session,
    fence,
    after,
    events: records,
    blobs: blobs.map(({ sha256, seq, bytes }) => ({ sha256, seq, hex: Buffer.from(bytes).toString('hex') })),
    summary: summary && summaryRow(session, summary),
  };
}
