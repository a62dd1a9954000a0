import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scope } from '../../kernel/scope.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import type { Secrets } from '../../platform/secrets.js';
import type { CreatorHost } from '../../plugins/creator/plugin.js';
import { listLayerNames } from '../layers/catalog.js';
import type { ResolvedConfig } from '../layers/merge.js';
import { BUNDLES } from '../layers/presets.js';
import { describeConfig } from '../report/describe.js';
import { isBuiltIn } from './built-ins.js';
import { listContributions } from './contributions.js';

/** The source of each plugin that the agent has written, by id. */
export type AgentPlugins = ReadonlyMap<string, string>;

/** The part of a composition that creator mode works on. */
interface EditableComposition {
  scope: Scope;
  config(): ResolvedConfig;
  agentPlugins(): AgentPlugins;
  setAgentPlugins(plugins: AgentPlugins): Promise<void>;
}

/** Returns what creator mode may do to a composition: add plugins and remove its own, but change no other row. */
export function createCreatorHost(composition: EditableComposition, env: Environment, secrets: Secrets): CreatorHost {
  const { scope } = composition;
  return {
    inspect() {
      const rows = describeConfig(composition.config(), secrets).config.plugins as Record<string, object>;
      return scope.runningPlugins().map(({ id }) => ({ id, ...rows[id], adds: listContributions(scope, id) }));
    },

    async mount(id, source) {
      if (isBuiltIn(id)) throw new Error(`${id} is the id of a built-in plugin. Choose another.`);
      const plugins = new Map(composition.agentPlugins());
      plugins.set(id, source);
      await composition.setAgentPlugins(plugins);
    },

    async unmount(id) {
      const plugins = new Map(composition.agentPlugins());
      if (!plugins.has(id)) {
        const mounted = [...plugins.keys()].join(', ') || 'nothing so far';
        throw new Error(`You can unmount only what you have mounted: ${mounted}.`);
      }
      plugins.delete(id);
      await composition.setAgentPlugins(plugins);
    },

    save: (name, base) => savePreset(name, base, composition.agentPlugins(), env),
  };
}

/** Writes a preset of the user's, with its plugins in a folder beside it, and returns the preset's file. */
async function savePreset(name: string, base: string, plugins: AgentPlugins, env: Environment): Promise<string> {
  const pluginFolder = join(resolveHome(env), 'presets', name);
  const presetFile = `${pluginFolder}.yaml`;
  const bases = listLayerNames('preset', env);
  if (name in BUNDLES || existsSync(presetFile) || existsSync(pluginFolder)) {
    throw new Error(`The name ${name} is taken.`);
  }
  if (!bases.includes(base)) {
    throw new Error(`There is no preset "${base}" to build on. There are: ${bases.join(', ')}.`);
  }
  if (plugins.size === 0) throw new Error('You have no plugin mounted, so there is nothing to save.');

  mkdirSync(pluginFolder, { recursive: true, mode: 0o700 });
  for (const [id, source] of plugins) writeFileSync(join(pluginFolder, `${id}.ts`), source);

  const { stringify } = await import('yaml');
  const inserts = [...plugins.keys()].map((id) => ({ insert: id, from: `./${name}/${id}.ts` }));
  writeFileSync(presetFile, stringify({ bundles: [base], plugins: inserts }), { flag: 'wx' });
  return presetFile;
}
