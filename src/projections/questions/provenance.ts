import type { Plan } from '../../codecs/codec.js';
import type { Entry } from '../../codecs/entry.js';
import { listParts } from '../../codecs/request-parts.js';
import { type RequestUnits, type Unit, UnitReader } from '../../codecs/units.js';
import { escapeForJson } from '../../events/json.js';
import type { Excerpt, Finder } from '../../events/text-search.js';
import { type Event, type EventOf, type EventText, type Source, searchableTexts } from '../../events/vocabulary.js';
import { planRequest } from '../selectors/request-plan.js';
import type { State } from '../session/state.js';
import { CauseReader, type Link } from './causes.js';

/** A place in a log that holds the searched text. */
export interface Match {
  session: string;
  seq: number;
  type: string;
  source: Source;
  /** `cut` is the part of an output that the model was not shown, and `original` an output before a hook changed it. */
  kind: EventText['kind'] | 'cut' | 'original' | 'response';
  excerpt: Excerpt;
  /** Null for text that was logged and never shown. */
  firstRequest: number | null;
  lastRequest: number | null;
  /** The runs of requests that showed the text. Reasoning is left out for another model, and comes back with its own. */
  shownIn: [from: number, to: number][];
  /** The compaction that took the text out of the history. */
  removedBy: number | null;
  chain: Link[];
}

/** The text of one of an event's blobs, which no request shows. */
export interface BlobText {
  kind: Match['kind'];
  text: string;
}

/** A match that later requests may show. */
interface WatchedMatch {
  match: Match;
  /** Whether a unit of a request, which has the `seq` of the match's event, is the one that holds the text. */
  isIn(unit: Unit): boolean;
}

/** Folds a log into each place that holds a text, with the requests that showed that place. */
export class ProvenanceReader {
  readonly #find: Finder;
  readonly #causes = new CauseReader();
  readonly #units = new UnitReader();
  readonly #watchedBySeq = new Map<number, WatchedMatch[]>();
  /** A section or a tool is one place, however many headers repeat it. */
  readonly #watchedInHeaders = new Map<string, WatchedMatch>();
  #matches: Match[] = [];
  /** The matches that a compaction may still remove. */
  #inHistory: Match[] = [];
  /**
   * The latest request, and the matches in its settled units. Each request that grows from it shows those too, so they
   * are brought up to date only when that growth ends or somebody looks.
   */
  #latest: { n: number; units: RequestUnits; settledMatches: Match[] } | undefined;

  constructor(find: Finder) {
    this.#find = find;
  }

  get matches(): Match[] {
    this.#updateSettledMatches();
    return this.#matches;
  }

  visit(event: Event, state: State, blobTexts: BlobText[]): void {
    this.#causes.visit(event, state);
    switch (event.type) {
      case 'inbox/dropped':
        this.#inHistory = this.#inHistory.filter(({ seq }) => seq !== event.data.item);
        break;
      case 'request/sent':
        this.#markShown(event, state);
        break;
      case 'history/compacted':
        this.#markRemoved(event.seq, state);
        break;
    }

    for (const text of searchableTexts(event)) this.#searchText(event, state, text);
    if (!this.#watchedBySeq.has(event.seq)) this.#searchBlobs(event, state, blobTexts);

    // What a result has taken from the inbox is in that result, and is no place of its own.
    const taken = itemsTakenBy(event);
    if (taken.length > 0) this.#matches = this.#matches.filter(({ seq }) => !taken.includes(seq));
  }

  #searchText(event: Event, state: State, text: EventText): void {
    const excerpt = this.#find(text.text);
    if (!excerpt) return;

    const isInHeader = event.type === 'request/header';
    const watched = isInHeader
      ? this.#watchInHeader(event, text, excerpt)
      : this.#watchInHistory(event, state, text, excerpt);
    this.#watchedBySeq.set(event.seq, [...(this.#watchedBySeq.get(event.seq) ?? []), watched]);
  }

  #watchInHeader(header: Event, text: EventText, excerpt: Excerpt): WatchedMatch {
    const key = JSON.stringify(text);
    const known = this.#watchedInHeaders.get(key);
    if (known) return known;

