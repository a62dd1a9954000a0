import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { promisify } from 'node:util';
import { systemCode } from '../../../events/errors.js';

// The layouts are those of https://www.sqlite.org/walformat.html and fileformat.html, on a little-endian machine.
const INDEX_VERSION = 3_007_000;
const SALT_BYTES = 8;

/** The header of the -shm file, which is the index of the write-ahead log. The file begins with two copies of it. */
const INDEX_HEADER = { bytes: 48, versionAt: 0, pageSizeAt: 14, frameCountAt: 16, saltAt: 32 };

/** The header of the -wal file, and that of each frame. In both, the salt is followed by the checksum so far. */
const WAL_HEADER = { bytes: 32, checksummedBytes: 24, saltAt: 16 };
const FRAME_HEADER = { bytes: 24, checksummedBytes: 8, saltAt: 8 };

/**
 * Finds out whether the write-ahead log that a killed process left behind has lost commits. SQLite would silently drop
 * everything from the fault on, and then delete the log. The log's index still says what had been committed.
 */
export async function findWalFault(path: string): Promise<'missing' | 'damaged' | undefined> {
  if (!hasTrustworthyIndex(path)) return undefined;

  const index = await readIndexHeader(path);
  if (!index || committedFrames(index) === 0) return undefined;

  const wal = await readWal(path);
  if (wal && holdsAllCommits(wal, index)) return undefined;

  // A live process changes the index before it reuses or deletes the log, so a changed index means no fault.
  const indexNow = await readIndexHeader(path);
  if (!indexNow?.equals(index)) return undefined;
  return wal ? 'damaged' : 'missing';
}

/** The index is never flushed to the disk, so it proves nothing once the machine has been restarted. */
function hasTrustworthyIndex(path: string): boolean {
  const stats = statSync(`${path}-shm`, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;

  const bootTime = Date.now() - uptime() * 1000;
  return stats.mtimeMs >= bootTime;
}

/** Returns undefined if the header cannot be read, or if its two copies differ because it is being written. */
async function readIndexHeader(path: string): Promise<Buffer | undefined> {
  const start = await readInOtherProcess(`${path}-shm`, 2 * INDEX_HEADER.bytes);
  const header = start.subarray(0, INDEX_HEADER.bytes);
  const copy = start.subarray(INDEX_HEADER.bytes);

  const isConsistent = copy.length > 0 && header.equals(copy);
  return isConsistent && header.readUInt32LE(INDEX_HEADER.versionAt) === INDEX_VERSION ? header : undefined;
}

/** Closing any descriptor of a file drops this process's locks on the file, so another process has to read it. */
async function readInOtherProcess(file: string, bytes: number): Promise<Buffer> {
  try {
    const options = { encoding: 'buffer', env: { PATH: '/usr/bin:/bin' } } as const;
    const { stdout } = await promisify(execFile)('head', ['-c', String(bytes), file], options);
    return stdout;
  } catch {
    return Buffer.alloc(0);
  }
}

async function readWal(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(`${path}-wal`);
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function committedFrames(index: Buffer): number {
  return index.readUInt32LE(INDEX_HEADER.frameCountAt);
}

function pageSize(index: Buffer): number {
  const stored = index.readUInt16LE(INDEX_HEADER.pageSizeAt);
  // The largest size does not fit in 16 bits, so it is stored as 1.
  return stored === 1 ? 65_536 : stored;
}

/** Whether the log holds every frame that its index counts as committed, each with the right salt and checksum. */
function holdsAllCommits(wal: Buffer, index: Buffer): boolean {
  const frameBytes = FRAME_HEADER.bytes + pageSize(index);
  const end = WAL_HEADER.bytes + committedFrames(index) * frameBytes;
  if (wal.length < end) return false;

  const salt = index.subarray(INDEX_HEADER.saltAt, INDEX_HEADER.saltAt + SALT_BYTES);
  const checksum = new RunningChecksum(wal, end);
  const isValidAt = (saltAt: number) =>
    wal.subarray(saltAt, saltAt + SALT_BYTES).equals(salt) && checksum.isStoredAt(saltAt + SALT_BYTES);

  checksum.add(0, WAL_HEADER.checksummedBytes);
  if (!isValidAt(WAL_HEADER.saltAt)) return false;

  for (let frame = WAL_HEADER.bytes; frame < end; frame += frameBytes) {
    checksum.add(frame, frame + FRAME_HEADER.checksummedBytes);
    checksum.add(frame + FRAME_HEADER.bytes, frame + frameBytes);
    if (!isValidAt(frame + FRAME_HEADER.saltAt)) return false;
  }
  return true;
}

/** SQLite's checksum: two 32-bit sums that run on from the log's header through all of its frames. */
class RunningChecksum {
  readonly #wal: Buffer;
  readonly #words: Int32Array;
  #first = 0;
  #second = 0;

  constructor(wal: Buffer, length: number) {
    this.#wal = wal;
    this.#words = new Int32Array(wal.buffer, wal.byteOffset, length / Int32Array.BYTES_PER_ELEMENT);
  }

  /** Adds the bytes between two offsets of the log. */
  add(from: number, to: number): void {
    const words = this.#words.subarray(from / Int32Array.BYTES_PER_ELEMENT, to / Int32Array.BYTES_PER_ELEMENT);
    let first = this.#first;
    let second = this.#second;
    for (let n = 0; n < words.length; n += 2) {
      first = (first + (words[n] as number) + second) | 0;
      second = (second + (words[n + 1] as number) + first) | 0;
    }
    this.#first = first;
    this.#second = second;
  }

  isStoredAt(offset: number): boolean {
    return this.#wal.readInt32BE(offset) === this.#first && this.#wal.readInt32BE(offset + 4) === this.#second;
  }
}
