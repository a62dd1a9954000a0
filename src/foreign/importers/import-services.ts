import type { LogServices } from '../../core/log/log-writer.js';
import type { Price } from '../../events/price.js';
import { qualifiedModel } from '../../events/vocabulary.js';
import type { Environment } from '../../platform/files/home.js';
import type { PriceSources } from '../billing.js';
import { collectSecrets } from '../secrets.js';
import { RememberingPriceList } from './writing/remembering-price-list.js';

/** What an import needs to know of its user. It is plain data, so that a thread can be given it. */
export interface ImportSetup {
  env?: Environment;
  /** The user's own prices, by `<provider>/<id>`. */
  models?: Record<string, { price?: Price }>;
}

/** What an import writes with. */
export type ImportServices = LogServices & PriceSources & { setup: ImportSetup };

export function createImportServices(base: Pick<LogServices, 'store' | 'ambient'>, setup: ImportSetup): ImportServices {
  return {
    ...base,
    setup,
    secrets: collectSecrets(setup.env),
    prices: (route) => setup.models?.[qualifiedModel(route)]?.price,
    priceList: new RememberingPriceList(setup.env),
  };
}
