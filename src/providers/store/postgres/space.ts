import { type QueryExecutorProvider, sql } from 'kysely';
import { VerbatimError } from '../../../events/errors.js';
import { retryTransient } from './retry.js';

/** The tables in which a removed session has left traces. */
const ERASED_TABLES = '^(events|heads|blobs|blob_refs|mailbox|sessions|figure_\\w+)$';

/** About what a row takes besides its content, with its index entry. */
const ROW_BYTES = 300;
/** Even a table that has just been rewritten has gaps in its pages, and pages that describe the others. */
const SLACK = { factor: 1.25, bytes: 2 ** 18 };

/** PostgreSQL keeps no count of its free space. This estimates it, too low rather than too high. */
export const MEASURE = `select
  (select cast(sum(pg_total_relation_size(oid)) as float8) from pg_class
    where relnamespace = cast('verbatim' as regnamespace) and relkind = 'r') as bytes,
  cast(greatest(0, round(${freeBytesIn('events', 'data')} + ${freeBytesIn('blobs', 'bytes')})) as float8) as "freeBytes"`;

function freeBytesIn(table: string, contentColumn: string): string {
  const used = `select coalesce(sum(pg_column_size(${contentColumn}) + ${ROW_BYTES}), 0) from verbatim.${table}`;
  return `pg_total_relation_size('verbatim.${table}') - ${SLACK.factor} * (${used}) - ${SLACK.bytes}`;
}

/** Rewrites the tables without their deleted rows. */
export async function erase(db: QueryExecutorProvider): Promise<void> {
  const nextTransaction = await readNextTransactionId(db);
  await retryTransient(() => assertNoReaderInTheWay(db, nextTransaction));

  const before = await listTableFiles(db);
  await sql`vacuum full ${sql.join(before.map(({ name }) => sql.table(name)))}`.execute(db);

  // The server passes over a table that the role may not rewrite, and reports no error.
  const after = await listTableFiles(db);
  if (after.some(({ file }) => before.some((old) => old.file === file))) {
    const message = 'The sessions are removed, but only the role that owns the tables can rewrite them.';
    throw new VerbatimError('store_unavailable', message);
  }
}

async function readNextTransactionId(db: QueryExecutorProvider): Promise<string | undefined> {
  const { rows } = await sql<{ id: string }>`select xid(pg_snapshot_xmax(pg_current_snapshot())) as id`.execute(db);
  return rows[0]?.id;
}

async function listTableFiles(db: QueryExecutorProvider) {
  const { rows } = await sql<{ name: string; file: number }>`select relname as name, relfilenode as file from pg_class
    where relnamespace = cast('verbatim' as regnamespace) and relkind = 'r' and relname ~ ${ERASED_TABLES}`.execute(db);
  return rows;
}

/**
 * A rewrite would keep every deleted row that an older transaction can still see, whatever tables that one reads. It
 * would also wait for a long reader such as a backup, and every writer would wait behind it.
 */
async function assertNoReaderInTheWay(db: QueryExecutorProvider, nextTransaction: string | undefined): Promise<void> {
  const seesDeletedRows = sql`greatest(age(backend_xmin), age(backend_xid)) > age(cast(${nextTransaction} as xid))`;
  // Another role's transaction has no start that can be seen.
  const readsForLong = sql`(xact_start is null or xact_start < now() - interval '1 second') and pid in (
    select pid from pg_locks where relation = cast('verbatim.events' as regclass) and mode = 'AccessShareLock')`;
  // The server's own upkeep has no user, and is in nobody's way.
  const { rows } = await sql`select 1 from pg_stat_activity
    where datname = current_database() and usesysid is not null and (${seesDeletedRows} or ${readsForLong})`.execute(
    db,
  );
  if (rows.length === 0) return;

  const message = 'The sessions are removed, but another program keeps reading the store, so it cannot be rewritten.';
  throw new VerbatimError('store_failed', message);
}
