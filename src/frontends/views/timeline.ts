import { callTitle, partsText } from '../../events/texts.js';
import type { Event, EventOf } from '../../events/vocabulary.js';
import { describeEvent } from '../../events/vocabulary.js';
import { buildChat, type CallItem } from './chat/chat.js';

/** A request, a call or another event on the timeline. Its times are in milliseconds. */
export interface TimelineSpan {
  key: string;
  kind: 'request' | 'call' | 'event';
  depth: number;
  label: string;
  /** The event that the span links to. */
  seq: number;
  /** The other events that belong to the span. */
  relatedSeqs: number[];
  request?: number;
  source: string;
  start: number;
  /** A span that is still running has no end. */
  end?: number;
  hasFailed?: boolean;
}

/** A turn on the timeline. Its times are in milliseconds. */
export interface TimelineTurn {
  seq: number;
  /** The turn's prompt. It is empty if the prompt lies before the first of the events. */
  title: string;
  status?: string;
  start: number;
  end: number;
  spans: TimelineSpan[];
}

const MAX_LABEL = 200;
const UNDO_TITLE = 'Undo of changes to files';

/** The types of event that get a row, besides requests and calls. */
const HAS_OWN_ROW =
  /^(inbox\/added|context\/added|repair\/|history\/|request\/header|approval\/|files\/changed|external\/(started|ended))/;

const INPUT_LABELS = { followup: 'Prompt', steer: 'Steering', context: 'Context', compact: 'Asked to compact' };

const eventTime = ({ time }: Event) => Date.parse(time);

/** Groups any range of a log into turns, each with its requests and their calls. */
export function buildTimeline(events: Event[]): TimelineTurn[] {
  const callsBySeq = groupCallsBySeq(events);
  const requests = new Map<number, TimelineSpan>();
  const turns: TimelineTurn[] = [];

  for (const event of events) {
    let turn = turns.at(-1);
    if (!turn || turn.status) {
      turn = { seq: event.seq, title: '', start: eventTime(event), end: eventTime(event), spans: [] };
      turns.push(turn);
    }

    updateTurn(turn, event);
    addEventSpan(turn, event, requests);
    for (const call of callsBySeq.get(event.seq) ?? []) addCallSpans(turn, call, event, 1);
  }
  return turns.filter(({ spans }) => spans.length > 0);
}

function groupCallsBySeq(events: Event[]): Map<number, CallItem[]> {
  const callsBySeq = new Map<number, CallItem[]>();
  for (const item of buildChat(events).items) {
    if (item.kind === 'call') callsBySeq.set(item.seq, [...(callsBySeq.get(item.seq) ?? []), item]);
  }
  return callsBySeq;
}

function updateTurn(turn: TimelineTurn, event: Event): void {
  turn.end = eventTime(event);
  switch (event.type) {
    case 'turn/started':
      // The wait for a prompt is no part of a turn.
      turn.start = eventTime(event);
      break;
    case 'turn/ended':
      turn.status = event.data.status;
      break;
    case 'files/changed':
      if (event.data.cause.type === 'undo') turn.title ||= UNDO_TITLE;
      break;
    case 'files/applied':
      // An undo comes between two turns, and belongs to neither.
      if (turn.title === UNDO_TITLE) turn.status = 'completed';
      break;
    case 'inbox/added':
      turn.title ||= partsText(event.data.content).slice(0, MAX_LABEL) || 'Compaction';
  }
}

/** Adds the event's own span, or ends the span of the request that the event answers. */
function addEventSpan(turn: TimelineTurn, event: Event, requests: Map<number, TimelineSpan>): void {
  if (event.type === 'request/sent') {
    const span = requestSpan(event);
    requests.set(event.data.n, span);
    turn.spans.push(span);
  } else if (event.type === 'assistant/message' || event.type === 'request/failed') {
    const span = requests.get(event.data.request);
    if (!span) return;
    span.end = eventTime(event);
    span.relatedSeqs = [event.seq];
    span.hasFailed = event.type === 'request/failed';
  } else if (HAS_OWN_ROW.test(event.type)) {
    turn.spans.push({ ...spanAt(event), kind: 'event', label: eventLabel(event), end: eventTime(event) });
  }
}

function spanAt(event: Event): Omit<TimelineSpan, 'kind' | 'label'> {
  const { seq, source } = event;
  return { key: String(seq), seq, source, relatedSeqs: [], depth: 0, start: eventTime(event) };
}

function requestSpan(event: EventOf<'request/sent'>): TimelineSpan {
  const { n, purpose } = event.data;
  const label = purpose === 'step' ? `Request ${n}` : `Request ${n} (${purpose})`;
  return { ...spanAt(event), kind: 'request', label, request: n, source: 'model' };
}

/** Adds a call and the calls that it made. `origin` is the event that made the outermost call. */
function addCallSpans(turn: TimelineTurn, item: CallItem, origin: Event, depth: number): void {
  const { key, call, started, result, inner = [] } = item;
  const relatedSeqs = started ? [started.seq] : [];
  if (item.seq !== origin.seq) relatedSeqs.push(item.seq);

  turn.spans.push({
    key,
    kind: 'call',
    depth,
    label: callTitle(call).slice(0, MAX_LABEL),
    source: result?.source ?? 'core',
    seq: (result ?? started ?? item).seq,
    relatedSeqs,
    start: eventTime(started ?? result ?? origin),
    end: result && eventTime(result),
    hasFailed: result && result.data.outcome !== 'ok',
  });
  for (const innerCall of inner) addCallSpans(turn, innerCall, origin, depth + 1);
}

function eventLabel(event: Event): string {
  const description = () => describeEvent(event).slice(0, MAX_LABEL);
  switch (event.type) {
    case 'context/added':
      return `Context from ${event.source.replace('plugin:', '')}`;
    case 'inbox/added':
      return event.data.from ? `From agent ${event.data.from.session}` : INPUT_LABELS[event.data.kind];
    case 'approval/answered':
      return `Answer: ${event.data.decision}`;
    case 'approval/requested':
      return `Approval: ${description()}`;
    case 'request/header':
      return `Header: ${description()}`;
    default:
      return description();
  }
}
