import { constants, type Stats } from 'node:fs';
import { access, mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { systemCode } from '../../../events/errors.js';
import { temporaryName } from '../../../platform/files/temporary-names.js';
import { assertRegular, localFiles } from '../../../seams/local-files.js';

/** Writes a temporary file and renames it over the target, so that no reader sees half a file. It follows links. */
export async function writeAtomically(path: string, bytes: Uint8Array): Promise<void> {
  const target = await localFiles.realpath(path);
  const existing = await statIfExists(target);
  if (existing) {
    assertRegular(path, existing);
    // A rename would get around a read-only file's permissions.
    await access(target, constants.W_OK);
  } else {
    await mkdir(dirname(target), { recursive: true });
  }

  const temporary = join(dirname(target), temporaryName(basename(target)));
  const file = await open(temporary, 'wx', existing ? 0o600 : 0o666);
  try {
    await file.writeFile(bytes);
    if (existing) {
      // Only root can give a file away. For anyone else, the new file is their own.
      await file.chown(existing.uid, existing.gid).catch(() => {});
      await file.chmod(existing.mode);
    }
    await file.datasync();
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

async function statIfExists(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
