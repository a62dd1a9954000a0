import { type CacheCauses, type Costs, readCacheCauses, readCosts } from '../../archive/spending.js';
import { listFamily } from '../../core/log/catalog.js';
import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { createBill } from '../../events/bill.js';
import { VerbatimError } from '../../events/errors.js';
import { checkTags, groupingTag, type Tags } from '../../events/tags.js';
import { type Prices, totalInputTokens } from '../../events/usage.js';
import type { Environment } from '../../platform/files/home.js';
import { atPrice, type RequestFigures, routeOf } from '../../projections/selectors/request-figures.js';
import { type ModelEntry, priceAt } from '../../providers/model/facts/entry.js';
import { PriceList } from '../../providers/model/facts/price-list.js';
import { VENDORS } from '../../providers/model/vendors.js';
import type { Store } from '../../seams/store.js';

/** The period that a question is about. */
export interface PeriodOptions {
  /** Earlier requests are left out. */
  since?: Date;
}

/** The options of `cost`. */
export interface CostOptions extends PeriodOptions {
  /** Only the sessions that have all of these tags. */
  tags?: Tags;
  /** `project` adds `projects` to the result. A tag, as in `tag:user`, adds `tags`. */
  by?: 'project' | `tag:${string}`;
  /** A model, as `<provider>/<id>`. The same tokens are priced at its present rates. */
  as?: string;
  /** The zone in which days begin, such as `Europe/Berlin`, or `local` for the machine's. The default is UTC. */
  timeZone?: string;
  /** @internal Only so many of the newest sessions will be shown, so the others need no labels. */
  listed?: number;
}

/** What it takes to answer a question about money. */
export interface SpendingServices {
  store: Store;
  logs: ReadableLogs;
  prices: Prices;
  env: Environment | undefined;
}

/** Sums the cost of a session and its descendants, or else of the whole store. */
export async function sumCosts(
  services: SpendingServices,
  session: string | undefined,
  options: CostOptions,
): Promise<Costs> {
  const { store, logs, prices } = services;
  const { tags, by, as, timeZone, listed } = options;
  const byTag = groupingTag(by);
  if (by !== undefined && by !== 'project' && !byTag) {
    throw new VerbatimError('usage', '"by" can only be "project" or "tag:<name>".');
  }
  checkTags(tags);

  return readCosts(store, logs, prices, {
    ...(await toFilter(store, session, options)),
    tags,
    byProject: by === 'project',
    byTag,
    listed,
    timeZone: timeZone && resolveTimeZone(timeZone),
    reprice: as === undefined ? undefined : await pricedAs(services, as),
  });
}

/** Adds up the breaks of the cache in a session and its descendants, or else in the whole store. */
export async function sumCacheBreaks(
  { store, logs, prices }: SpendingServices,
  session: string | undefined,
  options: PeriodOptions,
): Promise<CacheCauses> {
  return readCacheCauses(store, logs, prices, await toFilter(store, session, options));
}

/** Puts the name of the machine's time zone in the place of `local`. */
export function resolveTimeZone(name: string): string {
  return name === 'local' ? (new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC') : name;
}

async function toFilter(store: Store, session: string | undefined, { since }: PeriodOptions) {
  if (since && Number.isNaN(since.getTime())) throw new VerbatimError('usage', '"since" is not a valid date.');
  return {
    sessions: session === undefined ? undefined : await listFamily(store, session),
    since: since?.toISOString(),
  };
}

async function pricedAs(services: SpendingServices, model: string) {
  const rates = await findRates(services, model);
  const hasHourCache = /claude/i.test(model);

  return (request: RequestFigures): RequestFigures => {
    const { usage, hourWrite } = request;
    // An external agent's turn is the sum of several requests.
    const inputTokens = totalInputTokens(usage) / (usage.requests || 1);
    const bill = createBill(usage, hasHourCache ? { hourWrite } : {}, priceAt(rates, inputTokens));
    return atPrice(request, bill.price);
  };
}

async function findRates({ prices, env }: SpendingServices, model: string): Promise<ModelEntry> {
  const route = routeOf(model);
  if (!route.provider || !route.model) {
    throw new VerbatimError('usage', `"${model}" is no model. Give <provider>/<id>, as "verbatim models" lists them.`);
  }
  const ownPrice = prices(route);
  if (ownPrice) return { price: ownPrice };

  const vendor = Object.hasOwn(VENDORS, route.provider) ? VENDORS[route.provider] : undefined;
  const listed = await new PriceList(env).find(vendor?.priceListId, route);
  if (listed.price) return listed;
  throw new VerbatimError('usage', `No price is known for ${model}. A price can be set under "models" in config.yaml.`);
}
