import { tryParse } from '../../events/json.js';
import { type EventRecord, toEvent } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import { shapeViolation } from '../../invariants/shape.js';
import type { ForkPoint, RecordCondition, Store } from '../../seams/store.js';

/** A search ends at its first match, which the first candidate often is. So the pages start small, and grow. */
const FIRST_PAGE_SIZE = 1;
const PAGE_GROWTH = 4;
const MAX_PAGE_SIZE = 64;

/** A session's own events, up to and including `seq`. */
export type Stretch = Pick<ForkPoint, 'session' | 'seq'>;

/** Yields those events of a stretch that may hold a text. A damaged event is passed over. */
export type ReadCandidates = (stretch: Stretch) => AsyncIterable<Event>;

type ReadPage = (after: number, size: number) => Promise<EventRecord[]>;

/** Reads the events that meet any of the conditions. It gives nothing for a store that cannot pick out records. */
export function candidateReader(
  store: Pick<Store, 'readMatching'>,
  conditions: RecordCondition[],
): ReadCandidates | undefined {
  const readMatching = store.readMatching?.bind(store);
  if (!readMatching) return undefined;
  return ({ session, seq }) => readUpTo(seq, (after, size) => readMatching(session, after, size, conditions));
}

async function* readUpTo(seq: number, readPage: ReadPage): AsyncGenerator<Event> {
  let after = 0;
  let size = FIRST_PAGE_SIZE;
  while (after < seq) {
    const page = await readPage(after, size);
    yield* page.filter((record) => record.seq <= seq).flatMap((record) => parseIfSound(record) ?? []);

    const last = page.at(-1);
    if (!last || page.length < size) return;
    after = last.seq;
    size = Math.min(size * PAGE_GROWTH, MAX_PAGE_SIZE);
  }
}

/** Gives nothing for a damaged record. */
export function parseIfSound(record: EventRecord): Event | undefined {
  const event = toEvent(record, tryParse(record.data));
  return event.data === undefined || shapeViolation(event) ? undefined : event;
}
