import { relative } from 'node:path';
import { isWithin, pathsFromRoot } from '../platform/files/path-ancestry.js';
import type { World } from '../seams/world.js';
import { patternsForTools } from './rules.js';

/** What a path rule needs of a world. */
export type PathResolver = Pick<World, 'cwd' | 'platform' | 'resolve' | 'realpath'>;

/** What a path rule can be about. */
export type PathAccess = 'read' | 'write';

/** The pattern of a `read(...)` or `write(...)` rule, ready to match paths. */
export interface PathRule {
  /** The folder in which matches are looked for. Without `isGlob`, this path is the one match. */
  base: string;
  isGlob: boolean;
  /** How many levels below `base` a match can start. */
  depth: number;
  /** Whether the rule names this absolute path, or a folder above it. */
  covers(path: string): boolean;
}

/** A last `/` or `/**` says nothing more, because a folder covers what is in it. */
const FOLDER_SUFFIX = /(?<=.)\/+(\*\*)?$/;
const SPECIAL_FOLDERS = ['~', '.', '..'];

/** A glob for one name at any depth. */
const NAME_AT_ANY_DEPTH = /^\*\*\/([^/]+)$/;

const WILDCARD = /[*?[{]/;
const NEEDS_ESCAPE = /[\\*?[{]/g;
const ESCAPED = /\\([\\*?[{])/g;

const removeEscapes = (pattern: string) => pattern.replace(ESCAPED, '$1');

/** The pattern that names this path and no other. */
export const exactPathPattern = (path: string): string => path.replace(NEEDS_ESCAPE, '\\$&');

/** Compiles the patterns of those rules that are about one of these kinds of access. */
export const compilePathRules = (world: PathResolver, rules: string[] | undefined, ...kinds: PathAccess[]) =>
  Promise.all(patternsForTools(rules, ...kinds).map((pattern) => compilePathRule(world, pattern)));

/** A pattern with no slash matches a name at any depth. Any other is absolute, or relative to the workspace. */
export function compilePathRule(world: PathResolver, pattern: string): Promise<PathRule> {
  const trimmed = pattern.trim();
  const isName = !trimmed.includes('/') && !SPECIAL_FOLDERS.includes(trimmed);
  return isName ? nameRule(world, trimmed) : anchoredRule(world, trimmed.replace(FOLDER_SUFFIX, ''));
}

async function nameRule(world: PathResolver, pattern: string): Promise<PathRule> {
  const matches = await compileGlob(pattern, world.platform);

  function covers(path: string): boolean {
    // A search of the workspace asks about every file, and this spares it the slower test below.
    if (!path.split('/').some(matches)) return false;

    // The user does not mean the folders above the workspace.
    const relevant = isWithin(path, world.cwd) ? relative(world.cwd, path) : path;
    return relevant.split('/').some(matches);
  }
  return { base: world.cwd, isGlob: true, depth: Infinity, covers };
}

async function anchoredRule(world: PathResolver, pattern: string): Promise<PathRule> {
  const { start, glob } = splitAtFirstWildcard(pattern);
  const named = world.resolve(start || '.');
  const base = await world.realpath(named);
  const matches = glob ? await compileGlob(glob, world.platform) : undefined;

  const [, name] = glob.match(NAME_AT_ANY_DEPTH) ?? [];
  const matchesName = name ? await compileGlob(name, world.platform) : undefined;

  function coversBelow(folder: string, path: string): boolean {
    // As in a rule for a name, this spares most files the slower tests below.
    if (matchesName && !path.split('/').some(matchesName)) return false;
    if (!isWithin(path, folder)) return false;
    if (!matches) return true;
    return pathsFromRoot(path).some((ancestor) => isWithin(ancestor, folder) && matches(relative(folder, ancestor)));
  }
  const depth = /\*\*|[{(]/.test(glob) ? Infinity : glob.split('/').length;
  return { base, isGlob: glob !== '', depth, covers: (path) => coversBelow(named, path) || coversBelow(base, path) };
}

/** Splits a pattern into the literal path that it starts with, and the segments from the first with a wildcard on. */
function splitAtFirstWildcard(pattern: string): { start: string; glob: string } {
  const path = removeEscapes(pattern);
  if (exactPathPattern(path) === pattern) return { start: path, glob: '' };

  // An escaped wildcard starts the glob too, because only a glob reads the other escapes, as in app/\[id\].
  const segments = pattern.split('/');
  const first = segments.findIndex((segment) => WILDCARD.test(segment));
  if (first < 0) return { start: path, glob: '' };

  const glob = segments.slice(first).join('/');
  return { start: removeEscapes(pattern.slice(0, -glob.length)), glob };
}

async function compileGlob(glob: string, platform: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const options = { dot: true, nonegate: true, nocase: platform === 'darwin' };

  // Parentheses are part of a name, as in app/(group). Brackets may be, as in app/[id], so both readings match.
  const readings = [escapeAll(glob, '()'), escapeAll(glob, '()[]')];
  const expressions = readings.map((reading) => picomatch.makeRe(reading, options));
  const literal = removeEscapes(glob);
  return (path) => path !== '' && (path === literal || expressions.some((expression) => expression.test(path)));
}

/** Escapes each of these characters, where it is not escaped already. */
const escapeAll = (glob: string, characters: string) =>
  glob.replace(/\\?./gs, (match) => (match.length === 1 && characters.includes(match) ? `\\${match}` : match));
