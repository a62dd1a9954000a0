import { responseKey } from '../../events/response-key.js';
import { billedUsage, type Prices } from '../../events/usage.js';
import { type Event, type EventOf, qualifiedModel, type Route } from '../../events/vocabulary.js';
import type { Charge } from '../selectors/cost-report.js';
import { type RequestFigures, type SessionFigures, toCharge, withOwnPrice } from '../selectors/request-figures.js';
import type { OutcomeEvent } from '../session/requests.js';
import type { State } from '../session/state.js';
import { CacheReader, type CacheReport, type CacheUse } from './cache.js';

/** The cache's report, with what each request cost. */
export interface PricedReport extends CacheReport {
  requests: (CacheUse & { usd: number | null })[];
}

/** Folds a log into the figures of the session's own requests. Those that a fork inherits are its origin's. */
export class CostReader {
  /** The input tokens of the last step that the provider counted. */
  contextTokens: number | null = null;

  readonly #session: string;
  readonly #prices: Prices;
  readonly #cache: CacheReader;
  readonly #routeByRequest = new Map<number, Route | undefined>();
  readonly #requests: RequestFigures[] = [];
  #createdAt = '';
  #program: string | undefined;

  /** The `prices` apply to the report and the charges, and never to the figures. */
  constructor(session: string, prices: Prices = () => undefined) {
    this.#session = session;
    this.#prices = prices;
    this.#cache = new CacheReader(prices);
  }

  visit(event: Event, state: State): void {
    this.#cache.visit(event, state);

    const isInherited = event.session !== this.#session;
    switch (event.type) {
      case 'session/created':
        this.#createdAt = event.time;
        this.#program = event.data.foreign?.tool;
        break;
      case 'request/sent':
        this.#routeByRequest.set(event.data.n, state.headers.bySeq.get(event.data.header)?.data.route);
        break;
      case 'assistant/message':
      case 'request/failed':
        this.contextTokens = state.requests.measured?.tokens ?? null;
        if (!isInherited) this.#addRequest(event);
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
    const breakByRequest = new Map(this.#cache.report.breaks.map((found) => [found.request, found]));
    const requests = this.#requests.map((request) => {
      const found = request.n === undefined ? undefined : breakByRequest.get(request.n);
      if (!found) return request;
      const { cause, source, lostTokens, isEstimate } = found;
      return { ...request, cacheBreak: { cause, source, lostTokens, isEstimate } };
    });

    const { contextTokens } = this;
    return { session: this.#session, createdAt: this.#createdAt, program: this.#program, contextTokens, requests };
  }

  /** Every charge so far, each with what a cache break wasted in it. */
  get charges(): Charge[] {
    return this.#priced(this.figures.requests).map((request) => toCharge(this.#session, request));
  }

  #priced(requests: RequestFigures[]): RequestFigures[] {
    return requests.map((request) => withOwnPrice(request, this.#prices));
  }

  #addRequest(outcome: OutcomeEvent): void {
    const { seq, time, data } = outcome;
    const route = this.#routeByRequest.get(data.request);
    const usage = billedUsage(outcome);
    if (!route || !usage) return;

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
    if (this.#program) request.key = responseKey(outcome);
    this.#requests.push(request);
  }

  /** An external agent is charged what it says of its own turn. */
  #addExternalTurn({ seq, time, data: { usage } }: EventOf<'external/ended'>, { headers: { created } }: State): void {
    if (!usage) return;

    const model = [created?.provider, created?.model].filter(Boolean).join('/');
    this.#requests.push({ seq, time, model, usage });
  }
}
