import { responseKey } from '../../events/response-key.js';
import { addUsage, billedUsage, type Prices, type Usage } from '../../events/usage.js';
import { type CoreType, type Event, type EventOf, qualifiedModel, type Route } from '../../events/vocabulary.js';
import { NO_SPENDING, type Spending, sumSpending } from '../selectors/cost-report.js';
import {
  type LogEnd,
  type RequestFigures,
  type SessionFigures,
  toCharge,
  withOwnPrice,
} from '../selectors/request-figures.js';
import { effectiveWindow } from '../selectors/request-size.js';
import type { OutcomeEvent } from '../session/requests.js';
import { emptyState, type State } from '../session/state.js';
import { CacheReader, type CacheReport, type CacheUse } from './cache.js';

/** The cache's report of a session's own requests, with what each cost. */
export interface PricedReport extends CacheReport {
  requests: (CacheUse & { usd: number | null })[];
}

/** The types of event that `visitBill` needs, with those that make the headers and the requests of its state. */
export const BILL_EVENTS: string[] = [
  'session/created',
  'session/configured',
  'model/described',
  'request/header',
  'request/sent',
  'request/failed',
  'assistant/message',
  'history/compacted',
  'external/ended',
] satisfies CoreType[];

const NO_SUM = { requests: 0, reportingRoutes: 0, spending: NO_SPENDING };

/** Folds a log into the figures of the session's own requests. Those that a fork inherits are its origin's. */
export class CostReader {
  readonly #session: string;
  readonly #prices: Prices;
  readonly #cache: CacheReader;
  readonly #routeByRequest = new Map<number, Route | undefined>();
  readonly #requests: RequestFigures[] = [];
  #state = emptyState();
  /** The input tokens of the last step that the provider counted. */
  #contextTokens: number | null = null;
  /** The same, or what a later compaction has left of it. */
  #presentTokens: number | null = null;
  /** The sum of the first so many requests. */
  #sum = NO_SUM;

  /** The `prices` apply to the report and the spending, and never to the figures. */
  constructor(session: string, prices: Prices = () => undefined) {
    this.#session = session;
    this.#prices = prices;
    this.#cache = new CacheReader(prices, session);
  }

  visit(event: Event, state: State): void {
    this.#cache.visit(event, state);
    this.visitBill(event, state);
  }

  /** Takes an event without looking for breaks of the cache, which is nearly all of the work. */
  visitBill(event: Event, state: State): void {
    this.#state = state;

    const isInherited = event.session !== this.#session;
    switch (event.type) {
      case 'request/sent':
        this.#routeByRequest.set(event.data.n, state.headers.bySeq.get(event.data.header)?.data.route);
        break;
      case 'assistant/message':
      case 'request/failed':
        this.#contextTokens = state.requests.measured?.tokens ?? null;
        this.#presentTokens = this.#contextTokens;
        if (!isInherited) this.#addRequest(event);
        break;
      case 'history/compacted':
        this.#presentTokens = event.data.tokens?.after ?? null;
        break;
      case 'external/ended':
        if (!isInherited) this.#addExternalTurn(event, state);
        break;
    }
  }

  get report(): PricedReport {
    const usdByRequest = new Map(this.#priced(this.#requests).map(({ n, usage }) => [n, usage.usd]));
    const { requests, ...rest } = this.#cache.report;
    return { ...rest, requests: requests.map((use) => ({ ...use, usd: usdByRequest.get(use.n) ?? null })) };
  }

  /** Every billed request so far, each with the break of the cache that it suffered. */
  get figures(): SessionFigures {
    const { createdAt, foreign } = this.#state.summary;
    return {
      session: this.#session,
      createdAt,
      program: foreign,
      contextTokens: this.#contextTokens,
      end: this.end,
      requests: this.#withBreaks(this.#requests),
    };
  }

  /** How things stand after the last event. */
  get end(): LogEnd {
    const { seq, headers } = this.#state;
    const contextWindow = effectiveWindow(this.#state);
    return {
      seq,
      configured: headers.configured?.seq,
      contextTokens: this.#presentTokens,
      contextWindow: Number.isFinite(contextWindow) ? contextWindow : null,
    };
  }

  /** The sum of all requests so far. A UI asks after every step, so only those since it last asked are added. */
  get spending(): Spending {
    const reportingRoutes = this.#cache.reportingRouteCount;
    const known = this.#sum.reportingRoutes === reportingRoutes ? this.#sum : NO_SUM;

    const added = this.#priced(this.#withBreaks(this.#requests.slice(known.requests)));
    const spending = sumSpending([known.spending, ...added.map((request) => toCharge(this.#session, request))]);
    this.#sum = { requests: this.#requests.length, reportingRoutes, spending };
    return spending;
  }

  #withBreaks(requests: RequestFigures[]): RequestFigures[] {
    return requests.map((request) => {
      const found = request.n === undefined ? undefined : this.#cache.breakAt(request.n);
      if (!found) return request;
      const { cause, source, lostTokens, isEstimate } = found;
      return { ...request, cacheBreak: { cause, source, lostTokens, isEstimate } };
    });
  }

  #priced(requests: RequestFigures[]): RequestFigures[] {
    return requests.map((request) => withOwnPrice(request, this.#prices));
  }

  #addRequest(outcome: OutcomeEvent): void {
    const { seq, time, data } = outcome;
    const route = this.#routeByRequest.get(data.request);
    const usage = billedUsage(outcome);
    if (!route || !usage || this.#addToContinued(outcome, usage)) return;

    const { price, hourWrite } = data;
    const request: RequestFigures = {
      seq,
      n: data.request,
      time,
      model: qualifiedModel(route),
      usage,
      price,
      hourWrite,
    };
    if (!data.usage) request.isUncounted = true;
    // The user's price is that of the standard tier.
    if (!price && !data.tier) request.awaitsPrice = true;
    if (this.#state.summary.foreign) request.key = responseKey(outcome);
    this.#requests.push(request);
  }

  /** What a reply gained after an import belongs to its first request, and is a copy whenever that one is. */
  #addToContinued(outcome: OutcomeEvent, usage: Usage): boolean {
    const continues = outcome.type === 'assistant/message' ? outcome.data.continues : undefined;
    const continued = continues && this.#requests.findLast(({ n }) => n === continues);
    if (!continued) return false;

    continued.usage = addUsage(continued.usage, usage);
    this.#sum = NO_SUM;
    return true;
  }

  /** An external agent is charged what it says of its own turn. */
  #addExternalTurn({ seq, time, data: { usage } }: EventOf<'external/ended'>, { headers: { created } }: State): void {
    if (!usage) return;

    const model = [created?.provider, created?.model].filter(Boolean).join('/');
    this.#requests.push({ seq, time, model, usage });
  }
}
