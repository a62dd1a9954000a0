import { existsSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join, relative } from 'node:path';
import { isWithin } from '../../platform/files/path-ancestry.js';
import type { Version } from '../../workspace/version.js';
import type { Copier, Item } from './copier.js';

/** The folders that hold packages or their programs, and not one package, by their path in the dependencies. */
const HOLDS_PACKAGES = /^(@[^/]+|\.bin|bin|lib(64)?\/(python|pypy)[\d.t]+(\/site-packages)?)$/;
const PYTHON_LIBRARY = /^lib(64)?$/;

/** Tools write these, and fill them again. */
const CACHE = /^(\.cache|\.tmp|\.vite|\.vite-temp|\.vitest|__pycache__)$/;

/** No package's name begins with a dot. Tools generate such folders, but for those in which package managers keep packages. */
const GENERATED = /^\.(?!(pnpm|bun|deno|store)$)/;

/** A larger file among the packages is a program or a library, and no script. */
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Whether an item is a `node_modules` or a Python environment. */
export function isDependencyFolder(copier: Copier, { path, stats }: Item): boolean {
  if (!stats.isDirectory()) return false;
  return basename(path) === 'node_modules' || existsSync(join(copier.from, path, 'pyvenv.cfg'));
}

/**
 * Makes a folder of dependencies usable in the copy. The folders that hold packages are the copy's own, so that tools
 * can add to them, and so that what leads to the project's code leads to the copy's. With `canLink`, each package is a
 * link to the source's.
 */
export async function provideDependencies(copier: Copier, top: Item, canLink: boolean): Promise<void> {
  const isPython = basename(top.path) !== 'node_modules';

  function holdsPackages({ path, stats }: Item): boolean {
    const inner = relative(top.path, path);
    return stats.isDirectory() && (HOLDS_PACKAGES.test(inner) || (isPython && PYTHON_LIBRARY.test(inner)));
  }

  async function provide(item: Item): Promise<void> {
    const { path, stats } = item;
    const isLinked = canLink && !stats.isSymbolicLink() && !GENERATED.test(basename(path));
    if (holdsPackages(item)) await provideAllIn(path);
    else if (stats.isFile() && stats.size <= MAX_SCRIPT_BYTES) copier.copyText(item, (text) => relocate(copier, text));
    else if (isLinked) copier.link(item);
    else await copier.copy(item);
  }

  async function provideAllIn(folder: string): Promise<void> {
    if (!copier.makeFolder(folder)) return;
    const items = await copier.list(folder);
    for (const item of items.filter(({ path }) => !CACHE.test(basename(path)))) await provide(item);
  }
  await provideAllIn(top.path);
}

const asBytes = (path: string) => Buffer.from(path).toString('latin1');

/** A script's first line, an editable install and pnpm's shims name the project by its full path. */
function relocate({ from, to }: Copier, text: string): string {
  if (text.includes('\0')) return text;

  const [start = '', ...rests] = text.split(asBytes(from));
  const goesOnWithName = (rest: string) => /^[\w.-]/.test(rest);
  return start + rests.map((rest) => asBytes(goesOnWithName(rest) ? from : to) + rest).join('');
}

const NPM_LOCKFILE = /^(package-lock|npm-shrinkwrap)\.json$/;
const LINKED_PACKAGE = /"resolved": "\.\.\/[^"]*node_modules\//;

/** When npm makes a lockfile from what is installed, it writes down the copy's links, which mean nothing elsewhere. */
export function locksLinkedPackages(path: string, version: Version): boolean {
  if (version.type !== 'file' || !NPM_LOCKFILE.test(basename(path))) return false;
  return LINKED_PACKAGE.test(version.content.toString());
}

const SEARCH_PATHS = ['PATH', 'VIRTUAL_ENV', 'PYTHONPATH', 'NODE_PATH'];

/** The user may have activated the project's Python environment. In a copy, that must be the copy's. */
export function environmentInCopy(env: Record<string, string>, copy: string, copyOf: string[]): Record<string, string> {
  const original = copyOf.at(-1) ?? copy;
  function move(path: string): string {
    const inCopy = isAbsolute(path) && isWithin(path, original) && join(copy, relative(original, path));
    return inCopy && existsSync(inCopy) ? inCopy : path;
  }

  const moved = { ...env };
  for (const name of SEARCH_PATHS) {
    if (env[name]) moved[name] = env[name].split(delimiter).map(move).join(delimiter);
  }
  return moved;
}
