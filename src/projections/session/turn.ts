import { type Call, callsOf, textOf } from '../../events/content.js';
import { meantCallsOf } from '../../events/deferred-call.js';
import { addUsage, billedUsage, NO_USAGE, type Usage } from '../../events/usage.js';
import { callFromEvent, type Data, type Event, type EventOf } from '../../events/vocabulary.js';
import { isOpenStep, type Requests } from './requests.js';

/** The turn in progress. */
export interface TurnState {
  /** The `seq` of its `turn/started`. */
  startSeq: number;
  /** How many steps the model has answered. */
  steps: number;
  /** How many attempts at the current request have failed. */
  failures: number;
  /** The sum of the waits that followed those failures. */
  waitedMs: number;
  /** How many steps were refused as too long since one was last answered. */
  overflows: number;
  /** How many steps in a row had their results compacted away before the model saw them, and the last such step. */
  unseenResults: { inARow: number; step: number };
  /** The context window, if an error has named it. */
  namedWindow?: number;
  usage: Usage;
  /** The reply to the last step. */
  reply?: EventOf<'assistant/message'>;
  /** The calls of that reply, with the names and arguments that they run with. */
  replyCalls: Call[];
  /** The `seq` of the last step's request. */
  lastStepSeq: number;
  /** The text of the last reply, or of an external agent's answer. */
  answer?: string;
  /** The calls that have no result yet, by id. */
  calls: Map<string, OpenCall>;
  /** The calls that code or the loop has made since the last reply. */
  madeCalls: Call[];
}

/** A call that has no result yet. */
export interface OpenCall {
  call: Call;
  started: boolean;
  /** Present if code or the loop made the call, and not the model. */
  made?: EventOf<'call/made'>;
}

/** Folds one event in. Between turns the state is undefined. `requests` is as it was before the event. */
export function evolveTurn(turn: TurnState | undefined, event: Event, requests: Requests): TurnState | undefined {
  if (event.type === 'turn/started') return newTurn(event.seq);
  if (!turn || event.type === 'turn/ended') return undefined;

  const billed = billedUsage(event);
  if (billed) turn.usage = addUsage(turn.usage, billed);
  evolveSteps(turn, event, requests);
  evolveCalls(turn, event);
  return turn;
}

function newTurn(start: number): TurnState {
  return {
    startSeq: start,
    lastStepSeq: 0,
    steps: 0,
    failures: 0,
    waitedMs: 0,
    overflows: 0,
    unseenResults: { inARow: 0, step: 0 },
    usage: { ...NO_USAGE },
    replyCalls: [],
    calls: new Map(),
    madeCalls: [],
  };
}

function evolveSteps(turn: TurnState, event: Event, requests: Requests): void {
  switch (event.type) {
    case 'request/sent':
      if (event.data.purpose === 'step') turn.lastStepSeq = event.seq;
      break;
    case 'request/failed':
      countFailure(turn, event.data, requests);
      break;
    case 'assistant/message':
      forgetFailures(turn);
      if (isOpenStep(requests, event.data.request)) completeStep(turn, event);
      break;
    case 'history/compacted':
      countUnseenResults(turn, event.data);
      break;
    case 'model/described':
      turn.namedWindow = undefined;
      break;
    case 'external/ended':
      turn.answer = event.data.text;
      break;
    case 'repair/answered':
      turn.answer = event.data.answer;
      break;
  }
}

function countFailure(turn: TurnState, failure: Data<'request/failed'>, requests: Requests): void {
  if (failure.retryInMs === undefined) {
    forgetFailures(turn);
  } else {
    turn.failures++;
    turn.waitedMs += failure.retryInMs;
  }
  turn.namedWindow = failure.contextWindow ?? turn.namedWindow;
  if (failure.error.code === 'context_overflow' && isOpenStep(requests, failure.request)) turn.overflows++;
}

function forgetFailures(turn: TurnState): void {
  turn.failures = 0;
  turn.waitedMs = 0;
}

function completeStep(turn: TurnState, reply: EventOf<'assistant/message'>): void {
  const sawLastResults = turn.unseenResults.step < turn.steps;
  if (sawLastResults) turn.unseenResults.inARow = 0;

  turn.steps++;
  turn.overflows = 0;
  turn.reply = reply;
  turn.replyCalls = meantCallsOf(reply.data.content);
  turn.madeCalls = [];
  turn.answer = textOf(reply.data.content);
  openCalls(turn, turn.replyCalls);
}

function countUnseenResults(turn: TurnState, compaction: Data<'history/compacted'>): void {
  const replacesLastReply = turn.reply !== undefined && compaction.to >= turn.reply.seq;
  const isAlreadyCounted = turn.unseenResults.step >= turn.steps;
  if (replacesLastReply && !isAlreadyCounted) {
    turn.unseenResults = { inARow: turn.unseenResults.inARow + 1, step: turn.steps };
  }
}

function evolveCalls(turn: TurnState, event: Event): void {
  switch (event.type) {
    case 'assistant/recalled':
      openCalls(turn, callsOf(event.data.content));
      break;
    case 'call/made': {
      const call = callFromEvent(event);
      turn.madeCalls.push(call);
      turn.calls.set(call.id, { call, started: false, made: event });
      break;
    }
    case 'repair/unquoted':
      replaceArguments(turn, event.data);
      break;
    case 'tool/started': {
      const open = turn.calls.get(event.data.call);
      if (open) open.started = true;
      break;
    }
    case 'tool/result':
      turn.calls.delete(event.data.call);
      break;
  }
}

function replaceArguments(turn: TurnState, repair: Data<'repair/unquoted'>): void {
  const open = turn.calls.get(repair.call);
  if (!open) return;
  open.call = { ...open.call, arguments: repair.arguments };
  turn.replyCalls = turn.replyCalls.map((call) => (call.id === repair.call ? open.call : call));
}

function openCalls(turn: TurnState, calls: Call[]): void {
  for (const call of calls) turn.calls.set(call.id, { call, started: false });
}
