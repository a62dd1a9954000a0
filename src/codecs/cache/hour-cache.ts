import { type Bill, CACHE_WRITE_FACTORS } from '../../events/bill.js';
import type { Price } from '../../events/price.js';
import { addUsd, costInUsd, NO_USAGE } from '../../events/usage.js';
import type { Tokens } from '../../events/vocabulary.js';
import type { ComparedStep } from './breaks.js';
import { HOUR_LIFETIME_MINUTES, type PromptTiming, SHORT_LIFETIME_MINUTES } from './cache-model.js';

/** A session's requests to Claude with the one-hour cache, set against the same requests with five minutes. */
export interface HourCache {
  /** Whether the last of the requests was cached for an hour. If not, the amounts say what would have been. */
  isUsed: boolean;
  /** The requests that only the one-hour cache serves, because each came after a pause of 5 to 60 minutes. */
  afterPauses: number[];
  /** What those requests save by reading the history, and not writing it again. The amounts are null with no price. */
  savedUsd: number | null;
  /** How much more all writes cost. */
  extraUsd: number | null;
  /** The saving less the extra cost. The one-hour cache pays if this is above 0. */
  netUsd: number | null;
}

/** What it takes to judge the pause before a step. */
type StepAfterPause = Pick<ComparedStep, 'request' | 'pauseMinutes' | 'expectedTokens' | 'rules'> & {
  /** Anything that says that the step did not only grow. */
  change: ComparedStep['change'] | boolean;
};

/** Adds up what the one-hour cache saves and costs, whichever lifetime each request really had. */
export class HourCacheTally {
  #isUsed: boolean | undefined;
  readonly #afterPauses: number[] = [];
  #savedUsd: number | null = 0;
  #extraUsd: number | null = 0;

  /** Takes an answered request. `step` sets it beside the step before, if there is one. */
  add(prompt: PromptTiming, { usage, price }: Bill, step: StepAfterPause | undefined): void {
    const hasChoice = prompt.isKeptForHour || /claude/i.test(prompt.header.route.model);
    if (!hasChoice || !usage || usage.cacheRead + usage.cacheWrite === 0) return;
    this.#isUsed = prompt.isKeptForHour === true;

    const { bridged, rewritten } = tokensOverPause(usage, step);
    if (step && bridged > 0) this.#afterPauses.push(step.request);
    this.#savedUsd = addUsd(this.#savedUsd, price ? savedByReading(bridged, price) : null);
    this.#extraUsd = addUsd(this.#extraUsd, price ? extraForHour(usage.cacheWrite - rewritten, price) : null);
  }

  get result(): HourCache | undefined {
    if (this.#isUsed === undefined) return undefined;

    const savedUsd = this.#savedUsd;
    const extraUsd = this.#extraUsd;
    const netUsd = extraUsd === null ? null : addUsd(savedUsd, -extraUsd);
    return { isUsed: this.#isUsed, afterPauses: [...this.#afterPauses], savedUsd, extraUsd, netUsd };
  }
}

/**
 * `bridged` is what the one-hour cache keeps over the pause before a step, and the short one loses. `rewritten` is the
 * part of the step's real writes that the one-hour cache would have made unnecessary.
 */
function tokensOverPause(usage: Tokens, step: StepAfterPause | undefined): { bridged: number; rewritten: number } {
  const isInReach = step && step.pauseMinutes > SHORT_LIFETIME_MINUTES && step.pauseMinutes <= HOUR_LIFETIME_MINUTES;
  if (!isInReach) return { bridged: 0, rewritten: 0 };
  if (step.rules.lifetimeMinutes === HOUR_LIFETIME_MINUTES) return { bridged: usage.cacheRead, rewritten: 0 };

  // A prompt that has changed would have missed after any pause, and a short one was never cached.
  const couldHit = !step.change && step.expectedTokens >= step.rules.minimumTokens;
  const lostTokens = couldHit ? Math.max(0, step.expectedTokens - usage.cacheRead) : 0;
  const rewritten = Math.min(lostTokens, usage.cacheWrite);
  return { bridged: rewritten, rewritten };
}

/** A logged rate for writes is that of the request's own lifetime, so both rates are derived from that for input. */
function writeCost(tokens: number, factor: number, price: Price): number {
  return costInUsd({ ...NO_USAGE, cacheWrite: tokens }, { ...price, cacheWrite: price.input * factor });
}

function savedByReading(tokens: number, price: Price): number {
  const readCost = costInUsd({ ...NO_USAGE, cacheRead: tokens }, price);
  return writeCost(tokens, CACHE_WRITE_FACTORS.fiveMinutes, price) - readCost;
}

function extraForHour(tokens: number, price: Price): number {
  return writeCost(tokens, CACHE_WRITE_FACTORS.hour - CACHE_WRITE_FACTORS.fiveMinutes, price);
}
