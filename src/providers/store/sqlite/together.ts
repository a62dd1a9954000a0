// The store's most frequent operations, for many sessions in one go. Each statement is a hop to another thread, and with
// many sessions those hops would take most of the time. Only the plain cases are served here. The rest go alone.
import { sql } from 'kysely';
import { EMPTY_HEAD } from '../../../events/record.js';
import { thisProcess } from '../../../platform/process-owner.js';
import { type Batch, LEASE_MS, type Lease, type Mail } from '../../../seams/store.js';
import type { Database } from '../schema.js';

/** A group's events are copied into one text, so a large batch is better written by itself. */
const MAX_BATCH_CHARACTERS = 64 * 1024;

const DONE = { output: undefined };

/** A table with one row for each list. `value ->> 0` is a list's first item. */
const rowsOf = (lists: unknown[][]) => sql`json_each(${JSON.stringify(lists)})`;

const rowsOfLeases = (leases: Lease[]) => rowsOf(leases.map(({ session, fence }) => [session, fence]));

/** Whether a batch holds only a few events, and perhaps a summary. */
export function isPlain({ records, blobs, mail, post = [], guard, origin, isRemoved }: Batch): boolean {
  const hasMore = blobs.length + mail.length + post.length > 0 || guard || origin || isRemoved !== undefined;
  const size = records.reduce((sum, { data }) => sum + data.length, 0);
  return !hasMore && records.length > 0 && size <= MAX_BATCH_CHARACTERS;
}

/** Stores those plain batches whose fence and head are the stored ones, in one transaction. */
export function appendTogether(db: Database, batches: Batch[]) {
  return db.transaction().execute(async (transaction) => {
    const expected = rowsOf(batches.map(({ lease, after }) => [lease.session, lease.fence, after]));
    const { rows } = await sql<{ position: number }>`select expected.key as position from ${expected} as expected
      cross join heads on session = value ->> 0 and fence = value ->> 1 and seq = value ->> 2`.execute(transaction);
    const matching = new Set(rows.map(({ position }) => position));

    const accepted = batches.filter((_, position) => matching.has(position));
    await insertEvents(transaction, accepted);
    await saveSummaries(transaction, accepted);
    return batches.map((_, position) => (matching.has(position) ? DONE : undefined));
  });
}

async function insertEvents(db: Database, batches: Batch[]): Promise<void> {
  const events = batches.flatMap(({ lease, records }) =>
    records.map(({ seq, time, type, source, hash, data }) => [lease.session, seq, time, type, source, hash, data]),
  );
  await sql`insert into events (session, seq, time, type, source, hash, data)
    select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6
    from ${rowsOf(events)}`.execute(db);
}

async function saveSummaries(db: Database, batches: Batch[]): Promise<void> {
  const summaries = batches.flatMap(({ lease, summary }) =>
    summary ? [[lease.session, summary.root, summary.parent ?? '', JSON.stringify(summary)]] : [],
  );
  if (summaries.length === 0) return;

  // Without a `where`, SQLite would take `on conflict` for the condition of a join.
  await sql`insert into sessions (id, root, parent, summary)
    select value ->> 0, value ->> 1, value ->> 2, value ->> 3 from ${rowsOf(summaries)} where true
    on conflict (id) do update set summary = excluded.summary`.execute(db);
}

/** Takes the leases of those sessions that are new. */
export async function acquireTogether(db: Database, sessions: string[]) {
  const owner = JSON.stringify(thisProcess());
  const { rows } = await sql<{ session: string }>`
    insert into heads (session, seq, hash, time, removed, fence, owner, expires, seat)
    select value, ${EMPTY_HEAD.seq}, ${EMPTY_HEAD.hash}, '', 0, 1, ${owner}, ${Date.now() + LEASE_MS}, ''
    from json_each(${JSON.stringify(sessions)}) where true
    on conflict do nothing returning session`.execute(db);

  // Of two callers who ask for the same session, only the first gets its lease.
  const created = new Set(rows.map(({ session }) => session));
  return sessions.map((session) => (created.delete(session) ? { output: { session, fence: 1 } } : undefined));
}

/** Extends those leases that are still held. */
export async function renewTogether(db: Database, leases: Lease[]) {
  const { rows } = await sql<Lease>`update heads set expires = ${Date.now() + LEASE_MS}
    where (session, fence) in (select value ->> 0, value ->> 1 from ${rowsOfLeases(leases)})
    returning session, fence`.execute(db);

  const fences = new Map(rows.map(({ session, fence }) => [session, fence]));
  return leases.map(({ session, fence }) => (fences.get(session) === fence ? DONE : undefined));
}

/** Gives up those leases that are still held. */
export async function releaseTogether(db: Database, leases: Lease[]) {
  await sql`update heads set owner = null, seat = '', fence = fence + 1
    where (session, fence) in (select value ->> 0, value ->> 1 from ${rowsOfLeases(leases)})`.execute(db);
  return leases.map(() => DONE);
}

/** Answers for those sessions whose mailbox is empty. */
export async function readMailboxesTogether(db: Database, sessions: string[]) {
  const withMail = new Set(await listSessionsWithMail(db));
  return sessions.map((session): { output: Mail[] } | undefined =>
    withMail.has(session) ? undefined : { output: [] },
  );
}

/** Lists the sessions for which mail is waiting. */
export async function listSessionsWithMail(db: Database): Promise<string[]> {
  const rows = await db.selectFrom('mailbox').select('session').distinct().execute();
  return rows.map(({ session }) => session);
}
