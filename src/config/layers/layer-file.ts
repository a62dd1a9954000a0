import { basename, dirname } from 'node:path';
import { messageOf } from '../../events/errors.js';
import { isObject } from '../../events/json.js';
import { type Located, parseLocated, readYaml } from '../../platform/files/yaml-file.js';
import { readServerFile, tidyEntries } from '../servers/server-file.js';
import type { FileTracker } from './file-tracker.js';
import { createLayer, type Layer, layerFromConfig } from './layer.js';
import { type Config, configSchema } from './schema.js';

/** Reads a config file as a layer. Returns undefined if there is no such file. */
export async function readLayerFile(file: string, tracker: FileTracker): Promise<Layer | undefined> {
  tracker.use(file);
  try {
    return await readLayer(file);
  } catch (error) {
    // A project's servers were most likely listed for another program, and a run can do without them.
    if (basename(file) !== '.mcp.json') throw error;
    tracker.notices.push(`${messageOf(error)} Its MCP servers are left out.`);
    return layerFromConfig(file, {});
  }
}

async function readLayer(file: string): Promise<Layer | undefined> {
  const isServerFile = file.endsWith('mcp.json');
  const document = isServerFile ? await readServerFile(file) : await readYaml(file, isHeaderOrParameter);
  if (!document) return undefined;
  const value = parseConfig(document, isServerFile);
  return { ...createLayer({ value, at: document.at }, dirname(file)), file };
}

function isHeaderOrParameter([section, _provider, part]: string[]): boolean {
  return section === 'providers' && (part === 'headers' || part === 'query');
}

function parseConfig({ value, at }: Located, isServerFile: boolean): Config {
  const isEmpty = typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  if (isEmpty) return {};
  if (!isObject(value)) return parseLocated(configSchema, { value, at });

  // Other programs share a file of servers, so nothing else is taken from it.
  const { mcpServers, ...rest } = value;
  const others = isServerFile ? {} : rest;
  if (isObject(mcpServers)) {
    return { ...parseLocated(configSchema, { value: others, at }), mcpServers: tidyEntries(mcpServers) };
  }
  // If a file of servers has none, the null makes that an error.
  return parseLocated(configSchema, { value: isServerFile ? { mcpServers: mcpServers ?? null } : value, at });
}
