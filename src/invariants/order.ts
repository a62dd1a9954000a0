import { callsOf } from '../events/content.js';
import type { CoreType, Data, Event, EventOf, View } from '../events/vocabulary.js';
import { hasOpenStep } from '../projections/session/requests.js';
import type { State } from '../projections/session/state.js';

/** Why an event cannot come next, or undefined if it can. Checks are chained with `??`, so the first failure counts. */
type Violation = string | undefined;

type Rule<Subject extends Event> = (state: State, event: Subject) => Violation;

/** Says why a well-formed event cannot come next, if it cannot. */
export function orderViolation(state: State, event: Event): Violation {
  if (event.seq !== state.seq + 1) return `it follows event ${state.seq}`;
  if (event.type !== 'session/created' && event.session !== state.session) return 'the session was never created';

  const rule = RULES[event.type as CoreType] as Rule<Event> | undefined;
  return rule?.(state, event);
}

/** When each type of event may come. A type that is not listed may come at any point of a session. */
const RULES: { [Type in CoreType]?: Rule<EventOf<Type>> } = {
  'session/created': checkCreation,
  'turn/started': ({ turn }) => demand(!turn, 'a turn is open'),
  'turn/ended': (state) =>
    checkBetweenSteps(state) ?? demand(state.requests.open.size === 0, 'a request has no outcome'),

  'inbox/added': ({ inbox }, { data }) =>
    demand(data.mail === undefined || !inbox.delivered.has(data.mail), 'this mail was delivered before'),
  'inbox/claimed': (state, { data }) => checkPending(state, data.item) ?? checkClaim(state, data.item),
  'inbox/dropped': (state, { data }) => checkPending(state, data.item),
  'wakeup/cancelled': ({ inbox }, { data }) => demand(inbox.wakeups.has(data.wakeup), 'the wake-up is not set'),

  'context/added': checkBetweenSteps,
  'history/compacted': (state, event) => checkBetweenSteps(state) ?? checkCompactedRange(state, event),
  'history/rewritten': (state, event) => checkForeign(state) ?? checkBetweenSteps(state) ?? checkRuns(state, event),

  'request/sent': checkRequest,
  'request/failed': (state, { data }) => checkRequestOpen(state, data.request),
  'assistant/message': (state, event) => checkRequestOpen(state, event.data.request) ?? checkCallIds(event),
  'assistant/stopped': checkBetweenSteps,
  'assistant/recalled': checkRecalled,

  'call/made': checkMadeCall,
  'tool/started': (state, { data }) => checkNotStarted(state, data.call) ?? checkApproved(state, data.call),
  'tool/result': checkResult,
  'approval/requested': (state, { data }) =>
    data.call ? checkNotStarted(state, data.call) : demand(state.turn !== undefined, 'no turn is open'),
  'approval/answered': ({ approvals }, { data }) =>
    demand(approvals.pending.has(data.request), 'the approval is not pending'),
  'host/answered': ({ hostAnswers }, { data }) =>
    demand(hostAnswers.pending.has(data.request), 'the question is not pending'),
  'shell/ended': ({ shellCommands }, { data }) => demand(shellCommands.has(data.id), 'the command is not running'),

  'files/applied': ({ files }, { data }) => demand(files.unapplied.has(data.changed), 'the changes are not pending'),

  'repair/noted': checkBetweenSteps,
  'repair/unquoted': (state, { data }) => checkNotStarted(state, data.call),

  'external/started': checkBetweenSteps,
  'external/ended': checkBetweenSteps,
};

function demand(condition: boolean, violation: string): Violation {
  return condition ? undefined : violation;
}

/** A history that the user brings comes before any turn. */
function takesBroughtHistory({ turn, summary, requests }: State): boolean {
  return !turn && summary.ending === undefined && requests.count === 0;
}

function checkClaim(state: State, item: number): Violation {
  const isBrought = takesBroughtHistory(state) && state.inbox.pending.get(item)?.data.kind === 'context';
  return isBrought ? undefined : checkBetweenSteps(state);
}

function checkRecalled(state: State, { source, data }: EventOf<'assistant/recalled'>): Violation {
  if (source === 'user' && takesBroughtHistory(state)) {
    return demand(callsOf(data.content).length === 0, 'a reply that the user brings has no calls');
  }
  const hasHeader = state.headers.latest !== undefined;
  return checkForeign(state) ?? checkBetweenSteps(state) ?? demand(hasHeader, 'there is no header');
}

/** The history may grow only between the steps of a turn. */
function checkBetweenSteps({ turn, requests }: State): Violation {
  if (!turn) return 'no turn is open';
  if (turn.calls.size > 0) return 'a call has no result';
  return demand(!hasOpenStep(requests), 'a step has no outcome');
}

