import type { Credentials } from '../../config/credentials.js';
import { defaultModel, firstChoices, providersWithKey } from '../../config/default-model.js';
import { type ConfigEdit, editConfig } from '../../config/edit-config.js';
import { listLayerNames } from '../../config/layers/catalog.js';
import { FileTracker } from '../../config/layers/file-tracker.js';
import { loadUserLayers } from '../../config/layers/load-layers.js';
import { configSchema, type Defaults, defaultSandbox } from '../../config/layers/schema.js';
import { findOffer } from '../../config/offered-models.js';
import { choiceOf } from '../../config/resolve-settings.js';
import { storeKey } from '../../config/stored-keys.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { providerName } from '../../events/model-name.js';
import type { OfferedModel } from '../../events/offer.js';
import type { Settings } from '../../events/settings.js';
import type { Environment } from '../../platform/files/home.js';
import { parseLocated } from '../../platform/files/yaml-file.js';
import { PROTOCOL_NAMES } from '../../providers/model/protocols/built-in.js';
import { withTimeout } from '../../providers/model/timeout.js';
import { VENDORS } from '../../providers/model/vendors.js';
import { type ModelProvider, models } from '../../seams/model.js';
import type { SessionOptions } from '../../session/options.js';
import type { SessionServices } from '../../session/services.js';

/** A model provider as the settings show it. */
export interface ProviderInfo
  extends Pick<ModelProvider, 'name' | 'baseUrl' | 'keyVariable' | 'keyRequired' | 'defaultModel'> {
  isLocal: boolean;
  isCloud: boolean;
  /** Where the provider's key is. The key itself is never given out. */
  key: 'environment' | 'token' | 'command' | 'stored' | 'none';
  /** What the user must still set up outside the settings, such as a cloud's region. */
  missingSetup?: string;
  /** The address that `--base-url` has given this provider, which comes before `baseUrl`. */
  givenAddress?: string;
  /** Whether the user has added the provider, and so can remove it. */
  isRemovable: boolean;
}

/** What decides which layers of the config apply. */
export type ConfigChoice = Pick<SessionOptions, 'cwd' | 'ssh' | 'preset' | 'profile' | 'patch' | 'trustProject'>;

/** The settings that a new session would get, and the others that the user can pick. */
export interface Choices extends Pick<Settings, 'cwd' | 'sandbox' | 'plan'> {
  model?: string;
  /** The model in `config.yaml`. A flag or a project's config comes before it. */
  savedModel?: string;
  preset: string;
  models: string[];
  presets: string[];
  providers: ProviderInfo[];
  /** The protocols that a new provider can be given. */
  protocols: string[];
}

/** A field that is left out stays as it is. An empty text removes the value. */
interface ProviderChange {
  key?: string;
  baseUrl?: string;
  /** A cloud's address. A `baseUrl` would put a plain provider in the cloud's place. */
  endpoint?: string;
  protocol?: string;
}

/** The providers and defaults that the config gives at this moment. */
interface ModelSetup {
  providers: ModelProvider[];
  credentials: Credentials;
  defaults: Defaults;
  preset: string;
}

const LIST_TIMEOUT_MS = 3000;
const VALID_KEY = /^[!-~]{1,4096}$/;

/** Reads and changes the providers, keys and default model that the user has set up. */
export class Preferences {
  readonly #services: SessionServices;
  readonly #env: Environment;
  readonly #flags: SessionOptions;
  /** The model that `--base-url` was meant for. It stays the same when the default model changes. */
  #addressedModel: string | undefined;

  constructor(services: SessionServices, flags: SessionOptions) {
    this.#services = services;
    this.#env = services.configLoader.sources.env;
    this.#flags = flags;
  }

