import { chmod, lstat, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { indexedSessions } from '../../core/log/catalog.js';
import type { Store } from '../../seams/store.js';
import { PathMap } from '../../workspace/path-map.js';
import { findChildChanges } from './child-changes.js';
import { CopyFolder } from './copy-folder.js';
import type { Baseline } from './manifest.js';

/** Removes all of a copy but the child's unmerged work, which it gives. Nothing may be running in the copy. */
export async function stripCopy(folder: CopyFolder): Promise<Map<string, Baseline>> {
  const manifest = folder.readManifest();
  const changes = manifest ? await findChildChanges(folder, manifest) : new Map();
  // This comes first, or after a kill the files that are gone would count as deleted by the child.
  if (manifest?.isWhole) folder.saveManifest({ ...manifest, isWhole: false, files: changes });

  const kept = new PathMap<true>();
  for (const path of changes.keys()) kept.set(path, true);
  await removeAllBut(kept, folder.files, '.');
  return changes;
}

/** Gives up a claimed copy. The folder stays only if it holds work that the parent does not have. */
export async function putAway(folder: CopyFolder): Promise<void> {
  try {
    const changes = await stripCopy(folder);
    if (changes.size === 0 && !folder.hasUnmerged) await remove(folder.path);
  } finally {
    folder.release();
  }
}

/** Puts away the copies whose process was killed. */
export async function putAwayAbandoned(verbatimHome: string): Promise<void> {
  for (const folder of CopyFolder.list(verbatimHome)) {
    try {
      if (folder.isAbandoned && (await folder.claim())) await putAway(folder);
    } catch {
      // The copy stays as it is, and is no concern of this session.
    }
  }
}

/** Gives a test of whether a workspace is in a copy that holds work which its parent does not have. */
export function unmergedWorkFinder(verbatimHome: string): (workspace: string) => Promise<boolean> {
  const folders = CopyFolder.list(verbatimHome);
  return async (workspace) => {
    const folder = folders.find(({ files }) => workspace === files || workspace.startsWith(`${files}/`));
    return folder !== undefined && holdsWork(folder);
  };
}

async function holdsWork(folder: CopyFolder): Promise<boolean> {
  try {
    const manifest = folder.readManifest();
    return folder.hasUnmerged || (manifest !== undefined && (await findChildChanges(folder, manifest)).size > 0);
  } catch {
    // A copy that cannot be read may hold work.
    return true;
  }
}

/** Runs a removal of sessions, and then removes the copies that they had, with any unmerged work. */
export async function withCopiesRemoved<Result extends { removed: string[] }>(
  store: Store,
  verbatimHome: string,
  removeSessions: () => Promise<Result>,
): Promise<Result> {
  const sessions = CopyFolder.list(verbatimHome).length > 0 ? await indexedSessions(store) : [];
  const result = await removeSessions();

  const removed = new Set(result.removed);
  const stillUsed = new Set(sessions.filter(({ id }) => !removed.has(id)).map(({ cwd }) => cwd));
  for (const { cwd } of sessions.filter(({ cwd }) => !stillUsed.has(cwd))) {
    const folder = CopyFolder.holding(verbatimHome, cwd);
    if (folder && (await folder.claim())) await remove(folder.path);
  }
  return result;
}

async function removeAllBut(kept: PathMap<true>, root: string, folder: string): Promise<void> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && kept.reaches(path)) await removeAllBut(kept, root, path);
    else if (!kept.get(path)) await remove(join(root, path));
  }
}

async function remove(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    // Go, for one, makes its folders read-only.
    await unlockFolders(path);
    await rm(path, { recursive: true, force: true });
  }
}

async function unlockFolders(path: string): Promise<void> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isDirectory()) return;
  await chmod(path, 0o700);
  for (const name of await readdir(path)) await unlockFolders(join(path, name));
}
