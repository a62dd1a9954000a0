import { findSession } from '../core/log/catalog.js';
import { withLeases } from '../core/log/leases.js';
import { hasErrorCode, VerbatimError } from '../events/errors.js';
import { parseObject } from '../events/json.js';
import { type Data, vocabulary } from '../events/vocabulary.js';
import type { Beginning, Store, Trim } from '../seams/store.js';

/** The result of `rm`. */
export interface Removal {
  /** The session, its children and their experiments, and with `purge` its forks. */
  removed: string[];
  /** Removed sessions whose first events stay, unlisted, because a fork inherits them. */
  kept: { session: string; events: number }[];
  /** The removed fork's origin, if that still holds the events which the fork inherited. */
  origin?: string;
}

/** A log in the store, with its parent and its origin. */
export type Lineage = Partial<Data<'session/created'>> & { id: string; isRemoved: boolean };

/** Removes a session with its children. A purge takes the forks too, and erases every trace from the store's files. */
export async function removeSession(store: Store, reference: string, purge: boolean): Promise<Removal> {
  const logs = (await store.beginnings()).map(readLineage);
  const session = await findTarget(store, logs, reference, purge);
  const removed = sessionsToRemove(logs, session, purge);

  const trims = await withLeases(store, [...removed], () =>
    store.trim((beginnings) => {
      // This runs in the store's transaction, and so sees any session that was created meanwhile.
      const currentLogs = beginnings.map(readLineage);
      if (sessionsToRemove(currentLogs, session, purge).size !== removed.size) {
        throw new VerbatimError('session_in_use', `Session ${session} has just got a child or a fork. Try again.`);
      }
      return planTrims(currentLogs, removed);
    }),
  );
  if (purge) await store.erase();

  const origin = logs.find(({ id }) => id === session)?.origin?.session;
  return describeRemoval(removed, trims, origin);
}

/** A damaged first event names no relative, and its session can still be removed. */
export function readLineage({ record, isRemoved }: Beginning): Lineage {
  const created = vocabulary['session/created'].data.safeParse(parseObject(record.data));
  return { id: record.session, isRemoved, ...created.data };
}

/** A purge also reaches what an earlier removal has left: an unlisted origin, or traces in the files. */
async function findTarget(store: Store, logs: Lineage[], reference: string, purge: boolean): Promise<string> {
  if (!purge) return findSession(store, reference);
  if (logs.some(({ id }) => id === reference)) return reference;

  try {
    return await findSession(store, reference);
  } catch (error) {
    if (!hasErrorCode(error, 'not_found')) throw error;
    await store.erase();
    const message = `There is no session "${reference}". Every trace of removed sessions has been erased.`;
    throw new VerbatimError('not_found', message);
  }
}

function sessionsToRemove(logs: Lineage[], session: string, withForks: boolean): Set<string> {
  const ids = new Set([session]);
  // The loop also visits the ids that it adds.
  for (const id of ids) {
    const dependents = logs.filter(
      ({ parent, origin, experiment }) => parent === id || ((withForks || experiment) && origin?.session === id),
    );
    for (const dependent of dependents) ids.add(dependent.id);
  }
  return ids;
}

/** Of each session that is removed, now or earlier, only the events that some fork still inherits stay. */
export function planTrims(logs: Lineage[], removed: Set<string>): Trim[] {
  const logById = new Map(logs.map((log) => [log.id, log]));
  const isGone = ({ id, isRemoved }: Lineage) => isRemoved || removed.has(id);
  const inheritedUpTo = new Map<string, number>();

  // A needed origin may be a fork itself, and the loop then visits it too.
  const needed = new Set(logs.filter((log) => !isGone(log)));
  for (const { origin } of needed) {
    const originLog = origin && logById.get(origin.session);
    if (!originLog) continue;
    inheritedUpTo.set(originLog.id, Math.max(inheritedUpTo.get(originLog.id) ?? 0, origin.seq));
    needed.add(originLog);
  }

  return logs.filter(isGone).map(({ id }) => ({ session: id, keep: inheritedUpTo.get(id) ?? 0 }));
}

function describeRemoval(removed: Set<string>, trims: Trim[], origin: string | undefined): Removal {
  const kept = trims
    .filter(({ session, keep }) => keep > 0 && removed.has(session))
    .map(({ session, keep }) => ({ session, events: keep }));
  const removal: Removal = { removed: [...removed], kept };

  const isOriginGone = trims.some(({ session, keep }) => session === origin && keep === 0);
  if (origin && !isOriginGone) removal.origin = origin;
  return removal;
}
