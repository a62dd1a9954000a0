import { type RawBuilder, sql } from 'kysely';
import type { EventRecord } from '../../events/record.js';
import type { Beginning, Trim } from '../../seams/store.js';
import { releaseBlobs } from './blobs.js';
import { type Engine, isAmong } from './engine.js';
import { trimFigures } from './figures.js';
import { type Database, table } from './schema.js';

/** Returns the first stored event of these sessions, or else of all. Removed sessions are included. */
export async function readBeginnings(db: Database, engine: Engine, sessions?: string[]): Promise<Beginning[]> {
  const query = sql<EventRecord & { removed: number }>`select events.*, heads.removed from ${table('heads')}
    join ${table('events')} on events.session = heads.session
    and events.seq = (select min(seq) from ${table('events')} as earliest where earliest.session = heads.session)
    where ${sessions ? isAmong(engine, 'heads.session', sessions) : sql`true`}`;
  const { rows } = await query.execute(db);
  return rows.map(({ removed, ...record }) => ({ record, isRemoved: removed === 1 }));
}

/** Returns the id of every session, removed sessions included. */
export async function readSessionIds(db: Database): Promise<string[]> {
  const rows = await db.selectFrom('heads').select('session').execute();
  return rows.map(({ session }) => session);
}

/** Deletes each session's mail, summary and figures, its events after `keep`, and the blobs that only those refer to. */
export async function makeTrims(db: Database, engine: Engine, trims: Trim[]): Promise<void> {
  const sessions = trims.map(({ session }) => session);
  await db
    .deleteFrom('mailbox')
    .where(isAmong(engine, 'session', sessions))
    .execute();
  await db
    .deleteFrom('sessions')
    .where(isAmong(engine, 'id', sessions))
    .execute();

  // The sessions that go whole can be thousands, so they go together.
  const whole = trims.filter(({ keep }) => keep === 0).map(({ session }) => session);
  const isWhole = isAmong(engine, 'session', whole);
  await deleteEvents(db, engine, isWhole);
  await db.deleteFrom('heads').where(isWhole).execute();

  for (const { session, keep } of trims.filter(({ keep }) => keep > 0)) {
    await deleteEvents(db, engine, sql`session = ${session} and seq > ${keep}`);
    await rewindHead(db, session, keep);
  }
  await trimFigures(db, engine, sessions);
}

/** `isDeleted` is a condition on the columns `session` and `seq`. */
async function deleteEvents(db: Database, engine: Engine, isDeleted: RawBuilder<boolean>): Promise<void> {
  await db.deleteFrom('events').where(isDeleted).execute();
  await releaseBlobs(db, engine, isDeleted);
}

/** Moves the head back to the last kept event and marks the session as removed. With no event left, the head goes. */
async function rewindHead(db: Database, session: string, keep: number): Promise<void> {
  const lastKept = await db
    .selectFrom('events')
    .select(['seq', 'hash', 'time'])
    .where('session', '=', session)
    .where('seq', '=', keep)
    .executeTakeFirst();

  if (lastKept) {
    await db
      .updateTable('heads')
      .set({ ...lastKept, removed: 1 })
      .where('session', '=', session)
      .execute();
  } else {
    await db.deleteFrom('heads').where('session', '=', session).execute();
  }
}
