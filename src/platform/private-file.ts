import { link, mkdtemp, open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { systemCode } from '../events/errors.js';
import { isDead, thisProcess } from './process-owner.js';

const DRAFT_PREFIX = '.verbatim-partial-';
const PRIVATE_FILE = 0o600;

/**
 * Creates a file that only its owner can ever read, and that has its name only once it is whole and on the disk.
 * `fill` is given the path of an empty draft. Fails with `EEXIST` if the name is taken by then, even by a link.
 */
export async function createPrivateFile<Result>(path: string, fill: (draft: string) => Promise<Result>) {
  await removeAbandonedDrafts(dirname(path));

  // Only its owner can enter such a folder.
  const folder = await mkdtemp(join(dirname(path), DRAFT_PREFIX));
  try {
    await writeFile(join(folder, 'owner'), JSON.stringify(thisProcess()));
    const draft = join(folder, 'draft');
    await writeFile(draft, '', { mode: PRIVATE_FILE });

    const result = await fill(draft);
    await flush(draft);
    await giveName(draft, path);
    // Some file systems cannot flush a folder.
    await flush(dirname(path)).catch(() => {});
    return result;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A rename would replace a file that is there. */
async function giveName(draft: string, path: string): Promise<void> {
  try {
    await link(draft, path);
  } catch (error) {
    if (systemCode(error) !== 'EPERM' && systemCode(error) !== 'ENOTSUP') throw error;
    throw new Error('its file system has no hard links. Write it elsewhere, and then copy it');
  }
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** Removes the drafts that killed processes have left in a folder. */
async function removeAbandonedDrafts(parent: string): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  for (const name of names.filter((name) => name.startsWith(DRAFT_PREFIX))) {
    try {
      const owner = JSON.parse(await readFile(join(parent, name, 'owner'), 'utf8'));
      if (isDead(owner)) await rm(join(parent, name), { recursive: true, force: true });
    } catch {
      // The draft is another user's, or has only just been begun.
    }
  }
}
