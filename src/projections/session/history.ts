import { type Entry, type InputEntry, NOTHING_WITHHELD, type ReplyEntry, type Withheld } from '../../codecs/entry.js';
import { type BlobRef, type Block, callsOf, type Part } from '../../events/content.js';
import {
  type Edit,
  type Event,
  type EventOf,
  type Header,
  type Route,
  routeKey,
  type View,
} from '../../events/vocabulary.js';
import type { Headers } from './header.js';
import type { Inbox } from './inbox.js';
import type { Requests } from './requests.js';
import type { TurnState } from './turn.js';

/** What a request can show. Old requests are rebuilt from this fold, so what it makes of a log must never change. */
export interface History {
  entries: Entry[];
  /** Messages outside the history, by `seq`: asides, replies to side requests, and results of the loop's own calls. */
  asides: Map<number, Entry>;
  /** The edits of an experiment's probes, by the `seq` of their event. */
  probes: Map<number, Edit[]>;
  /** The ids of the calls in `entries`. */
  callIds: Set<string>;
  /** The whole outputs of which the model was shown only a part. A summary may still name one. */
  keptOutputs: BlobRef[];
  /** What each route has refused, by `routeKey`. */
  withheld: Map<string, Withheld>;
  /** The last event that changed what an earlier view shows. */
  revision: number;
}

/** The folds that the history reads, as they were before the event. */
interface OtherFolds {
  inbox: Inbox;
  requests: Requests;
  turn: TurnState | undefined;
  headers: Headers;
}

/** Ends a stopped reply, so that the model does not take it for a whole one. */
const STOPPED_MARK = '[This reply was stopped here, before it was complete.]';

/** Stands for the request behind a reply that the user has brought. It is from no route, so it is like none. */
const NO_HEADER: Header = {
  route: { provider: '', model: '', baseUrl: '' },
  codec: { id: '', version: 1 },
  options: {},
  system: [],
  tools: [],
};

/** The history before any event. */
export const emptyHistory = (): History => ({
  entries: [],
  asides: new Map(),
  probes: new Map(),
  callIds: new Set(),
  keptOutputs: [],
  withheld: new Map(),
  revision: 0,
});

/** Folds one event in. */
export function evolveHistory(history: History, event: Event, { inbox, requests, turn, headers }: OtherFolds): void {
  switch (event.type) {
    case 'inbox/claimed':
      addClaimedInput(history, event, inbox);
      break;
    case 'context/added':
      history.entries.push({ ...inputEntry(event, event.data.content), key: event.data.key });
      break;
    case 'repair/noted':
      history.entries.push(inputEntry(event, event.data.content));
      break;
    case 'aside/added':
      history.asides.set(event.seq, inputEntry(event, event.data.content));
      break;
    case 'probe/defined':
      history.probes.set(event.seq, event.data.edits);
      break;
    case 'assistant/message':
      addReply(history, event, requests);
      break;
    case 'assistant/stopped':
      addStoppedReply(history, event, headers);
      break;
    case 'assistant/recalled':
      history.entries.push(replyEntry(event, event.data.content, headers.latest?.data ?? NO_HEADER, 0));
      break;
    case 'tool/result':
      addResult(history, event, turn);
      break;
    case 'history/compacted':
      replaceEntries(history, compact(history.entries, event), event.seq);
      break;
    case 'history/rewritten':
      replaceEntries(history, rewrite(history.entries, event), event.seq);
      break;
    case 'history/withheld':
      withhold(history, event);
      break;
  }
}

function inputEntry({ seq, source }: Event, content: Part[]): InputEntry {
  return { role: 'user', seq, tag: { seq, source }, content };
}

function replyEntry({ seq, source }: Event, content: Block[], header: Header, outputTokens: number): ReplyEntry {
  const results = callsOf(content).map(() => undefined);
  return { role: 'assistant', seq, tag: { seq, source }, header, outputTokens, content, results };
}

/** The entry stands where the item was claimed, and is tagged with the event that added the item. */
function addClaimedInput(history: History, claim: EventOf<'inbox/claimed'>, inbox: Inbox): void {
  const item = inbox.pending.get(claim.data.item);
  if (!item || item.data.kind === 'compact') return;
  history.entries.push({ ...inputEntry(item, item.data.content), seq: claim.seq });
}

