import type { Event } from '../../events/vocabulary.js';

/** The events that say where a session works, where its requests go, and what it may do, since it was last adopted. */
export type Decisions = Event[];

const DECISION_TYPES: ReadonlySet<string> = new Set<Event['type']>([
  'session/created',
  'session/configured',
  'session/adopted',
  'approval/answered',
  'host/answered',
  'external/opened',
]);

/** Whether it matters who wrote an event, because a session that goes on would obey it. */
export const isDecision = ({ type }: { type: string }): boolean => DECISION_TYPES.has(type);

/** Folds one event in. An adoption is a decision too, because an imported log may claim one. */
export function evolveDecisions(decisions: Decisions, event: Event): void {
  if (event.type === 'session/adopted') decisions.length = 0;
  if (isDecision(event)) decisions.push(event);
}
