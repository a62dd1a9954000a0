import { closeSync, openSync, readSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { JsonObject } from '../../../events/fields.js';
import { parseObject } from '../../../events/json.js';
import { createZstdUnpacker, ZstdError } from '../../../platform/zstd.js';
import type { ImportContext } from '../../../seams/importer.js';
import { unparsable } from './record-fields.js';

const MAX_LINE_BYTES = 64 * 2 ** 20;
const CHUNK_BYTES = 2 ** 16;
const ZSTD_MAGIC = 0xfd2fb528;
const NEWLINE = 10;

/** Hears how the reading of a file goes. */
export interface ReadListener extends Pick<ImportContext, 'skip'> {
  /** Is told the size of each chunk that has been read from the disk. */
  onRead?(bytes: number): void;
}

/** Yields the records of a JSON Lines file, plain or compressed with Zstandard, in bounded memory. */
export async function* readRecords(path: string, listener: ReadListener): AsyncGenerator<JsonObject> {
  const line = new LineBuffer(listener);
  for await (const chunk of readUnpacked(path, listener)) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      line.add(chunk.subarray(start, end));
      start = end + 1;
      const record = line.takeRecord();
      if (record) yield record;
    }
    line.add(chunk.subarray(start));
  }

  const last = line.takeRecord();
  if (last) yield last;
}

/** Collects one line at a time. Of a line that is too long, it keeps only the size. */
class LineBuffer {
  readonly #listener: ReadListener;
  #pieces: Buffer[] = [];
  #bytes = 0;
  #lineNumber = 0;

  constructor(listener: ReadListener) {
    this.#listener = listener;
  }

  add(piece: Buffer): void {
    this.#bytes += piece.length;
    if (this.#bytes > MAX_LINE_BYTES) this.#pieces = [];
    else this.#pieces.push(piece);
  }

  /** Ends the line and parses it. A line that is neither blank nor a record is reported as skipped. */
  takeRecord(): JsonObject | undefined {
    const isTooLong = this.#bytes > MAX_LINE_BYTES;
    // Trimming also drops a byte order mark.
    const text = joined(this.#pieces).toString().trim();
    this.#pieces = [];
    this.#bytes = 0;
    this.#lineNumber++;

    const record = text ? parseObject(text) : undefined;
    if (isTooLong) this.#skip(`longer than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
    else if (text && !record) this.#skip(unparsable(text));
    return record;
  }

  #skip(kind: string): void {
    this.#listener.skip(kind, `line ${this.#lineNumber}`);
  }
}

/** Most lines lie within one chunk, and need no copy. */
const joined = (pieces: Buffer[]): Buffer => (pieces.length === 1 && pieces[0]) || Buffer.concat(pieces);

/** Yields a file's bytes, unpacked if the file consists of Zstandard frames. */
async function* readUnpacked(path: string, listener: ReadListener): AsyncGenerator<Buffer> {
  let unpack: ((bytes: Buffer, isLast: boolean) => Iterable<Buffer>) | undefined;
  try {
    for await (const chunk of readChunks(path)) {
      unpack ??= startsWithZstd(chunk) ? createZstdUnpacker() : (bytes) => [bytes];
      yield* unpack(chunk, false);
      listener.onRead?.(chunk.length);
    }
    if (unpack) yield* unpack(Buffer.alloc(0), true);
  } catch (error) {
    if (!(error instanceof ZstdError)) throw error;
    listener.skip('in a compressed block that is cut off or damaged', error.message);
  }
}

/** Reading a chunk takes less time than handing the read to another thread. Other work gets a turn after each. */
async function* readChunks(path: string): AsyncGenerator<Buffer> {
  const file = openSync(path, 'r');
  try {
    while (true) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const bytes = readSync(file, buffer);
      if (bytes === 0) return;
      yield buffer.subarray(0, bytes);
      await setImmediate();
    }
  } finally {
    closeSync(file);
  }
}

const startsWithZstd = (chunk: Buffer) => chunk.length >= 4 && chunk.readUInt32LE() === ZSTD_MAGIC;
