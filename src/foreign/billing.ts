import { type Bill, createBill } from '../events/bill.js';
import type { Price } from '../events/price.js';
import { priceInTier } from '../events/tier.js';
import { type Prices, totalInputTokens } from '../events/usage.js';
import type { Route, Tokens } from '../events/vocabulary.js';
import { priceAt } from '../providers/model/facts/entry.js';
import { PriceList } from '../providers/model/facts/price-list.js';
import { VENDORS } from '../providers/model/vendors.js';
import type { ForeignUsage } from '../seams/importer.js';

export type { Bill };

/** The tokens of a request, with the cost if its server has named one. */
export type ReportedUsage = ForeignUsage & { usd?: number };

/** Where the price of another program's request is looked up. */
export interface PriceSources {
  /** The user's own prices. */
  prices: Prices;
  /** The default is the list that ships with Verbatim. */
  priceList?: PriceList;
}

/** Prices another program's request at the user's own price, or else at the vendor's list price at that time. */
export async function priceUsage(
  { prices, priceList = new PriceList() }: PriceSources,
  route: Route,
  reported: ReportedUsage | undefined,
  time: number,
): Promise<Bill> {
  if (!reported) return {};
  const { hourWrite, tier, responseId, usd, ...usage } = reported;
  const price = prices(route) ?? (await findListPrice(priceList, route, usage, time));
  return createBill(usage, { hourWrite, tier, responseId, usd }, priceInTier(price, route.model, tier));
}

async function findListPrice(list: PriceList, route: Route, usage: Tokens, time: number): Promise<Price | undefined> {
  const vendor = Object.hasOwn(VENDORS, route.provider) ? VENDORS[route.provider] : undefined;
  return priceAt(await list.find(vendor?.priceListId, route, new Date(time)), totalInputTokens(usage));
}
