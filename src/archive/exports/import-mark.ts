import type { EventRecord } from '../../events/record.js';
import { sha256 } from '../../platform/hash.js';
import { isDecision } from '../../projections/session/decisions.js';
import type { State } from '../../projections/session/state.js';
import type { BlobRecord, LogSource } from '../../seams/store.js';

// An import keeps every event as it is, so no event can say that it came from elsewhere. A blob says so instead.
// No export holds that blob, and none can take it away.

type Place = Pick<EventRecord, 'session' | 'seq'>;

const markOfSession = (session: string) => Buffer.from(`Events of session ${session} were imported.`);
const markOfDecision = ({ session, seq }: Place) => Buffer.from(`Event ${seq} of session ${session} was imported.`);

const asBlob = (bytes: Buffer, seq: number): BlobRecord => ({ sha256: sha256(bytes), seq, bytes });
const hasMark = async (store: LogSource, mark: Buffer) => (await store.blob(sha256(mark))) !== undefined;

/** The blobs that mark these records of one session as imported: one for the session, and one for each decision. */
export function importMarks(records: EventRecord[]): BlobRecord[] {
  return [
    ...records.slice(0, 1).map(({ session, seq }) => asBlob(markOfSession(session), seq)),
    ...records.filter(isDecision).map((record) => asBlob(markOfDecision(record), record.seq)),
  ];
}

/** Whether any event of this session's own came from an export, so that anyone may have written it. */
export function wasImported(store: LogSource, session: string): Promise<boolean> {
  return hasMark(store, markOfSession(session));
}

/** Whether a session's log holds imported events, of its own or inherited. This folds nothing. */
export async function holdsImportedEvents(store: LogSource, session: string): Promise<boolean> {
  // A loop over a set also visits what is added on the way.
  const ancestors = new Set([session]);
  for (const id of ancestors) {
    if (await wasImported(store, id)) return true;
    const [first] = await store.read(id, 0, 1);
    const origin = first && JSON.parse(first.data).origin;
    if (origin) ancestors.add(origin.session);
  }
  return false;
}

/** Whether one of a log's decisions came from an export. */
export function isImportedDecision(store: LogSource, decision: Place): Promise<boolean> {
  return hasMark(store, markOfDecision(decision));
}

/** Whether any decision that holds in this state came from an export. */
export async function hasImportedDecisions(store: LogSource, { decisions }: State): Promise<boolean> {
  for (const session of new Set(decisions.map((decision) => decision.session))) {
    if (!(await wasImported(store, session))) continue;
    for (const decision of decisions) {
      if (decision.session === session && (await isImportedDecision(store, decision))) return true;
    }
  }
  return false;
}
