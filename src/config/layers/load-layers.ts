import { join } from 'node:path';
import { VerbatimError } from '../../events/errors.js';
import type { Selection } from '../../events/settings.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { configErrorAt, parseLocated } from '../../platform/files/yaml-file.js';
import type { EarlierReads } from '../imported/earlier-reads.js';
import { loadImportedRules } from '../imported/imported-layers.js';
import { withServers } from '../servers/server-layers.js';
import { LayerCatalog } from './catalog.js';
import type { FileTracker } from './file-tracker.js';
import { type Layer, layerFromConfig, readOtherSetups } from './layer.js';
import { readLayerFile } from './layer-file.js';
import type { ParsedFiles } from './parsed-files.js';
import { guardOtherConfig, type ProjectTrust, trustedProjectFiles } from './project.js';
import { configPath, configSchema } from './schema.js';

const DEFAULT_PRESET = 'standard';

/** The sources of config that all the sessions of a runtime share. */
export interface RuntimeSources {
  env: Environment;
  /** A config that takes the place of the user's files. */
  config?: unknown;
  userFiles: ParsedFiles;
  /** The first layer, which inserts the store. */
  storeLayer: Layer;
  /** The layer that the runtime's options make. */
  optionsLayer: Layer;
  /** What `otherSetups` is where neither the session nor a config file says. */
  otherSetupsByDefault?: boolean;
}

/** The sources of config that one session adds. */
export interface SessionSources extends Selection, ProjectTrust {
  /** The layers that the session's options make. */
  optionLayers?: Layer[];
  /** What the session's earlier loads found in other programs' files. */
  earlierReads?: EarlierReads;
}

/** Reads all the layers of a session, and returns them in the order in which they apply. */
export async function loadLayers(
  runtime: RuntimeSources,
  session: SessionSources,
  tracker: FileTracker,
): Promise<Layer[]> {
  const userLayers = await loadUserLayers(runtime, tracker);
  const fileLayers = [...userLayers, ...(await loadProjectAndPatches(runtime.env, session, tracker))];
  const otherSetups = session.otherSetups ?? readOtherSetups(fileLayers) ?? runtime.otherSetupsByDefault ?? false;

  const catalog = new LayerCatalog(runtime.env, tracker);
  const preset =
    (await selectLayer('preset', session, fileLayers, catalog)) ?? (await catalog.find('preset', DEFAULT_PRESET));
  const profile = await selectLayer('profile', session, fileLayers, catalog);
  const profiles = profile ? [profile] : [];
  const bundles = await collectBundles(preset, [...profiles, ...fileLayers], catalog);

  const namedLayers = [...bundles, ...profiles];
  const sessionLayers = session.optionLayers ?? [];
  for (const layer of namedLayers) checkSelectsNothing(layer);
  for (const layer of [...namedLayers, ...fileLayers, ...sessionLayers]) {
    if (!userLayers.includes(layer)) checkGrantsNothing(layer);
  }

  const importedLayers = await loadOtherSetups(runtime.env, { ...session, otherSetups }, tracker);
  const decisionLayer = layerFromConfig('The session', { otherSetups });
  const layers = [
    runtime.storeLayer,
    ...namedLayers,
    ...importedLayers,
    ...fileLayers,
    runtime.optionsLayer,
    ...sessionLayers,
    decisionLayer,
  ];
  return withServers(layers, { ...session, env: runtime.env, otherSetups }, tracker);
}

async function loadOtherSetups(env: Environment, session: SessionSources, tracker: FileTracker): Promise<Layer[]> {
  if (session.otherSetups) return loadImportedRules(env, session, tracker, session.earlierReads);
  if (session.cwd) guardOtherConfig(tracker, resolveHome(env), session.cwd);
  return [];
}

