import type { ImportContext } from '../../seams/importer.js';
import type { ImportServices } from './import-services.js';
import type { FoundSession } from './reading/discover.js';
import { readRecords } from './reading/json-lines.js';
import { SkippedRecords } from './reading/skipped-records.js';
import { type Transcribed, transcribe } from './writing/transcribe.js';

/** How an import is followed and stopped. */
export interface ImportWatch {
  /** Is told how many more bytes have been read. In the end, they add up to each session's share of its file. */
  onRead(bytes: number): void;
  signal: AbortSignal;
}

/** How the import of one session has ended. The warnings say what was left out of it. */
export type SessionOutcome = (Transcribed | { fault: unknown }) & { warnings: string[] };

/** A session's share of its file's size, by which progress is measured. */
export const shareOf = ({ file, sessionsInFile }: FoundSession): number => file.bytes / sessionsInFile;

/** Imports what is new of one session, in this thread. */
export async function importSession(
  services: ImportServices,
  { source, depth }: { source: FoundSession; depth: number },
  watch: ImportWatch,
): Promise<SessionOutcome> {
  const ownPath = source.file.path;
  const skipped = new SkippedRecords();
  const skip = (kind: string, detail?: string) => skipped.add(kind, detail);

  let unread = shareOf(source);
  function onRead(bytes: number): void {
    watch.onRead(Math.min(bytes, unread));
    unread = Math.max(0, unread - bytes);
    watch.signal.throwIfAborted();
  }

  const context: ImportContext = {
    skip,
    records: (path = ownPath) => readRecords(path, path === ownPath ? { skip, onRead } : { skip }),
  };
  const result = await transcribe(services, source, depth, context).catch((fault: unknown) => ({ fault }));
  if (unread > 0 && !watch.signal.aborted) watch.onRead(unread);
  return { ...result, warnings: skipped.describe(ownPath) };
}
