import { cacheRules, minutesBetween, type PromptTiming } from '../../codecs/cache/cache-model.js';
import { type HourCache, HourCacheTally } from '../../codecs/cache/hour-cache.js';
import type { Bill } from '../../events/bill.js';
import { totalInputTokens } from '../../events/usage.js';
import { routeKey } from '../../events/vocabulary.js';
import type { SentRequest } from './shares/layout.js';

/** Works out what Claude's one-hour cache would have done for those requests of a session that did not use it. */
export class HourSaving {
  readonly #tally = new HourCacheTally();
  /** The routes whose last write to the cache was for an hour. A request that only reads does not say. */
  readonly #hourRoutes = new Set<string>();
  #previousStep: { prompt: PromptTiming; tokens: number } | undefined;

  get result(): HourCache | undefined {
    return this.#tally.result;
  }

  /** Takes each answered request, whether or not it is charged. `hasChanged` says that it did not only grow. */
  add(request: SentRequest, bill: Bill, { hasChanged, isCharged }: { hasChanged: boolean; isCharged: boolean }): void {
    if (!bill.usage) return;
    const header = request.plan.header.data;
    const route = routeKey(header.route);
    if (bill.hourWrite) this.#hourRoutes.add(route);
    else if (bill.usage.cacheWrite) this.#hourRoutes.delete(route);

    const prompt = { header, time: Date.parse(request.time), isKeptForHour: this.#hourRoutes.has(route) };
    const tokens = totalInputTokens(bill.usage);
    const previous = request.isStep ? this.#previousStep : undefined;
    if (request.isStep) this.#previousStep = { prompt, tokens };
    if (!isCharged || prompt.isKeptForHour) return;

    const step = previous && {
      request: request.n,
      change: hasChanged || previous.prompt.isKeptForHour,
      pauseMinutes: minutesBetween(previous.prompt, prompt),
      expectedTokens: Math.min(previous.tokens, tokens),
      rules: cacheRules(prompt),
    };
    this.#tally.add(prompt, bill, step);
  }
}
