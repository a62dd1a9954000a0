import type { Break } from '../../codecs/cache/breaks.js';
import type { Prices } from '../../events/usage.js';
import type { Event } from '../../events/vocabulary.js';
import { CacheReader } from '../questions/cache.js';
import type { State } from '../session/state.js';
import { ContextReader } from './reader.js';
import { createRounder } from './rounding.js';
import type { InputBill } from './shares/input-bill.js';
import type { Layout, SentRequest } from './shares/layout.js';

/** The context of one request that the provider counted. */
export interface ContextPoint {
  request: number;
  /** The `seq` of the request's `request/sent`. */
  seq: number;
  time: string;
  /** False for a side request, such as one for a summary. */
  isStep: boolean;
  tokens: number;
  cachedTokens: number;
  /** The cost of the input. It is null when the price is unknown. */
  usd: number | null;
  /** The tokens of each of the series' `sources`, in that order. They add up to `tokens`. */
  stack: number[];
}

/** A session's context over time. A fork's series begins where it leaves its origin. */
export interface ContextSeries {
  /** The keys of the rows by source, in the order in which they first appear. */
  sources: string[];
  points: ContextPoint[];
  /** The breaks of the provider's cache, as the cache report gives them. */
  breaks: Break[];
  /** `afterRequest` is the last request before the compaction. */
  compactions: { seq: number; time: string; afterRequest: number }[];
}

/** Folds a log into its context over time, stacked by source. */
export class SeriesReader {
  /** The profile of the same requests. */
  readonly profile: ContextReader;

  readonly #session: string;
  readonly #cache: CacheReader;
  readonly #columnBySource = new Map<string, number>();
  readonly #points: ContextPoint[] = [];
  readonly #compactions: ContextSeries['compactions'] = [];

  constructor(session: string, prices: Prices) {
    this.#session = session;
    this.#cache = new CacheReader(prices, session);
    this.profile = new ContextReader(session, { prices, onCharged: (...charged) => this.#addPoint(...charged) });
  }

  visit(event: Event, state: State): void {
    this.profile.visit(event, state);
    this.#cache.visit(event, state);
    if (event.type === 'history/compacted' && event.session === this.#session) {
      this.#compactions.push({ seq: event.seq, time: event.time, afterRequest: state.requests.count });
    }
  }

  /** The series so far. The fold can go on afterwards. */
  get series(): ContextSeries {
    const sources = [...this.#columnBySource.keys()];
    const requests = new Set(this.#points.map(({ request }) => request));
    return {
      sources,
      points: this.#points.map((point) => ({ ...point, stack: sources.map((_, column) => point.stack[column] ?? 0) })),
      breaks: this.#cache.report.breaks.filter(({ request }) => requests.has(request)),
      compactions: [...this.#compactions],
    };
  }

  #addPoint({ n, seq, time, isStep }: SentRequest, { tokens, cachedTokens, usd }: InputBill, layout: Layout): void {
    const round = createRounder();
    const stack: number[] = [];
    for (const [source, size] of layout.tokensBySource) {
      const column = this.#columnBySource.get(source) ?? this.#columnBySource.size;
      this.#columnBySource.set(source, column);
      stack[column] = (stack[column] ?? 0) + round((size * tokens) / layout.tokens);
    }
    this.#points.push({ request: n, seq, time, isStep, tokens, cachedTokens, usd, stack });
  }
}
