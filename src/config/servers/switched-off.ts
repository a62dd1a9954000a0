import { join } from 'node:path';
import { readSavedJson } from '../../other-setups/json.js';
import { claudeHome } from '../../other-setups/locations.js';
import type { Environment } from '../../platform/files/home.js';
import { type Layer, layerFromConfig } from '../layers/layer.js';
import type { ServerList } from './server-list.js';

const SETTINGS_FILES = ['settings.json', 'settings.local.json'];

/**
 * Makes a layer that disables those servers of a `.mcp.json` which the user has turned down in Claude Code. Trusting a
 * project for its hooks should not bring them back.
 */
export async function switchedOffLayer(layer: Layer, lists: ServerList[], env: Environment): Promise<Layer> {
  const switchedOff = [...lists.flatMap((list) => list.switchedOff ?? []), ...(await readRejected(layer.folder, env))];
  const names = Object.keys(layer.value.mcpServers ?? {}).filter((name) => switchedOff.includes(name));
  const mcpServers = Object.fromEntries(names.map((name) => [name, { disabled: true }]));
  return layerFromConfig("Claude Code's settings", { mcpServers });
}

/** A broken file of settings is reported where its rules are read. */
async function readRejected(folder: string, env: Environment): Promise<unknown[]> {
  const files = [
    join(claudeHome(env), 'settings.json'),
    ...SETTINGS_FILES.map((name) => join(folder, '.claude', name)),
  ];
  const settings = await Promise.all(files.map((file) => readSavedJson(file).catch(() => undefined)));
  return settings.flatMap((content) => content?.disabledMcpjsonServers ?? []);
}