function addReply(history: History, event: EventOf<'assistant/message'>, requests: Requests): void {
  const request = requests.open.get(event.data.request);
  if (!request) return;
  const { content, usage } = event.data;
  const outputTokens = usage?.output ?? 0;

  if (request.purpose === 'step') {
    history.entries.push(replyEntry(event, content, request.header, outputTokens));
    for (const { id } of callsOf(content)) history.callIds.add(id);
  } else {
    // Nothing runs the calls of a side request, so they could never be paired with results.
    const withoutCalls = content.filter((block) => block.type !== 'call');
    history.asides.set(event.seq, replyEntry(event, withoutCalls, request.header, outputTokens));
  }
}

function addStoppedReply(history: History, event: EventOf<'assistant/stopped'>, { latest }: Headers): void {
  const text = `${event.data.text}\n\n${STOPPED_MARK}`;
  if (latest) history.entries.push(replyEntry(event, [{ type: 'text', text }], latest.data, 0));
}

/** The result of a model's call joins its reply, and that of the loop's call is an aside. A nested call's is neither. */
function addResult(history: History, result: EventOf<'tool/result'>, turn: TurnState | undefined): void {
  const { call, content, whole } = result.data;
  if (whole) history.keptOutputs.push(whole);

  const made = turn?.calls.get(call)?.made;
  if (made) {
    if (!made.data.parent) history.asides.set(result.seq, inputEntry(result, content));
    return;
  }

  const reply = history.entries.at(-1);
  if (reply?.role !== 'assistant') return;
  const index = callsOf(reply.content).findIndex(({ id }) => id === call);
  reply.results[index] = result;
}

function replaceEntries(history: History, entries: Entry[], revision: number): void {
  const calls = entries.filter((entry) => entry.role === 'assistant').flatMap((reply) => callsOf(reply.content));
  history.entries = entries;
  history.callIds = new Set(calls.map(({ id }) => id));
  history.revision = revision;
}

function compact(entries: Entry[], event: EventOf<'history/compacted'>): Entry[] {
  const { from, to, keep, content } = event.data;
  const summary: InputEntry = { ...inputEntry(event, content), seq: to, isSummary: true };

  const remaining = entries.filter(({ seq }) => seq < from || seq >= to || keep.includes(seq));
  return remaining.map((entry) => (entry.seq === to ? summary : rebasedFrom(from, entry)));
}

/** The entries that stay may have changed their order, so their `seq`s are dealt out anew and still ascend. */
function rewrite(entries: Entry[], event: EventOf<'history/rewritten'>): Entry[] {
  const kept = event.data.runs.flatMap(([from, to]) => entries.slice(from, to));
  const ascendingSeqs = kept.map(({ seq }) => seq).sort((a, b) => a - b);
  return kept.map((entry, index) => {
    const seq = ascendingSeqs[index] ?? entry.seq;
    return seq === entry.seq ? entry : { ...entry, seq };
  });
}

function withhold(history: History, { seq, data }: EventOf<'history/withheld'>): void {
  const { what, route, before } = data;
  history.withheld.set(routeKey(route), { ...withheldFrom(history, route), [what]: before ? before - 1 : seq });
  history.revision = seq;
  if (before) history.entries = history.entries.map((entry) => rebasedFrom(before, entry));
}

/** Marks a reply at or after `from`, because what came before it has changed. */
function rebasedFrom(from: number, entry: Entry): Entry {
  return entry.role === 'assistant' && entry.seq >= from ? { ...entry, isRebased: true } : entry;
}

/** What a route has refused. The same object comes back until the route refuses something more. */
export function withheldFrom(history: History, route: Route): Withheld {
  return history.withheld.get(routeKey(route)) ?? NOTHING_WITHHELD;
}

/**
 * The entries that a view shows, in order. For a view of everything that is the history's own list, which only ever
 * grows, so a reader that gets the same list again knows what is new without comparing. Copy it to keep it as it is.
 */
export function selectEntries({ entries, asides }: History, { ranges, omit = [], extra = [] }: View): Entry[] {
  const firstSeq = entries[0]?.seq ?? 0;
  const lastSeq = entries.at(-1)?.seq ?? 0;
  const coversAll = ranges.some(([from, to]) => from <= firstSeq && lastSeq <= to);
  if (coversAll && omit.length === 0 && extra.length === 0) return entries;

  const omitted = new Set(omit);
  const isInRange = (seq: number) => ranges.some(([from, to]) => from <= seq && seq <= to);
  const shown = entries.filter(({ seq }) => isInRange(seq) && !omitted.has(seq));
  const extras = extra.map((seq) => asides.get(seq)).filter((aside) => aside !== undefined);
  return [...shown, ...extras];
}
