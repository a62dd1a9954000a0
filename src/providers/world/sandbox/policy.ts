import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { VerbatimError } from '../../../events/errors.js';
import { isReadOnly } from '../../../permissions/rights.js';
import { isolatedFolders } from '../../../platform/files/home.js';
import { isWithin, pathsFromRoot } from '../../../platform/files/path-ancestry.js';
import type { WorldPlace } from '../../../seams/world.js';
import { resolvePath } from '../paths.js';
import type { DeniedPaths } from './denied-paths.js';
import { takeFingerprint } from './fingerprint.js';
import { findGitControlPaths, findRepository, type Repository } from './git/repository.js';
import { createGitPlaceholders, listSecrets, listSettings } from './protected-paths.js';
import type { VerbatimPaths } from './scratch.js';
import { isBelow, isCovered, mergeZones, restrictionsAt, type Zone, zonesAt } from './zones.js';

const MAX_ZONES = 1500;

/** Matches the path at the end of a line of /proc/net/unix. */
const SOCKET_PATH = /(?<= )\/.*/g;

/** What commands in a sandbox may do. A runner turns it into the arguments of the system's sandbox program. */
export interface Policy {
  /** Shallow zones come first. Anything outside the zones can be read. */
  zones: Zone[];
  network: boolean;
  /** Where a sandbox has no private loopback, the port of 127.0.0.1 at which its commands must reach the proxy. */
  proxyPort?: number;
  /** The folders that the sandbox replaces with private ones. */
  replaced: string[];
  /** The sandbox's own folder, which commands can only read. */
  fifoFolder: string;
  /** The folders whose Unix sockets are the sandbox's own. */
  socketFolders: string[];
  /** Files that must not come to exist. No mount can say that, so they are removed if they appear. */
  forbidden: string[];
  /** The configs that git would read if a command made them. No mount can hold a file that does not exist. */
  missingConfigs: string[];
  /** The paths on the way to what is protected. No mount holds a symbolic link, so a command could redirect one. */
  possibleLinks: string[];
  /** Changes when a rename from outside has lifted a mount. It names each such path, with its inode. */
  fingerprint: string;
}

/** The part of a policy that is fixed when a sandbox starts. */
type Layout = Omit<Policy, 'forbidden' | 'missingConfigs' | 'possibleLinks' | 'fingerprint'>;

/** The paths of this machine that a policy is made from. */
export interface MachinePaths extends VerbatimPaths {
  home: string;
  repository: Repository | undefined;
  deniedPaths: DeniedPaths;
  /** The folder that holds the FIFOs and temporary files of every running sandbox. */
  scratchRoot: string;
  /** The folder of this sandbox's FIFOs. */
  fifoFolder: string;
  /** This sandbox's cache and temporary folder, which are writable in every mode. */
  privateFolders: string[];
  /** The programs of Verbatim's that commands need. */
  programs: string[];
}

/** The zones that take access away. */
interface Restrictions {
  /** What cannot be read. */
  hidden: Zone[];
  /** What the user's rules forbid to write, whether or not it is otherwise writable. */
  writeDenied: Zone[];
  /** Every restriction that needs a mount: what is hidden, and what is read-only within a writable zone. */
  mounts: Zone[];
}

/** Which parts of this machine's file system a sandbox shows. */
interface Visibility {
  replaced: string[];
  /** The parts of the replaced folders that are mounted again, read-only. */
  restored: Zone[];
  isVisible(path: string): boolean;
}

/**
 * Works out a sandbox's policy from a session's rights and from what is on the disk now. This runs before each
 * command, so the zones of the `running` policy are kept if nothing that they protect has changed.
 */
export async function buildPolicy(place: WorldPlace, paths: MachinePaths, running?: Policy): Promise<Policy> {
  const { repository, home, verbatimHome, store } = paths;
  const git = repository && !hasFullAccess(place) ? findGitControlPaths(repository, home) : undefined;
  const writable = zonesAt('write', listWritablePaths(place, paths));
  const isWritable = (path: string) => isCovered(path, writable);
  if (git) await createGitPlaceholders(git, writable);

  const settings = listSettings(place, verbatimHome, git);
  const restrictions = await findRestrictions(place, paths, settings, writable);
  const fingerprint = takeFingerprint([...writable, ...restrictions.mounts]);
  const layout = running?.fingerprint === fingerprint ? running : planLayout(place, paths, writable, restrictions);

  return {
    ...layout,
    forbidden: [...(git?.forbidden ?? []), `${store}-journal`].filter(isWritable),
    missingConfigs: (git?.configs ?? []).filter((path) => isWritable(path) && !existsSync(path)),
    possibleLinks: [...new Set(settings.flatMap(pathsFromRoot))].filter(isWritable),
    fingerprint,
  };
}

