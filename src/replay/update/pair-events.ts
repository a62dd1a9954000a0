import type { Data, Event } from '../../events/vocabulary.js';
import type { Counterparts } from './fit.js';

/** A replay writes these once for each recorded one, and in the same order. */
const REPEATED_IN_ORDER = new Set<Event['type']>([
  'turn/started',
  'turn/ended',
  'inbox/claimed',
  'repair/noted',
  'request/sent',
  'request/failed',
  'assistant/message',
  'assistant/stopped',
]);

/** Finds the replayed event that stands for each recorded one. Many have none, such as approvals and changes to files. */
export function pairEvents(recorded: Event[], replayed: Event[]): Counterparts {
  const replayedByName = nameEvents(replayed);
  const counterparts: Counterparts = new Map();
  for (const [name, event] of nameEvents(recorded)) {
    const counterpart = replayedByName.get(name);
    if (counterpart) counterparts.set(event, counterpart);
  }
  return counterparts;
}

/** Names events by what both logs have in common: the turn, the kind, and how many of that kind came before. */
function nameEvents(events: Event[]): Map<string, Event> {
  const named = new Map<string, Event>();
  const counts = new Map<string, number>();
  const madeCalls = new Map<string, string>();
  let turn = 0;

  function kindOf(event: Event): string | undefined {
    if (event.type === 'tool/result') return `result ${madeCalls.get(event.data.call) ?? event.data.call}`;
    return REPEATED_IN_ORDER.has(event.type) ? event.type : undefined;
  }

  for (const event of events) {
    if (event.type === 'turn/started') turn++;
    if (event.type === 'call/made') madeCalls.set(event.data.id, nameOfMadeCall(event.data));

    const kind = kindOf(event);
    if (kind === undefined) continue;
    const key = `${turn} ${kind}`;
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    named.set(`${key} ${count}`, event);
  }
  return named;
}

/** The id of a loop's own call is made from its `seq`, so such a call is known by its input. */
function nameOfMadeCall({ id, name, arguments: input, parent }: Data<'call/made'>): string {
  return parent === undefined ? `${name} ${input}` : id;
}
