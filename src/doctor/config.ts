import { ConfigLoader } from '../config/composition/config-loader.js';
import { FileTracker } from '../config/layers/file-tracker.js';
import type { ResolvedConfig } from '../config/layers/merge.js';
import { configPath, type Defaults } from '../config/layers/schema.js';
import { messageOf } from '../events/errors.js';
import { providerName } from '../events/model-name.js';
import { type Environment, resolveHome } from '../platform/files/home.js';
import type { ModelProvider } from '../seams/model.js';
import type { Check, Finding } from './check.js';

/** The config that the other checks work with, and the check of the config itself. */
export interface LoadedConfig {
  configLoader: ConfigLoader;
  resolved: ResolvedConfig;
  check: Check;
}

/** Loads the config as a run in the current folder would. If that fails, an empty config lets the other checks go on. */
export async function checkConfig(env: Environment): Promise<LoadedConfig> {
  try {
    const configLoader = await ConfigLoader.read(env, { otherSetupsByDefault: true });
    const tracker = new FileTracker();
    const resolved = await configLoader.resolve({ cwd: process.cwd() }, tracker);
    await configLoader.check(resolved);
    return { configLoader, resolved, check: { name: 'config', ...describeConfigFiles(env, tracker) } };
  } catch (error) {
    const configLoader = await ConfigLoader.read(env, { config: {} });
    const resolved = await configLoader.resolve({});
    return { configLoader, resolved, check: { name: 'config', status: 'failed', detail: messageOf(error) } };
  }
}

function describeConfigFiles(env: Environment, tracker: FileTracker): Finding {
  if (tracker.notices.length > 0) return { status: 'warning', detail: tracker.notices.join(' ') };
  if (tracker.used.size > 0) return { status: 'ok', detail: [...tracker.used].join(', ') };
  return { status: 'absent', detail: `There is no ${configPath(resolveHome(env))}.` };
}

/** Returns a warning if the config has settings for a model whose provider does not exist. */
export function checkModelSettings(
  env: Environment,
  defaults: Defaults,
  providers: ModelProvider[],
): Check | undefined {
  const hasProvider = (model: string) => providers.some(({ name }) => name === providerName(model));
  const model = Object.keys(defaults.models ?? {}).find((name) => !hasProvider(name));
  if (!model) return undefined;

  const detail = `${configPath(resolveHome(env))} describes ${model}, but there is no such provider.`;
  return { name: 'config', status: 'warning', detail };
}
