import { sql } from 'kysely';
import type { EventRecord } from '../../events/record.js';
import type { RecordCondition } from '../../seams/store.js';
import type { Engine } from './engine.js';
import { type Database, table } from './schema.js';

/** Which of a session's records to read. */
export interface MatchQuery {
  session: string;
  after: number;
  limit: number;
  conditions: RecordCondition[];
}

/** A query for a session's first record that meets any of the conditions. */
export type FirstMatchQuery = Pick<MatchQuery, 'session' | 'conditions'>;

/** Reads records that meet any of the conditions. The database scans the session, so no index has to be kept. */
export async function readMatching(db: Database, engine: Engine, query: MatchQuery): Promise<EventRecord[]> {
  const { session, after, limit, conditions } = query;
  const { rows } = await sql<EventRecord>`select * from ${table('events')}
    where session = ${session} and seq > ${after} and ${meetsAny(engine, conditions)}
    order by seq limit ${limit}`.execute(db);
  return rows;
}

/** Reads the first matching record of each of many sessions. The queries of one search share a statement. */
export async function readFirstMatches(db: Database, engine: Engine, queries: FirstMatchQuery[]) {
  const found = new Map<FirstMatchQuery, EventRecord[]>();
  for (const conditions of new Set(queries.map((query) => query.conditions))) {
    const alike = queries.filter((query) => query.conditions === conditions);
    const sessions = alike.map(({ session }) => session);
    const records = await readFirstOfEach(db, engine, sessions, conditions);
    for (const query of alike) {
      const own = records.filter(({ session }) => session === query.session);
      found.set(query, own);
    }
  }
  return queries.map((query) => found.get(query) ?? []);
}

async function readFirstOfEach(db: Database, engine: Engine, sessions: string[], conditions: RecordCondition[]) {
  const firstSeq = sql`select seq from ${table('events')}
    where session = asked.value and ${meetsAny(engine, conditions)} order by seq limit 1`;
  // Unless this is materialized, a database may scan a session anew for each of its events.
  const { rows } = await sql<EventRecord>`with firsts as materialized (
      select asked.value as id, (${firstSeq}) as first_seq from ${engine.valuesOf([...new Set(sessions)])} as asked
    )
    select events.* from firsts cross join ${table('events')} where session = id and seq = first_seq`.execute(db);
  return rows;
}

function meetsAny(engine: Engine, conditions: RecordCondition[]) {
  const tests = conditions.map((condition) => toSql(engine, condition));
  return sql`(${sql.join(tests, sql` or `)})`;
}

function toSql(engine: Engine, { pattern, isNotAscii, exceptTypes }: RecordCondition) {
  const tests = [engine.dataIsLike(`%${pattern}%`)];
  if (isNotAscii) tests.push(sql`length(data) <> octet_length(data)`);
  // The type is tested first, which spares reading the data.
  if (exceptTypes.length > 0) tests.unshift(sql`type not in (${sql.join(exceptTypes)})`);
  return sql`(${sql.join(tests, sql` and `)})`;
}
