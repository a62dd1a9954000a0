import { dirname, relative, resolve } from 'node:path';
import { overrideWorld } from '../permissions/guarded-world.js';
import { isWithin } from '../platform/files/path-ancestry.js';
import type { World } from '../seams/world.js';

/**
 * Shows today's workspace under the path that the recorded workspace had, so that no byte of a request depends on
 * where the checkout is. Nothing can be written through it.
 */
export function movedWorld(today: World, recordedCwd: string): World {
  function toRecordedPath(path: string): string {
    return path.startsWith('~') ? today.resolve(path) : resolve(recordedCwd, path);
  }

  function toRealPath(path: string): string {
    const recorded = toRecordedPath(path);
    // The folders above the workspace move with it, so that a repository's root is found in the same place.
    const hasMoved = isWithin(recorded, recordedCwd) || isWithin(recordedCwd, dirname(recorded));
    return hasMoved ? today.resolve(relative(recordedCwd, recorded)) : recorded;
  }

  async function followLinks(path: string): Promise<string> {
    const recorded = toRecordedPath(path);
    const moved = toRealPath(path);
    const target = await today.realpath(moved);
    return moved === recorded ? target : resolve(recordedCwd, relative(today.cwd, target));
  }

  return overrideWorld(today, {
    cwd: recordedCwd,
    resolve: toRecordedPath,
    realpath: followLinks,
    exists: (path) => today.exists(toRealPath(path)),
    list: (path) => today.list(toRealPath(path)),
    read: (path) => today.read(toRealPath(path)),
    write: () => Promise.reject(new Error('A replay writes no file.')),
  });
}
