import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin } from '../../../../platform/files/path-ancestry.js';
import { findRepositoryRoot } from '../../../../platform/files/project-folders.js';
import { resolvePath } from '../../paths.js';

// This module reads git's files itself, because git may not be installed.

/** Config files can include each other, so there is a limit on how many are followed. */
const MAX_CONFIG_FILES = 100;
const GITDIR_POINTER = /^gitdir: (.*)/;

/** A key may stand on the line of its section's header. */
const HEADER = String.raw`\[[\w.-]+(?:[ \t]+"(?:[^"\\\n]|\\.)*")?\][ \t]*`;

/** The git repository that a workspace is in. */
export interface Repository {
  /** The top of the working tree. */
  root: string;
  /** The folder with this working tree's index. */
  ownGitFolder: string;
  /** The git folder that a commit writes to, if it really belongs to this workspace. It may lie outside `root`. */
  writableGitFolder: string | undefined;
  /** The git folders of the repository and of its submodules. */
  gitFolders: string[];
  /** The folders in which git keeps the state of each linked worktree. */
  worktreeFolders: string[];
}

/** The paths through which a command could make git run its code later, outside the sandbox. */
export interface GitControlPaths {
  hookFolders: string[];
  /** Config files that need not exist, and that git reads as soon as they do. */
  optionalConfigs: string[];
  /** Config files, and the files that point git to a folder. */
  settings: string[];
  /** The config files among those, whether or not they exist. */
  configs: string[];
  /** Files that would send git to another config, and that no main repository has. */
  forbidden: string[];
}

/** Finds the repository that a folder is in. A tree looks only once, so that no command can change the answer. */
export function findRepository(cwd: string): Repository | undefined {
  const root = findRepositoryRoot(cwd);
  if (!root) return undefined;

  // In a worktree or a submodule, `.git` is a file that points to the git folder.
  const pointer = readText(join(root, '.git')).match(GITDIR_POINTER)?.[1];
  const target = resolve(root, pointer ?? '.git');
  const gitFolder = existsSync(target) ? realpathSync(target) : target;
  const commonFolder = isWorktreeFolder(gitFolder) ? dirname(dirname(gitFolder)) : gitFolder;
  const belongsToRoot = isWithin(commonFolder, root) || pointsBackTo(root, gitFolder);

  return {
    root,
    ownGitFolder: gitFolder,
    writableGitFolder: belongsToRoot ? commonFolder : undefined,
    gitFolders: [commonFolder, ...findSubmoduleFolders(join(commonFolder, 'modules'))],
    worktreeFolders: listSubfolders(join(commonFolder, 'worktrees')),
  };
}

const isWorktreeFolder = (gitFolder: string) => basename(dirname(gitFolder)) === 'worktrees';

/** An earlier session may have left a pointer or a link to someone else's repository. That one does not point back. */
function pointsBackTo(root: string, gitFolder: string): boolean {
  if (lstatSync(join(root, '.git')).isSymbolicLink()) return false;

  const backPointer = isWorktreeFolder(gitFolder)
    ? readText(join(gitFolder, 'gitdir')).trim()
    : `${findValues(readText(join(gitFolder, 'config')), 'worktree')[0]}/.git`;
  const checkout = dirname(resolve(gitFolder, backPointer));
  return existsSync(checkout) && realpathSync(checkout) === root;
}

/** The name of a submodule may have slashes, so its git folder can lie at any depth. */
function findSubmoduleFolders(parent: string): string[] {
  return listSubfolders(parent).flatMap((folder) => {
    const isGitFolder = existsSync(join(folder, 'config'));
    return isGitFolder ? [folder, ...findSubmoduleFolders(join(folder, 'modules'))] : findSubmoduleFolders(folder);
  });
}

/** Lists what git would run or take its settings from, as its config says now. */
export function findGitControlPaths(repository: Repository, home: string): GitControlPaths {
  const { root, gitFolders, worktreeFolders } = repository;
  const configs = readConfigFiles(gitFolders, home);
  const configured = (key: string) => [...configs.values()].flatMap((text) => findValues(text, key));
  const checkoutsOf = (gitFolder: string) =>
    findValues(configs.get(join(gitFolder, 'config')) ?? '', 'worktree').map((path) => resolve(gitFolder, path));

  const configuredHooks = configured('hooksPath').map((path) => resolvePath(root, home, path));
  const hasWorktreeConfig = configured('worktreeConfig').length > 0;
  const checkouts = [root, ...gitFolders.flatMap(checkoutsOf)];
  const pointerFiles = inEach(checkouts, '.git').filter((file) => readText(file) !== '');
  const worktreePointers = worktreeFolders.flatMap((folder) => [join(folder, 'commondir'), join(folder, 'gitdir')]);

  return {
    hookFolders: [...inEach(gitFolders, 'hooks'), ...configuredHooks].filter((path) => path !== root),
    optionalConfigs: hasWorktreeConfig ? inEach([...gitFolders, ...worktreeFolders], 'config.worktree') : [],
    settings: [...configs.keys(), ...pointerFiles, ...worktreePointers],
    configs: [...configs.keys()],
    forbidden: inEach(gitFolders, 'commondir'),
  };
}

const inEach = (folders: string[], name: string) => folders.map((folder) => join(folder, name));

/** Returns the texts of the user's config, of those of the git folders, and of all that they include, by path. */
function readConfigFiles(gitFolders: string[], home: string): Map<string, string> {
  const paths = new Set([join(home, '.gitconfig'), join(home, '.config/git/config'), ...inEach(gitFolders, 'config')]);
  const texts = new Map<string, string>();
  for (const path of paths) {
    const text = readText(path);
    texts.set(path, text);
    for (const included of findValues(text, 'path')) {
      if (paths.size < MAX_CONFIG_FILES) paths.add(resolvePath(dirname(path), home, included));
    }
  }
  return texts;
}

/** Returns every value of a key in the text of a config, in whichever section. */
function findValues(text: string, key: string): string[] {
  // With the flag `m`, a line separator in a value that a command has set would begin a line.
  const assignment = new RegExp(`(?<=^|\\n)[ \\t]*(?:${HEADER})?${key}\\s*=\\s*"?([^"#;\\r\\n]*)`, 'gi');
  const matches = [...text.matchAll(assignment)];
  return matches.map(([, value = '']) => value.trim()).filter((value) => value !== '');
}

/** Returns the text of a regular file, or an empty text if there is none to read. */
function readText(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

function listSubfolders(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(folder, entry.name));
}
