import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Backup, backUpStore } from '../archive/keeping/backup.js';
import { type Pruned, type PruneOptions, pruneStore } from '../archive/keeping/prune.js';
import { type Removal, removeSession } from '../archive/remove.js';
import { unmergedWorkFinder, withCopiesRemoved } from '../delegation/isolation/clean-up.js';
import { type Environment, recordingFolders, resolveHome } from '../platform/files/home.js';
import type { Ambient } from '../seams/ambient.js';
import type { Store } from '../seams/store.js';

/** The methods that keep a store small and safe. */
export interface KeepingMethods {
  /** Removes a session and its children. `purge` takes the forks too, and erases every trace from the store's files. */
  rm(session: string, options?: { purge?: boolean }): Promise<Removal>;
  /**
   * Removes the trees of sessions whose last activity is older than an age, and shrinks the store. It spares those
   * that are live, that wait for something, or that a fork needs.
   */
  prune(options: PruneOptions): Promise<Pruned>;
  /** Writes the whole store, as it is at one moment, to a new file that is a SQLite store. Sessions may be running. */
  backup(file: string): Promise<Backup>;
}

/** Without `env`, the methods know no home, and touch only the store. */
export function keepingMethods(store: () => Store, ambient: Ambient, env: Environment | undefined): KeepingMethods {
  const home = env && resolveHome(env);
  return {
    rm: async (session, { purge = false } = {}) =>
      removeWithCopies(store(), home, () => removeSession(store(), session, purge)),
    async prune(options) {
      const context = { now: ambient.now(), hasUnmergedWork: home ? unmergedWorkFinder(home) : async () => false };
      const prune = () => pruneStore(store(), context, options);
      return options?.dryRun ? prune() : removeWithCopies(store(), home, prune);
    },
    backup: async (file) => backUpStore(store(), file),
  };
}

/** Removes sessions, and the copies of files that they have left in Verbatim's home. */
async function removeWithCopies<Result extends { removed: string[] }>(
  store: Store,
  home: string | undefined,
  remove: () => Promise<Result>,
): Promise<Result> {
  if (!home) return remove();

  const result = await withCopiesRemoved(store, home, remove);
  for (const id of result.removed) await rm(join(recordingFolders(home), id), { recursive: true, force: true });
  return result;
}
