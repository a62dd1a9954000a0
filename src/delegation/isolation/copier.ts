import {
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { systemCode } from '../../events/errors.js';
import { isWithin } from '../../platform/files/path-ancestry.js';
import { readBelow } from '../../workspace/disk.js';
import { inFolder } from '../../workspace/held-folder.js';

/** A file, a link or a folder, by its path below the folder that is copied. */
export interface Item {
  path: string;
  stats: Stats;
}

/** An amount of files. */
export interface Size {
  files: number;
  bytes: number;
}

/** What holds for every part of one copy. */
export interface CopyRules {
  /** Whether the user's rules keep an absolute path from the child. */
  isWithheld(path: string): boolean;
  signal: AbortSignal;
}

/** The item has gone or cannot be read, or unmerged work of the child is in its place. */
const SKIPPED_FOR = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'EEXIST', 'EISDIR'];

/** Other agents run meanwhile, so the work lets go of the thread this often. */
const SLICE_MS = 10;

/**
 * Copies from one folder to another, and replaces nothing there. No sandbox confines this, while commands may be
 * changing the source. So it follows no link, which could lead to a file that the sandbox hides.
 */
export class Copier {
  readonly from: string;
  readonly to: string;
  readonly rules: CopyRules;
  #sliceEnd = 0;

  constructor(from: string, to: string, rules: CopyRules) {
    this.from = from;
    this.to = to;
    this.rules = rules;
  }

  /** Lists the files, links and folders in a folder, less those that are withheld. */
  async list(folder: string): Promise<Item[]> {
    await this.#shareThread();
    const listHeld = (held: string) =>
      readdirSync(held).flatMap((name) => {
        const path = join(folder, name);
        const stats = unlessSkipped(() => lstatSync(join(held, name)));
        return stats && isCopyable(stats) && !this.rules.isWithheld(join(this.from, path)) ? [{ path, stats }] : [];
      });
    return unlessSkipped(() => inFolder(this.from, namesIn(folder), listHeld)) ?? [];
  }

  /** Gives the size of an item with all that is in it, or nothing as soon as that is past the limit. */
  async measure(item: Item, limit: Size): Promise<Size | undefined> {
    const size = { files: 0, bytes: 0 };
    const items = [item];
    for (const { path, stats } of items) {
      size.files++;
      size.bytes += stats.size;
      if (size.files > limit.files || size.bytes > limit.bytes) return undefined;
      if (!stats.isDirectory()) continue;
      for (const inner of await this.list(path)) items.push(inner);
    }
    return size;
  }

  /** Copies an item with all that is in it. `onCopied` hears of each file and link. */
  async copy(item: Item, onCopied?: (item: Item) => void): Promise<void> {
    const { path, stats } = item;
    if (stats.isDirectory()) {
      if (!this.makeFolder(path)) return;
      for (const inner of await this.list(path)) await this.copy(inner, onCopied);
      return;
    }

    await this.#shareThread();
    const isCopied = unlessSkipped(() => {
      inFolder(this.from, namesIn(dirname(path)), (held) => this.#copyOne(join(held, basename(path)), item));
      return true;
    });
    if (isCopied) onCopied?.(item);
  }

  /** Copies a file with its text changed. The bytes are taken one by one, so any encoding comes through. */
  copyText({ path }: Item, change: (text: string) => string): void {
    const file = readBelow(this.from, path);
    if (file.type !== 'file') return;
    const content = Buffer.from(change(file.content.toString('latin1')), 'latin1');
    unlessSkipped(() => writeFileSync(join(this.to, path), content, { flag: 'wx', mode: file.mode }));
  }

  /** Puts a link to the source in place of a copy. */
  link({ path }: Item): void {
    unlessSkipped(() => symlinkSync(join(this.from, path), join(this.to, path)));
  }

  /** Says whether a real folder is there now. */
  makeFolder(path: string): boolean {
    const folder = join(this.to, path);
    unlessSkipped(() => mkdirSync(folder));
    return lstatSync(folder).isDirectory();
  }

  #copyOne(source: string, { path, stats }: Item): void {
    const target = join(this.to, path);
    if (stats.isSymbolicLink()) symlinkSync(this.#retarget(path, readlinkSync(source)), target);
    else cloneFile(source, target);
  }

  /** A link within the source leads within the copy, and one that leaves the source leads where it did. */
  #retarget(path: string, target: string): string {
    const destination = resolve(this.from, dirname(path), target);
    if (!isWithin(destination, this.from)) return isAbsolute(target) ? target : destination;
    return isAbsolute(target) ? join(this.to, relative(this.from, destination)) : target;
  }

  async #shareThread(): Promise<void> {
    if (performance.now() < this.#sliceEnd) return;
    await nextTurn();
    this.rules.signal.throwIfAborted();
    this.#sliceEnd = performance.now() + SLICE_MS;
  }
}

/** Copies one file or link as it is, with the folders on its way. Fails if something is there and cannot be copied. */
export function saveFile(from: string, to: string, path: string): void {
  if (readBelow(from, path).type === 'absent') return;

  const target = join(to, path);
  mkdirSync(dirname(target), { recursive: true });
  inFolder(from, namesIn(dirname(path)), (held) => {
    const source = join(held, basename(path));
    if (lstatSync(source).isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else cloneFile(source, target);
  });
}

const isCopyable = (stats: Stats) => stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
const namesIn = (folder: string) => (folder === '.' ? [] : folder.split('/'));

function unlessSkipped<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (SKIPPED_FOR.includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** The two files share their blocks where the file system can do that. The time is kept for build tools. */
function cloneFile(source: string, target: string): void {
  const descriptor = openSync(source, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return;
    copyFileSync(`/dev/fd/${descriptor}`, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  } finally {
    closeSync(descriptor);
  }
}
