import { isObject } from '../../events/json.js';
import type { ImportedRules } from '../../events/rights.js';
import { withoutAskedHosts } from '../../permissions/imported-rules.js';
import { ADDITIVE_LISTS } from '../../permissions/rights.js';
import { configErrorAt, type Located } from '../../platform/files/yaml-file.js';
import { isMcpRow } from '../../plugins/mcp/names.js';
import type { Change, Layer } from './layer.js';
import { DEFAULTS, type Defaults } from './schema.js';
import { mergeValues } from './values.js';

/** One plugin of a composition, as the layers describe it. */
export interface Row extends Pick<Change, 'id' | 'origin' | 'code' | 'server'> {
  /** What each layer has said of the row's configuration, in order. */
  configs: Located[];
  /** Where the row was disabled, if it is. */
  disabledAt?: string;
}

/** The result of merging a list of layers. */
export interface ResolvedConfig {
  layers: Layer[];
  defaults: Defaults;
  /** Sorted by id. */
  rows: Row[];
}

type IsBuiltIn = (id: string) => boolean;

/** The built-in rows that leave their id to a row with the user's own code, whichever is inserted first. */
const ROWS_THAT_GIVE_WAY = ['tool-web_fetch', 'claude-code-hooks'];

/**
 * Applies the layers, in order, to an empty list of rows. A change to a built-in row that the list lacks does nothing,
 * so that one config serves every preset.
 */
export function mergeLayers(layers: Layer[], isBuiltIn: IsBuiltIn): ResolvedConfig {
  const rows = new Map<string, Row>();
  for (const change of layers.flatMap(({ changes }) => changes)) {
    const row = rows.get(change.id);
    if (row) {
      rows.set(change.id, changeRow(row, change, isBuiltIn));
    } else if (change.verb === 'insert' || change.verb === 'put') {
      rows.set(change.id, createRow(change, isBuiltIn));
    } else if (!isBuiltIn(change.id)) {
      const ids = [...rows.keys()].sort().join(', ');
      throw configErrorAt(change.origin, `there is no row ${change.id} to ${change.verb}. The rows are: ${ids}.`);
    }
  }

  const sortedRows = [...rows.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  return { layers, defaults: mergeDefaults(layers), rows: sortedRows };
}

/** Returns the rules from other programs' files, if there are any. Their ask rules hold only if somebody can be asked. */
export function importedRules({ layers }: ResolvedConfig, canAsk: boolean): ImportedRules | undefined {
  const collect = (list: keyof ImportedRules) => [
    ...new Set(layers.flatMap(({ imported }) => imported?.rules[list] ?? [])),
  ];
  // A host that the user wants to be asked about is not opened because nobody is there.
  const allow = withoutAskedHosts(collect('allow'), collect('ask'));
  const imported = { allow, ask: canAsk ? collect('ask') : [], deny: collect('deny') };
  const hasImported = Object.values(imported).some((rules) => rules.length > 0);
  return hasImported ? imported : undefined;
}

/** Returns a row's configuration, merged from all the layers. */
export function mergedConfig({ configs }: Row): unknown {
  return mergeValues(configs.map(({ value }) => value));
}

function createRow(change: Change, isBuiltIn: IsBuiltIn): Row {
  const { id, origin, code, server } = change;
  if (!code && !isBuiltIn(id) && !isMcpRow(id)) {
    throw configErrorAt(origin, `there is no built-in plugin ${id}. Say where it is with "from".`);
  }
  return { id, origin, code, configs: listConfigs(change), server };
}

function changeRow(row: Row, change: Change, isBuiltIn: IsBuiltIn): Row {
  const { verb, origin, code } = change;
  switch (verb) {
    case 'insert':
      return insertAgain(row, change, isBuiltIn);
    case 'put':
      return amendsServer(change) ? addConfig(row, change) : createRow(change, isBuiltIn);
    case 'merge':
      return addConfig(row, change);
    case 'replace':
      return { ...row, origin, code: code ?? row.code, configs: listConfigs(change), disabledAt: undefined };
    case 'disable':
      return { ...row, disabledAt: origin };
  }
}

/** A bare insert brings back a disabled row, and leaves an enabled built-in row as it is. */
function insertAgain(row: Row, change: Change, isBuiltIn: IsBuiltIn): Row {
  const isBare = !change.code && !change.config;
  if (row.disabledAt) {
    return isBare ? { ...row, origin: change.origin, disabledAt: undefined } : createRow(change, isBuiltIn);
  }
  if (isBare && !row.code) return row;

  const givesWay = ROWS_THAT_GIVE_WAY.includes(row.id);
  if (givesWay && isBare) return row;
  if (givesWay && change.code && !row.code) return createRow(change, isBuiltIn);
  throw configErrorAt(
    change.origin,
    `there is a row ${row.id} already, from ${row.origin}. Use replace or merge, or another id.`,
  );
}

/** An entry with a command or a URL is another MCP server, which must not be handed the earlier one's tokens. */
function amendsServer({ server, config }: Change): boolean {
  if (!server) return false;
  const entry = isObject(config?.value) ? config.value : {};
  return !entry.command && !entry.url;
}

function addConfig(row: Row, change: Change): Row {
  return { ...row, configs: [...row.configs, ...listConfigs(change)] };
}

function listConfigs({ config }: Change): Located[] {
  return config ? [config] : [];
}

/** Defaults merge like any other values, except that the lists of permission rules add up. */
function mergeDefaults(layers: Layer[]): Defaults {
  const entries = DEFAULTS.map((key) => [key, mergeValues(layers.map(({ value }) => value[key]))]);
  const defaults: Defaults = Object.fromEntries(entries.filter(([, value]) => value !== undefined));

  for (const list of ADDITIVE_LISTS) {
    const rules = layers.flatMap(({ value }) => value.permissions?.[list] ?? []);
    if (rules.length > 0) defaults.permissions = { ...defaults.permissions, [list]: [...new Set(rules)] };
  }
  return defaults;
}
