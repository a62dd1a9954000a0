import { type Break, type ComparedStep, findBreak } from '../../codecs/cache/breaks.js';
import { CacheModel, cacheRules, minutesBetween, type Prompt } from '../../codecs/cache/cache-model.js';
import { type HourCache, HourCacheTally } from '../../codecs/cache/hour-cache.js';
import { findChange, type HistoryEdit } from '../../codecs/cache/prompt-change.js';
import { UnitReader } from '../../codecs/units.js';
import { callsOf, textOf } from '../../events/content.js';
import { billedPrice, type Prices, totalInputTokens } from '../../events/usage.js';
import { type Event, type EventOf, routeKey } from '../../events/vocabulary.js';
import { planRequest } from '../selectors/request-plan.js';
import type { OutcomeEvent } from '../session/requests.js';
import type { State } from '../session/state.js';

/** One request's predicted cache hit, beside the reported one. */
export interface CacheUse {
  n: number;
  purpose: string;
  /** These two are null for an attempt that the provider did not count. */
  inputTokens: number | null;
  reportedCached: number | null;
  predictedCached: number;
}

/** How a session used the provider's cache. */
export interface CacheReport {
  requests: CacheUse[];
  breaks: Break[];
  /** Present if Claude wrote to its cache. */
  hourCache?: HourCache;
}

interface OpenRequest {
  sent: EventOf<'request/sent'>;
  prompt: Prompt;
  use: CacheUse;
}

/** Folds a log into a cache report, by setting each answered step beside the one before it. */
export class CacheReader {
  readonly #prices: Prices;
  readonly #session: string | undefined;
  readonly #units = new UnitReader();
  readonly #model = new CacheModel();
  readonly #uses: CacheUse[] = [];
  /** The steps that have one before them, by the request's number. */
  readonly #steps = new Map<number, { route: string; step: ComparedStep }>();
  readonly #open = new Map<number, OpenRequest>();
  /** The routes that have reported a hit. Many servers never do. */
  readonly #reportingRoutes = new Set<string>();
  /** The routes whose last write to the cache was for an hour. A request that only reads does not say. */
  readonly #hourRoutes = new Set<string>();
  readonly #hourTally = new HourCacheTally();
  #previousStep: { prompt: Prompt; tokens: number } | undefined;
  #lastReply: EventOf<'assistant/message'> | undefined;
  #editsSinceStep: HistoryEdit[] = [];

  /** With a `session`, the report leaves out the requests that it inherits. */
  constructor(prices: Prices, session?: string) {
    this.#prices = prices;
    this.#session = session;
  }

  visit(event: Event, state: State): void {
    switch (event.type) {
      case 'history/compacted':
        this.#noteSummaryStep(event);
        this.#editsSinceStep.push(event);
        break;
      case 'history/withheld':
        this.#editsSinceStep.push(event);
        break;
      case 'request/sent':
        this.#openRequest(event, state);
        break;
      case 'assistant/message':
      case 'request/failed':
        this.#closeRequest(event);
        break;
    }
  }

