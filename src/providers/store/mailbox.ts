import { sql } from 'kysely';
import type { Mail } from '../../seams/store.js';
import { type Database, table } from './schema.js';

/** Puts a message at the end of a mailbox. Nothing happens if the id is already there or the session is not. */
export async function postMail(db: Database, session: string, { id, body }: Mail): Promise<void> {
  await sql`insert into ${table('mailbox')} (session, id, position, body)
    select session, ${id}, (select coalesce(max(position), 0) + 1 from ${table('mailbox')} where session = ${session}), ${body}
    from ${table('heads')} where session = ${session} and removed = 0
    on conflict do nothing`.execute(db);
}

/** Returns the messages in a mailbox, oldest first. */
export function readMailbox(db: Database, session: string): Promise<Mail[]> {
  return db
    .selectFrom('mailbox')
    .select(['id', 'body'])
    .where('session', '=', session)
    .orderBy('position')
    .orderBy('id')
    .execute();
}

/** Removes the messages with these ids from a mailbox. */
export async function removeMail(db: Database, session: string, ids: string[]): Promise<void> {
  for (const id of ids) await db.deleteFrom('mailbox').where('session', '=', session).where('id', '=', id).execute();
}
