import type * as GenaiPrices from '@pydantic/genai-prices';
import type { Price } from '../../../events/price.js';
import type { Route } from '../../../events/vocabulary.js';
import type { Environment } from '../../../platform/files/home.js';
import { type Catalogue, readCatalogue } from './catalogue.js';
import { anthropicId, asResoldBy } from './cloud-ids.js';
import { type ModelEntry, mergeEntries } from './entry.js';
import { NEWEST_MODELS } from './newest-models.js';

type Library = typeof GenaiPrices;
type Rates = GenaiPrices.ModelPrice;

/**
 * The windows and prices that are known without asking anyone. They come from the catalogue that the user has fetched
 * and the list that ships with genai-prices, the newer one first, and then from our own rows for newer models.
 */
export class PriceList {
  readonly #env: Environment | undefined;
  #catalogue: Catalogue | undefined;

  /** Without an environment there is no home folder, and so no fetched catalogue. */
  constructor(env?: Environment) {
    this.#env = env;
  }

  /** Looks a model up. Without its id in the list, a vendor is recognised by its URL. Rates can depend on the time. */
  async find(vendorId: string | undefined, route: Omit<Route, 'provider'>, time = new Date()): Promise<ModelEntry> {
    const { model, baseUrl } = route;
    // The list takes a while to load, and it knows no server that is reached without TLS.
    if (!vendorId && !baseUrl.startsWith('https:')) return {};

    const library = await import('@pydantic/genai-prices');
    const id = vendorId ?? library.findProvider({ providerApiUrl: baseUrl })?.id;
    if (!id) return {};

    const entry = this.#findAt(library, id, model, time);
    const claudeId = anthropicId(model);
    if (!claudeId || (entry.price && entry.contextWindow)) return entry;
    return mergeEntries(entry, asResoldBy(id, model, this.#findAt(library, 'anthropic', claudeId, time)));
  }

  /** Returns the ids of a vendor's current models. */
  async ids(vendorId: string): Promise<string[]> {
    const library = await import('@pydantic/genai-prices');
    const vendors = [this.#fetchedVendor(vendorId), library.findProvider({ providerId: vendorId })];
    const listed = vendors.flatMap((vendor) => vendor?.models ?? []).filter(({ deprecated }) => !deprecated);
    return [...new Set([...listed.map(({ id }) => id), ...Object.keys(NEWEST_MODELS.get(vendorId) ?? {})])];
  }

  #findAt(library: Library, vendorId: string, model: string, timestamp: Date): ModelEntry {
    const newest = NEWEST_MODELS.get(vendorId) ?? {};
    const ours = Object.hasOwn(newest, model) ? newest[model] : undefined;
    const fetched = this.#findFetched(library, vendorId, model, timestamp);
    const shipped = toEntry(library.calcPrice({}, model, { providerId: vendorId, timestamp }), model);
    return this.#catalogue?.isOutdated ? mergeEntries(shipped, ours, fetched) : mergeEntries(fetched, shipped, ours);
  }

  /** A cloud's row names the vendors whose models it resells. The library would look those up in its own list. */
  #findFetched(library: Library, vendorId: string, model: string, timestamp: Date): ModelEntry | undefined {
    const resold = this.#fetchedVendor(vendorId)?.fallback_model_providers ?? [];
    for (const id of [vendorId, ...resold]) {
      const vendor = this.#fetchedVendor(id);
      if (!vendor) continue;
      try {
        const provider = { ...vendor, fallback_model_providers: undefined };
        const match = library.calcPrice({}, model, { provider, timestamp });
        if (match) return toEntry(match, model);
      } catch {
        // A row that this release of the library cannot read leaves the shipped list to answer.
      }
    }
    return undefined;
  }

  #fetchedVendor(vendorId: string): GenaiPrices.Provider | undefined {
    this.#catalogue ??= this.#env && readCatalogue(this.#env);
    return this.#catalogue?.vendors.find(({ id }) => id === vendorId);
  }
}

function toEntry(match: GenaiPrices.PriceCalculationResult, model: string): ModelEntry | undefined {
  if (!match) return undefined;

  const rates = match.model_price;
  const starts = Object.values(rates).flatMap((rate) => (typeof rate === 'object' ? rate.tiers : []));
  const sizes = [...new Set(starts.map(({ start }) => start))].sort((a, b) => a - b);
  const tiers = sizes.flatMap((above) => {
    const price = toPrice(rates, model, above + 1);
    return price ? [{ above, price }] : [];
  });
  return { contextWindow: match.model.context_window, price: toPrice(rates, model, 0), tiers };
}

function toPrice(rates: Rates, model: string, inputTokens: number): Price | undefined {
  // The list has no rates for OpenRouter's free models.
  const fallback = model.endsWith(':free') ? 0 : undefined;
  const input = applicableRate(rates.input_mtok, inputTokens) ?? fallback;
  const output = applicableRate(rates.output_mtok, inputTokens) ?? fallback;
  if (input === undefined || output === undefined) return undefined;

  return {
    input,
    output,
    cacheRead: applicableRate(rates.cache_read_mtok, inputTokens),
    cacheWrite: applicableRate(rates.cache_write_mtok, inputTokens),
  };
}

/** A rate may have tiers. Once the input is past the start of a tier, the whole request is billed at that tier. */
function applicableRate(rate: Rates[string], inputTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate;
  const tier = rate.tiers.findLast(({ start }) => inputTokens > start);
  return tier?.price ?? rate.base;
}
