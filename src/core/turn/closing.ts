import { textParts } from '../../events/content.js';
import type { Data, Draft } from '../../events/vocabulary.js';
import type { State } from '../../projections/session/state.js';
import { awaitsUser } from '../../projections/session/waiting.js';

const INTERRUPTED = 'This call was interrupted while it ran, so its effects are unknown. Check before you repeat it.';
const NOT_RUN = 'This call was not run, because the turn ended first.';

/** The events that end the open turn, with an outcome for every request, approval and call still in flight. */
export function closingEvents({ turn, requests, approvals }: State, ending: Data<'turn/ended'>): Draft[] {
  if (!turn) return [];
  return [
    ...[...requests.open.keys()].map(interruptedRequest),
    ...[...approvals.pending.keys()].map(cancelledApproval),
    ...[...turn.calls].map(([call, { started }]) => (started ? interruptedResult(call) : notRunResult(call))),
    { type: 'turn/ended', source: 'core', data: ending },
  ];
}

/**
 * The events that close what a dead writer has left open. A turn that was waiting for the user stays open, and so do
 * its calls that have not started.
 */
export function repairEvents(state: State): Draft[] {
  return [
    // No connection outlives the process, so no question about a host is asked again.
    ...[...state.hostAnswers.pending].map(cancelledHostQuestion),
    ...[...state.shellCommands].map(interruptedCommand),
    ...turnRepairs(state),
  ];
}

function turnRepairs(state: State): Draft[] {
  const events = closingEvents(state, { status: 'interrupted' });
  if (!awaitsUser(state)) return events;
  return events.filter(({ type, data }) => type === 'tool/result' && data.outcome === 'interrupted');
}

/** The result of a call that never started. */
export function notRunResult(call: string): Draft {
  return { type: 'tool/result', source: 'core', data: { call, outcome: 'refused', content: textParts(NOT_RUN) } };
}

function interruptedResult(call: string): Draft {
  const content = textParts(INTERRUPTED);
  return { type: 'tool/result', source: 'core', data: { call, outcome: 'interrupted', content } };
}

function interruptedRequest(request: number): Draft {
  const error = { code: 'interrupted', message: 'The turn ended before the reply was complete.' };
  return { type: 'request/failed', source: 'core', data: { request, error } };
}

function interruptedCommand(id: string): Draft {
  return { type: 'shell/ended', source: 'core', data: { id, output: '', ending: 'interrupted', isError: true } };
}

function cancelledApproval(request: number): Draft {
  return { type: 'approval/answered', source: 'core', data: { request, decision: 'cancelled' } };
}

function cancelledHostQuestion(request: number): Draft {
  return { type: 'host/answered', source: 'core', data: { request, decision: 'cancelled' } };
}
