import { existsSync } from 'node:fs';
import type { ReplayPolicy } from '../../kernel/plugin.js';
import { Scope } from '../../kernel/scope.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { Secrets } from '../../platform/secrets.js';
import { maskStoredLogins } from '../../plugins/mcp/oauth/logins.js';
import { ProviderPool } from '../../providers/model/provider-pool.js';
import { type Store, store } from '../../seams/store.js';
import { EarlierReads } from '../imported/earlier-reads.js';
import { FileTracker } from '../layers/file-tracker.js';
import { type Layer, layerFromOptions, type PluginOptions, readOtherSetups } from '../layers/layer.js';
import { loadLayers, loadUserLayers, type RuntimeSources, type SessionSources } from '../layers/load-layers.js';
import { mergeLayers, type ResolvedConfig, type Row } from '../layers/merge.js';
import { ParsedFiles } from '../layers/parsed-files.js';
import { isActionTrusted, type ProjectTrust, trustablePaths } from '../layers/project.js';
import type { Config, Defaults } from '../layers/schema.js';
import { maskListedKeys } from '../servers/listed-keys.js';
import { type BuiltInContext, findBuiltIn, isBuiltIn } from './built-ins.js';
import { checkProtocols } from './check-protocols.js';
import { Composition, type LayerLoader } from './composition.js';
import { toPublicError } from './plugin-errors.js';
import { loadRowCode, prepareRow } from './prepare.js';
import { checkEssentials, mountableRows } from './rows.js';
import {
  createStoreLayer,
  locateStore,
  STORE_ROW,
  type StoreOptions,
  storeChanges,
  storeSecrets,
  withStorePath,
} from './store-config.js';

const OPTIONS_LAYER = "The runtime's options";

/** The options of a runtime that bear on its config. */
export interface ConfigOptions extends PluginOptions, StoreOptions {
  /** A config that takes the place of `config.yaml` in `$VERBATIM_HOME`. */
  config?: Config;
  /** @internal What `otherSetups` is where nothing sets it. The front ends for people make it true. */
  otherSetupsByDefault?: boolean;
}

/** Tells how a replay must treat the plugin with an id. */
export type ReplayPolicies = (id: string) => ReplayPolicy;

/** Loads a runtime's config, and opens what the config describes: the one store, and a composition for each tree. */
export class ConfigLoader {
  /** The scope that holds the store. Each composition is a child of it. */
  readonly rootScope = new Scope();
  readonly sources: RuntimeSources;
  readonly context: BuiltInContext;
  /** The defaults in the user's own config, as they were when the runtime started. */
  readonly defaults: Defaults;
  /** Present if the store is PostgreSQL. */
  readonly storeUrl: string | undefined;
  /** Whoever runs sessions closes this after them. */
  readonly providerPool: ProviderPool;
  readonly #storeRow: Row | undefined;

  private constructor(runtimeSources: RuntimeSources, { defaults, rows }: ResolvedConfig) {
    const { env } = runtimeSources;
    this.sources = runtimeSources;
    this.defaults = defaults;
    const storeRow = rows.find(({ disabledAt }) => !disabledAt);

    const location = locateStore(storeRow, env);
    const { path, url } = location;
    const secrets = new Secrets();
    if (url) {
      for (const secret of storeSecrets(url, env)) secrets.add(secret);
    }
    maskStoredLogins(env, secrets);
    this.#storeRow = storeRow && withStorePath(storeRow, location);
    this.storeUrl = url;
    this.context = { env, secrets, storePath: path, keepsFiles: !location.isInMemory };
    this.providerPool = new ProviderPool(this.context);
  }

  /** Reads the user's config, and starts nothing. */
  static async read(env: Environment, options: ConfigOptions = {}): Promise<ConfigLoader> {
    const storeLayer = createStoreLayer(env, options);
    const optionsLayer = layerFromOptions(OPTIONS_LAYER, options);
    optionsLayer.changes.unshift(...storeChanges(env, options, OPTIONS_LAYER));
    const { config, otherSetupsByDefault } = options;
    const sources = { env, config, userFiles: new ParsedFiles(), storeLayer, optionsLayer, otherSetupsByDefault };

    // The other rows depend on a session's preset, so only the store and the defaults can be resolved now.
    const userLayers = await loadUserLayers(sources, new FileTracker());
    const layers = [storeLayer, ...userLayers, optionsLayer].map(keepStoreChanges);
    return new ConfigLoader(sources, mergeLayers(layers, isBuiltIn));
  }

