import { type RawBuilder, sql } from 'kysely';
import { VerbatimError } from '../../events/errors.js';
import { EMPTY_HEAD } from '../../events/record.js';
import { isDead, type Owner, thisProcess } from '../../platform/process-owner.js';
import { LEASE_MS, type Lease } from '../../seams/store.js';
import type { Engine } from './engine.js';
import { type Database, type HeadRow, table } from './schema.js';

const LEASE_COLUMNS = { session: 'text', fence: 'integer' } as const;
const FIRST_FENCE = 1;

/** Takes the first lease of each of these sessions that is new. For the others it gives nothing. */
export async function acquireFirstLeases(db: Database, engine: Engine, sessions: string[]) {
  const { rows } = await sql<Lease>`
    insert into ${table('heads')} (session, seq, hash, time, removed, fence, owner, expires, seat)
    select value, ${EMPTY_HEAD.seq}, ${EMPTY_HEAD.hash}, '', 0, ${FIRST_FENCE}, ${ownerText()}, ${newExpiry(engine)}, ''
    from ${engine.valuesOf(sessions)} where true
    on conflict do nothing returning session`.execute(db);

  // Of two callers who ask for the same session, only the first gets its lease.
  const created = new Set(rows.map(({ session }) => session));
  return sessions.map((session) => (created.delete(session) ? { session, fence: FIRST_FENCE } : undefined));
}

/**
 * Takes the lease of a session that has had one, unless a live owner holds it. The raised fence voids every earlier
 * lease. Gives nothing if the store has no such session.
 */
export function acquireNextLease(db: Database, engine: Engine, session: string): Promise<Lease | undefined> {
  return db.transaction().execute(async (transaction) => {
    const head = await transaction
      .selectFrom('heads')
      .select(['fence', unexpiredOwner(engine)])
      .where('session', '=', session)
      .modifyEnd(engine.forUpdate)
      .executeTakeFirst();
    if (!head) return undefined;

    const owner = liveOwner(head);
    if (owner) throw sessionInUse(session, owner);

    const fence = head.fence + 1;
    await updateIfHeld(transaction, { session, fence: head.fence })
      .set({ fence, owner: ownerText(), expires: newExpiry(engine), seat: '' })
      .execute();
    return { session, fence };
  });
}

/** Extends leases, and says of each whether it was still held. */
export async function renewLeases(db: Database, engine: Engine, leases: Lease[]): Promise<boolean[]> {
  const { rows } = await sql<Lease>`update ${table('heads')} set expires = ${newExpiry(engine)}
    where (session, fence) in (${engine.rowsOf(LEASE_COLUMNS, leases)}) returning session, fence`.execute(db);

  const fences = new Map(rows.map(({ session, fence }) => [session, fence]));
  return leases.map(({ session, fence }) => fences.get(session) === fence);
}

/** Gives up leases and their running slots. The fence is raised, so a lease cannot be used again. */
export async function releaseLeases(db: Database, engine: Engine, leases: Lease[]): Promise<undefined[]> {
  await sql`update ${table('heads')} set owner = null, seat = '', fence = fence + 1
    where (session, fence) in (${engine.rowsOf(LEASE_COLUMNS, leases)})`.execute(db);
  return leases.map(() => undefined);
}

/** Tests that a session has this fence and this last event. Each of the three is a value or an expression. */
export function headMatches(
  { session, fence, seq }: Record<'session' | 'fence' | 'seq', unknown>,
  lockClause: RawBuilder<unknown>,
): RawBuilder<boolean> {
  return sql`exists (select 1 from ${table('heads')}
    where heads.session = ${session} and heads.fence = ${fence} and heads.seq = ${seq} ${lockClause})`;
}

/** Takes one of a tree's running slots. Returns false if live owners hold them all. */
export function occupySlot(db: Database, engine: Engine, lease: Lease, root: string, slots: number): Promise<boolean> {
  return db.transaction().execute(async (transaction) => {
    // Other releases that share the store take the lock by this same name.
    await engine.lock(transaction, `seats ${root}`);
    const holders = await transaction
      .selectFrom('heads')
      .select(unexpiredOwner(engine))
      .where('seat', '=', root)
      .where('session', '!=', lease.session)
      .execute();
    if (holders.filter(liveOwner).length >= slots) return false;

    const occupied = await updateIfHeld(transaction, lease).set({ seat: root }).executeTakeFirst();
    if (!occupied) throw leaseLost(lease.session);
    return true;
  });
}

/** Gives up a running slot and keeps the lease. */
export async function vacateSlot(db: Database, lease: Lease): Promise<void> {
  await updateIfHeld(db, lease).set({ seat: '' }).execute();
}

/** Selects the column `owner`, but as null once the lease has run out. */
export function unexpiredOwner(engine: Engine) {
  return sql<string | null>`case when expires > ${engine.now()} then owner end`.as('owner');
}

/** Returns the owner that a row names, unless that process is known to be dead. */
export function liveOwner(row: Pick<HeadRow, 'owner'>): Owner | undefined {
  if (!row.owner) return undefined;
  const owner: Owner | null = JSON.parse(row.owner);
  return owner && !isDead(owner) ? owner : undefined;
}

/** The error for a writer whose lease another writer has taken over. */
export function leaseLost(session: string): VerbatimError {
  return new VerbatimError('lease_lost', `Another writer has taken over session ${session}, so this one has stopped.`);
}

function sessionInUse(session: string, { pid, host }: Owner): VerbatimError {
  const message = `Session ${session} is in use by process ${pid} on ${host}. Wait for it, or stop it.`;
  return new VerbatimError('session_in_use', message);
}

function ownerText(): string {
  return JSON.stringify(thisProcess());
}

function newExpiry(engine: Engine) {
  return sql<number>`${engine.now()} + ${sql.lit(LEASE_MS)}`;
}

/** Begins an update of a session's row that takes effect, and returns a row, only while the lease is the latest. */
function updateIfHeld(db: Database, { session, fence }: Lease) {
  return db.updateTable('heads').where('session', '=', session).where('fence', '=', fence).returning('seq');
}
