import type { Settings } from '../events/settings.js';
import type { Scope } from '../kernel/scope.js';
import type { Environment } from '../platform/files/home.js';
import type { Secrets } from '../platform/secrets.js';
import { type ModelProvider, models } from '../seams/model.js';
import { readStoredKeys } from './stored-keys.js';

/** API keys by provider name. */
export type Keys = Record<string, string | undefined>;

/** A provider's key, and where it was found. `token` is the provider's token variable. */
export interface FoundKey {
  key: string;
  source: 'given' | 'environment' | 'token' | 'stored';
}

/** One session's API keys, and the environments that are safe to hand to its programs. */
export class Credentials {
  readonly #givenKeys: Keys;
  readonly #storedKeys: Map<string, string>;
  readonly #env: Environment;
  readonly #secrets: Secrets;
  /** The names of the environment variables that tools do not get. */
  readonly #hiddenVariables = new Set<string>();

  /** Registers every key as a secret, including the keys of providers that the session does not use. */
  constructor(keys: Keys, env: Environment, providers: ModelProvider[], secrets: Secrets) {
    this.#givenKeys = keys;
    this.#storedKeys = readStoredKeys(env);
    this.#env = env;
    this.#secrets = secrets;

    for (const key of [...Object.values(keys), ...this.#storedKeys.values()]) secrets.add(key?.trim());
    for (const provider of providers) {
      const isSetUp = provider.isConfigured || keys[provider.name] || this.#storedKeys.has(provider.name);
      if (isSetUp) this.hide(secretVariablesOf(provider));
      else if (!provider.isSecondChoice) this.hide(keyVariablesOf(provider));
    }
  }

  /** Returns the credentials for the model providers that run in a scope. */
  static forScope(scope: Scope, keys: Keys, env: Environment, secrets: Secrets): Credentials {
    const providers = scope.list(models).map(({ item }) => item);
    return new Credentials(keys, env, providers, secrets);
  }

  /** Finds a provider's key: the one that the session was given, else the environment's, else the stored one. */
  readonly findKey = (provider: ModelProvider): FoundKey | undefined => {
    const given = this.#givenKeys[provider.name];
    if (given !== undefined) return found(given, 'given');
    if (provider.fetchesKey) return undefined;

    const inEnvironment = this.#environmentKey(provider);
    if (inEnvironment?.source === 'environment') return inEnvironment;
    return found(this.#storedKeys.get(provider.name), 'stored') ?? inEnvironment;
  };

  /** Returns a provider's key, wherever it is. */
  readonly keyOf = (provider: ModelProvider): string | undefined => this.findKey(provider)?.key;

  /** Returns the key that may be sent to the address in a session's settings. */
  keyFor(provider: ModelProvider, { baseUrl, baseUrlVariable }: Settings): string | undefined {
    if (baseUrlVariable) return this.#environmentKey(provider)?.key;

    // A token that is set beside a gateway's address is that gateway's, so the vendor itself must not get it.
    const key = this.findKey(provider);
    const isForGateway = key?.source === 'token' && this.addressInEnvironment(provider) !== undefined;
    return isForGateway && !baseUrl ? undefined : key?.key;
  }

  /** Returns what the provider's variable for a base URL holds. */
  addressInEnvironment(provider: ModelProvider): string | undefined {
    return this.#valueOf(provider.baseUrlVariable);
  }

  /** Returns the provider's secret variables that are set, and that tools still get. */
  visibleSecretsOf(provider: ModelProvider): string[] {
    return secretVariablesOf(provider).filter((name) => this.#valueOf(name) && !this.#hiddenVariables.has(name));
  }

  /** Keeps these variables from tools, and registers their values as secrets. */
  hide(variables: Iterable<string>): void {
    for (const name of variables) {
      this.#hiddenVariables.add(name);
      this.#secrets.add(this.#valueOf(name));
    }
  }

  /** Returns the variables that the user has chosen to pass on to programs, if they are set. */
  passedVariables(names: string[] = []): Record<string, string> {
    const variables = new Map<string, string>();
    for (const name of names) {
      const value = this.#env[name];
      if (value !== undefined) variables.set(name, value);
    }
    return Object.fromEntries(variables);
  }

  /** Returns the environment without the hidden variables, and without any other variable that holds a key. */
  toolEnvironment(): Record<string, string> {
    const variables = new Map<string, string>();
    for (const [name, value] of Object.entries(this.#env)) {
      if (value === undefined || this.#hiddenVariables.has(name) || this.#secrets.occurIn(value)) continue;
      variables.set(name, value);
    }
    return Object.fromEntries(variables);
  }

  #environmentKey({ keyVariable, tokenVariable }: ModelProvider): FoundKey | undefined {
    return found(this.#valueOf(keyVariable), 'environment') ?? found(this.#valueOf(tokenVariable), 'token');
  }

  #valueOf(variable: string | undefined): string | undefined {
    return (variable && this.#env[variable]?.trim()) || undefined;
  }
}

function found(text: string | undefined, source: FoundKey['source']): FoundKey | undefined {
  const key = text?.trim();
  return key ? { key, source } : undefined;
}

function keyVariablesOf({ keyVariable, usualKeyVariable }: ModelProvider): string[] {
  return [keyVariable, usualKeyVariable ?? keyVariable];
}

function secretVariablesOf(provider: ModelProvider): string[] {
  const { tokenVariable, secretVariables = [] } = provider;
  const tokenVariables = tokenVariable ? [tokenVariable] : [];
  return [...keyVariablesOf(provider), ...tokenVariables, ...secretVariables];
}
