import { setTimeout } from 'node:timers/promises';
import { withLeases } from '../../core/log/leases.js';
import { sha256 } from '../../platform/hash.js';
import { isImported } from '../../projections/session/summary.js';
import type { Beginning, Listing, Store, Trim } from '../../seams/store.js';
import { planTrims, readLineage } from '../remove.js';
import { type Finding, idsIn, judgeOldTrees, type Tree } from './trees.js';

/** Every other writer waits for a transaction, so each takes only about this many events. */
const EVENTS_PER_BATCH = 100_000;
/** A session's other rows take about as long to delete as this many events. */
const EVENTS_PER_SESSION = 20;
/** Between two transactions, the writers that have waited get their turn. */
const PAUSE_MS = 100;

/**
 * Removes trees, each of them whole or not at all. They are judged again within the transaction, so that one which has
 * woken or been forked since stays. Gives the removed sessions, and the old trees that were left at the end.
 */
export async function removeTrees(store: Store, oldTrees: Tree[], findings: Map<string, Finding>) {
  let removed: string[] = [];
  let left = oldTrees;

  for (const batch of await intoBatches(store, oldTrees)) {
    if (removed.length > 0) await setTimeout(PAUSE_MS);
    await keepFromImports(store, batch);

    const wanted = new Set(batch.flatMap(idsIn));
    const trims = await trimListed(store, [...wanted], (beginnings, listings) => {
      const logs = beginnings.map(readLineage);
      const isToGo = (tree: Tree) => !tree.hold && idsIn(tree).every((id) => wanted.has(id));
      const trees = judgeOldTrees({ logs, listings }, findings);
      left = trees.filter((tree) => !isToGo(tree));
      return planTrims(logs, new Set(trees.filter(isToGo).flatMap(idsIn)));
    });
    removed = removed.concat(trims.map(({ session }) => session).filter((id) => wanted.has(id)));
  }
  return { removed, left };
}

/** The newest trees come first, so that a fork goes before its origin and no part of the origin has to be kept. */
async function intoBatches(store: Store, oldTrees: Tree[]): Promise<Tree[][]> {
  const createdAt = ({ members }: Tree) => members[0]?.summary?.createdAt ?? '';
  const trees = oldTrees.filter(({ hold }) => !hold).sort((a, b) => createdAt(b).localeCompare(createdAt(a)));

  const batches: Tree[][] = [];
  let room = 0;
  for (const tree of trees) {
    if (room <= 0) {
      batches.push([]);
      room = EVENTS_PER_BATCH;
    }
    batches.at(-1)?.push(tree);
    for (const id of idsIn(tree)) room -= EVENTS_PER_SESSION + ((await store.head(id))?.seq ?? 0);
  }
  return batches;
}

/**
 * An import leaves out a session that it has a note of, and that the store no longer has. The first release made no
 * notes, so each imported session gets one here. A note does nothing while its session is still in the store.
 */
async function keepFromImports(store: Store, trees: Tree[]): Promise<void> {
  const sessions = trees
    .flatMap(({ members }) => members)
    .flatMap(({ id, summary }) => (summary && isImported(summary) ? { id, depth: summary.depth } : []));
  if (sessions.length === 0) return;

  const pathHash = sha256(`pruned ${JSON.stringify(sessions)}`);
  await store.noteImportedFiles?.([{ pathHash, bytes: 0, stamp: '', sessions }]);
}

/** In a store that cannot list within a trim, the sessions' leases keep their writers out. */
function trimListed(
  store: Store,
  sessions: string[],
  choose: (beginnings: Beginning[], listings: Listing[]) => Trim[],
): Promise<Trim[]> {
  if (store.trimListed) return store.trimListed(choose);

  return withLeases(store, sessions, async () => {
    const leased = new Set(sessions);
    const listings = (await store.list()).map((listing) =>
      leased.has(listing.id) ? { ...listing, isOpen: false } : listing,
    );
    return store.trim((beginnings) => choose(beginnings, listings));
  });
}
