import { dirname } from 'node:path';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { isObject } from '../../events/json.js';
import type { Mount } from '../../kernel/mounts.js';
import { checkRow, type Plugin } from '../../kernel/plugin.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { packageRoot } from '../../platform/package-files.js';
import type { FileTracker } from '../layers/file-tracker.js';
import type { Code } from '../layers/layer.js';
import { mergedConfig, type Row } from '../layers/merge.js';
import { isPath, resolveConfigPath } from '../layers/paths.js';
import { type BuiltInContext, findBuiltIn } from './built-ins.js';
import type { PluginModule } from './bundle-plugin.js';
import { loadPlugin, type PluginCache } from './load-plugin.js';
import { tidyRow } from './tidy-row.js';

/** A row that is ready to mount, with what the log records of its code. */
export interface PreparedRow extends Mount {
  from?: string;
  sha256?: string;
}

interface RowCode {
  plugin: Plugin;
  from: string;
  sha256?: string;
}

/**
 * Finds a row's code and checks its configuration, but starts nothing. Returns undefined for a built-in plugin that
 * would have nothing to do.
 */
export async function prepareRow(
  row: Row,
  context: BuiltInContext,
  tracker: FileTracker,
  cache?: PluginCache,
): Promise<PreparedRow | undefined> {
  const { id } = row;
  const config = mergedConfig(row);

  if (row.code) {
    const { plugin, from, sha256 } = await loadRowCode(row, row.code, context.env, tracker, cache);
    const tidied = tidyRow({ plugin, config });
    checkRow(tidied);
    return { id, fingerprint: JSON.stringify({ from, sha256, config }), row: tidied, from, sha256 };
  }

  const created = await findBuiltIn(id, row.server)?.create(context, isObject(config) ? config : undefined);
  if (!created) return undefined;
  const tidied = typeof created === 'function' ? created : tidyRow(created);
  if (typeof tidied !== 'function') checkRow(tidied);
  return { id, fingerprint: JSON.stringify({ config }), row: tidied };
}

/** Returns the plugin of a row that is not built in. A loaded plugin takes the row's id in place of its own. */
export async function loadRowCode(
  { id, origin }: Row,
  code: Code,
  env: Environment,
  tracker: FileTracker,
  cache?: PluginCache,
): Promise<RowCode> {
  if (code.kind === 'object') return { plugin: code.plugin, from: code.from };

  const module = code.kind === 'source' ? { source: code.source } : locateModule(code, env);
  const from = 'specifier' in module ? module.specifier : code.from;
  try {
    const { plugin, sha256 } = await loadPlugin(module, tracker, cache);
    return { plugin: { ...plugin, id }, from, sha256 };
  } catch (error) {
    const reason = messageOf(error).replace(/\.?$/, '.');
    throw new VerbatimError('plugin', `${origin}: Plugin ${id} cannot be loaded. ${reason}`);
  }
}

function locateModule({ from, folder }: Extract<Code, { kind: 'module' }>, env: Environment): PluginModule {
  const specifier = isPath(from) ? resolveConfigPath(from, folder, env) : from;
  // A global install of Verbatim has the other global packages beside it.
  const besideVerbatim = dirname(packageRoot());
  return { specifier, folders: [folder, resolveHome(env), besideVerbatim] };
}
