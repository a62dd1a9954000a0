import { realpath, stat, writeFile } from 'node:fs/promises';
import { messageOf, systemCode, VerbatimError } from '../../../events/errors.js';
import { defaultStorePath } from '../../../platform/files/home.js';

/** Writes a file that the user has named. Only its owner can read it, and it never takes the place of the store. */
export async function writeOutput(file: string, text: string, mayReplace: boolean): Promise<void> {
  if (await isStoreFile(file)) throw new VerbatimError('usage', `Cannot write ${file}: it is the store.`);
  try {
    await writeFile(file, text, { mode: 0o600, flag: mayReplace ? 'w' : 'wx' });
  } catch (error) {
    const cause = systemCode(error) === 'EEXIST' ? 'it exists. Give --force to replace it.' : messageOf(error);
    throw new VerbatimError('usage', `Cannot write ${file}: ${cause}`);
  }
}

/** Says whether the path is one of the store's files, under any name. */
async function isStoreFile(path: string): Promise<boolean> {
  const identity = await fileIdentity(path);
  if (identity === undefined) return false;

  const storePath = defaultStorePath(process.env);
  const store = await realpath(storePath).catch(() => storePath);
  const storeIdentities = await Promise.all([store, `${store}-wal`, `${store}-shm`].map(fileIdentity));
  return storeIdentities.includes(identity);
}

async function fileIdentity(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats && `${stats.dev} ${stats.ino}`;
}
