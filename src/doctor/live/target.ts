import { setUpFirstStep } from '../../config/first-step.js';
import type { PluginOptions } from '../../config/layers/layer.js';
import { mergedConfig, type ResolvedConfig } from '../../config/layers/merge.js';
import { choiceOf, type SettingsChange } from '../../config/resolve-settings.js';
import { findPrice } from '../../core/request/model-facts.js';
import type { StepSetup } from '../../core/turn/step-setup.js';
import { CACHE_WRITE_FACTORS } from '../../events/bill.js';
import { asObject } from '../../events/fields.js';
import type { Price } from '../../events/price.js';
import { NO_USAGE } from '../../events/usage.js';
import type { Header } from '../../events/vocabulary.js';
import type { Environment } from '../../platform/files/home.js';
import { lenient } from '../../platform/lenient.js';
import { readAdditions } from '../../providers/model/access/additions.js';
import { vendorRows } from '../../providers/model/config.js';
import { VENDORS } from '../../providers/model/vendors.js';
import type { Ambient } from '../../seams/ambient.js';
import type { SessionServices } from '../../session/services.js';
import { isolate } from './isolation.js';

/** The user's choice of a model and its settings, as the flags of a run give it. */
export type ModelChoice = SettingsChange & { trustProject?: boolean };

/** Whose address the requests go to. */
export type Address = 'vendor' | 'this machine' | 'other';

/** The model that the checks ask. */
export interface Target {
  header: Header;
  address: Address;
  /** Whether the provider is a server that people run themselves, such as Ollama. */
  isLocalServer: boolean;
  reasoningEffort: string | undefined;
  price: Price | undefined;
  /** The key, and what the config gives the provider: its headers, query, project and profile. */
  credentials: string[];
  /** The options that leave a session with this model and none of the user's other plugins. */
  isolation: PluginOptions;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const CLOUD_HOST = /^bedrock.*\.(amazonaws\.com|api\.aws)$|aiplatform.*\.googleapis\.com$|\.(openai|ai)\.azure\.com$/;

/** Finds the model that a run in this folder would ask, and throws if that run could not start. It asks no model. */
export async function findTarget(
  services: SessionServices,
  { trustProject, ...given }: ModelChoice,
  signal: AbortSignal,
): Promise<Target> {
  const { configLoader, ambient } = services;
  const { env } = configLoader.sources;
  const choice = choiceOf(undefined, given);
  const trusted = configLoader.filesTrustedForRun(choice, trustProject);

  // No workspace is entered, so no MCP server starts.
  const composition = await configLoader.openComposition(configLoader.layerLoader({ ...choice, trusted }));
  try {
    const { scope, config } = composition;
    const credentials = services.credentialsIn(scope, undefined);
    const setup = setUpFirstStep({ scope, env, defaults: config.defaults, credentials }, given);
    const { header, provider, key, settings } = setup;
    return {
      header,
      address: classifyAddress(header.route),
      isLocalServer: provider.localModels !== undefined,
      reasoningEffort: settings.reasoningEffort,
      price: await findPriceAhead(setup, ambient, signal),
      credentials: [key ?? '', ...configuredValues(config, provider.name, env)],
      isolation: await isolate(composition, configLoader.context, provider.name),
    };
  } finally {
    await composition.dispose();
  }
}

/** The price that the requests will have. Some providers give it only in their list of models, which is free to read. */
async function findPriceAhead(setup: StepSetup, ambient: Ambient, signal: AbortSignal): Promise<Price | undefined> {
  const { provider, key, header, settings } = setup;
  let price = await findPrice({ setup, ambient }, NO_USAGE);
  if (!price && !provider.localModels) {
    // Whatever is wrong with the server, the first trial will report it.
    await provider.describe?.({ route: header.route, key, signal }, settings.contextWindow).catch(() => {});
    price = await findPrice({ setup, ambient }, NO_USAGE);
  }

  if (!price || settings.cacheLifetime !== '1h') return price;
  return { ...price, cacheWrite: price.input * CACHE_WRITE_FACTORS.hour };
}

function classifyAddress({ provider, baseUrl }: Header['route']): Address {
  const { hostname } = new URL(baseUrl);
  if (LOOPBACK.test(hostname)) return 'this machine';
  return baseUrl === VENDORS[provider]?.baseUrl || CLOUD_HOST.test(hostname) ? 'vendor' : 'other';
}

function configuredValues({ rows }: ResolvedConfig, provider: string, env: Environment): string[] {
  const modelsRow = rows.find(({ id }) => id === 'models');
  const { providers } = asObject(modelsRow && mergedConfig(modelsRow));
  const row = lenient(vendorRows).safeParse(providers).data?.[provider];
  const { headers, query, secrets } = readAdditions(provider, row, env);
  const accountNames = [row?.project, row?.profile].filter((name) => name !== undefined);
  return [...Object.values(headers), ...Object.values(query), ...secrets, ...accountNames];
}