  /** Reads what a session would get in the folder and with the preset that are chosen, and what else the user can pick. */
  async choices(chosen: ConfigChoice = {}): Promise<Choices> {
    const env = this.#env;
    const flags = { ...this.#flags, ...chosen };
    const given = await this.#givenAddresses();
    const savedModel = await this.#savedModel();

    return this.#withModelSetup(chosen, (setup) => {
      const { providers, credentials, defaults, preset } = setup;
      const model = flags.model ?? findDefaultModel(setup);
      const knownModels = [
        model,
        ...providersWithKey(providers, credentials).map((provider) => `${provider.name}/${provider.defaultModel}`),
        ...Object.keys(defaults.models ?? {}),
      ].filter((name) => name !== undefined);

      return {
        model,
        savedModel,
        providers: providers.map((provider) => ({
          ...describeProvider(provider, credentials),
          givenAddress: given.get(provider.name),
        })),
        models: [...new Set(knownModels)],
        cwd: flags.cwd ?? process.cwd(),
        preset: flags.preset ?? preset,
        presets: listLayerNames('preset', env),
        protocols: PROTOCOL_NAMES,
        plan: flags.plan ?? undefined,
        sandbox: flags.sandbox ?? defaultSandbox(env, defaults) ?? 'workspace-write',
      };
    });
  }

  /** Gives the address of `--base-url`, if a session with these options would use the provider that it was meant for. */
  async addressFor({ model, ...chosen }: ConfigChoice & Pick<SessionOptions, 'model'>): Promise<string | undefined> {
    const { baseUrl } = this.#flags;
    if (!baseUrl) return undefined;

    // Where no model is known here, a plugin may still supply the default one.
    const wanted = model ?? (await this.choices(chosen)).model;
    return wanted ? (await this.#givenAddresses()).get(providerName(wanted)) : baseUrl;
  }

  /**
   * Asks a provider for its models, at the address that a session with these settings uses. By default that is a new
   * session. It throws if no list comes, and waits only as long as a picker may.
   */
  async offeredModels(name: string, session?: Settings): Promise<OfferedModel[]> {
    const { providers: known } = await this.choices();
    if (!known.some((provider) => provider.name === name)) {
      throw new VerbatimError('not_found', `There is no model provider "${name}".`);
    }
    const baseUrl = (session && addressInSettings(name, session)) ?? (await this.#givenAddresses()).get(name);

    return this.#withModelSetup({}, async ({ providers, credentials, defaults }) => {
      const sources = { providers, credentials, defaults, secrets: this.#services.secrets };
      const ask = (signal: AbortSignal) => findOffer({ ...sources, signal }, name, baseUrl);
      const offer = await withTimeout(new AbortController().signal, LIST_TIMEOUT_MS, ask).catch((cause) => {
        throw new VerbatimError('unavailable', `${name} gives no models: ${messageOf(cause)}`);
      });
      if (offer.error) throw new VerbatimError('unavailable', offer.error);
      return offer.models;
    });
  }

  /** Changes a provider. A name that is new adds a provider. */
  async setProvider(name: string, change: ProviderChange): Promise<void> {
    checkProviderChange(name, change);

    await editConfig(this.#env, providerEdits(name, change));
    if (change.key !== undefined) storeKey(this.#env, name, change.key.trim());

    // Loading the credentials makes the new key a secret, so that it is masked from now on.
    await this.#withModelSetup({}, () => {});
  }

  /** Removes a provider that the user has added, with its stored key. A default model of that provider goes too. */
  async removeProvider(name: string): Promise<void> {
    const { providers, savedModel = '' } = await this.choices();
    if (!providers.some((provider) => provider.name === name && provider.isRemovable)) {
      throw new VerbatimError('not_found', `You have added no provider "${name}".`);
    }

    const paths = providerName(savedModel) === name ? [['providers', name], ['model']] : [['providers', name]];
    await editConfig(
      this.#env,
      paths.map((path) => ({ path, value: '' })),
    );
    storeKey(this.#env, name, '');

    const remaining = await this.choices();
    if (remaining.providers.some((provider) => provider.name === name)) {
      throw new VerbatimError('config', `${name} is still set up in a profile, a patch or the project's config.`);
    }
  }

  /** Makes a model the default in `config.yaml`. */
  async setModel(model: string): Promise<void> {
    await this.#withModelSetup({}, ({ providers }) => {
      const isUnknown = model.includes('/') && !providers.some(({ name }) => name === providerName(model));
      if (isUnknown) throw new VerbatimError('usage', `There is no model provider "${providerName(model)}".`);
    });
    await editConfig(this.#env, [{ path: ['model'], value: model.trim() }]);
  }

  /** The address of `--base-url`, by the name of its provider. */
  async #givenAddresses(): Promise<Map<string, string>> {
    const { baseUrl, model } = this.#flags;
    if (!baseUrl) return new Map();

    this.#addressedModel ??= model ?? (await this.#withModelSetup({}, findDefaultModel));
    return new Map(this.#addressedModel ? [[providerName(this.#addressedModel), baseUrl]] : []);
  }

  async #savedModel(): Promise<string | undefined> {
    const layers = await loadUserLayers(this.#services.configLoader.sources, new FileTracker());
    return layers.findLast(({ value }) => value.model)?.value.model;
  }

  /** Reads the config anew, and runs the model plugins for as long as `use` takes. */
  async #withModelSetup<T>(chosen: ConfigChoice, use: (setup: ModelSetup) => T): Promise<Awaited<T>> {
    const { configLoader, credentialsIn } = this.#services;
    const { cwd, ssh, preset: presetName, profile, patch, trustProject } = { ...this.#flags, ...chosen };
    const choice = choiceOf(undefined, { cwd, ssh, preset: presetName, profile, patch });
    // Trust that a flag has given belongs to the folder of that launch.
    const trusted = configLoader.filesTrustedForRun(choice, trustProject && cwd === this.#flags.cwd);
    const config = await configLoader.resolve({ ...choice, otherSetups: false, trusted });
    const preset = config.layers.findLast(({ value }) => value.preset)?.value.preset ?? 'standard';

    return configLoader.withModels(config, (scope) => {
      const providers = scope.list(models).map(({ item }) => item);
      return use({ providers, credentials: credentialsIn(scope), defaults: config.defaults, preset });
    });
  }
}

function findDefaultModel({ defaults, providers, credentials }: ModelSetup): string | undefined {
  const hasDefault = defaults.model || firstChoices(providers, credentials).length === 1;
  return hasDefault ? defaultModel(defaults, providers, credentials) : undefined;
}

/** The address that the user has given for a provider. The provider's key may be for that address alone. */
function addressInSettings(name: string, settings: Settings): string | undefined {
  const isGiven = providerName(settings.model) === name && !settings.baseUrlVariable;
  return isGiven ? settings.baseUrl : undefined;
}

function describeProvider(provider: ModelProvider, credentials: Credentials): ProviderInfo {
  const { name, baseUrl, keyVariable, keyRequired, defaultModel, isCloud = false } = provider;
  return {
    name,
    baseUrl,
    keyVariable,
    keyRequired,
    defaultModel,
    isLocal: provider.localModels !== undefined,
    isCloud,
    isRemovable: provider.isConfigured === true && !Object.hasOwn(VENDORS, name),
    key: locateKey(provider, credentials),
    missingSetup: provider.missingSetup?.({ key: credentials.keyOf(provider), baseUrl }),
  };
}

function locateKey(provider: ModelProvider, credentials: Credentials): ProviderInfo['key'] {
  if (provider.fetchesKey) return 'command';
  const source = credentials.findKey(provider)?.source ?? 'none';
  // Like a key in the environment, one that a program has given comes before a stored key.
  return source === 'given' ? 'environment' : source;
}

function checkProviderChange(name: string, { key, baseUrl, endpoint, protocol }: ProviderChange): void {
  const config = { providers: { [name]: { baseUrl: baseUrl || undefined, endpoint: endpoint || undefined } } };
  parseLocated(configSchema, { value: config, at: () => 'Not saved' });

  // A protocol that no plugin supplies would keep every session from starting. A plugin's is set in the config file.
  if (protocol && !PROTOCOL_NAMES.some((builtIn) => builtIn === protocol.trim().toLowerCase())) {
    throw new VerbatimError('config', `Not saved: the protocol must be one of ${PROTOCOL_NAMES.join(', ')}.`);
  }

  if (key && !VALID_KEY.test(key.trim())) {
    throw new VerbatimError('usage', 'A key is up to 4,096 ASCII characters, with no space or line break.');
  }
}

function providerEdits(name: string, change: ProviderChange): ConfigEdit[] {
  // A provider that the user added cannot work without its address, so it is removed with the address.
  if (change.baseUrl === '' && !Object.hasOwn(VENDORS, name)) return [{ path: ['providers', name], value: '' }];

  const edits: ConfigEdit[] = [];
  for (const field of ['baseUrl', 'endpoint', 'protocol'] as const) {
    const value = change[field];
    if (value !== undefined) edits.push({ path: ['providers', name, field], value: value.trim() });
  }
  return edits;
}
