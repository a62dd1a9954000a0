import type { Event, View } from '../../events/vocabulary.js';
import type { Counterparts } from './fit.js';
import { renumber } from './renumber.js';

/** What plugins and the compactor put into requests. A merged log has the replay's events of these types. */
const MADE_ANEW = new Set<Event['type']>([
  'context/added',
  'aside/added',
  'request/header',
  'history/compacted',
  'compaction/failed',
]);

/** These come between steps in both logs, so whatever the replay made before one of them can go before it here too. */
const LANDMARKS = new Set<Event['type']>(['inbox/claimed', 'repair/noted', 'request/sent', 'turn/ended']);

/** One event of the merged log, and where it comes from. */
interface Slot extends Pick<Event, 'session' | 'time'> {
  recorded?: Event;
  replayed?: Event;
}

/** Gives the `seq` in a merged log of another session's event. */
export type PlaceElsewhere = (session: string, seq: number) => number;

/**
 * A recorded log with a replay's requests in it. All else stays: the replies with their cost, the approvals, the changes
 * to files. Events come and go in the middle, so every `seq` is given anew.
 */
export class MergedLog {
  readonly #slots: Slot[];
  readonly #recordedPlaces: number[];
  readonly #replayedPlaces: number[];

  constructor(recorded: Event[], replayed: Event[], counterparts: Counterparts) {
    this.#slots = layOut(recorded, replayed, counterparts);
    this.#recordedPlaces = listPlaces(recorded, this.#slots, 'recorded');
    this.#replayedPlaces = listPlaces(replayed, this.#slots, 'replayed');
  }

  /** The new `seq` of a recorded event. For one that is gone, it is that of the event before. */
  readonly placeOf = (seq: number): number => this.#recordedPlaces[seq] ?? this.#slots.length;

  readonly #placeOfReplayed = (seq: number): number => this.#replayedPlaces[seq] ?? this.#slots.length;

  inherits(session: string): boolean {
    return this.#slots.some((slot) => slot.session === session);
  }

  events(placeElsewhere: PlaceElsewhere): Event[] {
    return this.#slots.map(({ session, time, recorded, replayed }, index) => {
      const kept = recorded && renumber(recorded, this.placeOf, placeElsewhere);
      const made = replayed && this.#renumberReplayed(replayed);
      return { ...combine(kept, made), session, seq: index + 1, time } as Event;
    });
  }

  #renumberReplayed(event: Event): Event {
    const renumbered = renumber(event, this.#placeOfReplayed, (_session, seq) => seq);
    if (renumbered.type !== 'request/sent') return renumbered;
    return { ...renumbered, data: { ...renumbered.data, view: this.#renumberView(renumbered.data.view) } };
  }

  #renumberView({ ranges, omit, extra }: View): View {
    const place = this.#placeOfReplayed;
    const placed: View['ranges'] = ranges.map(([from, to]) => [place(from - 1) + 1, place(to)]);
    return { ranges: placed.filter(([from, to]) => from <= to), omit: omit?.map(place), extra: extra?.map(place) };
  }
}

function layOut(recorded: Event[], replayed: Event[], counterparts: Counterparts): Slot[] {
  const slots: Slot[] = [];
  let placedUpTo = 0;
  // A note that holds the time was made for the time of the recorded notes.
  let timeOfNotes: string | undefined;

  for (const event of recorded) {
    const { session, time } = event;
    if (event.type === 'context/added') timeOfNotes = time;
    if (MADE_ANEW.has(event.type)) continue;

    const counterpart = counterparts.get(event);
    if (counterpart && LANDMARKS.has(event.type)) {
      const made = replayed.slice(placedUpTo, counterpart.seq).filter(({ type }) => MADE_ANEW.has(type));
      slots.push(...made.map((one) => ({ session, time: timeOfNotes ?? time, replayed: one })));
      placedUpTo = counterpart.seq;
      timeOfNotes = undefined;
    }
    slots.push({ session, time, recorded: event, replayed: counterpart });
  }
  return slots;
}

/** Lists, by `seq`, where each event of a log is among the slots. One that has no slot gets the latest place before it. */
function listPlaces(events: Event[], slots: Slot[], side: 'recorded' | 'replayed'): number[] {
  const placeByEvent = new Map(slots.map((slot, index) => [slot[side], index + 1]));
  const places = [0];
  let latest = 0;
  for (const event of events) {
    const place = placeByEvent.get(event);
    latest = Math.max(latest, place ?? 0);
    places.push(place ?? latest);
  }
  return places;
}

/** Of an event that both logs have, the replay decides only what the model is sent. */
function combine(kept: Event | undefined, made: Event | undefined): Event | undefined {
  if (kept?.type === 'request/sent' && made?.type === 'request/sent') {
    const { header, view, bytes, sha256, weight } = made.data;
    return { ...kept, data: { ...kept.data, header, view, bytes, sha256, weight } };
  }
  if (kept?.type === 'tool/result' && made?.type === 'tool/result') {
    const { content, whole, original } = made.data;
    return { ...kept, source: made.source, data: { ...kept.data, content, whole, original } };
  }
  return kept ?? made;
}
