import { openUserPlugins, withUserPlugins } from '../../config/composition/user-plugins.js';
import { findOffer, listOffers } from '../../config/offered-models.js';
import { VerbatimError } from '../../events/errors.js';
import type { Offer } from '../../events/offer.js';
import type { Scope } from '../../kernel/scope.js';
import { type CatalogueUpdate, updateCatalogue } from '../../providers/model/facts/catalogue.js';
import { models } from '../../seams/model.js';
import type { SessionServices } from '../../session/services.js';

export interface ModelsOptions {
  /** Fetches the public catalogue of windows and prices first, and keeps it for later sessions. */
  update?: boolean;
  /** Where to ask the provider that is named, in place of its usual address. */
  baseUrl?: string;
  signal?: AbortSignal;
}

/** The models that the user can choose from. */
export interface Models {
  providers: Offer[];
  /** Present after an update. */
  catalogue?: CatalogueUpdate;
}

/** Lists the models of one provider, or of all that are set up. */
export async function listModels(
  services: SessionServices,
  name?: string,
  options: ModelsOptions = {},
): Promise<Models> {
  const { configLoader, credentialsIn, secrets } = services;
  const { update, baseUrl, signal = new AbortController().signal } = options;
  if (baseUrl !== undefined && name === undefined) {
    throw new VerbatimError('usage', 'A base URL needs a provider, as in "verbatim models compatible --base-url …".');
  }

  const catalogue = update ? await updateCatalogue(configLoader.sources.env, signal) : undefined;
  const config = await configLoader.resolve({ cwd: process.cwd() });

  async function askProviders(scope: Scope): Promise<Offer[]> {
    const providers = scope.list(models).map(({ item }) => item);
    const sources = { providers, credentials: credentialsIn(scope), defaults: config.defaults, secrets, signal };
    return name === undefined ? listOffers(sources) : [await findOffer(sources, name, baseUrl)];
  }

  // A plugin may add providers. Where the user has no plugins, or they do not start, the built-in ones are asked.
  const providers = await withUserPlugins(
    () => openUserPlugins(configLoader),
    ({ scope }) =>
      scope.list(models).length > 0 ? askProviders(scope) : configLoader.withModels(config, askProviders),
  );
  return { providers, ...(catalogue && { catalogue }) };
}
