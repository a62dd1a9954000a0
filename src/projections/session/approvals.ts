import { parseObject } from '../../events/json.js';
import type { Data, Event, EventOf } from '../../events/vocabulary.js';
import type { TurnState } from './turn.js';

/** A question about a call, with the user's answer. */
export interface AnsweredQuestion {
  question: Data<'approval/requested'>;
  answer: Data<'approval/answered'>;
}

/** What the user has been asked, and has allowed. */
export interface Approvals {
  /** The questions that have no answer yet, by `seq`. */
  pending: Map<number, EventOf<'approval/requested'>>;
  /** The rules that the user has approved for the rest of the session. */
  granted: Set<string>;
  /** The open calls that the user has been asked about, and whether each may start. */
  calls: Map<string, boolean>;
  /** The user's answers about calls that have neither started nor been refused yet, by call. */
  unused: Map<string, AnsweredQuestion>;
  /** The commands that the sandbox has stopped in this turn, and that have not been retried with wider rights. */
  denied: Set<unknown>;
}

/** The approvals before any event. */
export const emptyApprovals = (): Approvals => ({
  pending: new Map(),
  granted: new Set(),
  calls: new Map(),
  unused: new Map(),
  denied: new Set(),
});

/** Folds one event in. `turn` is as it was before the event. */
export function evolveApprovals(approvals: Approvals, event: Event, turn: TurnState | undefined): void {
  switch (event.type) {
    case 'session/created':
      // A fork inherits no approvals, and asks again.
      Object.assign(approvals, emptyApprovals());
      break;
    case 'session/adopted':
      forgetConsent(approvals);
      break;
    case 'turn/ended':
      Object.assign(approvals, emptyApprovals(), { granted: approvals.granted });
      break;
    case 'approval/requested':
      recordQuestion(approvals, event);
      break;
    case 'approval/answered':
      recordAnswer(approvals, event.data);
      break;
    case 'tool/started':
      approvals.unused.delete(event.data.call);
      break;
    case 'tool/result':
      trackDenials(approvals, event.data, turn);
      approvals.calls.delete(event.data.call);
      approvals.unused.delete(event.data.call);
      break;
  }
}

/** Someone else may have given it. A call that needs approval is asked about again, and a refusal still holds. */
function forgetConsent({ granted, unused }: Approvals): void {
  granted.clear();
  for (const [call, { answer }] of unused) {
    if (isApproved(answer.decision)) unused.delete(call);
  }
}

function recordQuestion({ pending, calls, unused }: Approvals, event: EventOf<'approval/requested'>): void {
  pending.set(event.seq, event);
  const { call } = event.data;
  if (!call) return;
  calls.set(call, false);
  unused.delete(call);
}

function recordAnswer({ pending, calls, granted, unused }: Approvals, answer: Data<'approval/answered'>): void {
  const { request, decision } = answer;
  const question = pending.get(request)?.data;
  if (!question) return;

  pending.delete(request);
  if (decision === 'session') granted.add(question.rule);
  if (!question.call) return;

  calls.set(question.call, isApproved(decision) || decision === 'withdrawn');
  if (isApproved(decision) || decision === 'refused') unused.set(question.call, { question, answer });
}

/** Notes a command that the sandbox stopped, and forgets the command once it has had its retry with wider rights. */
function trackDenials({ calls, denied }: Approvals, result: Data<'tool/result'>, turn: TurnState | undefined): void {
  // Most results end here, without the cost of parsing their call's arguments.
  if (!result.denied && denied.size === 0) return;

  const call = turn?.calls.get(result.call)?.call;
  const input = parseObject(call?.arguments ?? '') ?? {};
  if (result.denied) {
    denied.add(input.command);
    return;
  }

  const wasAskedOrRun = calls.has(result.call) || result.outcome !== 'refused';
  if (input.sandbox_permissions && wasAskedOrRun) denied.delete(input.command);
}

/** Whether a decision is the user's consent. */
const isApproved = (decision: string): boolean => decision === 'once' || decision === 'session';
