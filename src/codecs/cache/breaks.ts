import type { Price } from '../../events/price.js';
import { costInUsd } from '../../events/usage.js';
import type { Tokens } from '../../events/vocabulary.js';
import type { Tag } from '../entry.js';
import type { CacheRules } from './cache-model.js';
import type { Cause, PromptChange } from './prompt-change.js';

/** A step that did not simply extend the step before it, or that the provider's cache missed all the same. */
export interface Break extends PromptChange {
  request: number;
  lostTokens: number;
  /** True if the provider reports no hits, so that `lostTokens` rests on the prediction. */
  isEstimate: boolean;
  usd: number | null;
  advice: string;
}

/** An answered step, set beside the step before it. */
export interface ComparedStep {
  request: number;
  /** The step's `request/sent`. */
  sent: Tag;
  /** What the log says changed since the step before. */
  change: PromptChange | undefined;
  /** The compaction whose summary this step wrote, if a later event shows that it was no ordinary step. */
  compaction?: Tag;
  pauseMinutes: number;
  /** The tokens that the step would have found in the cache if it had only grown. */
  expectedTokens: number;
  predictedTokens: number;
  rules: CacheRules;
  usage: Tokens | undefined;
  price: Price | undefined;
}

/** What to do about each cause. */
export const ADVICE: Record<Cause, string> = {
  model: 'Each model has a cache of its own. Change it early in a session, or right after a compaction.',
  compaction: 'This is the price of a summary. In Verbatim, a larger --context-window makes it rarer.',
  tools: 'Give a session all its tools from the start, and keep what changes out of their descriptions.',
  system: 'Put text that changes in a prompt or in AGENTS.md. Those are appended, and keep the cache.',
  config: 'Choose the reasoning effort at the start of a session.',
  history: 'An earlier message was left out or changed. Do that rarely, and in large steps.',
  expired: 'The cache ran out during a pause. After a long one, compact first or start a new session.',
  unexplained: 'The request only grew, so the miss was the provider’s: an eviction, or another machine.',
};

/** Where a provider names no lifetime, a miss after a pause this long is put down to expiry all the same. */
const LONG_PAUSE_MINUTES = 5;

/** Providers cache in blocks, so a hit always falls a little short. A loss up to this size is no miss. */
const TOLERATED_TOKENS = 256;

/** Judges whether a step broke the cache. Many servers never report a hit, and for those the prediction is used. */
export function findBreak(step: ComparedStep, routeReportsHits: boolean): Break | undefined {
  const reportedTokens = routeReportsHits ? step.usage?.cacheRead : undefined;
  const isReported = reportedTokens !== undefined;
  const lostTokens = countLostTokens(step, reportedTokens ?? step.predictedTokens);

  const explanation = explain(step, isMiss(step, lostTokens), isReported);
  if (!explanation) return undefined;

  const { cause, seq, source, position, detail } = explanation;
  return {
    request: step.request,
    cause,
    seq,
    source,
    position,
    ...(detail !== undefined && { detail }),
    lostTokens,
    isEstimate: !isReported,
    usd: priceLoss(step, lostTokens),
    advice: ADVICE[cause],
  };
}

function countLostTokens({ expectedTokens, rules }: ComparedStep, cachedTokens: number): number {
  const wasCacheable = expectedTokens >= rules.minimumTokens;
  return wasCacheable ? Math.max(0, expectedTokens - cachedTokens) : 0;
}

function isMiss({ expectedTokens, rules }: ComparedStep, lostTokens: number): boolean {
  const isTotalLoss = lostTokens === expectedTokens && expectedTokens > 0;
  return isTotalLoss || lostTokens > Math.max(TOLERATED_TOKENS, rules.minimumTokens, expectedTokens / 10);
}

function explain(step: ComparedStep, hasMissed: boolean, isReported: boolean): PromptChange | undefined {
  // Only the provider's report can show whether a change of options matters to its cache.
  const isHarmless = step.change?.cause === 'config' && isReported && !hasMissed;
  if (step.change && !isHarmless) return step.change;

  const hasSurelyExpired = step.pauseMinutes > (step.rules.lifetimeMinutes ?? Infinity);
  const isSureMiss = hasMissed && (isReported || hasSurelyExpired);
  return isSureMiss ? explainMiss(step) : undefined;
}

/** Explains the miss of a step that only grew. */
function explainMiss({ pauseMinutes, rules, sent, compaction }: ComparedStep): PromptChange {
  const mayHaveExpired = pauseMinutes > (rules.lifetimeMinutes ?? LONG_PAUSE_MINUTES);
  if (mayHaveExpired) return { ...sent, position: null, cause: 'expired' };
  if (compaction) return { ...compaction, position: null, cause: 'compaction' };
  return { ...sent, position: null, cause: 'unexplained' };
}

/** What the lost tokens cost beyond a cache read. They were billed as a write where the provider bills those. */
export function priceLoss({ usage, price }: Pick<ComparedStep, 'usage' | 'price'>, lostTokens: number): number | null {
  if (!price) return null;
  const cacheWrite = Math.min(lostTokens, usage?.cacheWrite ?? 0);
  return costInUsd({ uncachedInput: lostTokens - cacheWrite, cacheWrite, cacheRead: -lostTokens, output: 0 }, price);
}
