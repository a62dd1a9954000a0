import { addUsd, roundUsd } from '../../events/usage.js';
import { type Spend, tokensOf } from './item.js';
import { createAmountsRounder } from './rounding.js';

/** Billed input tokens, and what they cost. */
export interface Paid {
  tokens: number;
  /** The part of `tokens` that was read from the provider's cache. */
  cachedTokens: number;
  /** Null when a price is unknown. */
  usd: number | null;
  /** The cost in those requests that have a price. */
  knownUsd: number;
}

/** Rounds a spend for a report. Spends that share a rounder add up exactly. */
export function toPaid(spend: Spend, round = createAmountsRounder()): Paid {
  const rounded = round(spend);
  const { cachedTokens, knownUsd } = rounded;
  return { tokens: tokensOf(rounded), cachedTokens, usd: spend.unpricedRequests > 0 ? null : knownUsd, knownUsd };
}

/** Orders by cost, and where that is equal or unknown by tokens. */
export const dearestPaidFirst = (a: Paid, b: Paid): number => b.knownUsd - a.knownUsd || b.tokens - a.tokens;

/** The start of a sum. */
export const NOTHING_PAID: Paid = { tokens: 0, cachedTokens: 0, usd: 0, knownUsd: 0 };

/** Adds two payments field by field. */
export const addPaid = (a: Paid, b: Paid): Paid => ({
  tokens: a.tokens + b.tokens,
  cachedTokens: a.cachedTokens + b.cachedTokens,
  usd: addUsd(a.usd, b.usd),
  knownUsd: roundUsd(a.knownUsd + b.knownUsd),
});
