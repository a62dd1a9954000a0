import type { Listing } from '../../seams/store.js';
import type { Lineage } from '../remove.js';

/** Why an old tree stays. */
export type SpareReason = 'live' | 'approval' | 'mail' | 'queued' | 'wakeup' | 'unmerged' | 'damaged' | 'fork';

/** What keeps a tree in the store. */
export interface Hold {
  reason: SpareReason;
  /** The session of the tree that the reason is true of, or else the fork. */
  heldBy: string;
}

/** Sessions that stay or go together: one with its descendants, their experiments, and the rest of its tap's run. */
export interface Tree {
  /** The top session comes first, if the store has it. */
  members: Listing[];
  /** Whether every member was last written before the cutoff. */
  isOld: boolean;
  hold?: Hold;
}

/** The store at one moment. */
export interface Snapshot {
  logs: Lineage[];
  listings: Listing[];
}

/** What the inspection of an old session found. It is true for as long as the session's last event stays the same. */
export interface Finding {
  updatedAt: string;
  reason: SpareReason | undefined;
}

/** Sorts the listed sessions into trees. */
export function findTrees({ logs, listings }: Snapshot, isOld: (listing: Listing) => boolean): Tree[] {
  const logById = new Map(logs.map((log) => [log.id, log]));
  const trees = new Map<string, Tree>();
  for (const listing of listings) {
    const top = findTop(logById, listing.id);
    const tree = trees.get(top) ?? { members: [], isOld: true };
    trees.set(top, tree);

    if (listing.id === top) tree.members.unshift(listing);
    else tree.members.push(listing);
    tree.isOld &&= isOld(listing);
  }
  return [...trees.values()];
}

/** Gives the old trees, each with what holds it. A session that has changed since its inspection is not old. */
export function judgeOldTrees(snapshot: Snapshot, findings: Map<string, Finding>): Tree[] {
  const trees = findTrees(snapshot, ({ id, updatedAt }) => findings.get(id)?.updatedAt === updatedAt);
  const oldTrees = trees.filter(({ isOld }) => isOld);
  for (const tree of oldTrees) tree.hold = findOwnHold(tree, findings);
  holdOrigins(trees, snapshot.logs);
  return oldTrees;
}

function findTop(logById: Map<string, Lineage>, session: string): string {
  // The loop also visits the ids that it adds. Damaged logs could name each other, and a set then ends the walk.
  const path = new Set([session]);
  for (const id of path) {
    const { parent, root, tappedWith, experiment, origin } = logById.get(id) ?? {};
    const above = parent ?? (experiment ? origin?.session : undefined) ?? root ?? tappedWith;
    if (!above || above === id) return id;
    path.add(above);
  }
  return session;
}

function findOwnHold({ members }: Tree, findings: Map<string, Finding>): Hold | undefined {
  const open = members.find(({ isOpen }) => isOpen);
  if (open) return { reason: 'live', heldBy: open.id };

  for (const { id, hasMail } of members) {
    const reason = findings.get(id)?.reason ?? (hasMail ? 'mail' : undefined);
    if (reason) return { reason, heldBy: id };
  }
  return undefined;
}

/** Holds each old tree from which a session that stays inherits events. */
function holdOrigins(trees: Tree[], logs: Lineage[]): void {
  const originOf = new Map(logs.map(({ id, origin }) => [id, origin?.session]));
  const treeOf = new Map(trees.flatMap((tree) => tree.members.map(({ id }) => [id, tree])));
  const stays = ({ isOld, hold }: Tree) => !isOld || hold !== undefined;

  // The loop also visits the sessions that it adds, because an origin may be a fork itself.
  const staying = new Set(trees.filter(stays).flatMap(idsIn));
  for (const fork of staying) {
    const origin = originOf.get(fork);
    if (!origin) continue;
    staying.add(origin);

    const tree = treeOf.get(origin);
    if (!tree || stays(tree)) continue;
    tree.hold = { reason: 'fork', heldBy: fork };
    for (const id of idsIn(tree)) staying.add(id);
  }
}

/** The ids of a tree's sessions. */
export function idsIn({ members }: Tree): string[] {
  return members.map(({ id }) => id);
}
