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

/** Reads records that meet any of the conditions. The database scans the session, so no index has to be kept. */
export async function readMatching(db: Database, engine: Engine, query: MatchQuery): Promise<EventRecord[]> {
  const { session, after, limit, conditions } = query;
  const tests = conditions.map((condition) => toSql(engine, condition));
  const { rows } = await sql<EventRecord>`select * from ${table('events')}
    where session = ${session} and seq > ${after} and (${sql.join(tests, sql` or `)})
    order by seq limit ${limit}`.execute(db);
  return rows;
}

function toSql(engine: Engine, { pattern, isNotAscii, exceptTypes }: RecordCondition) {
  const tests = [engine.dataIsLike(`%${pattern}%`)];
  if (isNotAscii) tests.push(sql`length(data) <> octet_length(data)`);
  // The type is tested first, which spares reading the data.
  if (exceptTypes.length > 0) tests.unshift(sql`type not in (${sql.join(exceptTypes)})`);
  return sql`(${sql.join(tests, sql` and `)})`;
}
