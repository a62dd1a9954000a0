import { type RawBuilder, sql } from 'kysely';
import { parseObject } from '../../events/json.js';
import type { Summary } from '../../projections/session/summary.js';
import type { ListFilter, Listing } from '../../seams/store.js';
import { type Engine, isAmong } from './engine.js';
import { liveOwner, unexpiredOwner } from './leases.js';
import { type Database, type SessionRow, table } from './schema.js';

/** Lists sessions, the most recently written first. */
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

/** Lists the ids of the same sessions. */
export async function listSessionIds(db: Database): Promise<string[]> {
  const rows = await db.selectFrom('heads').select('session').where('seq', '>', 0).where('removed', '=', 0).execute();
  return rows.map(({ session }) => session);
}

/** Writes a session's summary to the index, in place of any that is there. */
export async function saveSummary(db: Database, session: string, summary: Summary): Promise<void> {
  const { id, root, parent, summary: text } = summaryRow(session, summary);
  await upsertSummaries(sql`select ${id} as id, ${root} as root, ${parent} as parent, ${text} as summary`).execute(db);
}

/** Builds a statement that writes the rows of a query to the index, in place of any that are there. */
export function upsertSummaries(rows: RawBuilder<unknown>): RawBuilder<unknown> {
  // Without a `where`, SQLite would take `on conflict` for the condition of a join.
  return sql`insert into ${table('sessions')} (id, root, parent, summary)
    select id, root, parent, summary from (${rows}) as changed where true
    on conflict (id) do update set summary = excluded.summary`;
}

/** Writes a rebuilt summary to the index, unless the session's owner has written one meanwhile. */
export async function restoreSummary(db: Database, session: string, summary: Summary): Promise<void> {
  await db
    .insertInto('sessions')
    .values(summaryRow(session, summary))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A summary as the index holds it. */
export function summaryRow(id: string, summary: Summary): SessionRow {
  return { id, root: summary.root, parent: summary.parent ?? '', summary: JSON.stringify(summary) };
}

function listQuery(db: Database, engine: Engine, filter: ListFilter) {
  const { prefix, since, limit, offset = 0 } = filter;
  let query = db
    .selectFrom('heads')
    .leftJoin('sessions', 'sessions.id', 'heads.session')
    .select(['session', 'time', 'summary', unexpiredOwner(engine)])
    .select(sql<number>`(select 1 from ${table('mailbox')} where mailbox.session = heads.session limit 1)`.as('mail'))
    .where('seq', '>', 0)
    .where('removed', '=', 0)
    .orderBy('time', 'desc')
    .orderBy('session');

  if (prefix) {
    // A range can use the primary key. Ids are made of digits and lower-case letters, which all sort before "~".
    query = query.where('session', '>=', prefix).where('session', '<', `${prefix}~`);
  }
  if (since !== undefined) query = query.where('time', '>=', since);
  const conditions = engine.indexedConditions?.(filter) ?? scanConditions(engine, filter);
  for (const condition of conditions) query = query.where(condition);
  return limit === undefined ? query : query.limit(limit).offset(offset);
}

/** Gives conditions for a filter's hints. A session that the index has lost meets those of `root` and `parents`. */
function scanConditions(engine: Engine, { ids, root, parents }: ListFilter): RawBuilder<boolean>[] {
  const conditions: RawBuilder<boolean>[] = [];
  if (ids) conditions.push(isAmong(engine, 'session', ids));
  if (root !== undefined) conditions.push(sql`(root = ${root} or root is null)`);
  if (parents) {
    // The ids are joined so that the statement has one parameter, however many they are.
    const joined = parents.join(' ');
    conditions.push(sql`(parent is null or parent <> '' and ${joined} like '%' || parent || '%')`);
  }
  return conditions;
}
