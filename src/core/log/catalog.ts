import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import { EMPTY_SUMMARY, type Status, type Summary, sessionStatus } from '../../projections/session/summary.js';
import type { Listing, Store } from '../../seams/store.js';
import { foldLog } from './read-log.js';

/** All that the store's index knows about a session. */
export interface IndexedSession extends Summary, Omit<Listing, 'summary'> {
  /** What is wrong with the log, if the session is missing from the index and its log cannot be read. */
  damage?: string;
}

/** A session as a list shows it to the user. */
export type SessionInfo = Pick<
  IndexedSession,
  'id' | 'parent' | 'origin' | 'depth' | 'cwd' | 'title' | 'updatedAt' | 'damage' | 'foreign' | 'tags'
> & { status: Status };

const PAGE_SIZE = 50;
const ID_PREFIX = /^[0-9a-z]+$/;
const MAX_IDS_SHOWN = 5;

/** Reads sessions from the store's index. A summary that the index has lost is rebuilt from the session's events. */
export async function indexedSessions(store: Store, filter?: Parameters<Store['list']>[0]): Promise<IndexedSession[]> {
  const sessions: IndexedSession[] = [];
  for (const { summary, ...listing } of await store.list(filter)) {
    sessions.push(Object.assign({}, summary ?? (await rebuildSummary(store, listing.id)), listing));
  }
  return sessions;
}

/** Reads one session from the index. Gives nothing if no session has exactly this id. */
export async function indexedSession(store: Store, id: string): Promise<IndexedSession | undefined> {
  const candidates = await indexedSessions(store, { prefix: id });
  return candidates.find((session) => session.id === id);
}

async function rebuildSummary(store: Store, session: string): Promise<Summary & Pick<IndexedSession, 'damage'>> {
  let summary = EMPTY_SUMMARY;
  try {
    await foldLog(store, session, {
      visit(_event, state) {
        summary = state.summary;
      },
    });
  } catch (error) {
    const isDamaged = hasErrorCode(error, 'damaged_log');
    if (!isDamaged) throw error;
    return { ...summary, damage: error.message };
  }

  // The answer is right whether or not the store can be written.
  await store.index(session, summary).catch(() => {});
  return summary;
}

/** Lists the store's sessions for the user, without the experiments. */
export async function listSessions(store: Store, limit?: number): Promise<SessionInfo[]> {
  const listed: IndexedSession[] = [];
  for (let offset = 0; ; offset += limit ?? 0) {
    const page = await indexedSessions(store, limit === undefined ? {} : { limit, offset });
    listed.push(...page.filter(({ isExperiment }) => !isExperiment));

    const isComplete = limit === undefined || page.length < limit || listed.length >= limit;
    if (isComplete) return listed.slice(0, limit).map(toSessionInfo);
  }
}

function toSessionInfo(session: IndexedSession): SessionInfo {
  const { id, parent, origin, depth, cwd, title, updatedAt, damage, foreign } = session;
  const status = sessionStatus(session, session.isOpen);

  const info: SessionInfo = { id, parent, origin, depth, cwd, title, updatedAt, status };
  if (foreign) info.foreign = foreign;
  if (session.tags) info.tags = session.tags;
  if (damage) info.damage = damage;
  return info;
}

/** Finds the top-level session that was written last. With `cwd`, it must be of that workspace and resumable. */
export async function latestSession(store: Store, cwd?: string): Promise<string> {
  const isInScope = (session: IndexedSession) => cwd === undefined || (session.cwd === cwd && !session.foreign);

  for (let offset = 0; ; offset += PAGE_SIZE) {
    const page = await indexedSessions(store, { prefix: '', cwd, limit: PAGE_SIZE, offset });
    const found = page.find((session) => session.parent === null && !session.isExperiment && isInScope(session));
    if (found) return found.id;
    if (page.length < PAGE_SIZE) break;
  }
  throw new VerbatimError('not_found', `There is no session ${cwd ? `in ${cwd}` : 'in the store'} yet.`);
}

/** Gives the id of the session that the user means by an id, a unique prefix of one, or `last`. */
export async function findSession(store: Store, reference: string): Promise<string> {
  if (reference === 'last') return latestSession(store);

  const listings = ID_PREFIX.test(reference) ? await store.list({ prefix: reference }) : [];
  const ids = listings.map(({ id }) => id);
  if (ids.includes(reference)) return reference;
  if (ids.length > 1) throw ambiguous(reference, ids);

  const [id] = ids;
  if (!id) throw new VerbatimError('not_found', `There is no session "${reference}". "verbatim sessions" lists them.`);
  return id;
}

function ambiguous(prefix: string, ids: string[]): VerbatimError {
  const shown = ids.length > MAX_IDS_SHOWN ? [...ids.slice(0, MAX_IDS_SHOWN), '…'] : ids;
  return new VerbatimError(
    'ambiguous_session',
    `${ids.length} sessions begin with "${prefix}": ${shown.join(', ')}. Give more of the id.`,
  );
}

/** Lists a session's descendants, a generation at a time. Each generation is in order of parent, and then of age. */
export async function listDescendants(store: Store, ancestor: string): Promise<IndexedSession[]> {
  const descendants: IndexedSession[] = [];
  let parents = [ancestor];
  while (parents.length > 0) {
    const generation = await indexedSessions(store, { parents });
    generation.sort((a, b) => a.createdAt.localeCompare(b.createdAt));

    const childrenOf = (parent: string) =>
      generation.filter((child) => child.parent === parent && child.id !== ancestor);
    const children = parents.flatMap(childrenOf);
    descendants.push(...children);
    parents = children.map(({ id }) => id);
  }
  return descendants;
}

/**
 * Gives the ids of a session and its descendants. Without a reference it gives those of the whole store, including
 * removed sessions of which a fork keeps a part.
 */
export async function listFamily(store: Store, reference?: string): Promise<string[]> {
  if (reference === undefined) {
    const firstRecords = (await store.beginnings()).map(({ record }) => record);
    return firstRecords.sort((a, b) => a.time.localeCompare(b.time)).map(({ session }) => session);
  }

  const id = await findSession(store, reference);
  const descendants = await listDescendants(store, id);
  return [id, ...descendants.map((descendant) => descendant.id)];
}
