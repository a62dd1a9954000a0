import { setTimeout } from 'node:timers/promises';
import { withLeases } from '../../core/log/leases.js';
import { sha256 } from '../../platform/hash.js';
import { isImported } from '../../projections/session/summary.js';
import type { Beginning, Listing, Store, Trim } from '../../seams/store.js';
import { planTrims, readLineage } from '../remove.js';
import type { Relatives } from './relatives.js';
import { type Finding, idsIn, judgeOldTrees, type Tree } from './trees.js';

/** Every other writer waits for a transaction, so each takes only about this many events. */
const EVENTS_PER_BATCH = 100_000;
/** A session's other rows take about as long to delete as this many events. */
const EVENTS_PER_SESSION = 20;
/** Between two transactions, the writers that have waited get their turn. */
const PAUSE_MS = 100;

/** What a prune has found out before it removes anything. */
export interface PrunePlan {
  oldTrees: Tree[];
  findings: Map<string, Finding>;
  relatives: Relatives;
}

/** The sessions that were removed, and the old trees that were spared. */
interface Outcome {
  removed: string[];
  spared: Tree[];
}

/** Removes the old trees that nothing holds, each of them whole or not at all. */
export async function removeTrees(store: Store, plan: PrunePlan): Promise<Outcome> {
  const outcomes: Outcome[] = [];
  for (const batch of await intoBatches(store, plan.oldTrees)) {
    if (outcomes.length > 0) await setTimeout(PAUSE_MS);
    await keepFromImports(store, batch);
    outcomes.push(await removeBatch(store, plan, batch));
  }

  return {
    removed: outcomes.flatMap(({ removed }) => removed),
    spared: [...plan.oldTrees.filter(({ hold }) => hold), ...outcomes.flatMap(({ spared }) => spared)],
  };
}

/**
 * The trees are judged again within the transaction, so that one which has woken or been forked since stays. Writers
 * wait meanwhile, so only the sessions that can bear on these trees are read.
 */
async function removeBatch(store: Store, { findings, relatives }: PrunePlan, batch: Tree[]): Promise<Outcome> {
  const wanted = new Set(batch.flatMap(idsIn));
  const outcome: Outcome = { removed: [], spared: [] };

  function choose(beginnings: Beginning[], listings: Listing[]): Trim[] {
    const logs = beginnings.map(readLineage);
    const trees = judgeOldTrees({ logs, listings }, findings).filter((tree) =>
      idsIn(tree).every((id) => wanted.has(id)),
    );
    outcome.spared = trees.filter(({ hold }) => hold);
    outcome.removed = trees.filter(({ hold }) => !hold).flatMap(idsIn);
    return planTrims(logs, new Set(outcome.removed));
  }

  if (store.trimListed) await store.trimListed(choose, relatives.testFor(wanted));
  else await trimUnderLeases(store, wanted, choose);
  return outcome;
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
function trimUnderLeases(
  store: Store,
  leased: Set<string>,
  choose: (beginnings: Beginning[], listings: Listing[]) => Trim[],
): Promise<Trim[]> {
  return withLeases(store, [...leased], async () => {
    const listings = (await store.list()).map((listing) =>
      leased.has(listing.id) ? { ...listing, isOpen: false } : listing,
    );
    return store.trim((beginnings) => choose(beginnings, listings));
  });
}
