import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { recordingFolders } from '../../../platform/files/home.js';
import { localFiles } from '../../../seams/local-files.js';
import type { WorldPlace } from '../../../seams/world.js';
import type { GitControlPaths } from './git/repository.js';
import type { VerbatimPaths } from './scratch.js';
import { isCovered, type Zone } from './zones.js';

/** Lists the paths that git or Verbatim would take settings or code from. No command may change them. */
export function listSettings(place: WorldPlace, verbatimHome: string, git: GitControlPaths | undefined): string[] {
  const gitPaths = git ? [...git.hookFolders, ...git.optionalConfigs, ...git.settings] : [];
  const guarded = place.guarded?.() ?? [];
  return [...gitPaths, join(place.cwd, '.verbatim'), verbatimHome, ...guarded];
}

/** Lists the store's files, the copies of workspaces' files, and the files that may hold keys or tokens. No command may read them. */
export function listSecrets({ store, verbatimHome }: VerbatimPaths): string[] {
  const keyFiles = ['config.yaml', 'mcp.json', 'keys.json', 'mcp-logins'].map((name) => join(verbatimHome, name));
  return [store, `${store}-wal`, `${store}-shm`, ...keyFiles, recordingFolders(verbatimHome)];
}

/** Lists a SQLite store's files. SQLite would play a journal that appears beside the store back into it. */
export function listStoreFiles(store: string): string[] {
  return ['', '-wal', '-shm', '-journal'].map((suffix) => store + suffix);
}

/** Creates the hook folders and optional configs that a command could create, since a mount needs a path that exists. */
export async function createGitPlaceholders(git: GitControlPaths, writable: Zone[]): Promise<void> {
  const missing = [...git.hookFolders, ...git.optionalConfigs].filter((path) => !existsSync(path));
  for (const path of missing) {
    const real = await localFiles.realpath(path);
    if (!isCovered(real, writable)) continue;

    if (git.hookFolders.includes(path)) mkdirSync(real, { recursive: true });
    else if (existsSync(dirname(real))) writeFileSync(real, '', { flag: 'wx' });
  }
}
