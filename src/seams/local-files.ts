import { constants, fstatSync, type Stats } from 'node:fs';
import { open, readdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { systemCode } from '../events/errors.js';
import type { World } from './world.js';

const CHUNK_BYTES = 256 * 1024;
const MISSING_FILE_CODES = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];

/** The part of a world that reads files. */
export type Files = Pick<World, 'read' | 'list' | 'realpath'>;

/** This machine's files, by absolute paths. The user's own instructions are here, wherever the world is. */
export const localFiles: Files = { read: readChunks, list: listFolder, realpath: followLinks };

/** Whether an error says that there is no file at a path. */
export const isMissing = (error: unknown): boolean => MISSING_FILE_CODES.includes(systemCode(error) ?? '');

/** Makes an error that carries a system error's `code`, so that a caller need not read its message. */
export const fileError = (code: 'ENOENT' | 'EISDIR', message: string): Error =>
  Object.assign(new Error(message), { code });

/** Fails for a folder, a device, a socket or a FIFO. */
export function assertRegular(path: string, stats: Stats): void {
  if (stats.isDirectory()) throw fileError('EISDIR', `${path} is a directory.`);
  if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
}

async function* readChunks(path: string): AsyncGenerator<Buffer> {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    // An open file's status does not wait for the disk, so it is not worth a trip to another thread.
    const stats = fstatSync(file.fd);
    assertRegular(path, stats);

    // Files under /proc have content and a size of 0.
    let remaining = stats.size || Infinity;
    while (remaining > 0) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(remaining, CHUNK_BYTES)));
      if (bytesRead === 0) return;
      remaining -= bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

async function listFolder(path: string): Promise<string[]> {
  try {
    const names = await readdir(path);
    return names.sort();
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

async function followLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!isMissing(error)) throw error;
  }

  // No file is there yet, but its folder may be behind a link, and the path itself may be a dangling link.
  const folder = await followLinks(dirname(path));
  const target = await readlink(path).catch(() => undefined);
  return target ? followLinks(resolve(folder, target)) : join(folder, basename(path));
}
