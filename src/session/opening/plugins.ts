import type { Composition, LayerLoader } from '../../config/composition/composition.js';
import { type Layer, layerFromConfig, layerFromOptions } from '../../config/layers/layer.js';
import { configSchema } from '../../config/layers/schema.js';
import { choiceOf, type SettingsChange } from '../../config/resolve-settings.js';
import { keysPath } from '../../config/stored-keys.js';
import type { Selection, Settings } from '../../events/settings.js';
import { parseLocated } from '../../platform/files/yaml-file.js';
import type { Adoption } from '../adoption.js';
import { SessionAccess } from '../model-access.js';
import type { SessionOptions } from '../options.js';
import type { Opening } from './opening.js';

/** How an error or `verbatim config` names the layer that a session's options make. */
const OPTIONS_LAYER = "The session's options";

export interface RequestedSettings {
  /** Nothing for a new top-level session. */
  current: Settings | undefined;
  change: SettingsChange;
  /** Present if the session was imported, and goes on for the first time. */
  adoption?: Adoption;
}

export interface SessionPlugins {
  composition: Composition;
  /** The layers for another preset, profile or patch. A child has none, since its plugins are its parent's. */
  layerLoaderFor?(selection: Selection): LayerLoader;
  access: SessionAccess;
}

/** Starts the plugins of a top-level session. A child gets those of its parent. */
export async function startPlugins(opening: Opening, requested: RequestedSettings): Promise<SessionPlugins> {
  const { services, placement, options } = opening;
  const { composition, layerLoaderFor } = placement.parent
    ? { composition: placement.parent.composition, layerLoaderFor: undefined }
    : await compose(opening, requested);
  await composition.refresh();

  const readCredentials = () => services.credentialsIn(composition.scope, options.keys);
  const access = new SessionAccess(composition, readCredentials, keysPath(services.configLoader.context.env));
  return { composition, layerLoaderFor, access };
}

async function compose({ services, options, cleanup }: Opening, { current, change }: RequestedSettings) {
  const { configLoader } = services;
  const choice = choiceOf(current, change);
  const cwd = options.projectFolder ?? choice.cwd;
  const trusted = configLoader.filesTrustedForRun({ cwd }, options.trustProject);
  const optionLayers = layersFromOptions(options);
  const layerLoaderFor = (selection: Selection) =>
    configLoader.layerLoader({ ...selection, cwd, trusted, optionLayers });

  const composition = await configLoader.openComposition(layerLoaderFor(choice), { cwd, trusted });
  cleanup.add('plugins', () => composition.dispose());
  return { composition, layerLoaderFor };
}

function layersFromOptions({ mcpServers, plugins, tools, without }: SessionOptions): Layer[] {
  const servers =
    mcpServers === undefined ? {} : parseLocated(configSchema, { value: { mcpServers }, at: () => OPTIONS_LAYER });
  return [layerFromConfig(OPTIONS_LAYER, servers), layerFromOptions(OPTIONS_LAYER, { plugins, tools, without })];
}
