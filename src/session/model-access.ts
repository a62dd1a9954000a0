import type { Composition } from '../config/composition/composition.js';
import type { Credentials } from '../config/credentials.js';
import { changedAddressWarning, whyAddressIsIgnored, withEnvironmentAddress } from '../config/environment-address.js';
import { FileTracker } from '../config/layers/file-tracker.js';
import type { SettingsChange } from '../config/resolve-settings.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { providerName } from '../events/model-name.js';
import type { Settings } from '../events/settings.js';
import type { Headers } from '../projections/session/header.js';
import { type ModelProvider, models } from '../seams/model.js';

/** How one session reaches its models: with which key, at which address, and what its tools must then not see. */
export class SessionAccess {
  readonly #composition: Composition;
  readonly #readCredentials: () => Credentials;
  readonly #keysFile: string;
  /** The variables that are kept from tools only because the session has used their provider. */
  readonly #usedVariables = new Set<string>();

  constructor(composition: Composition, readCredentials: () => Credentials, keysFile: string) {
    this.#keysFile = keysFile;
    this.#composition = composition;
    this.#readCredentials = readCredentials;
  }

  /** A number that grows when tools must lose a variable that they had. */
  get environmentVersion(): number {
    return this.#usedVariables.size;
  }

  /** Read each time, because a reload may name other providers and other variables. */
  credentials(): Credentials {
    const credentials = this.#readCredentials();
    credentials.hide(this.#usedVariables);
    for (const provider of this.#providersOfConfiguredModels()) {
      credentials.hide(credentials.visibleSecretsOf(provider));
    }
    return credentials;
  }

  /** Returns the key for a step with these settings. From now on the provider counts as used. */
  keyOf(provider: ModelProvider, settings: Settings): string | undefined {
    const credentials = this.credentials();
    for (const name of credentials.visibleSecretsOf(provider)) this.#usedVariables.add(name);
    credentials.hide(this.#usedVariables);
    return credentials.keyFor(provider, settings);
  }

  /** Gives a tracker that goes stale once the user has stored or removed a key. */
  trackStoredKeys(): FileTracker {
    const tracker = new FileTracker();
    tracker.watch(this.#keysFile);
    return tracker;
  }

  /** Names the source of a provider's key, unless that is the environment. */
  describeKeySource(provider: ModelProvider): string | undefined {
    const source = this.credentials().findKey(provider)?.source;
    const isOutsideEnvironment = source === 'stored' || source === 'given';
    return isOutsideEnvironment ? `the key that was ${source} for ${provider.name}` : undefined;
  }

  /** Adds the environment's address, if the session begins to use its provider. `headers` are those logged so far. */
  withAddress(settings: Settings, headers: Headers | undefined): Settings {
    const provider = this.#providerOf(settings.model);
    if (!provider?.baseUrlVariable || !isNewToSession(provider, headers)) return settings;
    return withEnvironmentAddress(settings, provider, this.credentials());
  }

  /** Tells the user what has become of the environment's address. `before` are the settings that these replace. */
  logAddress(log: LogWriter, settings: Settings, before: Settings | undefined): void {
    const { model, baseUrl, baseUrlVariable } = settings;
    const provider = this.#providerOf(model);
    const hasSameServer = before && providerName(before.model) === providerName(model) && before.baseUrl === baseUrl;
    if (!provider?.baseUrlVariable || hasSameServer) return;

    if (baseUrlVariable) {
      const text = `Requests go to ${baseUrl}, the address in ${baseUrlVariable}.`;
      log.append({ type: 'session/noted', source: 'core', data: { text } });
    }
    const warning = baseUrl ? undefined : whyAddressIsIgnored(provider, this.credentials());
    if (warning) log.append({ type: 'session/warned', source: 'core', data: { text: warning } });
  }

  /** What the user should know of the address with which a session opens. */
  addressWarnings(settings: Settings): string[] {
    const provider = settings.baseUrlVariable ? this.#providerOf(settings.model) : undefined;
    const warning = provider && changedAddressWarning(settings, provider, this.credentials());
    return warning ? [warning] : [];
  }

  #providersOfConfiguredModels(): ModelProvider[] {
    const { model, models: entries = {} } = this.#composition.config.defaults;
    const configuredModels = model ? [model, ...Object.keys(entries)] : Object.keys(entries);
    const names = new Set(configuredModels.map(providerName));
    return [...names].flatMap((name) => this.#providerNamed(name) ?? []);
  }

  #providerOf(model: string): ModelProvider | undefined {
    return this.#providerNamed(providerName(model));
  }

  #providerNamed(name: string): ModelProvider | undefined {
    return this.#composition.scope.list(models).find(({ item }) => item.name === name)?.item;
  }
}

/** A session that goes back to a provider also goes back to the address that it was given for that provider. */
export function withEarlierAddress(change: SettingsChange, headers: Headers | undefined): SettingsChange {
  const currentModel = headers?.configured?.data.settings.model;
  if (!currentModel || !change.model || change.baseUrl !== undefined) return change;

  const provider = providerName(change.model);
  const baseUrl = provider === providerName(currentModel) ? undefined : headers.givenAddresses.get(provider);
  return baseUrl ? { ...change, baseUrl } : change;
}

/** An enqueued session has settings before any worker has run it, so the last request counts as well. */
function isNewToSession({ name }: ModelProvider, headers: Headers | undefined): boolean {
  const model = headers?.configured?.data.settings.model;
  const isInSettings = model !== undefined && providerName(model) === name;
  const hasBeenAsked = headers?.latest?.data.route.provider === name;
  return !isInSettings || !hasBeenAsked;
}
