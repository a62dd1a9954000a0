import type { EventRecord } from '../../events/record.js';
import { sha256 } from '../../platform/hash.js';
import type { BlobRecord, LogSource } from '../../seams/store.js';

// An import keeps every event as it is, so no event can say that it came from elsewhere. A blob says so instead.
// No export holds that blob, and none can take it away.

const markOf = (session: string) => Buffer.from(`Events of session ${session} were imported.`);

/** The blob that marks these records of one session as imported. It is stored with the first of them, if there is one. */
export function importMarks(records: EventRecord[]): BlobRecord[] {
  return records.slice(0, 1).map(({ session, seq }) => {
    const bytes = markOf(session);
    return { sha256: sha256(bytes), seq, bytes };
  });
}

/** Whether any event of this session's own came from an export, so that anyone may have written it. */
export async function wasImported(store: LogSource, session: string): Promise<boolean> {
  return (await store.blob(sha256(markOf(session)))) !== undefined;
}
