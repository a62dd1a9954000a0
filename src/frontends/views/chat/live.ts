import { createStore } from '@xstate/store';
import type { ApprovalAnswer } from '../../../events/approval-answer.js';
import type { Call } from '../../../events/content.js';
import type { Data, Event } from '../../../events/vocabulary.js';
import type { Status } from '../../../projections/session/summary.js';
import type { CallDiff } from '../calls/call-diff.js';
import { formatCount, percent } from '../layout.js';
import type { Work } from './work.js';

/** An approval or a question that an agent is waiting for the user to answer. */
export interface PendingQuestion {
  id: string;
  kind: 'approval' | 'question';
  session: string;
  text: string;
  /** The call that an approval is about. */
  call?: Call;
  /** The model's reason for that call. */
  justification?: string;
  /** The answers that an approval takes, if they are not the usual three. */
  answers?: ApprovalAnswer[];
  /** The rule that the answer `always` saves. */
  rule?: string;
  /** What the call would do to a file. */
  diff?: CallDiff;
  options?: string[];
}

/** What is true of a session now, and is not in its log. */
export interface Presence {
  id: string;
  title: string;
  cwd: string;
  parent: string | null;
  /** The program that ran the session, if that was not Verbatim. */
  foreign?: string;
  status: Status;
  /** Which process has the session open. */
  holder: 'this' | 'other' | 'none';
  /** Whether there is a turn to stop, or a child or a command of the user's at work in this process. */
  canStop: boolean;
  /** The approvals and questions that wait for the user. Scripts read this name from the event stream. */
  asks: PendingQuestion[];
  /** The ports of the sandbox that answer on this machine, if this process has the session open. */
  published?: number[];
  /** Why this process has had to close the session, or could not open it after an answer. */
  fault?: string;
}

/** The reply that is streaming. */
export interface Draft {
  request: number;
  text: string;
  reasoning: string;
}

/** What a draft has grown by. `kept` says how long each of its texts was before. */
export interface DraftDelta extends Draft {
  kept: { text: number; reasoning: number };
}

/** The end of what each running command has written, by the id of its call or of the user's own command. */
export type Outputs = Record<string, string>;

/** One message of a session's feed. What has not changed is left out. */
export interface FeedUpdate {
  events: Event[];
  presence?: Presence;
  draft?: DraftDelta;
  outputs?: Outputs;
  work?: Work;
}

/** What a front end knows of one session. */
export interface LiveState {
  /** The end of the log, with no gap. */
  events: Event[];
  /** How many events are kept as more arrive. */
  capacity: number;
  presence?: Presence;
  draft?: Draft;
  outputs?: Outputs;
  work?: Work;
}

/** What a session is doing. It has the draft for as long as the log does not hold that reply. */
export interface Activity {
  label: string;
  draft?: Draft;
}

/** Returns the `seq` of the last of these events, or 0 if there is none. */
export const lastSeq = ({ events }: Pick<LiveState, 'events'>): number => events.at(-1)?.seq ?? 0;

/** Creates the store in which a front end follows one session. An update that arrives twice changes nothing. */
export function createLiveStore(capacity: number) {
  const context: LiveState = { events: [], capacity };
  return createStore({
    context,
    on: {
      updated: (state, { update }: { update: FeedUpdate }) => applyUpdate(state, update),
      earlierLoaded: (state, { events }: { events: Event[] }) => prependEvents(state, events),
    },
  });
}

function applyUpdate(state: LiveState, update: FeedUpdate): LiveState {
  const newEvents = update.events.filter(({ seq }) => seq > lastSeq(state));
  return {
    ...state,
    presence: update.presence ?? state.presence,
    outputs: update.outputs ?? state.outputs,
    work: update.work ?? state.work,
    events: newEvents.length > 0 ? [...state.events, ...newEvents].slice(-state.capacity) : state.events,
    draft: update.draft ? extendDraft(state.draft, update.draft) : state.draft,
  };
}

function extendDraft(draft: Draft | undefined, delta: DraftDelta): Draft {
  const extend = (kind: 'text' | 'reasoning') => (draft?.[kind] ?? '').slice(0, delta.kept[kind]) + delta[kind];
  return { request: delta.request, text: extend('text'), reasoning: extend('reasoning') };
}

/** Earlier events are taken only if they leave no gap. The capacity grows, so that the next update keeps them. */
function prependEvents(state: LiveState, earlier: Event[]): LiveState {
  const firstSeq = state.events[0]?.seq ?? 0;
  if (earlier.at(-1)?.seq !== firstSeq - 1) return state;
  return { ...state, capacity: state.capacity + earlier.length, events: [...earlier, ...state.events] };
}

const STARTS_OR_ENDS_REQUEST = /^(request\/(sent|failed)|assistant\/message|turn\/)/;

/** Says what a session is doing. An idle session has no activity. */
export function currentActivity({ events, presence, draft }: LiveState): Activity | undefined {
  if (presence?.asks.length || presence?.status === 'waiting') return { label: 'Waiting for you' };
  if (presence?.status !== 'running') return presence?.canStop ? activityBetweenTurns(events) : undefined;

  const last = events.findLast(({ type }) => STARTS_OR_ENDS_REQUEST.test(type));
  if (last?.type === 'request/sent') return requestActivity(last.data, draft);
  return { label: last?.type === 'request/failed' && last.data.retryInMs ? 'Waiting to try again' : 'Working' };
}

function activityBetweenTurns(events: Event[]): Activity {
  const last = events.findLast(({ type }) => type.startsWith('shell/'));
  return { label: last?.type === 'shell/started' ? 'Running your command' : 'Agents are working' };
}

function requestActivity({ n, purpose }: Data<'request/sent'>, draft: Draft | undefined): Activity {
  if (purpose === 'compaction') return { label: 'Compacting' };
  if (draft?.request !== n || purpose !== 'step') return { label: 'Waiting for the model' };
  return { label: draft.text ? 'Writing' : 'Thinking', draft };
}

/** Writes the share of the context window that the last step filled, or its tokens if the window is unknown. */
export function describeContextUse(overview: { contextTokens: number | null; contextWindow: number | null }): string {
  const { contextTokens, contextWindow } = overview;
  if (contextTokens === null) return '–';
  return contextWindow ? percent(contextTokens / contextWindow) : `${formatCount(contextTokens)} tokens`;
}
