import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { VerbatimError } from '../../events/errors.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { configErrorAt } from '../../platform/files/yaml-file.js';
import type { FileTracker } from './file-tracker.js';
import { type Layer, layerFromConfig } from './layer.js';
import { readLayerFile } from './layer-file.js';
import { isPath, resolveConfigPath } from './paths.js';
import { BUNDLES, PRESETS, PROFILES } from './presets.js';

/** For each kind: the built-in layers that a name can mean, those that are suggested, and the user's folder. */
const KINDS = {
  preset: { builtIn: BUNDLES, suggested: PRESETS, folder: 'presets' },
  bundle: { builtIn: BUNDLES, suggested: BUNDLES, folder: 'presets' },
  profile: { builtIn: PROFILES, suggested: PROFILES, folder: 'profiles' },
};

type Kind = keyof typeof KINDS;

const LAYER_NAME = /^[\w.-]+$/;
const YAML_FILE = /^(.+)\.yaml$/;

/** The place in a layer that names another layer. */
interface Referrer {
  origin: string;
  folder: string;
}

/** Finds presets, bundles and profiles by name or by path. */
export class LayerCatalog {
  readonly #env: Environment;
  readonly #tracker: FileTracker;
  readonly #layersByFile = new Map<string, Layer>();

  constructor(env: Environment, tracker: FileTracker) {
    this.#env = env;
    this.#tracker = tracker;
  }

  /** Returns the same object each time for the same layer. Without a referrer, the name came from a flag. */
  async find(kind: Kind, name: string, referrer?: Referrer): Promise<Layer> {
    const file = isPath(name)
      ? resolveConfigPath(name, referrer?.folder ?? '.', this.#env)
      : join(resolveHome(this.#env), KINDS[kind].folder, `${name}.yaml`);
    if (Object.hasOwn(KINDS[kind].builtIn, name) && this.#tracker.watch(file)) {
      this.#tracker.notices.push(`${file} is ignored, because ${name} is built in. Rename it.`);
    }

    const layer = this.#layersByFile.get(file) ?? (await this.#load(kind, name, file));
    if (layer) {
      this.#layersByFile.set(file, layer);
      return layer;
    }

    const fault = isPath(name)
      ? `There is no file ${file}.`
      : `There is no ${kind} "${name}". Choose from: ${listLayerNames(kind, this.#env).join(', ')}.`;
    throw referrer ? configErrorAt(referrer.origin, fault) : new VerbatimError('usage', fault);
  }

  async #load(kind: Kind, name: string, file: string): Promise<Layer | undefined> {
    const { builtIn } = KINDS[kind];
    const config = Object.hasOwn(builtIn, name) ? builtIn[name] : undefined;
    if (config) return layerFromConfig(builtInTitle(kind, name), config);
    if (isPath(name) || LAYER_NAME.test(name)) return readLayerFile(file, this.#tracker);
    return undefined;
  }
}

/** Lists the names that the user can choose from: the built-in ones, and then the user's own. */
export function listLayerNames(kind: Kind, env: Environment): string[] {
  const { suggested, folder } = KINDS[kind];
  const userNames = listFiles(join(resolveHome(env), folder))
    .map((file) => file.match(YAML_FILE)?.[1])
    .filter((name) => name !== undefined);
  return [...new Set([...Object.keys(suggested), ...userNames.sort()])];
}

function listFiles(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** A preset keeps its title when another layer includes it as a bundle. */
function builtInTitle(kind: Kind, name: string): string {
  if (kind === 'profile') return `profile ${name}`;
  return name in PRESETS ? `preset ${name}` : `bundle ${name}`;
}
