import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { type Environment, resolveHome } from '../../../platform/files/home.js';
import { isWithin } from '../../../platform/files/path-ancestry.js';
import { localFiles } from '../../../seams/local-files.js';
import type { WorldPlace } from '../../../seams/world.js';
import { findGitControlPaths, findRepository } from './git/repository.js';
import { listSettings, listStoreFiles } from './protected-paths.js';

/** Some file systems take names that differ only in these ways for one name. */
const fold = (path: string) => path.normalize().toLowerCase();

/**
 * Gives a test for the paths in a workspace that a sandbox would keep from every command, so that Verbatim's own
 * writes can keep off them too. `guarded` are further files that Verbatim loads as config or code.
 */
export async function protectionOf(
  workspace: string,
  { env, storePath }: { env: Environment; storePath: string },
  guarded: string[] = [],
): Promise<(absolutePath: string) => boolean> {
  const cwd = realpathSync(workspace);
  const repository = findRepository(cwd);
  const git = repository && findGitControlPaths(repository, env.HOME || homedir());
  const rights = { sandbox: 'workspace-write' } as const;
  const place: WorldPlace = { cwd, env: {}, passed: {}, rights, tree: '', guarded: () => guarded };

  const store = await localFiles.realpath(storePath).catch(() => storePath);
  const named = [
    ...listSettings(place, resolveHome(env), git),
    ...listStoreFiles(store),
    ...(repository?.gitFolders ?? []),
  ];
  const targets = await Promise.all(named.map((path) => localFiles.realpath(path).catch(() => path)));
  const paths = [...new Set([...named, ...targets])].filter((path) => isWithin(path, cwd)).map(fold);

  // A file or a link on the way to a protected path would redirect it.
  return (absolutePath) => {
    const path = fold(absolutePath);
    return paths.some((one) => isWithin(path, one) || isWithin(one, path));
  };
}
