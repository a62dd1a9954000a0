import { contentMark, isContentLeftOut } from '../../core/files/left-out.js';
import type { BlobRecord, LogSource } from '../../seams/store.js';
import type { ExportedFiles } from './read-export.js';

/**
 * Gives the blobs that one session's recorded files add to the store, which has its events up to `after`. An event
 * that came without its content earlier gets it now, if the export has it.
 */
export async function newFileBlobs(store: LogSource, files: ExportedFiles[], after: number): Promise<BlobRecord[]> {
  const blobs: BlobRecord[] = [];
  for (const { event, content } of files) {
    if (event.seq > after) blobs.push(...(content ?? [contentMark(event, 'left out')]));
    else if (content && (await isContentLeftOut(store, event))) blobs.push(...content, contentMark(event, 'added'));
  }

  // A removal keeps the start of a log, so a blob needs only the first event that refers to it.
  const firstUses = new Map<string, BlobRecord>();
  for (const blob of blobs) {
    if (!firstUses.has(blob.sha256)) firstUses.set(blob.sha256, blob);
  }
  return [...firstUses.values()];
}
