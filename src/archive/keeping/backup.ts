import { lstatSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, systemCode, VerbatimError } from '../../events/errors.js';
import { createPrivateFile } from '../../platform/private-file.js';
import type { Store } from '../../seams/store.js';

/** SQLite would take a file with one of these endings for a part of the backup. */
const JOURNAL_ENDINGS = ['-wal', '-shm', '-journal'];

const REASONS: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'a part of its path is not a folder',
  EACCES: 'you lack the rights to its folder',
  EROFS: 'it is on a read-only file system',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk is full',
  SQLITE_FULL: 'the disk is full',
};

/** The result of `backup`. */
export interface Backup {
  /** The absolute path. */
  file: string;
  bytes: number;
  sessions: number;
}

/** Writes the store as it is at one moment to a new file, which is a SQLite store. */
export async function backUpStore(store: Store, path: string): Promise<Backup> {
  const copyTo = store.copyTo?.bind(store);
  if (!copyTo) throw new VerbatimError('usage', "This store's plugin cannot write a backup. Use its database's tools.");
  if (typeof path !== 'string' || !path || path.endsWith('/')) {
    throw new VerbatimError('usage', 'A backup needs the name of a new file.');
  }
  if (path === '-') throw new VerbatimError('usage', 'A backup cannot go to stdout. Give the name of a new file.');

  const file = resolve(path);
  try {
    // The check spares the work of a copy. The file's creation is what keeps out one that appears meanwhile.
    const taken = ['', ...JOURNAL_ENDINGS].find((ending) => lstatSync(file + ending, { throwIfNoEntry: false }));
    if (taken !== undefined) throw alreadyExists(file + taken);

    const sessions = await createPrivateFile(file, copyTo);
    return { file, bytes: statSync(file).size, sessions };
  } catch (error) {
    throw explain(file, error);
  }
}

function alreadyExists(file: string): VerbatimError {
  return new VerbatimError('usage', `${file} already exists, and a backup never overwrites. Choose another name.`);
}

function explain(file: string, error: unknown): unknown {
  const code = systemCode(error);
  if (code === 'usage') return error;
  if (code === 'EEXIST') return alreadyExists(file);

  const causeCode = error instanceof Error ? systemCode(error.cause) : undefined;
  const reason = REASONS[causeCode ?? code ?? ''] ?? messageOf(error).replace(/\.$/, '');
  return new VerbatimError('store_failed', `Cannot write the backup ${file}: ${reason}.`, { cause: error });
}
