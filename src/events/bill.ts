import { asCount, asString } from './fields.js';
import type { Price } from './price.js';
import type { Data, Tokens } from './vocabulary.js';

/** Anthropic charges this many times the price of input for a cache write, by how long the write lasts. */
export const CACHE_WRITE_FACTORS = { fiveMinutes: 1.25, hour: 2 };

/** What a request used and cost, as its outcome logs it. Any part may be unknown. */
export type Bill = Pick<Data<'assistant/message'>, 'usage' | 'hourWrite' | 'tier' | 'responseId' | 'price' | 'usd'>;

/** What a server has said of a request besides its tokens. */
export type BillDetails = Omit<Bill, 'usage' | 'price'>;

/** Puts a server's report and the model's price together. A detail that makes no sense is left out. */
export function createBill(usage: Tokens, details: BillDetails, listedPrice: Price | undefined): Bill {
  const hourWrite = Math.min(asCount(details.hourWrite) ?? 0, usage.cacheWrite);
  const price = listedPrice && hourWrite ? withHourWrites(listedPrice, hourWrite / usage.cacheWrite) : listedPrice;
  return {
    usage,
    hourWrite: hourWrite || undefined,
    tier: asString(details.tier) || undefined,
    responseId: asString(details.responseId) || undefined,
    price,
    usd: isAmount(details.usd) ? details.usd : undefined,
  };
}

const isAmount = (usd: unknown) => typeof usd === 'number' && Number.isFinite(usd) && usd >= 0;

/** An event has one rate for its cache writes, so it gets the mean of the rates for an hour and for five minutes. */
function withHourWrites(price: Price, hourShare: number): Price {
  const hourRate = CACHE_WRITE_FACTORS.hour * price.input;
  const usualRate = price.cacheWrite ?? price.input;
  return { ...price, cacheWrite: hourShare * hourRate + (1 - hourShare) * usualRate };
}
