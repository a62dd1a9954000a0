import { sql } from 'kysely';
import { VerbatimError } from '../../events/errors.js';
import type { EventRecord } from '../../events/record.js';
import type { Batch, ForkPoint, Lease, TreeGuard } from '../../seams/store.js';
import { saveBlob } from './blobs.js';
import type { Engine } from './engine.js';
import { headMatches, leaseLost } from './leases.js';
import { listSessions, saveSummary } from './listing.js';
import { postMail, removeMail } from './mailbox.js';
import { type Database, table } from './schema.js';

/** This size keeps an insert under the limit on parameters, and keeps the set of prepared statements small. */
const ROWS_PER_INSERT = 32;
/** With `Engine.manyRecords` an insert can have any size, but its rows are copied once more. */
const MANY_ROWS_PER_INSERT = 512;

/** Stores all of the batches or none of them. */
export function appendBatches(db: Database, engine: Engine, batches: Batch[]): Promise<void> {
  return db.transaction().execute((transaction) => writeBatches(transaction, engine, batches));
}

async function writeBatches(db: Database, engine: Engine, batches: Batch[]): Promise<void> {
  for (const { guard } of batches) {
    if (guard) await engine.lock(db, `tree ${guard.root}`);
  }
  for (const batch of batches) {
    const outcome = await insertRecords(db, engine, batch);
    if (outcome === 'inserted') await writeSideEffects(db, engine, batch);
  }
}

async function insertRecords(db: Database, engine: Engine, batch: Batch): Promise<'inserted' | 'already-stored'> {
  const rowsPerInsert = engine.manyRecords ? MANY_ROWS_PER_INSERT : ROWS_PER_INSERT;
  let expectedHead = batch.after;
  for (let start = 0; start < batch.records.length; start += rowsPerInsert) {
    const records = batch.records.slice(start, start + rowsPerInsert);
    const { rows } = await fencedInsert(engine, batch.lease, expectedHead, records).execute(db);
    if (rows.length === 0) {
      await assertAlreadyStored(db, batch);
      return 'already-stored';
    }
    expectedHead = records.at(-1)?.seq ?? expectedHead;
  }
  return 'inserted';
}

/** Builds an insert that checks the fence and the head itself, and that inserts nothing unless both match. */
function fencedInsert(engine: Engine, { session, fence }: Lease, head: number, records: EventRecord[]) {
  const many = records.length > ROWS_PER_INSERT ? engine.manyRecords?.(session, records) : undefined;
  return sql`insert into ${table('events')} (session, seq, time, type, source, hash, data)
    select * from (${many ?? valueList(session, records)}) as batch
    where ${headMatches({ session, fence, seq: head }, engine.forUpdate)}
    returning seq`;
}

function valueList(session: string, records: EventRecord[]) {
  const values = records.map(
    ({ seq, time, type, source, hash, data }) =>
      sql`(${session}, cast(${seq} as integer), ${sql.join([time, type, source, hash, data])})`,
  );
  return sql`values ${sql.join(values)}`;
}

/** Finds out why an insert stored nothing. The one harmless cause is that an earlier try had stored the batch. */
async function assertAlreadyStored(db: Database, { lease, after, records }: Batch): Promise<void> {
  const { session, fence } = lease;
  const head = await db.selectFrom('heads').selectAll().where('session', '=', session).executeTakeFirst();
  if (head?.fence !== fence) throw leaseLost(session);
  if (head.hash !== records.at(-1)?.hash) {
    throw new VerbatimError('invariant', `Session ${session} is at event ${head.seq}, and not at ${after}.`);
  }
}

/** Writes everything that a batch holds besides its events. The guard runs last, so that it sees the new summary. */
async function writeSideEffects(db: Database, engine: Engine, batch: Batch): Promise<void> {
  const { session } = batch.lease;
  if (batch.origin) await assertOriginExists(db, batch.origin);
  if (batch.isRemoved !== undefined) await setRemoved(db, session, batch.isRemoved);
  for (const blob of batch.blobs) await saveBlob(db, session, blob);
  await removeMail(db, session, batch.mail);
  for (const mail of batch.post ?? []) await postMail(db, mail.to, mail);
  if (batch.summary) await saveSummary(db, session, batch.summary);
  if (batch.guard) await runGuard(db, engine, batch.guard);
}

async function assertOriginExists(db: Database, { session, seq, hash }: ForkPoint): Promise<void> {
  const event = await db
    .selectFrom('events')
    .select('hash')
    .where('session', '=', session)
    .where('seq', '=', seq)
    .executeTakeFirst();
  if (event?.hash !== hash) throw new VerbatimError('not_found', `Session ${session} has just been removed.`);
}

async function setRemoved(db: Database, session: string, isRemoved: boolean): Promise<void> {
  await db
    .updateTable('heads')
    .set({ removed: Number(isRemoved) })
    .where('session', '=', session)
    .execute();
}

async function runGuard(db: Database, engine: Engine, guard: TreeGuard): Promise<void> {
  const members = await listSessions(db, engine, { root: guard.root });
  const summaries = members.map(({ summary }) => summary).filter((summary) => summary !== undefined);
  guard.check(summaries);
}
