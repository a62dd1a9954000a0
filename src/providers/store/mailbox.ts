import { sql } from 'kysely';
import type { Mail } from '../../seams/store.js';
import { type Engine, isAmong } from './engine.js';
import { type Database, table } from './schema.js';

/** Puts a message at the end of a mailbox. Nothing happens if the id is already there or the session is not. */
export async function postMail(db: Database, session: string, { id, body }: Mail): Promise<void> {
  await sql`insert into ${table('mailbox')} (session, id, position, body)
    select session, ${id}, (select coalesce(max(position), 0) + 1 from ${table('mailbox')} where session = ${session}), ${body}
    from ${table('heads')} where session = ${session} and removed = 0
    on conflict do nothing`.execute(db);
}

/** Returns the messages in each of these sessions' mailboxes, oldest first. */
export async function readMailboxes(db: Database, engine: Engine, sessions: string[]): Promise<Mail[][]> {
  const rows = await db
    .selectFrom('mailbox')
    .select(['session', 'id', 'body'])
    .where(isAmong(engine, 'session', sessions))
    .orderBy('position')
    .orderBy('id')
    .execute();
  return sessions.map((session) => rows.filter((row) => row.session === session).map(({ id, body }) => ({ id, body })));
}

/** Lists the sessions for which mail is waiting. */
export async function listSessionsWithMail(db: Database): Promise<string[]> {
  const rows = await db.selectFrom('mailbox').select('session').distinct().execute();
  return rows.map(({ session }) => session);
}

/** Removes the messages with these ids from a mailbox. */
export async function removeMail(db: Database, session: string, ids: string[]): Promise<void> {
  for (const id of ids) await db.deleteFrom('mailbox').where('session', '=', session).where('id', '=', id).execute();
}
