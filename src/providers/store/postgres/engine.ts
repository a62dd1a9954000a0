import { sql } from 'kysely';
import type { Columns, Engine } from '../engine.js';
import { indexedConditions } from './look-up.js';
import { appendPlainBatches } from './plain-batches.js';
import { erase, MEASURE } from './space.js';

/** PostgreSQL's side of the SQL store. */
export const POSTGRES_ENGINE: Engine = {
  // Ids and times are sorted and compared by their bytes, whatever the locale of the database.
  types: { text: 'text collate "C"', blob: 'bytea' },
  // These belong to format 1, and `tuning.ts` replaces `move_head`. Only an earlier release listens for mail.
  setupStatements: [
    `create function move_head() returns trigger language plpgsql as $$
      declare last events;
      begin
        for last in select distinct on (session) * from added order by session, seq desc loop
          update heads set seq = last.seq, hash = last.hash, time = last.time where session = last.session and seq < last.seq;
          perform pg_notify('verbatim_events', last.session);
        end loop;
        return null;
      end $$`,
    'create trigger move_head after insert on events referencing new table as added execute function move_head()',
    `create function tell_of_mail() returns trigger language plpgsql as $$
      begin perform pg_notify('verbatim_mail', new.session); return null; end $$`,
    'create trigger tell_of_mail after insert on mailbox for each row execute function tell_of_mail()',
    'create index on blob_refs (session)',
  ],
  listTables: "select tablename as name from pg_tables where schemaname = 'verbatim'",
  valuesOf: (values) => sql`json_array_elements_text(cast(${JSON.stringify(values)} as json))`,
  rowsOf,
  dataIsLike: (pattern) => sql`data ilike ${pattern} escape ''`,
  appendPlain: (db, batches) => appendPlainBatches(db, POSTGRES_ENGINE, batches),
  indexedConditions,
  now: () => sql`cast(extract(epoch from clock_timestamp()) * 1000 as bigint)`,
  locksRows: true,
  forUpdate: sql`for update`,
  lock(db, name) {
    const key = `verbatim ${name}`;
    return sql`select pg_advisory_xact_lock(hashtextextended(${key}, 0))`.execute(db);
  },
  lockAll: (db) => sql`lock table verbatim.heads, verbatim.mailbox in exclusive mode`.execute(db),
  erase,
  measure: MEASURE,
};

/** Each column is an array. The planner sees how long that is, which it does not with JSON. */
function rowsOf<Name extends string>(columns: Columns<Name>, rows: Record<Name, string | number>[]) {
  const names = Object.keys(columns) as Name[];
  const arrays = names.map((name) => sql`cast(${rows.map((row) => row[name])} as ${sql.raw(columns[name])}[])`);
  return sql`select * from unnest(${sql.join(arrays)}) as given (${sql.raw(names.join(', '))})`;
}
