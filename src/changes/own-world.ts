import { randomUUID } from 'node:crypto';
import type { ConfigLoader } from '../config/composition/config-loader.js';
import { defaultSandbox } from '../config/layers/schema.js';
import type { Settings } from '../events/settings.js';
import { Scope } from '../kernel/scope.js';
import { guardedWorld } from '../permissions/guarded-world.js';
import { resolveHome } from '../platform/files/home.js';
import { standardWorlds } from '../providers/world/plugin.js';
import { type World, type WorldPlace, worlds } from '../seams/world.js';

/** Git needs no more of the environment than this. */
const GIT_VARIABLES = ['PATH', 'HOME', 'XDG_CONFIG_HOME'];

/** Opens a world with no session, for as long as `use` takes. */
export async function withWorld<T>(
  { sources, context }: ConfigLoader,
  place: Pick<WorldPlace, 'cwd' | 'env' | 'rights'>,
  use: (world: World) => Promise<T>,
): Promise<T> {
  const scope = new Scope();
  await scope.mount([{ plugin: standardWorlds({ verbatimHome: resolveHome(sources.env), store: context.storePath }) }]);
  const world = guardedWorld(scope.get(worlds).open({ ...place, passed: {}, tree: randomUUID() }), place.rights);
  try {
    await world.ready();
    return await use(world);
  } finally {
    await world.close();
    await scope.dispose();
  }
}

/**
 * Opens a read-only sandbox in which git can run. There is no sandbox if the session's settings have it off. Where
 * those are not `trusted`, the user's default decides.
 */
export function withReadOnlyWorld<T>(
  configLoader: ConfigLoader,
  { cwd, trusted }: { cwd: string; trusted: Settings | undefined },
  use: (world: World) => Promise<T>,
): Promise<T> {
  const { sources, defaults } = configLoader;
  const isOff = (trusted?.sandbox ?? defaultSandbox(sources.env, defaults)) === 'off';
  const env = Object.fromEntries(GIT_VARIABLES.map((name) => [name, sources.env[name] ?? '']));
  return withWorld(configLoader, { cwd, env, rights: { sandbox: isOff ? 'off' : 'read-only' } }, use);
}