/** Reads the user's own `mcp.json` and `config.yaml`, or else the config that takes their place. */
export async function loadUserLayers(
  { env, config, userFiles }: RuntimeSources,
  tracker: FileTracker,
): Promise<Layer[]> {
  if (config) {
    const name = 'The config';
    return [layerFromConfig(name, parseLocated(configSchema, { value: config, at: () => name }))];
  }

  const home = resolveHome(env);
  const servers = await userFiles.read(join(home, 'mcp.json'), tracker);
  const settings = await userFiles.read(configPath(home), tracker);
  return [servers, settings].filter((layer) => layer !== undefined);
}

async function loadProjectAndPatches(
  env: Environment,
  session: SessionSources,
  tracker: FileTracker,
): Promise<Layer[]> {
  const { cwd, patch = [] } = session;
  const projectFiles = cwd ? trustedProjectFiles(tracker, resolveHome(env), cwd, session.trusted ?? []) : [];

  const layers: Layer[] = [];
  for (const file of [...projectFiles, ...patch]) {
    const layer = await readLayerFile(file, tracker);
    if (!layer) throw new VerbatimError('usage', `There is no patch file ${file}. Give another, or --patch none.`);
    layers.push(layer);
  }
  return layers;
}

/** Finds the preset or profile that the session names, or else the one that the last file names. */
async function selectLayer(
  kind: 'preset' | 'profile',
  selection: Selection,
  fileLayers: Layer[],
  catalog: LayerCatalog,
): Promise<Layer | undefined> {
  const selected = selection[kind];
  if (selected) return catalog.find(kind, selected);

  const layer = fileLayers.findLast(({ value }) => value[kind]);
  const name = layer?.value[kind];
  if (!name) return undefined;
  return catalog.find(kind, name, { origin: layer.at([kind]), folder: layer.folder });
}

/** Returns the preset and every bundle that a layer includes. Each comes once, after the bundles that it includes. */
async function collectBundles(preset: Layer, otherLayers: Layer[], catalog: LayerCatalog): Promise<Layer[]> {
  const bundles = new Set<Layer>();

  async function addIncluded(layer: Layer, ancestors: Layer[]): Promise<void> {
    const trail = [...ancestors, layer];
    for (const [index, name] of (layer.value.bundles ?? []).entries()) {
      const origin = layer.at(['bundles', index]);
      const bundle = await catalog.find('bundle', name, { origin, folder: layer.folder });
      if (trail.includes(bundle)) throw configErrorAt(origin, `${name} includes this layer in turn, which is a cycle.`);
      if (!bundles.has(bundle)) await addIncluded(bundle, trail);
      bundles.add(bundle);
    }
  }

  await addIncluded(preset, []);
  bundles.add(preset);
  for (const layer of otherLayers) await addIncluded(layer, []);
  return [...bundles];
}

function checkSelectsNothing({ value, at }: Layer): void {
  if (value.otherSetups !== undefined) {
    throw configErrorAt(at(['otherSetups']), 'a bundle or a profile cannot set otherSetups. Set it in config.yaml.');
  }
  for (const key of ['preset', 'profile'] as const) {
    if (!value[key]) continue;
    throw configErrorAt(
      at([key]),
      `a bundle or a profile cannot choose the ${key}. To build on a preset, list it in bundles.`,
    );
  }
}

/** Any layer may forbid more. Only the user's own config may allow more, or move the log. */
function checkGrantsNothing({ value, at, changes }: Layer): void {
  const refuseKey = (...path: string[]) => {
    return configErrorAt(at(path), `only your own config.yaml or a flag may set ${path.join('.')}.`);
  };
  if (value.sandbox) throw refuseKey('sandbox');

  const grant = Object.keys(value.permissions ?? {}).find((key) => key !== 'ask' && key !== 'deny');
  if (grant) throw refuseKey('permissions', grant);

  const storeChange = changes.find(({ id }) => id === 'store');
  if (storeChange) {
    throw configErrorAt(
      storeChange.origin,
      'only your own config.yaml may change the store, which all sessions share.',
    );
  }
}
