import type { Route } from '../../../events/vocabulary.js';
import type { ModelEntry } from '../../../providers/model/facts/entry.js';
import { PriceList } from '../../../providers/model/facts/price-list.js';

/** Rates change with the date, or at a time of day such as 16:30, and so never within a quarter of an hour. */
const PERIOD_MS = 15 * 60_000;
const MAX_REMEMBERED = 1000;

/** A price list for pricing many requests in a row. A look-up takes longer than importing the request does. */
export class RememberingPriceList extends PriceList {
  readonly #entries = new Map<string, Promise<ModelEntry>>();

  override find(vendorId: string | undefined, route: Omit<Route, 'provider'>, time = new Date()): Promise<ModelEntry> {
    const key = `${Math.floor(time.getTime() / PERIOD_MS)} ${vendorId} ${route.baseUrl} ${route.model}`;
    const remembered = this.#entries.get(key);
    if (remembered) return remembered;

    if (this.#entries.size >= MAX_REMEMBERED) this.#entries.clear();
    const entry = super.find(vendorId, route, time);
    this.#entries.set(key, entry);
    return entry;
  }
}
