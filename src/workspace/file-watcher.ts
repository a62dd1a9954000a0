import { lstatSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Mutex } from 'async-mutex';
import { systemCode } from '../events/errors.js';
import { endWatches, FileEvents } from './file-events.js';

/** Past this many changed paths, a scan takes the place of remembering each. */
const MAX_TOUCHED = 100_000;

/** The errors by which the system says that it has no more watches to give. */
const OUT_OF_WATCHES = ['ENOSPC', 'EMFILE', 'ENOMEM'];

export interface WatchOptions {
  /**
   * A private folder outside the workspace, for marker files. A marker proves that events are arriving, and costs two
   * changes to the disk at each call.
   */
  markerFolder?: string;
  /** Whether to leave out what is in a folder. The folder itself is still reported. */
  skips(folder: string): boolean;
}

/** What may have changed in a tree. All paths are absolute, and links are not followed. */
export interface Changes {
  /** Anything at or below these paths may have appeared, changed or gone. After a scan, this is the root alone. */
  touched: Set<string>;
  /** Everything that is now at or below those paths, except the root. */
  present: string[];
  /** The folders among those that could not be listed. */
  unreadable: string[];
}

interface WatchedFolder {
  stopWatching(): void;
  subfolders: Set<string>;
}

/** Whether a path is among the touched ones, or lies below one. */
export function isTouched(path: string, touched: Set<string>): boolean {
  return touched.has(path) || (path !== dirname(path) && isTouched(dirname(path), touched));
}

/**
 * Says what has changed below a folder, at a cost that follows the change. Whatever file events cannot vouch for is
 * scanned, so an answer may name too much, but never too little. Only a write that raises no event goes unseen: one
 * through a memory map, or through a hard link in another folder.
 */
export class FileWatcher {
  readonly #root: string;
  readonly #skips: WatchOptions['skips'];
  readonly #mutex = new Mutex();
  readonly #watched = new Map<string, WatchedFolder>();
  #events: FileEvents | undefined;
  /** What the next call of `changes` must look at. */
  #touched = new Set<string>();
  #hasNews = false;
  #rootIdentity: string | undefined;
  #isEnough = (_soFar: Changes) => false;

  constructor(root: string, { markerFolder, skips }: WatchOptions) {
    this.#root = root;
    this.#skips = skips;
    this.#events = FileEvents.open(markerFolder);
  }

  /**
   * Returns every change between the last call and this one. The first call gives the whole tree.
   * Once `isEnough` holds, no further folder is entered. The answer is then incomplete, and the watcher of no more use.
   */
  changes(isEnough = (_soFar: Changes) => false): Promise<Changes> {
    return this.#mutex.runExclusive(async () => {
      const isComplete = await this.#events?.catchUp();
      this.#isEnough = isEnough;
      return this.#lookAt(this.#takeTouched({ mustScan: !isComplete }));
    });
  }

  /** Returns the changes of which events have come already, and waits for no others. `changes` gives the rest later. */
  noticedChanges(): Promise<Changes> {
    return this.#mutex.runExclusive(() =>
      this.#lookAt(this.#hasNews ? this.#takeTouched({ mustScan: false }) : new Set()),
    );
  }

  /** Gives up all watches. A later call of `changes` scans. */
  close(): void {
    for (const { stopWatching } of this.#watched.values()) stopWatching();
    this.#watched.clear();
    this.#events?.close();
    this.#events = undefined;
  }

  async #lookAt(touched: Set<string>): Promise<Changes> {
    const changes: Changes = { touched, present: [], unreadable: [] };
    if (touched.size === 0) return changes;

    // A folder that has moved must lose its old watch before it gets a new one.
    await endWatches([...touched].flatMap((path) => this.#forget(path)));
    await Promise.all([...touched].map((path) => this.#revisit(path, changes)));
    // The cause may pass without an event.
    for (const folder of changes.unreadable) this.#touched.add(folder);
    return changes;
  }

  /** Returns the topmost of the touched paths. */
  #takeTouched({ mustScan }: { mustScan: boolean }): Set<string> {
    const touched = this.#touched;
    this.#touched = new Set();
    this.#hasNews = false;

    // No watch reports that a folder above the root has moved.
    const formerIdentity = this.#rootIdentity;
    this.#rootIdentity = identify(this.#root);
    if (mustScan || this.#rootIdentity !== formerIdentity || touched.has(this.#root)) return new Set([this.#root]);
    return new Set([...touched].filter((path) => !isTouched(dirname(path), touched)));
  }

  async #revisit(path: string, changes: Changes): Promise<void> {
    if (path === this.#root) return this.#scan(path, changes, true);
    try {
      const isFolder = lstatSync(path).isDirectory();
      changes.present.push(path);
      if (isFolder && !this.#skips(path)) await this.#scan(path, changes, true);
    } catch (error) {
      if (!isGone(error)) changes.unreadable.push(dirname(path));
    }
  }

  async #scan(folder: string, changes: Changes, shouldWatch: boolean): Promise<void> {
    // The watch comes first, so that a new file is in the listing or else raises an event.
    const isWatched = shouldWatch && this.#watch(folder);
    const entries = await readdir(folder, { withFileTypes: true }).catch((error) => {
      if (!isGone(error)) changes.unreadable.push(folder);
      return [];
    });

    if (this.#isEnough(changes)) return;

    const scans: Promise<void>[] = [];
    for (const entry of entries) {
      const path = join(folder, entry.name);
      changes.present.push(path);
      if (entry.isDirectory() && !this.#skips(path)) scans.push(this.#scan(path, changes, isWatched));
    }
    await Promise.all(scans);
  }

  /** A folder that cannot be watched stays touched, so that each call scans it. */
  #watch(folder: string): boolean {
    try {
      const stopWatching = this.#events?.watch(folder, (name) => this.#onEvent(folder, name));
      if (stopWatching) {
        this.#watched.set(folder, { stopWatching, subfolders: new Set() });
        if (folder !== this.#root) this.#watched.get(dirname(folder))?.subfolders.add(folder);
        return true;
      }
    } catch (error) {
      // To keep the last watches would starve the user's editor.
      if (OUT_OF_WATCHES.includes(systemCode(error) ?? '')) this.close();
    }
    this.#touched.add(folder);
    return false;
  }

  #onEvent(folder: string, name: string): void {
    // What happens to any other folder is also reported by its parent.
    const mayBeAboutRoot = folder === this.#root && name === basename(folder);
    const needsScan = mayBeAboutRoot || this.#touched.size >= MAX_TOUCHED;
    this.#touched.add(needsScan ? this.#root : join(folder, name));
    this.#hasNews = true;
  }

  /** Forgets a folder and those below it, and returns the functions that end their watches. */
  #forget(path: string): (() => void)[] {
    const folder = this.#watched.get(path);
    if (!folder) return [];

    this.#watched.delete(path);
    this.#watched.get(dirname(path))?.subfolders.delete(path);
    return [folder.stopWatching, ...[...folder.subfolders].flatMap((subfolder) => this.#forget(subfolder))];
  }
}

const isGone = (error: unknown) => systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR';

function identify(folder: string): string {
  try {
    const { dev, ino } = statSync(folder);
    return `${dev} ${ino}`;
  } catch {
    return 'missing';
  }
}
