import { tryParse } from '../../events/json.js';
import type { EventRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import { shapeViolation } from '../../invariants/shape.js';
import type { ForkPoint, RecordCondition, Store } from '../../seams/store.js';

/** A search ends at its first match, so it asks for few records at a time. */
const PAGE_SIZE = 16;

/** A session's own events, up to and including `seq`. */
export type Stretch = Pick<ForkPoint, 'session' | 'seq'>;

/** Yields those events of a stretch that may hold a text. A damaged event is passed over. */
export type ReadCandidates = (stretch: Stretch) => AsyncIterable<Event>;

/** Reads the events that meet any of the conditions. It gives nothing for a store that cannot pick out records. */
export function candidateReader(
  store: Pick<Store, 'readMatching'>,
  conditions: RecordCondition[],
): ReadCandidates | undefined {
  const readMatching = store.readMatching?.bind(store);
  if (!readMatching) return undefined;
  return ({ session, seq }) => readUpTo(seq, (after) => readMatching(session, after, PAGE_SIZE, conditions));
}

async function* readUpTo(seq: number, readPage: (after: number) => Promise<EventRecord[]>): AsyncGenerator<Event> {
  let after = 0;
  while (after < seq) {
    const page = await readPage(after);
    yield* page.filter((record) => record.seq <= seq).flatMap((record) => parseIfSound(record) ?? []);

    const last = page.at(-1);
    if (!last || page.length < PAGE_SIZE) return;
    after = last.seq;
  }
}

/** Gives nothing for a damaged record. */
export function parseIfSound({ session, seq, time, type, source, data }: EventRecord): Event | undefined {
  const event = { session, seq, time, type, source, data: tryParse(data) } as Event;
  return event.data === undefined || shapeViolation(event) ? undefined : event;
}
