import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathsFromRoot } from './path-ancestry.js';

/** Finds the root of the git repository that holds a folder on this machine. */
export function findRepositoryRoot(folder: string): string | undefined {
  return pathsFromRoot(folder).findLast((above) => existsSync(join(above, '.git')));
}

/** Lists the folders from the repository's root down to the workspace. Outside a repository, that is the workspace. */
export function projectFolders(cwd: string): string[] {
  return foldersDownTo(cwd, findRepositoryRoot(cwd) ?? cwd);
}

/** Lists the folders from `top` down to one below it, both included. */
export function foldersDownTo(folder: string, top: string): string[] {
  const folders = pathsFromRoot(folder);
  return folders.slice(folders.indexOf(top));
}
