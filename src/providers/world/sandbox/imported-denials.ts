import { lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isWithin, pathsFromRoot } from '../../../platform/files/path-ancestry.js';
import type { WorldPlace } from '../../../seams/world.js';
import { listEntries } from './git/files.js';
import { GitIndex } from './git/index-file.js';
import type { Repository } from './git/repository.js';

/** The mounts that deny rules may take before imported ones are left out. A sandbox needs others too. */
const MAX_MOUNTS = 1000;
/** For a secret that appears when those are all taken. */
const RESERVE_MOUNTS = 200;
/** A folder with more files than this to hide is hidden whole, whatever git has of it. */
const MAX_HIDDEN_IN_FOLDER = 100;
const MAX_NAMED_PATHS = 3;

/** The paths that the sandbox hides, and those that it holds read-only. */
export interface Denials {
  read: string[];
  write: string[];
}

/** What decides how many of the imported rules' matches a sandbox can take. */
export interface Surroundings {
  place: WorldPlace;
  /** What the user's own rules deny. */
  own: Denials;
  /** The paths without which no command would run. */
  essential: string[];
  /** The place in the list of the first imported rule that covers a path. */
  ruleOf(path: string): number;
}

/**
 * Chooses which matches of other programs' rules the sandbox enforces. Those rules were written for file tools, so
 * they must break neither the sandbox nor git. The user is told once of each way in which they fall short.
 */
export class ImportedDenials {
  readonly #index: GitIndex | undefined;
  readonly #warned = new Set<string>();
  /** What has been hidden so far. No command can bring it back into view by making more matches or more rules. */
  readonly #held = new Set<string>();

  constructor(repository: Repository | undefined) {
    this.#index = repository && new GitIndex(repository.root, repository.ownGitFolder);
  }

  choose(matches: Denials, surroundings: Surroundings): Denials {
    const { place, essential } = surroundings;
    const isEssential = (path: string) => essential.some((one) => isWithin(one, path));
    const needed = [...matches.read.filter(isEssential), ...matches.write.filter((path) => isWithin(place.cwd, path))];
    this.#warn(place, needed, 'Commands need these paths, so the sandbox does not enforce the imported rules for them');

    const isUnneeded = (path: string) => !needed.includes(path);
    const { hidden, shown } = this.#spareTrackedFiles(place, matches.read.filter(isUnneeded));
    const wanted = { read: hidden, write: [...shown, ...matches.write.filter(isUnneeded)] };

    const leftOut = findExcess(wanted, this.#held, surroundings);
    this.#warn(place, [...leftOut], 'Imported deny rules match more than the sandbox can hold, so programs can reach');
    const fits = (path: string) => !leftOut.has(path);
    const read = wanted.read.filter(fits);
    for (const path of read) this.#held.add(path);
    return { read, write: wanted.write.filter(fits) };
  }

  /** Git fails on a hidden file that it tracks, and takes those in a hidden folder for deleted. */
  #spareTrackedFiles(place: WorldPlace, paths: string[]): { hidden: string[]; shown: string[] } {
    const index = this.#index;
    if (!index || paths.length === 0) return { hidden: paths, shown: [] };

    index.refresh();
    const hidden = paths.flatMap((path) => {
      const unknown = this.#held.has(path) && !index.tracks(path) ? [path] : listUnknownToGit(index, path);
      return unknown.length > MAX_HIDDEN_IN_FOLDER ? [path] : unknown;
    });
    const hiddenSet = new Set(hidden);
    const shown = paths.filter((path) => !hiddenSet.has(path));
    const changed = hidden.filter((path) => index.tracks(path) || index.tracksFilesIn(path));
    this.#warn(place, shown, 'Despite an imported deny rule, programs in the sandbox can read what git has of');
    this.#warn(place, changed, 'An imported deny rule hides files that git tracks, so git cannot add or compare');
    return { hidden, shown };
  }

  #warn({ cwd, warn }: WorldPlace, paths: string[], problem: string): void {
    if (paths.length === 0 || this.#warned.has(problem)) return;
    this.#warned.add(problem);

    const names = paths.slice(0, MAX_NAMED_PATHS).map((path) => (isWithin(cwd, path) ? path : relative(cwd, path)));
    const more = paths.length > names.length ? ` and ${paths.length - names.length} more` : '';
    warn?.(`${problem}: ${names.join(', ')}${more}.`);
  }
}

/** Lists what is at or below a path, apart from the files that `git show` would print anyway. */
function listUnknownToGit(index: GitIndex, path: string): string[] {
  if (index.hasContentOf(path)) return [];

  // Whatever cannot be listed is hidden whole.
  const entries = index.tracksFilesIn(path) ? listEntries(path) : [];
  if (entries.length === 0) return [path];
  return entries
    .filter((entry) => !entry.isSymbolicLink())
    .flatMap((entry) => listUnknownToGit(index, join(path, entry.name)));
}

/** Gives the paths for which no mount is left. Those that are `held` already keep theirs. */
function findExcess(wanted: Denials, held: Set<string>, { own, ruleOf }: Surroundings): Set<string> {
  const ownPaths = [...own.read, ...own.write];
  const all = [...wanted.read, ...wanted.write];
  if (takeWhatFits(all, ownPaths, MAX_MOUNTS).length === all.length) return new Set();

  const inTurn = [...inFairOrder(wanted.read, ruleOf), ...inFairOrder(wanted.write, ruleOf)];
  const claims = [...all.filter((path) => held.has(path)), ...takeWhatFits(inTurn, ownPaths, MAX_MOUNTS)];
  const kept = new Set(takeWhatFits(claims, ownPaths, MAX_MOUNTS + RESERVE_MOUNTS));
  return new Set(all.filter((path) => !kept.has(path)));
}

/** Each path needs a mount, and so does each folder above it. */
function takeWhatFits(paths: string[], ownPaths: string[], limit: number): string[] {
  const mounts = new Set(ownPaths.flatMap(pathsFromRoot));
  const taken: string[] = [];
  for (const path of paths) {
    const more = pathsFromRoot(path).filter((mount) => !mounts.has(mount));
    if (mounts.size + more.length > limit) continue;
    for (const mount of more) mounts.add(mount);
    taken.push(path);
  }
  return taken;
}

/** The rules take turns, each with its oldest match. So neither a broad rule nor a flood of new files exposes a secret. */
function inFairOrder(paths: string[], ruleOf: Surroundings['ruleOf']): string[] {
  const oldestFirst = paths.map((path) => ({ path, bornMs: birthOf(path) })).sort((a, b) => a.bornMs - b.bornMs);
  const turnsTaken = new Map<number, number>();
  const turns = oldestFirst.map(({ path }) => {
    const rule = ruleOf(path);
    const turn = turnsTaken.get(rule) ?? 0;
    turnsTaken.set(rule, turn + 1);
    return { path, turn };
  });
  return turns.sort((a, b) => a.turn - b.turn).map(({ path }) => path);
}

/** No command can set these times back, as it can the time of the last write. */
function birthOf(path: string): number {
  try {
    const { birthtimeMs, ctimeMs } = lstatSync(path);
    return birthtimeMs || ctimeMs;
  } catch {
    return 0;
  }
}
