import { sql } from 'kysely';
import { VerbatimError } from '../../../events/errors.js';
import type { Database } from '../schema.js';
import { POSTGRES_ENGINE } from './engine.js';
import { LOOK_UP_INDEXES } from './look-up.js';

/** Takes the place of format 1's function, which needs a `search_path` and sends a notification in every commit. */
const MOVE_HEAD = sql`create or replace function verbatim.move_head() returns trigger language plpgsql as $$
  begin
    update verbatim.heads set seq = last.seq, hash = last.hash, time = last.time
    from (select distinct on (session) session, seq, hash, time from added order by session, seq desc) as last
    where heads.session = last.session and heads.seq < last.seq;
    return null;
  end $$`;

interface TuningState {
  isTuned: boolean;
  canWrite: boolean;
  isOwner: boolean;
}

/**
 * Gives a store its indexes and its present trigger, all or nothing. They change no row and are no part of the format,
 * so a release that does not know them can still write to the store.
 */
export async function tuneIfNeeded(db: Database, storeName: string): Promise<void> {
  const { isTuned, canWrite, isOwner } = await readTuningState(db);
  // Reading works without them.
  if (isTuned || !canWrite) return;
  if (!isOwner) {
    const advice = 'Run "verbatim sessions" once as the role that owns its tables.';
    throw new VerbatimError('store_unavailable', `${storeName} needs new indexes and a new trigger. ${advice}`);
  }

  await db.transaction().execute(async (transaction) => {
    await POSTGRES_ENGINE.lock(transaction, 'migration');
    // Another process may have been first.
    if (!(await readTuningState(transaction)).isTuned) await tune(transaction);
  });
}

async function tune(db: Database): Promise<void> {
  // Writers wait from here on. With a weaker lock, one that had locked its head already would deadlock with this.
  await POSTGRES_ENGINE.lockAll(db);
  await MOVE_HEAD.execute(db);
  for (const [name, definition] of Object.entries(LOOK_UP_INDEXES)) {
    await sql`create index if not exists ${sql.id(name)} on ${definition}`.execute(db);
  }
  // The planner knows nothing of an index on an expression until then.
  await sql`analyze verbatim.sessions`.execute(db);
}

async function readTuningState(db: Database): Promise<TuningState> {
  const { rows } = await sql<TuningState>`select
      array(select cast(indexname as text) from pg_indexes where schemaname = 'verbatim')
        @> ${Object.keys(LOOK_UP_INDEXES)} as "isTuned",
      has_table_privilege(oid, 'insert') and current_setting('transaction_read_only') = 'off' as "canWrite",
      pg_has_role(relowner, 'usage') as "isOwner"
    from pg_class where oid = cast('verbatim.events' as regclass)`.execute(db);
  return rows[0] as TuningState;
}