function checkForeign({ summary }: State): Violation {
  return demand(summary.foreign !== undefined, "only another program's session has this");
}

function checkCreation(state: State, { session, data: { origin } }: EventOf<'session/created'>): Violation {
  const isAtStart = origin ? origin.seq === state.seq && origin.session === state.session : state.seq === 0;
  return demand(isAtStart && session !== state.session, 'a session begins at 1, or right after its origin');
}

function checkPending({ inbox }: State, item: number): Violation {
  return demand(inbox.pending.has(item), 'the item is not pending');
}

function checkCompactedRange({ history }: State, { data }: EventOf<'history/compacted'>): Violation {
  const { from, to, keep } = data;
  const isEntry = (seq: number) => history.entries.some((entry) => entry.seq === seq);
  const isRange = from <= to && isEntry(from) && isEntry(to);
  const keepsOnlyInside = keep.every((seq) => from < seq && seq < to && isEntry(seq));
  return demand(isRange && keepsOnlyInside, 'a compaction names a range of entries, and keeps only some inside it');
}

function checkRuns({ history }: State, { data }: EventOf<'history/rewritten'>): Violation {
  const sortedRuns = data.runs.toSorted(([a], [b]) => a - b);
  const bounds = [...sortedRuns.flat(), history.entries.length];
  const boundsAscend = bounds.every((bound, index) => bound >= (bounds[index - 1] ?? 0));
  return demand(boundsAscend, 'its runs overlap, or lie outside the history');
}

function checkRequest(state: State, { seq, data }: EventOf<'request/sent'>): Violation {
  const { count } = state.requests;
  const isRebuildable = data.sha256 !== undefined && !data.stored;
  return (
    checkBetweenSteps(state) ??
    demand(data.n === count + 1, `it follows request ${count}`) ??
    demand(state.headers.bySeq.has(data.header), `event ${data.header} is not a header`) ??
    (isRebuildable || data.probe !== undefined ? undefined : checkForeign(state)) ??
    checkProbe(state, data) ??
    checkView(state, data.view, seq)
  );
}

/** Only a step's reply opens calls, so no probe can run a tool. */
function checkProbe({ summary, history }: State, { purpose, probe }: Data<'request/sent'>): Violation {
  if (!summary.isExperiment) return demand(probe === undefined, 'only an experiment has probes');
  if (purpose === 'step') return 'an experiment takes no steps';
  return demand(probe === undefined || history.probes.has(probe), `event ${probe} is not a probe`);
}

function checkView({ history }: State, { ranges, extra = [] }: View, requestSeq: number): Violation {
  let previousEnd = 0;
  for (const [from, to] of ranges) {
    const isInOrder = previousEnd < from && from <= to && to < requestSeq;
    if (!isInOrder) return "the view's ranges must ascend and lie in the past";
    previousEnd = to;
  }

  const areAsides = extra.every((seq) => history.asides.has(seq));
  return demand(areAsides, "the view's extra messages must be asides");
}

function checkRequestOpen({ requests }: State, request: number): Violation {
  return demand(requests.open.has(request), 'the request is not open');
}

function checkCallIds({ data }: EventOf<'assistant/message'>): Violation {
  const ids = callsOf(data.content).map((call) => call.id);
  return demand(new Set(ids).size === ids.length, 'two calls share an id');
}

function checkMadeCall({ turn, requests }: State, { data: { id, parent } }: EventOf<'call/made'>): Violation {
  if (!turn || turn.calls.has(id) || hasOpenStep(requests)) {
    return 'no turn is open, a step has no outcome, or the id is taken';
  }
  if (parent === undefined) return undefined;
  return demand(turn.calls.get(parent)?.started === true, 'its parent is not running');
}

function checkNotStarted({ turn }: State, call: string): Violation {
  return demand(turn?.calls.get(call)?.started === false, 'the call is not waiting to start');
}

/** A call that the user was never asked about needs no approval. */
function checkApproved({ approvals }: State, call: string): Violation {
  return demand(approvals.calls.get(call) ?? true, 'the call has not been approved');
}

function checkResult({ turn, inbox }: State, { data }: EventOf<'tool/result'>): Violation {
  const call = turn?.calls.get(data.call);
  if (!call) return 'the call is not open';

  const hasRun = data.outcome !== 'refused';
  if (call.started !== hasRun) return 'only a call that never started is refused';

  const takesOnlyPending = (data.takes ?? []).every((item) => inbox.pending.has(item));
  return demand(takesOnlyPending, 'an item that it takes is not pending');
}