  get report(): CacheReport {
    const breaks = [...this.#steps.keys()].map((request) => this.breakAt(request));
    const hourCache = this.#hourTally.result;
    return {
      requests: this.#uses,
      breaks: breaks.filter((found) => found !== undefined),
      ...(hourCache && { hourCache }),
    };
  }

  /** How many routes have reported a hit. What `breakAt` has said holds for as long as this number stays the same. */
  get reportingRouteCount(): number {
    return this.#reportingRoutes.size;
  }

  /** A break is judged only when asked for, because a later request may be the first to show that its route reports hits. */
  breakAt(request: number): Break | undefined {
    const compared = this.#steps.get(request);
    return compared && findBreak(compared.step, this.#reportingRoutes.has(compared.route));
  }

  #isReported({ session }: Event): boolean {
    return this.#session === undefined || session === this.#session;
  }

  /**
   * Codex logs its request for a summary like any step. That request has no tools, and so misses the cache. It shows
   * only in that the summary ends with its reply, which is empty if Codex has logged none.
   */
  #noteSummaryStep({ seq, source, data }: EventOf<'history/compacted'>): void {
    if (data.request !== undefined || !this.#lastReply) return;
    const { request, content } = this.#lastReply.data;
    const isSummary = callsOf(content).length === 0 && textOf(data.content).trim().endsWith(textOf(content).trim());
    const step = this.#steps.get(request)?.step;
    if (step && isSummary) step.compaction = { seq, source };
  }

  #openRequest(sent: EventOf<'request/sent'>, state: State): void {
    const { n, purpose } = sent.data;
    const use: CacheUse = { n, purpose, inputTokens: null, predictedCached: 0, reportedCached: null };
    if (this.#isReported(sent)) this.#uses.push(use);

    const plan = planRequest(state, sent.data);
    if (!plan) return;

    const prompt = { header: plan.header.data, units: this.#units.read(plan), time: Date.parse(sent.time) };
    use.predictedCached = this.#model.predict(prompt);
    this.#open.set(n, { sent, prompt, use });
  }

  #closeRequest(outcome: OutcomeEvent): void {
    const request = this.#open.get(outcome.data.request);
    if (!request) return;
    this.#open.delete(outcome.data.request);

    const { use, prompt } = request;
    if (outcome.type === 'assistant/message' && outcome.data.continues) {
      this.#forget(use);
      return;
    }

    const { usage } = outcome.data;
    if (usage) {
      use.inputTokens = totalInputTokens(usage);
      use.reportedCached = usage.cacheRead;
      if (usage.cacheRead + usage.cacheWrite > 0) this.#reportingRoutes.add(routeKey(prompt.header.route));
    }
    if (outcome.type === 'request/failed') return;
    this.#lastReply = outcome;

    const tokens = use.inputTokens || prompt.units.weight();
    use.predictedCached = Math.min(use.predictedCached, tokens);
    prompt.isKeptForHour = this.#noteLifetime(prompt, outcome);
    this.#model.remember(prompt, tokens);

    const step = use.purpose === 'step' ? this.#addStep(request, outcome, tokens) : undefined;
    const price = billedPrice(outcome.data, this.#prices(prompt.header.route));
    if (this.#isReported(outcome)) this.#hourTally.add(prompt, { ...outcome.data, price }, step);
  }

  /** The rest of a reply that grew after an import was no request of its own. */
  #forget(use: CacheUse): void {
    if (this.#uses.at(-1) === use) this.#uses.pop();
  }

  /** Says whether the provider keeps a prompt for an hour. */
  #noteLifetime({ header }: Prompt, { data: { usage, hourWrite } }: OutcomeEvent): boolean {
    const route = routeKey(header.route);
    if (hourWrite) this.#hourRoutes.add(route);
    else if (usage?.cacheWrite) this.#hourRoutes.delete(route);
    return this.#hourRoutes.has(route);
  }

  /** Sets a step beside the one before it, if there is one. */
  #addStep({ sent, prompt, use }: OpenRequest, reply: OutcomeEvent, tokens: number): ComparedStep | undefined {
    const previous = this.#previousStep;
    const step: ComparedStep | undefined = previous && {
      request: use.n,
      sent: { seq: sent.seq, source: sent.source },
      change: findChange(previous.prompt, prompt, sent.data.header, this.#editsSinceStep),
      pauseMinutes: minutesBetween(previous.prompt, prompt),
      expectedTokens: Math.min(previous.tokens, tokens),
      predictedTokens: use.predictedCached,
      // What may have expired is the prompt of the step before.
      rules: cacheRules({ ...prompt, isKeptForHour: previous.prompt.isKeptForHour }),
      usage: reply.data.usage,
      price: billedPrice(reply.data, this.#prices(prompt.header.route)),
    };
    if (step && this.#isReported(sent)) this.#steps.set(use.n, { route: routeKey(prompt.header.route), step });
    this.#previousStep = { prompt, tokens };
    this.#editsSinceStep = [];
    return step;
  }
}