function planLayout(place: WorldPlace, paths: MachinePaths, writable: Zone[], restrictions: Restrictions): Layout {
  const { hidden, writeDenied, mounts } = restrictions;
  const { replaced, restored, isVisible } = planVisibility(place, paths, writable);
  const sockets = hasFullAccess(place) ? [] : restrictionsAt('none', listListeningSockets());

  const machineZones = [
    ...writable.filter(({ path }) => !isBelow(path, writeDenied)),
    ...restored,
    ...anchorParentFolders(mounts, writable),
    ...mounts.filter(({ path }) => isVisible(path)),
    ...sockets.filter(({ path }) => isVisible(path)),
  ];
  // Only the sandbox's own folders may show through a hidden one.
  const ownZones = [...zonesAt('read', [paths.fifoFolder]), ...zonesAt('write', paths.privateFolders)];
  const zones = mergeZones([...machineZones.filter(({ path }) => !isBelow(path, hidden)), ...ownZones]);
  if (zones.length > MAX_ZONES) {
    throw new VerbatimError(
      'sandbox_unavailable',
      `The rules match ${zones.length} places, and the sandbox can hold ${MAX_ZONES}. Deny their folder instead.`,
    );
  }

  return {
    zones,
    network: hasNetwork(place),
    replaced,
    fifoFolder: paths.fifoFolder,
    socketFolders: hasFullAccess(place) ? ['/'] : ownZones.map(({ path }) => path),
  };
}

const hasFullAccess = ({ widening }: WorldPlace) => widening === 'full-access';

/** Whether a sandbox has this machine's network, and so no proxy. */
export const hasNetwork = (place: WorldPlace): boolean =>
  hasFullAccess(place) || place.widening === 'network' || place.rights.network === true;

function listWritablePaths(place: WorldPlace, { home, repository }: MachinePaths): string[] {
  const { cwd, rights, widening } = place;
  if (hasFullAccess(place)) return ['/'];
  if (isReadOnly(rights) && widening !== 'workspace-write') return [];

  const gitFolders = repository?.writableGitFolder ? [repository.writableGitFolder] : [];
  const granted = (rights.writable ?? []).map((path) => resolvePath(cwd, home, path));
  return [cwd, ...gitFolders, ...granted];
}

async function findRestrictions(
  place: WorldPlace,
  paths: MachinePaths,
  settings: string[],
  writable: Zone[],
): Promise<Restrictions> {
  const denied = await paths.deniedPaths.find(place, paths.home, paths.programs);
  const hidden = restrictionsAt('none', [...listSecrets(paths), paths.scratchRoot, ...denied.read]);
  const writeDenied = restrictionsAt('read', denied.write);
  const readOnly = [...restrictionsAt('read', settings), ...writeDenied].filter(({ path }) =>
    isCovered(path, writable),
  );
  return { hidden, writeDenied, mounts: [...readOnly, ...hidden] };
}

/** On Linux, a sandbox has its own /tmp and /run. What commands need from the real ones is mounted again. */
function planVisibility(place: WorldPlace, paths: MachinePaths, writable: Zone[]): Visibility {
  const replaceable = hasFullAccess(place) || process.platform !== 'linux' ? [] : ['/tmp', '/run'];
  const replaced = replaceable.filter((folder) => !isCovered(folder, writable) && folder !== place.cwd);

  const neededInReplaced = zonesAt('read', listNeededPaths(place, paths))
    .map(({ path }) => path)
    .filter((path) => replaced.some((folder) => path.startsWith(`${folder}/`)))
    .map(widenWithinTmp);
  const shown = [...neededInReplaced, ...listReplacedCopies(paths, replaced)];
  const restored = restrictionsAt('read', shown).filter(({ path }) => !isCovered(path, writable));

  function isVisible(path: string): boolean {
    const isReplaced = replaced.some((folder) => isWithin(path, folder));
    return !isReplaced || isCovered(path, writable) || isCovered(path, restored);
  }
  return { replaced, restored, isVisible };
}

/** A parent reads what an isolated child could not merge. The folder must exist before the sandbox starts. */
function listReplacedCopies({ verbatimHome }: MachinePaths, replaced: string[]): string[] {
  const folder = isolatedFolders(verbatimHome);
  if (!replaced.some((one) => isWithin(folder, one))) return [];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return [folder];
}

function listNeededPaths(place: WorldPlace, { home, repository, verbatimHome, programs }: MachinePaths): string[] {
  const { cwd, env } = place;
  const gitFolder = repository?.writableGitFolder ?? cwd;
  const searchPath = (env.PATH ?? '').split(delimiter);
  const needed = [cwd, home, gitFolder, join(verbatimHome, 'skills'), ...programs, ...searchPath];
  // A copy of a workspace reads that one's packages and git's objects where they are.
  for (const original of place.rights.copyOf ?? []) {
    needed.push(original, findRepository(original)?.writableGitFolder ?? original);
  }
  if (hasNetwork(place)) needed.push('/etc/resolv.conf');
  return needed.filter((path) => path.startsWith('/'));
}

/** Turns `/tmp/a/b` into `/tmp/a`, so that the surroundings of a workspace in /tmp stay in view. */
const widenWithinTmp = (path: string) => (path.startsWith('/tmp/') ? (pathsFromRoot(path)[2] ?? path) : path);

/**
 * Makes a mount point of each writable folder above a restricted path. A mount point cannot be renamed,
 * so no command can move a restricted path to where the next sandbox would not restrict it.
 */
function anchorParentFolders(restricted: Zone[], writable: Zone[]): Zone[] {
  const parents = new Set(restricted.flatMap(({ path }) => pathsFromRoot(dirname(path))));
  const renamable = [...parents].filter((path) => isCovered(path, writable) && !isCovered(path, restricted));
  return zonesAt('write', renamable);
}

/** A read-only mount does not stop a connection to a socket, so each socket must be hidden. */
function listListeningSockets(): string[] {
  if (!existsSync('/proc/net/unix')) return [];
  return [...new Set(readFileSync('/proc/net/unix', 'utf8').match(SOCKET_PATH))];
}
