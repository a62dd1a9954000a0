import type { Event } from '../../../events/vocabulary.js';
import type { ChatItem } from './chat.js';

/** What the model is told once the user has approved its plan, and plan mode is off. */
export const PLAN_APPROVAL = 'The plan is approved. Carry it out.';

/** Whether a conversation in plan mode has ended with a reply, which the user can approve as the plan. */
export function endsWithPlan(events: Event[], items: ChatItem[]): boolean {
  const last = events.findLast(({ type }) => type.startsWith('turn/') || type === 'session/configured');
  const hasCompleted = last?.type === 'turn/ended' && last.data.status === 'completed';
  return hasCompleted && items.findLast(({ kind }) => kind !== 'notice' && kind !== 'warning')?.kind === 'text';
}
