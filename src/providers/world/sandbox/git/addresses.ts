import { dirname, join } from 'node:path';
import { isWithin } from '../../../../platform/files/path-ancestry.js';
import { decode, readLinkIfAny } from './files.js';

/** What decides whether a path may be a remote. */
export interface Surroundings {
  /** Whether commands can write at this real path. */
  isWritable(path: string): boolean;
}

// Git hands the user and the host to ssh, which may hand them to a shell. So neither may look like an option or code.
const USER = String.raw`\w[\w.+-]*`;
const HOST = String.raw`[a-z\d][\w.-]*`;
const PATH = String.raw`(?:[\w.~/+@,-]|%[2-9a-f][\da-f])*`;

const NETWORK_ADDRESSES = [
  String.raw`https?://(?:[\w.~+:-]+@)?${HOST}(?::\d+)?(?:/${PATH})?`,
  String.raw`(?:ssh|git)://(?:${USER}@)?${HOST}(?::\d+)?/${PATH}`,
  // After the colon, `//` or a second colon would name a helper program.
  `(?:${USER}@)?${HOST}:(?!//|-)${PATH}`,
].map((pattern) => new RegExp(`^${pattern}$`, 'i'));

/** A relative path is not among these. It leads elsewhere from each worktree and submodule. */
const LOCAL_PATH = /^(?:file:\/\/)?(?<path>\/[^:%]*?)\/*$/;

/** Git looks for a repository at a path with each of these endings. */
const REPOSITORY_ENDINGS = ['/.git', '', '.git'];

const MAX_STEPS = 200;

/** Paths in these lead to a different place for each process. */
const PER_PROCESS_FOLDERS = ['/proc', '/dev'];

/** Whether git can fetch from this address and push to it without running anything that a command has chosen. */
export function isHarmlessAddress(address: string, surroundings: Surroundings): boolean {
  if (NETWORK_ADDRESSES.some((pattern) => pattern.test(address))) return true;

  // A push to a folder runs that folder's hooks, so no command may be able to write there.
  const path = address.match(LOCAL_PATH)?.groups?.path;
  if (path === undefined) return false;
  return REPOSITORY_ENDINGS.every((ending) => isOutOfReach(decode(path) + ending, surroundings));
}

/** No command may be able to write where the path ends, or to change a step on the way. */
function isOutOfReach(path: string, { isWritable }: Surroundings): boolean {
  const route = follow(path);
  if (!route || isWritable(route.end)) return false;

  const isPerProcess = (step: string) => PER_PROCESS_FOLDERS.some((folder) => isWithin(step, folder));
  return !route.steps.some((step) => isWritable(dirname(step)) || isPerProcess(step));
}

/** Follows a path as the system does, and notes each entry that it passes. Returns undefined for a loop of links. */
function follow(path: string): { steps: string[]; end: string } | undefined {
  const names = path.split('/');
  const steps: string[] = [];
  let end = '/';
  while (names.length > 0 && steps.length < MAX_STEPS) {
    const next = join(end, names.shift() ?? '');
    if (dirname(next) === end) steps.push(next);

    const target = readLinkIfAny(next);
    if (target === undefined) end = next;
    else names.unshift(...target.split('/'));
    if (target?.startsWith('/')) end = '/';
  }
  return names.length === 0 ? { steps, end } : undefined;
}
