import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  lstatSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { VerbatimError } from '../events/errors.js';
import { isWorkspacePath } from '../events/vocabulary/files.js';
import { sha256 } from '../platform/hash.js';
import { readBelow, type Unreadable } from './disk.js';
import { inFolder } from './held-folder.js';
import type { Version } from './version.js';

/** Why a path cannot be written, in words that can follow the path. */
export interface Obstacle {
  path: string;
  reason: string;
}

/** What each path, relative to the workspace, is to hold. */
export type Versions = ReadonlyMap<string, Version>;

/** macOS leaves these characters out when it compares names. */
const IGNORED_IN_NAMES = /\p{Cf}/gu;

/**
 * The files of a folder on this machine, for Verbatim's own writes, which no sandbox confines. The paths may come from
 * any log. So this follows no link, and touches nothing outside the folder, in a `.git`, or at a protected path.
 */
export class WorkspaceFiles {
  readonly root: string;
  readonly #isProtected: (absolutePath: string) => boolean;

  constructor(root: string, isProtected: (absolutePath: string) => boolean) {
    this.root = realpathSync(root);
    this.#isProtected = isProtected;
  }

  /** Whether a path is one that this would ever write. */
  allows(path: string): boolean {
    return isWorkspacePath(path.replace(IGNORED_IN_NAMES, '')) && !this.#isProtected(join(this.root, path));
  }

  /** Gives what is at a path. Whatever lies behind a link is absent. */
  read(path: string): Version | Unreadable {
    return isWorkspacePath(path) ? readBelow(this.root, path) : { type: 'unkept', reason: 'unreadable' };
  }

  /** Lists the paths at which `write` would fail. */
  obstacles(versions: Versions): Obstacle[] {
    return [...versions.keys()].flatMap((path) => {
      const reason = this.#findObstacle(path, versions);
      return reason ? [{ path, reason }] : [];
    });
  }

  /** Replaces each file atomically, and removes the folders that this empties. With an obstacle it changes nothing. */
  write(versions: Versions): void {
    const [obstacle] = this.obstacles(versions);
    if (obstacle) throw new VerbatimError('unavailable', `No file was written: ${obstacle.path} ${obstacle.reason}.`);

    // Removals come first, because a file may take the place of a folder, or a folder that of a file.
    for (const [path, version] of versions) {
      if (version.type === 'absent') this.#remove(path);
    }
    for (const [path, version] of versions) {
      if (version.type !== 'absent') this.#at(path, (place) => replace(place, version), { create: true });
    }
  }

  /** Removes the temporary files that a killed `write` of these paths may have left. */
  removeTemporaries(paths: string[]): void {
    for (const path of paths.filter((one) => this.allows(one))) {
      const temporary = temporaryFor(path);
      if (this.#stat(temporary)?.isDirectory() === false) this.#at(temporary, (place) => rmSync(place));
    }
  }

  #at<T>(path: string, use: (place: string) => T, options?: { create: boolean }): T {
    if (!isWorkspacePath(path)) throw new VerbatimError('usage', `${path} is not a path inside the workspace.`);
    const folders = path.split('/').slice(0, -1);
    return inFolder(this.root, folders, (folder) => use(join(folder, basename(path))), options);
  }

  #stat(path: string): Stats | undefined {
    try {
      return this.#at(path, (place) => lstatSync(place));
    } catch {
      return undefined;
    }
  }

  #findObstacle(path: string, versions: Versions): string | undefined {
    if (!this.allows(path)) return 'is protected, or is not inside the workspace';

    const stats = this.#stat(path);
    if (versions.get(path)?.type === 'absent') return stats && this.#findLockedFolder(path);

    const isNoFolder = (above: string) => {
      const planned = versions.get(above);
      return planned ? planned.type !== 'absent' : this.#stat(above)?.isDirectory() === false;
    };
    const inTheWay = foldersAbove(path).find(isNoFolder);
    if (inTheWay) return `needs the folder ${inTheWay}, which is a file or a link now`;
    if (stats?.isDirectory() && !this.#isEmptied(path, versions)) return 'is a folder with other files in it now';
    return this.#findLockedFolder(path);
  }

  #findLockedFolder(path: string): string | undefined {
    const folder = foldersAbove(path).find((above) => this.#stat(above)?.isDirectory()) ?? '.';
    try {
      accessSync(join(this.root, folder), constants.W_OK | constants.X_OK);
      return undefined;
    } catch {
      return 'is in a folder that cannot be written';
    }
  }

  #isEmptied(folder: string, versions: Versions): boolean {
    const entries = inFolder(this.root, folder.split('/'), (held) => readdirSync(held, { withFileTypes: true }));
    return entries.every((entry) => {
      const path = `${folder}/${entry.name}`;
      if (!this.allows(path)) return false;
      return entry.isDirectory() ? this.#isEmptied(path, versions) : versions.get(path)?.type === 'absent';
    });
  }

  #remove(path: string): void {
    if (this.#stat(path)?.isDirectory() === false) this.#at(path, (place) => rmSync(place));
    try {
      for (const folder of foldersAbove(path)) this.#at(folder, (place) => rmdirSync(place));
    } catch {
      // This folder holds something else, so it stays, and so do those above it.
    }
  }
}

/** The folders on the way to a relative path, the nearest first. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === '.' ? [] : [folder, ...foldersAbove(folder)];
}

/** The name is the same each time, so that what a kill has left can be found. */
const temporaryFor = (path: string) => join(dirname(path), `.verbatim-${sha256(basename(path)).slice(0, 16)}.tmp`);

/** A rename never writes through a link, hard or symbolic. */
function replace(place: string, version: Exclude<Version, { type: 'absent' }>): void {
  const temporary = temporaryFor(place);
  const existing = lstatSync(place, { throwIfNoEntry: false });
  rmSync(temporary, { force: true });
  try {
    if (version.type === 'link') symlinkSync(version.target, temporary);
    else createFile(temporary, version, existing);
    if (existing?.isDirectory()) removeEmptyFolders(place);
    renameSync(temporary, place);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

function createFile(path: string, { content, mode }: { content: Buffer; mode: number }, replaced?: Stats): void {
  const file = openSync(path, 'wx', 0o600);
  try {
    writeFileSync(file, content);
    // Only root can give a file away.
    if (replaced && process.getuid?.() === 0) fchownSync(file, replaced.uid, replaced.gid);
    fchmodSync(file, mode & 0o777);
  } finally {
    closeSync(file);
  }
}

/** Removes a folder that holds only folders, and fails if it holds anything else. */
function removeEmptyFolders(place: string): void {
  inFolder(place, [], (folder) => {
    for (const name of readdirSync(folder)) removeEmptyFolders(join(folder, name));
  });
  rmdirSync(place);
}
