import { indexedSessions } from '../../core/log/catalog.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import type { Store } from '../../seams/store.js';
import { readLineage } from '../remove.js';
import { cutoffOf } from './age.js';
import { Relatives } from './relatives.js';
import { removeTrees } from './remove-trees.js';
import { type Finding, findTrees, type Hold, idsIn, judgeOldTrees, type Snapshot, type Tree } from './trees.js';
import { findWaitingWork } from './waiting-work.js';

/** Writers wait while the store is rewritten, and give up after 30 s. A slow disk rewrites this much well before. */
const MAX_BYTES_REWRITTEN_LIVE = 2 ** 29;

/** The options of `prune`. */
export interface PruneOptions {
  /** An age such as `12h`, `90d`, `8w` or `2y`, or else a day or a time. */
  olderThan: string | Date;
  /** Says what would be removed, and removes nothing. */
  dryRun?: boolean;
}

/** The result of `prune`. */
export interface Pruned {
  /** The ISO time before which a tree's last activity had to lie. */
  before: string;
  dryRun: boolean;
  /** The sessions that were removed, or that would be. */
  removed: string[];
  /** The old trees that stay, each under its top session. */
  spared: ({ session: string; title: string } & Hold)[];
  /** The size of the store, if it can tell. A dry run has no size after. */
  bytesBefore?: number;
  bytesAfter?: number;
  /** Why the store has not shrunk. */
  warning?: string;
}

/** What a prune needs to know of the world outside the store. */
export interface PruneContext {
  now: number;
  /** Whether a workspace is an isolated copy with work that exists nowhere else. */
  hasUnmergedWork(workspace: string): Promise<boolean>;
}

/** Removes the trees whose last activity is older than an age, and gives their space back. */
export async function pruneStore(store: Store, context: PruneContext, options: PruneOptions): Promise<Pruned> {
  const { olderThan, dryRun } = checkOptions(options);
  const before = cutoffOf(olderThan, context.now);
  if (store.readOnly && !dryRun) throw new VerbatimError('store_unavailable', store.readOnly);

  const bytesBefore = (await store.size?.())?.bytes;
  const snapshot = await takeSnapshot(store);
  const findings = await inspectOldSessions(store, context, snapshot, before);
  const oldTrees = judgeOldTrees(snapshot, findings);
  if (dryRun) {
    const removed = oldTrees.filter(({ hold }) => !hold).flatMap(idsIn);
    return { before, dryRun, removed, spared: oldTrees.flatMap(describeIfHeld), bytesBefore };
  }

  const relatives = new Relatives(snapshot.logs);
  const { removed, spared } = await removeTrees(store, { oldTrees, findings, relatives });
  const warning = await shrink(store, removed.length > 0);
  const bytesAfter = (await store.size?.())?.bytes;
  return { before, dryRun, removed, spared: spared.flatMap(describeIfHeld), bytesBefore, bytesAfter, warning };
}

/** A misspelt `dryRun` must not remove anything. */
function checkOptions(options: PruneOptions | undefined): Required<PruneOptions> {
  const { olderThan, dryRun = false, ...others } = options ?? {};
  if (olderThan === undefined || typeof dryRun !== 'boolean' || Object.keys(others).length > 0) {
    throw new VerbatimError('usage', 'prune takes "olderThan", such as "90d", and may take "dryRun", true or false.');
  }
  return { olderThan, dryRun };
}

async function takeSnapshot(store: Store): Promise<Snapshot> {
  // This puts back the summaries that the index has lost.
  await indexedSessions(store);
  const listings = await store.list();
  return { listings, logs: (await store.beginnings()).map(readLineage) };
}

async function inspectOldSessions(store: Store, context: PruneContext, snapshot: Snapshot, before: string) {
  const oldTrees = findTrees(snapshot, ({ updatedAt }) => updatedAt < before).filter(({ isOld }) => isOld);
  const findings = new Map<string, Finding>();
  for (const listing of oldTrees.flatMap(({ members }) => members)) {
    const { id, updatedAt, summary, isOpen } = listing;
    if (isOpen) {
      findings.set(id, { updatedAt, reason: 'live' });
      continue;
    }
    const isUnmerged = summary && (await context.hasUnmergedWork(summary.cwd));
    findings.set(id, { updatedAt, reason: isUnmerged ? 'unmerged' : await findWaitingWork(store, listing) });
  }
  return findings;
}

function describeIfHeld({ members: [top], hold }: Tree): Pruned['spared'] {
  return top && hold ? [{ session: top.id, title: top.summary?.title ?? '', ...hold }] : [];
}

/** Gives the free space back, also that of earlier removals. Returns a warning if it could not. */
async function shrink(store: Store, hasRemoved: boolean): Promise<string | undefined> {
  const { bytes = 0, freeBytes } = (await store.size?.()) ?? {};
  if (freeBytes === 0 && !hasRemoved) return undefined;

  const isLarge = bytes - (freeBytes ?? 0) > MAX_BYTES_REWRITTEN_LIVE;
  if (isLarge && (await store.list()).some(({ isOpen }) => isOpen)) {
    const reason = 'The store is too large to shrink while sessions are open. New sessions will use the freed space.';
    return `${reason} To shrink it, prune again when none is open.`;
  }

  try {
    await store.erase();
    return undefined;
  } catch (error) {
    return `The store has not shrunk, and the next prune will try again. ${messageOf(error)}`;
  }
}
