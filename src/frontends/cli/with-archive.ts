import { ConfigLoader } from '../../config/composition/config-loader.js';
import type { UserPlugins } from '../../config/composition/user-plugins.js';
import { configPath } from '../../config/layers/schema.js';
import type { Prices } from '../../events/usage.js';
import { resolveHome } from '../../platform/files/home.js';
import { normalizeLineEndings, readOptionalTextFile } from '../../platform/files/text-file.js';
import { parseUnlessTooDeep } from '../../platform/yaml.js';
import { type Archive, configuredPrices, createArchive } from '../../runtime/archive.js';
import type { Store } from '../../seams/store.js';
import { report } from './output/terminal.js';
import { openConfiguredPlugins } from './user-plugins.js';

/** The work of a command on the logs. It gives the exit code. */
type ArchiveWork = (archive: Archive, store: Store, prices: Prices) => Promise<number>;

const VERBS_THAT_CHANGE_A_ROW: unknown[] = ['replace', 'merge', 'disable'];

/**
 * Opens the store. Other plugins start only for an import, or for a log that needs a plugin's codec.
 * A config that leaves the store alone is not read, so that a fault in it does not keep the user from the logs.
 */
export async function withArchive(work: ArchiveWork): Promise<number> {
  const options = (await mayMoveStore()) ? {} : { config: {} };
  return withStoreOf(await ConfigLoader.read(process.env, options), work);
}

/** Like `withArchive`, but always reads the config, which holds the user's own prices. */
export async function withPricedArchive(work: ArchiveWork): Promise<number> {
  return withStoreOf(await ConfigLoader.read(process.env), work);
}

async function withStoreOf(configLoader: ConfigLoader, work: ArchiveWork): Promise<number> {
  const store = await configLoader.openStore();
  try {
    const archive = createArchive(() => store, {
      defaults: configLoader.defaults,
      env: process.env,
      openPlugins: openPluginsOrWarn,
    });
    return await work(archive, store, configuredPrices(configLoader.defaults));
  } finally {
    await configLoader.rootScope.dispose();
  }
}

/** The warning is printed here, so the archive need not repeat it. */
async function openPluginsOrWarn(): Promise<UserPlugins> {
  const { warning, ...plugins } = await openConfiguredPlugins();
  if (warning) report(`Warning: ${warning}`);
  return plugins;
}

/** Says whether the user's config changes the row `store`, or mentions the store and is too broken to tell. */
async function mayMoveStore(): Promise<boolean> {
  const text = readConfigText();
  // Most configs never mention the store, and need not wait for the YAML library to load.
  if (!text.includes('store')) return false;

  const yaml = await import('yaml');
  const document = parseUnlessTooDeep(yaml, text);
  if (!document || document.errors.length > 0) return true;

  const scalarValue = (node: unknown) => {
    const target = yaml.isAlias(node) ? node.resolve(document) : node;
    return yaml.isScalar(target) ? target.value : undefined;
  };
  let changesStore = false;
  yaml.visit(document, {
    Pair(_index, { key, value }) {
      changesStore ||= VERBS_THAT_CHANGE_A_ROW.includes(scalarValue(key)) && scalarValue(value) === 'store';
    },
  });
  return changesStore;
}

function readConfigText(): string {
  try {
    return normalizeLineEndings(readOptionalTextFile(configPath(resolveHome(process.env))) ?? '');
  } catch {
    return '';
  }
}
