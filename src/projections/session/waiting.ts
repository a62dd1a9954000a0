import { parseObject } from '../../events/json.js';
import type { EventOf } from '../../events/vocabulary.js';
import type { Approvals } from './approvals.js';
import type { Headers } from './header.js';
import type { Summary } from './summary.js';
import type { TurnState } from './turn.js';

/** A call that waits for an answer, which any process may give. */
export interface Approval {
  /** What `answer` takes: the session's id, a colon, and the `seq` of the `approval/requested` event. */
  id: string;
  session: string;
  tool: string;
  /** The arguments, as the model gave them. */
  input: Record<string, unknown>;
  /** What would be done, in words for people. */
  title: string;
  /** The answer `session` also approves the later calls that have this rule. */
  rule: string;
  /** The model's reason. */
  justification?: string;
  askedAt: string;
}

/** The parts of a session's state that say whether it waits. */
export interface WaitingState {
  approvals: Approvals;
  headers: Headers;
  summary: Summary;
  turn: TurnState | undefined;
}

/** Whether the user wants the session's approvals to wait for an answer, however long that takes. */
export function wantsToWait({ headers }: Pick<WaitingState, 'headers'>): boolean {
  return headers.configured?.data.settings.waitForApproval === true;
}

/**
 * Whether the question about a call can outlive its process. That of a child cannot, and neither can that of a call
 * made by code, because a running call waits for each of them.
 */
export function canWait(state: WaitingState, callId: string | undefined): boolean {
  const call = callId === undefined ? undefined : state.turn?.calls.get(callId);
  return call !== undefined && !call.made && state.summary.parent === null && wantsToWait(state);
}

/** The questions that any process may answer. */
export function waitingQuestions(state: WaitingState): EventOf<'approval/requested'>[] {
  return [...state.approvals.pending.values()].filter(({ data }) => canWait(state, data.call));
}

/** Those questions, as users get them. */
export function waitingApprovals(state: WaitingState): Approval[] {
  return waitingQuestions(state).map(({ session, seq, time, data: { call: callId = '', ...question } }) => {
    const call = state.turn?.calls.get(callId)?.call;
    const input = parseObject(call?.arguments ?? '') ?? {};
    return { id: `${session}:${seq}`, session, tool: call?.name ?? '', input, ...question, askedAt: time };
  });
}

/** Whether a session that nobody runs has nothing to do before an answer comes. */
export function onlyWaits({ summary, approvals, turn }: WaitingState): boolean {
  const hasCutOffCall = [...(turn?.calls.values() ?? [])].some(({ started }) => started);
  return summary.isWaiting === true && approvals.unused.size === 0 && !hasCutOffCall;
}

/**
 * Whether a turn stays open when its process ends: a call of the model's waits for the user, or has yet to act on the
 * answer. While a call made by code is open it does not, because such a call cannot outlive the code that made it.
 */
export function awaitsUser(state: WaitingState): boolean {
  const { approvals, turn } = state;
  const hasQuestionAboutCall = [...approvals.pending.values()].some(({ data }) => data.call);
  const hasUnusedAnswer = [...approvals.unused.keys()].some((call) => canWait(state, call));
  const hasCallMadeByCode = [...(turn?.calls.values() ?? [])].some(({ made }) => made);
  return (hasQuestionAboutCall || hasUnusedAnswer) && !hasCallMadeByCode;
}
