import type { FoundSession } from './reading/discover.js';
import type { KnownFiles, KnownSession } from './reading/known-files.js';
import { importedSessionId } from './writing/transcribe.js';

/** Damaged logs could name each other as parents, so the walk up to the root has a limit. */
const MAX_DEPTH = 50;

/** A session that is to be imported, with its place in its tree. */
export interface PlannedSession extends KnownSession {
  source: FoundSession;
  /** The furthest ancestor that has been found with it, or else the session itself. */
  top: FoundSession;
  /** Whether the user has removed the session or one of its ancestors. */
  isRemoved: boolean;
  /** Whether the store had none of it when the import began. */
  isNew: boolean;
}

const idOf = ({ importer, session }: FoundSession) => importedSessionId(importer.name, session.id);
const parentOf = ({ importer, session }: FoundSession) =>
  session.parent && importedSessionId(importer.name, session.parent);

/** Places each session in its tree. An ancestor may be in a file that an earlier import has read. */
export function planSessions(found: FoundSession[], known: KnownFiles): PlannedSession[] {
  const byId = new Map(found.map((source) => [idOf(source), source]));

  function plan(source: FoundSession, generations = 0): PlannedSession {
    const id = idOf(source);
    const alone = { id, source, depth: 0, top: source, isRemoved: known.isRemoved(id), isNew: !known.isStored(id) };
    const parentId = parentOf(source);
    if (!parentId || generations === MAX_DEPTH) return alone;

    const parentSource = byId.get(parentId);
    const parent = parentSource
      ? plan(parentSource, generations + 1)
      : { depth: known.depthOf(parentId) ?? 0, top: source, isRemoved: known.isRemoved(parentId) };
    return { ...alone, depth: parent.depth + 1, top: parent.top, isRemoved: alone.isRemoved || parent.isRemoved };
  }
  return found.map((source) => plan(source));
}

/** Sorts every session after its parent. */
export const parentsFirst = (a: KnownSession, b: KnownSession): number => a.depth - b.depth;

/** Sorts the trees from the newest to the oldest, and each tree with its parents first. */
export function newestFirst(a: PlannedSession, b: PlannedSession): number {
  const byFile = b.top.file.modified - a.top.file.modified;
  // One file can hold many trees.
  const byStart = (b.top.session.time || 0) - (a.top.session.time || 0);
  return byFile || byStart || parentsFirst(a, b);
}
