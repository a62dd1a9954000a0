import { statSync } from 'node:fs';
import { type Borrowed, SharedPool } from '../../platform/shared-pool.js';
import type { ModelProvider } from '../../seams/model.js';
import type { ModelProtocol } from '../../seams/protocol.js';
import { cloudVendors } from './clouds/vendors.js';
import type { VendorRow } from './config.js';
import { type ConfiguredVendor, configureVendor } from './configured-vendor.js';
import type { ProviderContext } from './context.js';
import { keptFilePath } from './facts/kept-files.js';
import { HttpClient } from './http.js';
import { ollamaBaseUrl } from './local-servers/ollama.js';
import { PROTOCOLS } from './protocols/built-in.js';
import { findProtocol } from './protocols/find-protocol.js';
import { createProvider } from './provider.js';
import type { Vendor } from './vendor.js';
import { VENDORS } from './vendors.js';

/** What a runtime gives its providers. */
export type ProviderOptions = Pick<ProviderContext, 'env' | 'secrets' | 'keepsFiles'>;

type VendorRows = Record<string, VendorRow>;

/**
 * Lets the sessions of a runtime share their providers, if their configs say the same of them. They then share
 * connections, fetched credentials and lists of models.
 */
export class ProviderPool {
  readonly #options: ProviderOptions;
  readonly #sets = new SharedPool<ProviderSet>();
  /** The set that was asked for last stays open between sessions. */
  #latest: Borrowed<ProviderSet> | undefined;

  constructor(options: ProviderOptions) {
    this.#options = options;
  }

  /** Gives the providers for the config's `providers`. They are made anew once a list of models or prices has changed. */
  async borrow(rows: VendorRows): Promise<Borrowed<ProviderSet>> {
    const key = [rows, this.#listsChangedAt()];
    const create = () => new ProviderSet(this.#options, rows);
    const borrowed = this.#sets.borrow(key, create);

    const previous = this.#latest;
    this.#latest = this.#sets.borrow(key, create);
    await previous?.release();
    return borrowed;
  }

  /** A set that a session still uses is closed when that session gives it back. */
  async close(): Promise<void> {
    const latest = this.#latest;
    this.#latest = undefined;
    await latest?.release();
  }

  #listsChangedAt(): number | undefined {
    try {
      return statSync(keptFilePath(this.#options.env, ''), { throwIfNoEntry: false })?.mtimeMs;
    } catch {
      // A folder that cannot be looked at has no list that could be read.
      return undefined;
    }
  }
}

/** A provider for each built-in vendor and for each vendor in the config. */
export class ProviderSet {
  readonly #closing = new AbortController();
  readonly #context: ProviderContext;
  readonly #vendors = new Map<string, ConfiguredVendor>();
  readonly #providers = new Map<string, ModelProvider>();

  constructor(options: ProviderOptions, rows: VendorRows) {
    const { env, secrets, keepsFiles } = options;
    this.#context = { env, secrets, keepsFiles, client: new HttpClient(env), closed: this.#closing.signal };

    const builtIn = builtInVendors(this.#context, rows);
    const configured = new Map(Object.entries(rows));
    for (const name of new Set([...builtIn.keys(), ...configured.keys()])) {
      this.#vendors.set(name, configureVendor(name, builtIn.get(name), configured.get(name), env));
    }
  }

  /** Gives the providers for one session. A provider on a plugin's protocol is that session's own, as the plugin is. */
  providers(listProtocols: () => ModelProtocol[]): ModelProvider[] {
    return [...this.#vendors].map(([name, vendor]) => {
      const shared = this.#providers.get(name);
      if (shared) return shared;

      const provider = createProvider(name, vendor, findProtocol(vendor.protocol, listProtocols), this.#context);
      if (Object.hasOwn(PROTOCOLS, vendor.protocol)) this.#providers.set(name, provider);
      return provider;
    });
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#context.client.close();
  }
}

/** Returns the built-in vendors, with Ollama at the address that OLLAMA_HOST gives. */
function builtInVendors(context: ProviderContext, rows: VendorRows): Map<string, Vendor> {
  const vendors = new Map<string, Vendor>(Object.entries({ ...VENDORS, ...cloudVendors(context, rows) }));
  const ollama = vendors.get('ollama');
  const ollamaUrl = ollamaBaseUrl(context.env.OLLAMA_HOST);
  if (ollama && ollamaUrl) vendors.set('ollama', { ...ollama, baseUrl: ollamaUrl });
  return vendors;
}
