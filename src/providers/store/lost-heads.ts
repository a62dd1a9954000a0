import { sql } from 'kysely';
import { type Database, table } from './schema.js';

/** Gives each session that has events but no row in `heads` that row again. Returns whether there was any. */
export async function restoreLostHeads(db: Database): Promise<boolean> {
  const sessions = await findSessionsWithoutHead(db);
  for (const session of sessions) await restoreHead(db, session);
  return sessions.length > 0;
}

async function findSessionsWithoutHead(db: Database): Promise<string[]> {
  // The recursion jumps through the index from one session to the next, where `distinct` would read every event's key.
  const { rows } = await sql<{ id: string }>`with recursive ids(id) as (
      select min(session) from ${table('events')}
      union all select (select min(session) from ${table('events')} where session > id) from ids where id is not null
    ) select id from ids where id is not null and not exists (select 1 from ${table('heads')} where session = id)`.execute(
    db,
  );
  return rows.map(({ id }) => id);
}

async function restoreHead(db: Database, session: string): Promise<void> {
  const lastEvent = await db
    .selectFrom('events')
    .select(['session', 'seq', 'hash', 'time'])
    .where('session', '=', session)
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirstOrThrow();

  await db
    .insertInto('heads')
    .values({ ...lastEvent, fence: 0, owner: null, expires: 0, removed: 0, seat: '' })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
