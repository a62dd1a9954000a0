import * as z from 'zod';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { MAX_FILE_BYTES } from '../../events/file-states.js';
import {
  type BaselineState,
  baselineState,
  type KeptFile,
  type StoredContent,
  workspacePath,
} from '../../events/vocabulary/files.js';
import type { Data } from '../../events/vocabulary.js';
import { sha256 } from '../../platform/hash.js';
import type { LogSource } from '../../seams/store.js';
import { applyDelta } from '../../workspace/delta.js';

type BlobSource = Pick<LogSource, 'blob'>;

const MAX_LISTING_BYTES = 256 * 1024 * 1024;

const damaged = (problem: string) => new VerbatimError('damaged_log', `A recorded file is damaged. ${problem}`);

/**
 * Gives a recorded file's bytes, checked against their hash. Fails with `unavailable` if the store lacks them, as it
 * does after the import of an export that was made without files.
 */
export async function readFileContent(store: BlobSource, file: KeptFile): Promise<Buffer> {
  const content = await joinBlobs(store, file);
  if (sha256(content) !== file.sha256) throw damaged(`Its content does not have the hash ${file.sha256}.`);
  if (content.length !== file.bytes) throw damaged(`Its content does not have ${file.bytes} bytes.`);
  return content;
}

/** Gives the content that a whole file and the deltas on it add up to. */
export async function joinBlobs(store: BlobSource, stored: StoredContent): Promise<Buffer> {
  const blobs = await Promise.all(stored.blobs.map((hash) => readFileBlob(store, hash)));
  if (blobs.some(({ length }) => length > MAX_FILE_BYTES)) throw damaged('It is larger than any file that is kept.');
  try {
    const [first = Buffer.alloc(0), ...deltas] = blobs;
    const whole = stored.gzip ? gunzip(first, MAX_FILE_BYTES) : first;
    return deltas.reduce((content, delta) => applyDelta(content, delta, MAX_FILE_BYTES), whole);
  } catch (error) {
    throw damaged(messageOf(error));
  }
}

function gunzip(bytes: Buffer, maxOutputLength: number): Buffer {
  return process.getBuiltinModule('node:zlib').gunzipSync(bytes, { maxOutputLength });
}

/** Gives the paths that were not as in the commit when recording began. The blob is gzipped JSON, a list of pairs. */
export async function readListing(
  store: BlobSource,
  { listing }: Data<'files/baseline'>,
): Promise<Map<string, BaselineState>> {
  if (!listing) return new Map();

  const blob = await readFileBlob(store, listing);
  try {
    const json = gunzip(blob, MAX_LISTING_BYTES).toString();
    return new Map(z.array(z.tuple([workspacePath, baselineState])).parse(JSON.parse(json)));
  } catch (error) {
    throw damaged(`The list of files cannot be read. ${messageOf(error)}`);
  }
}

async function readFileBlob(store: BlobSource, hash: string): Promise<Buffer> {
  const bytes = await store.blob(hash);
  if (!bytes) {
    const remedy = 'If the session was imported, export it again with --files at its source, and import that.';
    throw new VerbatimError('unavailable', `The store lacks the content of this session's files. ${remedy}`);
  }
  if (sha256(bytes) !== hash) throw damaged(`Blob ${hash} is changed.`);
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
