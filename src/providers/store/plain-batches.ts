import type { Batch } from '../../seams/store.js';

/** A group's content is copied into one parameter, so a large batch is better written by itself. */
const MAX_BATCH_SIZE = 64 * 1024;

/** Whether a batch holds only a few events, and perhaps a summary and small blobs. Nearly all of a step's batches do. */
export function isPlain({ records, blobs, mail, post = [], guard, origin, isRemoved }: Batch): boolean {
  const hasMore = mail.length + post.length > 0 || guard || origin || isRemoved !== undefined;
  const characters = records.reduce((sum, { data }) => sum + data.length, 0);
  const blobBytes = blobs.reduce((sum, { bytes }) => sum + bytes.length, 0);
  return !hasMore && records.length > 0 && characters + blobBytes <= MAX_BATCH_SIZE;
}
