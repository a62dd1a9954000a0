import { sql } from 'kysely';
import { parseObject } from '../../events/json.js';
import type { Summary } from '../../projections/session/summary.js';
import type { ListFilter, Listing } from '../../seams/store.js';
import type { Engine } from './engine.js';
import { liveOwner, unexpiredOwner } from './leases.js';
import type { Database } from './schema.js';

/** Lists sessions, the most recently written first. A session that the index has lost passes `root` and `parents`. */
export async function listSessions(db: Database, engine: Engine, filter: ListFilter): Promise<Listing[]> {
  const rows = await listQuery(db, engine, filter).execute();
  return rows.map((row) => ({
    id: row.session,
    updatedAt: row.time,
    summary: parseObject(row.summary ?? '') as Summary | undefined,
    isOpen: liveOwner(row) !== undefined,
    hasMail: Boolean(row.mail),
  }));
}

/** Writes a session's summary to the index, in place of any that is there. */
export async function saveSummary(db: Database, session: string, summary: Summary): Promise<void> {
  await insertSummary(db, session, summary)
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ summary: sql`excluded.summary` }))
    .execute();
}

/** Writes a rebuilt summary to the index, unless the session's owner has written one meanwhile. */
export async function restoreSummary(db: Database, session: string, summary: Summary): Promise<void> {
  await insertSummary(db, session, summary)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

function listQuery(db: Database, engine: Engine, { prefix, root, parents, since, limit, offset = 0 }: ListFilter) {
  let query = db
    .selectFrom('heads')
    .leftJoin('sessions', 'sessions.id', 'heads.session')
    .select(['session', 'time', 'summary', unexpiredOwner(engine)])
    .select(sql<number>`exists (select 1 from mailbox where mailbox.session = heads.session)`.as('mail'))
    .where('seq', '>', 0)
    .where('removed', '=', 0)
    .orderBy('time', 'desc')
    .orderBy('session');

  if (prefix !== undefined) {
    // A range can use the primary key. Ids are made of digits and lower-case letters, which all sort before "~".
    query = query.where('session', '>=', prefix).where('session', '<', `${prefix}~`);
  }
  if (root !== undefined) {
    query = query.where(({ eb, or }) => or([eb('root', '=', root), eb('root', 'is', null)]));
  }
  if (since !== undefined) query = query.where('time', '>=', since);
  if (parents) {
    // The ids are joined so that the statement has one parameter, however many they are.
    const ids = parents.join(' ');
    query = query.where(sql<boolean>`(parent is null or parent <> '' and ${ids} like '%' || parent || '%')`);
  }
  return limit === undefined ? query : query.limit(limit).offset(offset);
}

function insertSummary(db: Database, id: string, summary: Summary) {
  const row = { id, root: summary.root, parent: summary.parent ?? '', summary: JSON.stringify(summary) };
  return db.insertInto('sessions').values(row);
}
