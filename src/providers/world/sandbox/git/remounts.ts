import { isWithin } from '../../../../platform/files/path-ancestry.js';
import type { Policy } from '../policy.js';
import { realpathIfAny } from './files.js';
import type { LiveMount } from './live-mounts.js';
import { findGitControlPaths, type Repository } from './repository.js';

interface GitState {
  repository: Repository | undefined;
  home: string;
  /** The configs that a link to a copy covers already. */
  covered: string[];
}

/**
 * Lists the mounts that turn one policy into the next, after the user has replaced one of git's files or has named new
 * hooks or includes. Returns undefined if anything else has changed.
 */
export function planRemounts(old: Policy, next: Policy, git: GitState): LiveMount[] | undefined {
  if (!git.repository) return undefined;
  const { hookFolders, optionalConfigs, settings } = findGitControlPaths(git.repository, git.home);
  const gitPaths = [...hookFolders, ...optionalConfigs, ...settings].map(realpathIfAny);

  function planMount(path: string): LiveMount | undefined {
    const access = next.zones.find((zone) => zone.path === path)?.access;
    const hasDeeperZones = next.zones.some((zone) => zone.path !== path && isWithin(zone.path, path));
    if (access === 'read' && gitPaths.includes(path) && !hasDeeperZones) return { source: path, target: path, access };
    return undefined;
  }

  const changed = listChangedPaths(old, next).filter((path) => !git.covered.includes(path));
  const mounts = changed.map(planMount).filter((mount) => mount !== undefined);
  if (mounts.length < changed.length) return undefined;

  // The folders above a protected path are mount points too, so that they cannot be renamed.
  const anchors = next.zones
    .filter(({ path, access }) => access === 'write' && changed.some((changedPath) => isWithin(changedPath, path)))
    .filter(({ path }) => !old.zones.some((zone) => zone.path === path))
    .map(({ path }) => ({ source: path, target: path, access: 'same' }) as const);
  return [...mounts, ...anchors.reverse()];
}

/** A line of a fingerprint is what identifies a file, a space, and the file's path. */
function listChangedPaths(old: Policy, next: Policy): string[] {
  const oldLines = new Set(old.fingerprint.split('\n'));
  const newLines = next.fingerprint.split('\n').filter((line) => !oldLines.has(line));
  return [...new Set(newLines.map((line) => line.slice(line.indexOf(' /') + 1)))];
}
