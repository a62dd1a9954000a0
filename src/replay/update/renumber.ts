import type { ChangeCause } from '../../events/vocabulary/files.js';
import type { CoreType, Data, Event } from '../../events/vocabulary.js';

type Place = (seq: number) => number;
type PlaceIn = (session: string, seq: number) => number;

/** Gives the fields of an event's data that name other events, with their new numbers. */
type Renumbering<Type extends CoreType> = (data: Data<Type>, place: Place, placeIn: PlaceIn) => Partial<Data<Type>>;

/** Every field that holds a `seq`, but for a request's view. A request's own number is not one, and never changes. */
const REFERENCES: { [Type in CoreType]?: Renumbering<Type> } = {
  'session/created': ({ origin }, place) => ({ origin: origin && { ...origin, seq: place(origin.seq) } }),
  'turn/started': ({ answers }, place) => ({ answers: answers.map(place) }),
  'turn/ended': ({ stoppedAt }, place) => ({ stoppedAt: stoppedAt && place(stoppedAt) }),
  'inbox/added': renumberInput,
  'inbox/claimed': ({ item }, place) => ({ item: place(item) }),
  'inbox/dropped': ({ item }, place) => ({ item: place(item) }),
  'wakeup/cancelled': ({ wakeup }, place) => ({ wakeup: place(wakeup) }),
  'history/compacted': ({ from, to, keep }, place) => ({ from: place(from), to: place(to), keep: keep.map(place) }),
  'history/withheld': ({ before }, place) => ({ before: before && place(before) }),
  'compaction/failed': ({ settings }, place) => ({ settings: place(settings) }),
  'request/sent': ({ header, settings }, place) => ({ header: place(header), settings: settings && place(settings) }),
  'tool/result': ({ takes }, place) => ({ takes: takes?.map(place) }),
  'approval/answered': ({ request }, place) => ({ request: place(request) }),
  'host/answered': ({ request }, place) => ({ request: place(request) }),
  'files/changed': ({ cause }, place, placeIn) => ({ cause: renumberCause(cause, place, placeIn) }),
  'files/applied': ({ changed }, place) => ({ changed: place(changed) }),
};

/** Makes an event name other events by their new numbers: with `place` in its own log, and with `placeIn` in others. */
export function renumber(event: Event, place: Place, placeIn: PlaceIn): Event {
  const renumbering = REFERENCES[event.type as CoreType] as Renumbering<CoreType> | undefined;
  if (!renumbering) return event;

  const data = event.data as Data<CoreType>;
  const placeAnywhere: PlaceIn = (session, seq) => (session === event.session ? place(seq) : placeIn(session, seq));
  return { ...event, data: { ...data, ...renumbering(data, place, placeAnywhere) } } as Event;
}

/** The id of an agent's mail, or of a wake-up's, names the event that sent it. */
function renumberInput({ from, mail }: Data<'inbox/added'>, place: Place, placeIn: PlaceIn) {
  if (!from) return { mail: mail?.replace(/(?<=^wakeup\/)\d+$/, (seq) => String(place(Number(seq)))) };

  const seq = placeIn(from.session, from.seq);
  return { from: { ...from, seq }, mail: mail && `${from.session}/${seq}` };
}

function renumberCause(cause: ChangeCause, place: Place, placeIn: PlaceIn): ChangeCause {
  if (cause.type === 'undo') return { ...cause, to: place(cause.to) };
  if (cause.type !== 'agent') return cause;
  return {
    ...cause,
    authors: cause.authors.map((author) => ({ ...author, seq: placeIn(author.session, author.seq) })),
  };
}
