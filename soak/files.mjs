// The files of a workspace, as the soak test sees them for itself.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from './digest.mjs';

/** Only the user changes this file. */
export const OWN = 'notes.md';
/** The agent changes the first line of this file, and the user adds lines at its end. */
export const SHARED = 'shared.txt';
/** The line that `edit` looks for. */
export const ANCHOR = 'the anchor';

const lines = (count) => Array.from({ length: count }, (_, n) => `line ${n}\n`).join('');

/** What a repository has committed. */
export const COMMITTED = {
  [SHARED]: `the agent's line\n${lines(4)}`,
  'a.txt': `${ANCHOR}\n`,
  'src/crlf.txt': `\ufeffone\r\n${ANCHOR}\r\nno line end`,
  'src/deep/é 漢.txt': `${lines(2)}${ANCHOR}\n`,
  // Its changes are stored as deltas.
  'long.txt': `${lines(300)}${ANCHOR}\n${lines(300)}`,
};

export const FIRST_FILES = { ...COMMITTED, [OWN]: 'Mine.\n', 'src/untracked.bin': Buffer.from([0, 255, 13, 10, 128]) };

/** A version is a string, so that two can be compared at once. */
export const fileVersion = (mode, hash) => `${mode.toString(8)} ${hash.slice(0, 16)}`;
export const linkVersion = (target) => `-> ${target}`;
export const isFile = (version) => /^\d/.test(version ?? '');
export const versionOfContent = (content) => fileVersion(0o644, sha256(content));

export const versionsOf = (contents) =>
  Object.fromEntries(Object.entries(contents).map(([path, content]) => [path, versionOfContent(content)]));

export function versionAt(path) {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return linkVersion(readlinkSync(path));
  return fileVersion(stats.mode & 0o777, sha256(readFileSync(path)));
}

export function listFiles(root, folder = '.') {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (path === '.git') return [];
    return entry.isDirectory() ? listFiles(root, path) : [path];
  });
}

/** The version of each file and link, and the text of the shared file. */
export const look = (root) => ({
  files: Object.fromEntries(listFiles(root).map((path) => [path, versionAt(join(root, path))])),
  shared: readFileSync(join(root, SHARED), 'utf8'),
});

/** The paths at which two sets of versions differ. */
export const differences = (a, b) => Object.keys({ ...a, ...b }).filter((path) => a[path] !== b[path]);

export const pick = (list, chance) => list[Math.floor(chance * list.length)];
