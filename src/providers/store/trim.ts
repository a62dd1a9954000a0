import { sql } from 'kysely';
import type { EventRecord } from '../../events/record.js';
import type { Beginning, Trim } from '../../seams/store.js';
import { releaseBlobs } from './blobs.js';
import { type Database, table } from './schema.js';

/** Returns the first stored event of every session, removed sessions included. */
export async function readBeginnings(db: Database): Promise<Beginning[]> {
  const { rows } = await sql<EventRecord & { removed: number }>`select events.*, heads.removed from ${table('heads')}
    join ${table('events')} on events.session = heads.session
    and events.seq = (select min(seq) from ${table('events')} as earliest where earliest.session = heads.session)`.execute(
    db,
  );
  return rows.map(({ removed, ...record }) => ({ record, isRemoved: removed === 1 }));
}

/** Deletes a session's mail, its summary, its events after `keep`, and the blobs that only those events referred to. */
export async function trimSession(db: Database, { session, keep }: Trim): Promise<void> {
  await db.deleteFrom('events').where('session', '=', session).where('seq', '>', keep).execute();
  await db.deleteFrom('mailbox').where('session', '=', session).execute();
  await db.deleteFrom('sessions').where('id', '=', session).execute();
  await releaseBlobs(db, session, keep);
  await rewindHead(db, session, keep);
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
