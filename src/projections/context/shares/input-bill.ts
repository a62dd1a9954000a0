import { type Bill, CACHE_WRITE_FACTORS } from '../../../events/bill.js';
import { type Price, scalePrice } from '../../../events/price.js';
import { addUsd, costInUsd, NO_USAGE, totalInputTokens } from '../../../events/usage.js';
import type { Tokens } from '../../../events/vocabulary.js';
import { type Amounts, tokensOf } from '../item.js';

/** What a request's input was billed. */
export interface InputBill {
  /** Stretches of the request, in order, each of which was billed at one rate. None is empty. */
  bands: Amounts[];
  tokens: number;
  cachedTokens: number;
  /** Null if the price is unknown. */
  usd: number | null;
}

/**
 * Lays a request's bill along its tokens. What a provider reads from its cache is a prefix of the request. Next comes
 * what it writes there for an hour, then what it writes for a shorter time, and last what it does not cache.
 */
export function billInput(usage: Tokens, { hourWrite = 0, price, usd }: Bill): InputBill {
  const rates = paidRates(usage, price, usd);
  const cost = (tokens: Partial<Tokens>, price = rates) => (price ? costInUsd({ ...NO_USAGE, ...tokens }, price) : 0);
  const { cacheRead, cacheWrite, uncachedInput } = usage;

  // The logged rate for writes is the mean of the two lifetimes' rates.
  const writeUsd = cost({ cacheWrite });
  const hourTokens = Math.min(hourWrite, cacheWrite);
  const listedHourUsd = cost({ uncachedInput: hourTokens }) * CACHE_WRITE_FACTORS.hour;
  const hourUsd = hourTokens === cacheWrite ? writeUsd : Math.min(listedHourUsd, writeUsd);

  const bands = [
    { cachedTokens: cacheRead, uncachedTokens: 0, knownUsd: cost({ cacheRead }) },
    { cachedTokens: 0, uncachedTokens: hourTokens, knownUsd: hourUsd },
    { cachedTokens: 0, uncachedTokens: cacheWrite - hourTokens, knownUsd: writeUsd - hourUsd },
    { cachedTokens: 0, uncachedTokens: uncachedInput, knownUsd: cost({ uncachedInput }) },
  ].filter((band) => tokensOf(band) > 0);

  const inputUsd = rates ? bands.map(({ knownUsd }) => knownUsd).reduce<number | null>(addUsd, 0) : null;
  return { bands, tokens: totalInputTokens(usage), cachedTokens: cacheRead, usd: inputUsd };
}

const FREE: Price = { input: 0, output: 0 };

/**
 * The rates that were really paid. A server that names its charge names one sum for input and output, so the listed
 * rates are scaled to meet that sum. Without them, the input's part of it is unknown.
 */
function paidRates(usage: Tokens, listed: Price | undefined, chargedUsd: number | undefined): Price | undefined {
  if (chargedUsd === undefined) return listed;
  if (chargedUsd === 0) return FREE;

  const listedUsd = listed ? costInUsd(usage, listed) : 0;
  return listed && listedUsd > 0 ? scalePrice(listed, chargedUsd / listedUsd) : undefined;
}
