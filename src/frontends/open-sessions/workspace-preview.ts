import type { Composition } from '../../config/composition/composition.js';
import { layerFromChanges } from '../../config/layers/layer.js';
import { choiceOf } from '../../config/resolve-settings.js';
import { LocalWorld } from '../../providers/world/local/local-world.js';
import type { Command } from '../../seams/commands.js';
import type { World } from '../../seams/world.js';
import { listCommands } from '../../session/commands.js';
import type { SessionOptions } from '../../session/options.js';
import type { SessionServices } from '../../session/services.js';
import { listFiles } from '../../tools/search/glob.js';

/** Typing a `/` must not start a server. */
const WITHOUT_MCP = layerFromChanges('a preview', [{ verb: 'disable', id: 'mcp' }]);

/** What can be named in a message. */
export interface Workspace {
  commands(): Promise<Command[]>;
  files(signal: AbortSignal): Promise<string[]>;
}

/**
 * What a session with some options would find in its workspace, read without opening the session.
 * A workspace on another machine shows nothing, since only a session connects to it.
 */
export class WorkspacePreview implements Workspace {
  readonly #configLoader: SessionServices['configLoader'];
  readonly #options: SessionOptions;

  constructor({ configLoader }: SessionServices, options: SessionOptions) {
    this.#configLoader = configLoader;
    this.#options = options;
  }

  commands(): Promise<Command[]> {
    return this.#list(async (world, { scope }) => (await listCommands(scope, world)).map(({ item }) => item));
  }

  files(signal: AbortSignal): Promise<string[]> {
    return this.#list((world, { config }) => {
      const deny = [this.#options.deny, config.defaults.permissions?.deny].flatMap((rules) => rules ?? []);
      return listFiles({ world, rights: { sandbox: 'off', deny }, signal });
    });
  }

  async #list<T>(read: (world: World, composition: Composition) => Promise<T[]>): Promise<T[]> {
    const loader = this.#configLoader;
    const choice = choiceOf(undefined, this.#options);
    const { cwd } = choice;
    if (!cwd) return [];

    const trusted = loader.filesTrustedForRun(choice, this.#options.trustProject);
    const loadLayers = loader.layerLoader({ ...choice, trusted });
    const composition = await loader.openComposition(async (tracker) => [...(await loadLayers(tracker)), WITHOUT_MCP], {
      cwd,
      trusted,
    });
    const { HOME = '', PATH = '' } = loader.sources.env;
    const env = { HOME, PATH };
    const world = new LocalWorld(cwd, env);
    try {
      await composition.enterWorkspace({ world, env, isLocal: true, hasLocalPaths: true });
      return await read(world, composition);
    } finally {
      await Promise.all([world.close(), composition.dispose()]);
    }
  }
}
