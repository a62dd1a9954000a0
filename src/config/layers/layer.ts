import type { ImportedRules } from '../../events/rights.js';
import type { Plugin, PluginRow } from '../../kernel/plugin.js';
import type { Finding } from '../../other-setups/finding.js';
import { configErrorAt, type Located } from '../../platform/files/yaml-file.js';
import { mcpRowId } from '../../plugins/mcp/names.js';
import type { Tool } from '../../seams/tools.js';
import { toolPlugin } from '../../tools/plugin.js';
import { type Config, VERBS } from './schema.js';

/** Where a row's code is, unless the row is built in. `from` is what the log and the config report say of it. */
export type Code =
  | { kind: 'module'; from: string; folder: string }
  | { kind: 'object'; from: 'program'; plugin: Plugin }
  | { kind: 'source'; from: 'creator'; source: string };

/** One change that a layer makes to one row. */
export interface Change {
  /** `put` inserts the row or takes its place. A config file cannot use it directly. */
  verb: (typeof VERBS)[number] | 'put';
  id: string;
  /** Where the change was written, such as a file and a line. */
  origin: string;
  code?: Code;
  config?: Located;
  /** The name of an MCP server. The row's id may hold only a shortened form of it. */
  server?: string;
}

/** One source of config, such as a preset or a file, with the changes that it makes to the rows. */
export interface Layer extends Located<Config> {
  changes: Change[];
  /** The folder that the layer's relative paths start from. */
  folder: string;
  /** The file that the layer was read from, if there is one. */
  file?: string;
  /** What the layer has taken from a file of another program. */
  imported?: { rules: ImportedRules; finding: Finding };
}

/** The plugins that an embedding program adds or takes away. */
export interface PluginOptions {
  /** Each is a plugin, or `{ plugin, config }`. It takes the place of the row with its id, if there is one. */
  plugins?: (Plugin | PluginRow)[];
  /** Each tool becomes a plugin with the id `tool-<name>`. */
  tools?: Tool[];
  /** The ids of rows to disable. */
  without?: string[];
}

/** The config keys that are short for a merge into a built-in row. */
const SHORTHANDS = [
  { key: 'providers', id: 'models' },
  { key: 'subagents', id: 'subagents' },
  { key: 'languageServers', id: 'lsp' },
  { key: 'hooks', id: 'hooks' },
] as const;

/** Makes a layer from a config that has passed its schema. */
export function createLayer(config: Located<Config>, folder: string): Layer {
  const changes = [...serverChanges(config), ...listedChanges(config, folder), ...shorthandChanges(config)];
  return { value: config.value, at: config.at, folder, changes };
}

/** Makes a layer from a config that no file holds. Errors and reports call the layer by this name. */
export function layerFromConfig(name: string, value: Config): Layer {
  return createLayer({ value, at: () => name }, process.cwd());
}

/** Makes a layer that only changes rows. */
export function layerFromChanges(name: string, changes: Omit<Change, 'origin'>[]): Layer {
  return { ...layerFromConfig(name, {}), changes: changes.map((change) => ({ ...change, origin: name })) };
}

/** Makes a layer from the plugins that an embedding program adds or takes away. */
export function layerFromOptions(name: string, { plugins = [], tools = [], without = [] }: PluginOptions): Layer {
  for (const [option, value] of Object.entries({ plugins, tools, without })) {
    if (!Array.isArray(value)) throw configErrorAt(name, `"${option}" must be a list.`);
  }

  const rows = [...plugins, ...tools.map(toolPlugin)].map(toPluginRow);
  // A malformed plugin is refused later, by the kernel.
  const ids = rows.map(({ plugin }) => plugin?.id);
  const duplicate = ids.find((id, index) => ids.indexOf(id) < index);
  if (duplicate) throw configErrorAt(name, `Two plugins have the id ${duplicate}.`);

  const disables = without.map((id) => ({ verb: 'disable' as const, id }));
  const puts = rows.map(({ plugin, config }) => ({
    verb: 'put' as const,
    id: plugin?.id,
    code: { kind: 'object', from: 'program', plugin } as const,
    config: config === undefined ? undefined : { value: config, at: () => name },
  }));
  return layerFromChanges(name, [...disables, ...puts]);
}

/** Gives `otherSetups` as the last layer that has it sets it. */
export function readOtherSetups(layers: Layer[]): boolean | undefined {
  return layers.findLast(({ value }) => value.otherSetups !== undefined)?.value.otherSetups;
}

function toPluginRow(entry: Plugin | PluginRow): PluginRow {
  return 'plugin' in entry ? entry : { plugin: entry };
}

function serverChanges({ value, at }: Located<Config>): Change[] {
  return Object.entries(value.mcpServers ?? {}).map(([server, entry]) => {
    const config = locateBelow(at, ['mcpServers', server], entry);
    return { verb: 'put', id: mcpRowId(server), origin: config.at([]), config, server };
  });
}

/** Returns the changes under `plugins`. A layer may change a row only once, or the order of its list would matter. */
function listedChanges({ value, at }: Located<Config>, folder: string): Change[] {
  const changes = new Map<string, Change>();
  for (const [index, entry] of (value.plugins ?? []).entries()) {
    const verb = VERBS.find((candidate) => entry[candidate]) ?? 'insert';
    const id = entry[verb] ?? '';
    const origin = at(['plugins', index]);
    const first = changes.get(id);
    if (first) throw configErrorAt(origin, `${id} is changed twice in one layer. The first is at ${first.origin}.`);

    const code: Code | undefined = entry.from === undefined ? undefined : { kind: 'module', from: entry.from, folder };
    const config = entry.config && locateBelow(at, ['plugins', index, 'config'], entry.config);
    changes.set(id, { verb, id, origin, code, config });
  }
  return [...changes.values()];
}

function shorthandChanges({ value, at }: Located<Config>): Change[] {
  return SHORTHANDS.filter(({ key }) => value[key]).map(({ key, id }) => {
    const config = { value: { [key]: value[key] }, at };
    return { verb: 'merge', id, origin: at([key]), config };
  });
}

/** Returns a part of a config, which finds its lines through the config that holds it. */
function locateBelow(at: Located['at'], base: PropertyKey[], value: unknown): Located {
  return { value, at: (path) => at([...base, ...path]) };
}
