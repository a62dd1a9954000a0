import { type BuiltInContext, loopPlugin } from '../../config/composition/built-ins.js';
import type { Composition } from '../../config/composition/composition.js';
import { loadRowCode } from '../../config/composition/prepare.js';
import { mountableRows } from '../../config/composition/rows.js';
import { FileTracker } from '../../config/layers/file-tracker.js';
import type { PluginOptions } from '../../config/layers/layer.js';
import { mergedConfig } from '../../config/layers/merge.js';
import type { Plugin, PluginContext, PluginRow } from '../../kernel/plugin.js';
import type { Scope } from '../../kernel/scope.js';
import { resolveHome } from '../../platform/files/home.js';
import { standardWorlds } from '../../providers/world/plugin.js';
import { models } from '../../seams/model.js';
import { protocols } from '../../seams/protocol.js';

/**
 * Gives the options that cut a composition down to the standard loop and what it takes to reach one provider.
 * Everything that could show the model something of the user's, or start one of their programs, is left out.
 */
export async function isolate(
  { scope, config }: Composition,
  { env, storePath }: BuiltInContext,
  provider: string,
): Promise<PluginOptions> {
  const needed = findSuppliers(scope, provider);
  const rows = mountableRows(config.rows);

  const suppliers: PluginRow[] = [];
  for (const row of rows) {
    if (!row.code || !needed.has(row.id)) continue;
    const { plugin } = await loadRowCode(row, row.code, env, new FileTracker());
    suppliers.push({ plugin: withOnlyModels(plugin), config: mergedConfig(row) });
  }

  const worlds = standardWorlds({ verbatimHome: resolveHome(env), store: storePath });
  return {
    without: rows.map(({ id }) => id).filter((id) => !needed.has(id)),
    plugins: [loopPlugin, worlds, ...suppliers],
  };
}

/** The ids of the plugins that supply the provider or any protocol, and of the built-in providers, which one may wrap. */
function findSuppliers(scope: Scope, provider: string): Set<string> {
  const providers = scope.list(models).filter(({ item }) => item.name === provider);
  const suppliers = [...providers, ...scope.list(protocols)].map(({ plugin }) => plugin);
  return new Set(['models', ...suppliers]);
}

/** A user's plugin may add instructions, tools or hooks beside its model. Those additions are dropped. */
function withOnlyModels(plugin: Plugin): Plugin {
  const keptRegistries = [models.registry, protocols.registry];
  return {
    ...plugin,
    setup(context) {
      const add: PluginContext['add'] = (registry, item) => {
        if (keptRegistries.includes(registry.registry)) context.add(registry, item);
      };
      return plugin.setup({ ...context, add });
    },
  };
}
