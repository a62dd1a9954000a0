import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../platform/files/home.js';
import { pathsFromRoot } from '../../platform/files/path-ancestry.js';
import { findRepositoryRoot, foldersDownTo } from '../../platform/files/project-folders.js';
import { type Files, localFiles } from '../../seams/local-files.js';
import type { World } from '../../seams/world.js';

/** What a plugin must know of its session to find instructions, commands, skills or agents. */
export interface SetupAccess {
  env: Environment;
  otherSetups: boolean;
  /** Whether the world's paths are paths on this machine. */
  isLocal(): boolean;
  /** Whether the user has trusted a project's file with an action, such as `run git status` or `read /etc/motd`. */
  isTrusted(path: string, action: string): boolean;
}

/** A folder that may hold commands, skills or agents. */
interface Candidate {
  /** Absolute for a folder of the user's, and relative for one of a project. */
  path: string;
}

/** A candidate that exists, with its absolute path. */
export type Found<Folder extends Candidate> = Folder & { files: Files; owner: 'user' | 'project' };

/**
 * Finds the candidates that exist: first the user's, and then the project's, from the repository's root down to the
 * workspace. Without `otherSetups`, the project is the workspace alone.
 */
export async function findFolders<Folder extends Candidate>(
  world: World,
  access: SetupAccess,
  candidates: { user: Folder[]; project: Folder[] },
): Promise<Found<Folder>[]> {
  const user = candidates.user.filter(({ path }) => existsSync(path));
  const levels = access.otherSetups ? foldersDownTo(world.cwd, await findRoot(world, access)) : [world.cwd];
  const project = levels
    .flatMap((level) => candidates.project.map((folder) => ({ ...folder, path: join(level, folder.path) })))
    // In the home folder, the project's folders are the user's.
    .filter(({ path }) => !access.isLocal() || !user.some((folder) => folder.path === path));
  const isPresent = await Promise.all(project.map(({ path }) => exists(world, access, path)));

  return [
    ...user.map((folder) => ({ ...folder, files: localFiles, owner: 'user' as const })),
    ...project
      .filter((_, index) => isPresent[index])
      .map((folder) => ({ ...folder, files: world, owner: 'project' as const })),
  ];
}

/** Finds the root of the repository that holds the workspace. Outside a repository, that is the workspace. */
export async function findRoot(world: World, access: SetupAccess): Promise<string> {
  if (access.isLocal()) return findRepositoryRoot(world.cwd) ?? world.cwd;

  const folders = pathsFromRoot(world.cwd);
  const hasGit = await Promise.all(folders.map((folder) => world.exists(join(folder, '.git'))));
  return folders[hasGit.lastIndexOf(true)] ?? world.cwd;
}

/** Most of these paths are absent, and asking the sandbox about each would slow every start. */
function exists(world: World, access: SetupAccess, path: string): boolean | Promise<boolean> {
  return access.isLocal() ? existsSync(path) : world.exists(path);
}

/** How many levels of subfolders are searched. The limit also ends a circle of links. */
const MAX_DEPTH = 4;

/** Lists the files with this ending in a folder and its subfolders, by their relative paths. Hidden ones are left out. */
export async function listFilesBelow(files: Files, folder: string, ending: string, depth = 0): Promise<string[]> {
  const names = (await files.list(folder)).filter((name) => !name.startsWith('.') && name !== 'node_modules');
  const lists = await Promise.all(
    names.map(async (name) => {
      if (name.toLowerCase().endsWith(ending)) return [name];
      if (depth >= MAX_DEPTH) return [];
      const below = await listFilesBelow(files, join(folder, name), ending, depth + 1).catch(() => []);
      return below.map((path) => join(name, path));
    }),
  );
  return lists.flat();
}