    const isTool = text.kind === 'tool';
    const link: Link = { kind: isTool ? 'tool' : 'section', seq: header.seq, text: text.name ?? '' };
    const watched: WatchedMatch = {
      match: this.#addMatch(header, text, excerpt, [link]),
      isIn: (unit) => unit.name === text.name && unit.part === (isTool ? 'tools' : 'system'),
    };
    this.#watchedInHeaders.set(key, watched);
    return watched;
  }

  #watchInHistory(event: Event, state: State, text: EventText, excerpt: Excerpt): WatchedMatch {
    const match = this.#addMatch(event, text, excerpt, this.#chain(event, state));
    this.#inHistory.push(match);
    if (text.kind !== 'reasoning') return { match, isIn: () => true };

    // The codec decides whether reasoning goes back to the model, so only its output can tell.
    const encoded = escapeForJson(text.text);
    return { match, isIn: (unit) => unit.text.includes(encoded) };
  }

  /** Takes the first blob that holds the text. */
  #searchBlobs(event: Event, state: State, blobTexts: BlobText[]): void {
    for (const { kind, text } of blobTexts) {
      const excerpt = this.#find(text);
      if (!excerpt) continue;
      this.#addMatch(event, { kind, source: event.source }, excerpt, this.#chain(event, state));
      return;
    }
  }

  /** What led to an event. A result that delivers agents' reports begins with the agents whose reports matched. */
  #chain(event: Event, state: State): Link[] {
    const causes = this.#causes.chain(event, state);
    const taken = itemsTakenBy(event);
    if (causes.length === 0 || taken.length === 0) return causes;

    const senders = this.#matches.filter(({ seq }) => taken.includes(seq)).flatMap(({ chain }) => chain);
    return [...senders, ...causes];
  }

  #addMatch(event: Event, { kind, source }: Pick<Match, 'kind' | 'source'>, excerpt: Excerpt, chain: Link[]): Match {
    const match: Match = {
      session: event.session,
      seq: event.seq,
      type: event.type,
      source,
      kind,
      excerpt,
      firstRequest: null,
      lastRequest: null,
      shownIn: [],
      removedBy: null,
      chain,
    };
    this.#matches.push(match);
    return match;
  }

  /** Notes which matches a request shows. */
  #markShown({ data }: EventOf<'request/sent'>, state: State): void {
    if (this.#watchedBySeq.size === 0) return;
    const plan = planRequest(state, data);
    if (!plan) return;
    if (data.probe === undefined) this.#markShownInUnits(data.n, this.#units.read(plan));
    else this.#markShownInProbe(data.n, data.probe, plan, state);
  }

  /** A probe shows the texts of its edits. An edited part counts only if it still holds the searched text. */
  #markShownInProbe(n: number, probe: number, plan: Plan, { history }: State): void {
    this.#updateSettledMatches();
    this.#latest = undefined;

    const edited = new Set(history.probes.get(probe)?.map(({ part }) => part));
    const emptied = listParts(plan).filter(({ id, text }) => edited.has(id) && !this.#find(text));
    const units = this.#units.read(plan);
    for (let index = 0; index < units.length; index++) {
      const unit = units.at(index);
      if (!unit || emptied.some(({ id }) => id === partIdOf(unit))) continue;
      for (const match of this.#matchesIn(unit)) addRequest(match, n);
    }
    for (const { match } of this.#watchedBySeq.get(probe) ?? []) addRequest(match, n);
  }

  /** Looks only at the units that the request before had not settled. */
  #markShownInUnits(n: number, units: RequestUnits): void {
    const grownFrom = this.#latest?.units.shared === units.shared ? this.#latest : undefined;
    if (!grownFrom) this.#updateSettledMatches();

    const settledMatches = grownFrom?.settledMatches ?? [];
    for (let index = grownFrom?.units.settled ?? 0; index < units.length; index++) {
      const matches = this.#matchesIn(units.at(index));
      for (const match of matches) addRequest(match, n);
      if (index < units.settled) settledMatches.push(...matches);
    }
    this.#latest = { n, units, settledMatches };
  }

  #matchesIn(unit: Unit | undefined): Match[] {
    if (!unit) return [];
    const watched = this.#watchedBySeq.get(unit.seq) ?? [];
    return watched.filter(({ isIn }) => isIn(unit)).map(({ match }) => match);
  }

  #updateSettledMatches(): void {
    if (!this.#latest) return;
    for (const match of this.#latest.settledMatches) extendLastRun(match, this.#latest.n);
  }

  #markRemoved(compactionSeq: number, state: State): void {
    this.#updateSettledMatches();
    const seqsInHistory = new Set(state.history.entries.flatMap(eventSeqs));
    const remains = ({ seq }: Match) => seqsInHistory.has(seq) || state.inbox.pending.has(seq);

    for (const match of this.#inHistory) {
      if (!remains(match) && this.#wasInHistory(match, state)) match.removedBy = compactionSeq;
    }
    this.#inHistory = this.#inHistory.filter(remains);
  }

  /** Whether a match was in the history until now. A compaction is not blamed for any other. */
  #wasInHistory(match: Match, { history }: State): boolean {
    const { lastStep } = this.#causes;
    const isAside = history.asides.has(match.seq);
    const isNestedResult = match.type === 'tool/result' && match.chain[1]?.kind === 'call';
    const wasLeftOutOfLastStep = match.seq < lastStep.seq && (match.lastRequest ?? 0) < lastStep.n;
    const isDroppedReasoning = match.kind === 'reasoning' && wasLeftOutOfLastStep;
    return match.kind !== 'record' && !isAside && !isNestedResult && !isDroppedReasoning;
  }
}

function partIdOf({ part, name, seq }: Unit): string {
  if (part === 'history') return String(seq);
  return `${part === 'tools' ? 'tool' : 'system'}:${name}`;
}

function itemsTakenBy(event: Event): number[] {
  return event.type === 'tool/result' ? (event.data.takes ?? []) : [];
}

/** The events whose text an entry holds. */
function eventSeqs(entry: Entry): number[] {
  if (entry.role === 'user') return [entry.tag.seq];
  const results = entry.results.filter((result) => result !== undefined);
  return [entry.tag.seq, ...results.map(({ seq }) => seq)];
}

function addRequest(match: Match, request: number): void {
  const startsRun = match.lastRequest === null || match.lastRequest < request - 1;
  if (startsRun) match.shownIn.push([request, request]);
  match.firstRequest ??= request;
  extendLastRun(match, request);
}

function extendLastRun(match: Match, request: number): void {
  match.lastRequest = request;
  const lastRun = match.shownIn.at(-1);
  if (lastRun) lastRun[1] = request;
}
