import type { Event } from '../../../events/vocabulary.js';

/** After a turn this long, the user has probably looked away. */
export const LONG_TURN_MS = 10_000;

/** Whether the events that were just `added` end a long turn. The user knows of a turn that was stopped. */
export function endsLongTurn(events: Event[], added: Event[]): boolean {
  const end = added.findLast((event) => event.type === 'turn/ended');
  if (!end || end.data.status === 'cancelled') return false;

  // A turn whose start is no longer among the events has been long.
  const start = events.findLast(({ type, seq }) => type === 'turn/started' && seq < end.seq);
  return !start || Date.parse(end.time) - Date.parse(start.time) >= LONG_TURN_MS;
}
