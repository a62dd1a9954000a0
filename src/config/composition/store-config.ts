import { isAbsolute, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { valueToText } from '../../events/fields.js';
import { isObject } from '../../events/json.js';
import { defaultStorePath, type Environment, resolveHome } from '../../platform/files/home.js';
import { configErrorAt } from '../../platform/files/yaml-file.js';
import { IN_MEMORY } from '../../providers/store/sqlite/file.js';
import { type Change, type Layer, layerFromConfig } from '../layers/layer.js';
import { mergedConfig, type Row } from '../layers/merge.js';
import { findOrigin } from '../layers/values.js';

/** The id of the store's row. */
export const STORE_ROW = 'store';

const DEFAULT_FILE = 'sessions.db';
const URL_SCHEME = /^\w+:\/\//;
const URL_PASSWORD = /^[^:]*:\/\/[^:/]*:([^/]*)@/;

/** The options of a runtime that configure its store. */
export interface StoreOptions {
  /**
   * A SQLite file, a `postgres://` URL, or `:memory:` for a store that ends with the runtime.
   * The default is `$VERBATIM_STORE`, or else `sessions.db` in `$VERBATIM_HOME`.
   */
  store?: string;
  /** `power` makes each commit survive a power cut, and not only the death of the process. */
  durability?: 'process' | 'power';
}

/** Where the config puts the store. */
export interface StoreLocation {
  /** The absolute path of the SQLite file. For a store in memory it is the usual one, which a sandbox must still hide. */
  path: string;
  isInMemory: boolean;
  /** Present if the store is the built-in one on PostgreSQL. */
  url: string | undefined;
}

/** Makes the first layer of every config, which inserts the store's row. */
export function createStoreLayer(env: Environment, options: StoreOptions): Layer {
  const path = optionPath(env, options) ?? defaultStorePath(env);
  return layerFromConfig('built in', { plugins: [{ insert: STORE_ROW, config: { path } }] });
}

/** Returns the changes that the runtime's options and `$VERBATIM_STORE` make to the store's row. */
export function storeChanges(env: Environment, options: StoreOptions, origin: string): Change[] {
  const path = optionPath(env, options);
  const url = options.store ?? env.VERBATIM_STORE;

  const value: Record<string, string> = {};
  if (path) {
    value.path = path;
    // The empty text overrides a URL in the user's config.
    value.url = '';
  } else if (url) {
    value.url = url;
  }
  if (options.durability) value.durability = options.durability;

  if (Object.keys(value).length === 0) return [];
  return [{ verb: 'merge', id: STORE_ROW, origin, config: { value, at: () => origin } }];
}

/** Reads the store's location from its row. A relative path starts from `$VERBATIM_HOME`. */
export function locateStore(row: Row | undefined, env: Environment): StoreLocation {
  const config = row && mergedConfig(row);
  const { path = DEFAULT_FILE, url } = isObject(config) ? config : {};
  const isBuiltIn = row !== undefined && !row.code;
  if (isBuiltIn && typeof path !== 'string') {
    throw configErrorAt(findOrigin(row.configs, ['path']) ?? row.origin, "the store's path must be a text.");
  }
  const isInMemory = path === IN_MEMORY && !url;
  return {
    path: resolve(resolveHome(env), isInMemory ? DEFAULT_FILE : valueToText(path)),
    isInMemory,
    url: isBuiltIn && url ? valueToText(url) : undefined,
  };
}

/** Returns the row with the absolute path in its configuration, if it is the built-in store. */
export function withStorePath(row: Row, { path, isInMemory }: Omit<StoreLocation, 'url'>): Row {
  if (row.code || isInMemory) return row;
  return { ...row, configs: [...row.configs, { value: { path }, at: () => row.origin }] };
}

/** Lists what opens a PostgreSQL store. An agent that could read any of these could write to any log. */
export function storeSecrets(url: string, env: Environment): (string | undefined)[] {
  const password = url.match(URL_PASSWORD)?.[1] ?? '';
  return [url, password, percentDecode(password), env.PGPASSWORD];
}

function optionPath(env: Environment, { store }: StoreOptions): string | undefined {
  if ((store ?? env.VERBATIM_STORE) === IN_MEMORY) return IN_MEMORY;
  if (store !== undefined) return URL_SCHEME.test(store) ? undefined : resolve(store);
  // A relative path would name another store in each folder, and is more often a mistyped URL.
  return isAbsolute(env.VERBATIM_STORE ?? '') ? env.VERBATIM_STORE : undefined;
}
