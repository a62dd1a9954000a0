import { dirname, join } from 'node:path';
import { isWorkspacePath } from '../../../events/vocabulary/files.js';
import { FileWatcher, isTouched } from '../../../workspace/file-watcher.js';
import type { IgnoreRules } from '../../../workspace/ignore-rules.js';
import { PathMap, TOP } from '../../../workspace/path-map.js';
import type { RecordedPlace } from './tracker.js';
import type { KnownState } from './versions.js';

/** A file or a link that is recorded. */
export interface Entry {
  state: KnownState;
  /** While the file has this signature, it has that state. Without one, it must be read to tell. */
  signature: string | undefined;
}

/** The paths that may have changed, relative to the workspace. */
export interface Suspects {
  /** File events have named these. They may never have been recorded. */
  named: string[];
  /** These are on the disk, and are not left out. Some may be folders. */
  present: string[];
  /** These have an entry, and are no longer on the disk. */
  gone: string[];
}

/** The paths of a workspace that are recorded, what is known of each, and which of them may have changed. */
export class WatchedTree {
  readonly entries = new PathMap<Entry>();
  readonly #place: RecordedPlace;
  readonly #prefix: string;
  readonly #rules: IgnoreRules;
  readonly #watcher: FileWatcher;
  /** No rule leaves out these files, or the folders on the way to them. */
  readonly #tracked = new Set<string>([TOP]);
  /**
   * What is on the disk and has been ignored stays so. If the loss of a `.gitignore` made it count as new, an undo
   * would remove it.
   */
  readonly #ignored = new PathMap<true>();

  constructor(place: RecordedPlace, rules: IgnoreRules, tracked: Iterable<string>) {
    this.#place = place;
    this.#prefix = join(place.root, '/');
    this.#rules = rules;
    for (const path of tracked) this.#track(path);
    const skips = (folder: string) => this.#leavesOut(this.#relative(folder), true);
    this.#watcher = new FileWatcher(place.root, { skips });
  }

  absolute(path: string): string {
    return this.#prefix + path;
  }

  /** Starts watching, and lists the paths that are not left out. Gives nothing if there are more than `maxPaths`. */
  async list(maxPaths: number, signal: AbortSignal): Promise<string[] | undefined> {
    const { present } = await this.#watcher.changes((soFar) => signal.aborted || soFar.present.length > maxPaths);
    return signal.aborted || present.length > maxPaths ? undefined : present.map((path) => this.#relative(path));
  }

  /** Says what may have changed since the last call. Gives nothing if nothing has. */
  async suspects({ onlyNoticed = false } = {}): Promise<Suspects | undefined> {
    this.#rules.refresh();
    const changes = await (onlyNoticed ? this.#watcher.noticedChanges() : this.#watcher.changes());
    if (changes.touched.size === 0) return undefined;

    const touched = [...changes.touched].map((path) => this.#relative(path));
    const present = new Set(changes.present.map((path) => this.#relative(path)));
    const unreadable = new Set(changes.unreadable);
    const isGone = (path: string) => !present.has(path) && !isTouched(this.absolute(path), unreadable);
    const goneFrom = (map: PathMap<unknown>) => touched.flatMap((path) => [...map.within(path)]).filter(isGone);

    for (const path of goneFrom(this.#ignored)) this.#ignored.delete(path);
    return { named: touched, present: [...present], gone: goneFrom(this.entries) };
  }

  /** Whether a file or a link is recorded. */
  includes(path: string): boolean {
    return !this.#leavesOut(path, false);
  }

  close(): void {
    this.#watcher.close();
  }

  #track(path: string): void {
    if (this.#tracked.has(path)) return;
    this.#tracked.add(path);
    this.#track(dirname(path));
  }

  #leavesOut(path: string, isFolder: boolean): boolean {
    if (this.entries.reaches(path)) return false;
    if (!isWorkspacePath(path) || this.#place.isPrivate(this.absolute(path))) return true;
    // The log would mask such a name, and an undo would then write another file.
    if (this.#place.log.holdsKey(path)) return true;
    if (this.#tracked.has(path)) return false;

    const isIgnored = this.#ignored.get(path) ?? this.#rules.ignores(path, isFolder);
    if (isIgnored) this.#ignored.set(path, true);
    return isIgnored;
  }

  #relative(path: string): string {
    return path.slice(this.#prefix.length) || TOP;
  }
}