  /** Starts the store's plugin in the root scope. */
  async openStore(): Promise<Store> {
    await this.#mount(this.rootScope, this.#storeRow ? [this.#storeRow] : []);
    if (!this.rootScope.find(store)) await this.rootScope.dispose();
    try {
      return this.rootScope.get(store);
    } catch (error) {
      throw toPublicError(error);
    }
  }

  /** Starts the plugins of one tree of agents. */
  openComposition(layerLoader: LayerLoader, trust: ProjectTrust = {}): Promise<Composition> {
    const home = resolveHome(this.sources.env);
    const isTrusted = (path: string, action: string) => isActionTrusted(home, trust, path, action);
    const context = { ...this.context, isTrusted, providerPool: this.providerPool };
    return Composition.open(this.rootScope, context, layerLoader);
  }

  /** Returns the files that `trustProject` covers: the project's config files that exist now. */
  filesTrustedForRun({ cwd }: Pick<SessionSources, 'cwd'>, trustProject: boolean | undefined): string[] {
    if (!trustProject || !cwd) return [];
    return trustablePaths(this.sources.env, cwd).filter((path) => existsSync(path));
  }

  /** Returns the function that reads a session's layers. A reload keeps what the first load made of `otherSetups`. */
  layerLoader(session: SessionSources): LayerLoader {
    let { otherSetups } = session;
    const earlierReads = new EarlierReads();
    return async (tracker) => {
      const layers = await this.#loadLayers({ ...session, otherSetups, earlierReads }, tracker);
      otherSetups = readOtherSetups(layers);
      return layers;
    };
  }

  /** Reads and merges a session's layers. No plugin is loaded. */
  async resolve(session: SessionSources, tracker = new FileTracker()): Promise<ResolvedConfig> {
    return mergeLayers(await this.#loadLayers(session, tracker), isBuiltIn);
  }

  async #loadLayers(session: SessionSources, tracker: FileTracker): Promise<Layer[]> {
    const layers = await loadLayers(this.sources, session, tracker);
    maskListedKeys(layers, this.sources.env, this.context.secrets);
    return layers;
  }

  /** Loads each row's code and checks its configuration, but starts no plugin. */
  async check({ rows }: ResolvedConfig): Promise<void> {
    const mountable = mountableRows(rows);
    try {
      for (const row of mountable) await prepareRow(row, this.context, new FileTracker());
      // What a user's plugin provides is known only once it runs, so here it may provide anything.
      checkEssentials(rows, (name) => mountable.some(({ id, code }) => id === name || code));
      if (!mountable.some(({ code }) => code)) checkProtocols(rows, []);
    } catch (error) {
      throw toPublicError(error, rows);
    }
  }

  /**
   * Loads these rows' code to read their replay policies, but starts no plugin. An id whose plugin declares none, or is
   * not among the rows, has the policy of the built-in row with that id.
   */
  async replayPolicies(rows: Row[]): Promise<ReplayPolicies> {
    const declared = new Map<string, ReplayPolicy | undefined>();
    for (const row of rows) {
      if (!row.code) continue;
      const { plugin } = await loadRowCode(row, row.code, this.sources.env, new FileTracker());
      declared.set(row.id, plugin?.replay);
    }
    return (id) => declared.get(id) ?? findBuiltIn(id)?.replay ?? {};
  }

  /** Runs `use` with only the built-in row of the model providers mounted. */
  withModels<T>({ rows }: ResolvedConfig, use: (scope: Scope) => T): Promise<Awaited<T>> {
    const modelRows = mountableRows(rows).filter(({ id }) => id === 'models');
    return this.#withRows(modelRows, use);
  }

  /** Mounts these rows in a scope of their own, with no session and no store, until `use` has finished. */
  async #withRows<T>(rows: Row[], use: (scope: Scope) => T): Promise<Awaited<T>> {
    const scope = new Scope();
    try {
      await this.#mount(scope, rows);
      return await use(scope);
    } finally {
      await scope.dispose();
    }
  }

  async #mount(scope: Scope, rows: Row[]): Promise<void> {
    try {
      const prepared = await Promise.all(rows.map((row) => prepareRow(row, this.context, new FileTracker())));
      // Only a row that needs a workspace is lazy, and there is no workspace here.
      const pluginRows = prepared.map((mount) => mount?.row).filter((row) => typeof row === 'object');
      await scope.mount(pluginRows);
    } catch (error) {
      throw toPublicError(error, rows);
    }
  }
}

function keepStoreChanges(layer: Layer): Layer {
  return { ...layer, changes: layer.changes.filter(({ id }) => id === STORE_ROW) };
}
