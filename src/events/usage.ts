import type { Price } from './price.js';
import { type Event, isOutcome, type Route, type Tokens } from './vocabulary.js';

/** The tokens and the cost of some requests. */
export interface Usage extends Tokens {
  /** Requests that were answered. The tokens include failed attempts that reported any. */
  requests: number;
  /** Null when a price is unknown. */
  usd: number | null;
}

/** Gives today's price for requests that were logged without one. */
export type Prices = (route: Route) => Price | undefined;

/** The usage of no requests, from which a sum starts. */
export const NO_USAGE: Usage = { requests: 0, uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0, usd: 0 };

const TOKENS_PER_PRICE = 1e6;
const USD_DECIMALS = 12;

/** All input tokens, cached or not. */
export const totalInputTokens = ({ uncachedInput, cacheRead, cacheWrite }: Tokens): number =>
  uncachedInput + cacheRead + cacheWrite;

/** Rounds away the noise that floating-point sums leave in an amount of dollars. */
export const roundUsd = (usd: number) => Number(usd.toFixed(USD_DECIMALS));

/** What tokens cost in dollars. Cached input costs the same as other input unless the price says otherwise. */
export function costInUsd(tokens: Tokens, { input, output, cacheRead = input, cacheWrite = input }: Price): number {
  const cached = tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite;
  return roundUsd((tokens.uncachedInput * input + cached + tokens.output * output) / TOKENS_PER_PRICE);
}

/** Adds two amounts of dollars. A sum with an unknown part is unknown. */
export const addUsd = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : roundUsd(a + b);

/** The rates of an outcome: those that were logged, or else today's. Today's are standard rates, and fit no other tier. */
export const billedPrice = ({ price, tier }: { price?: Price; tier?: string }, fallbackPrice: Price | undefined) =>
  price ?? (tier ? undefined : fallbackPrice);

/** What an event was billed. Only a reply, a failure that reports usage and an external agent's turn have a bill. */
export function billedUsage(event: Event, fallbackPrice?: Price): Usage | undefined {
  if (event.type === 'external/ended') return event.data.usage;
  if (!isOutcome(event)) return undefined;

  const { usage, usd } = event.data;
  const price = billedPrice(event.data, fallbackPrice);
  const isAnswered = event.type === 'assistant/message';
  if (!isAnswered && !usage) return undefined;
  return {
    ...NO_USAGE,
    ...usage,
    requests: isAnswered && !event.data.continues ? 1 : 0,
    usd: usd ?? (usage && price ? costInUsd(usage, price) : null),
  };
}

/** Adds two usages field by field. */
export const addUsage = (a: Usage, b = NO_USAGE): Usage => ({
  requests: a.requests + b.requests,
  uncachedInput: a.uncachedInput + b.uncachedInput,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  output: a.output + b.output,
  usd: addUsd(a.usd, b.usd),
});
