import { asObject } from '../../events/fields.js';
import { isObject } from '../../events/json.js';
import { parseSavedJson } from '../../other-setups/json.js';
import { readOptionalTextFile } from '../../platform/files/text-file.js';
import { type Located, readYaml } from '../../platform/files/yaml-file.js';
import { lenient } from '../../platform/lenient.js';
import { type McpServers, mcpServers } from '../../plugins/mcp/servers.js';
import { claudeTimeout } from './claude-servers.js';
import { withoutNulls } from './server-list.js';

/** Reads an `mcp.json`, which may have comments and trailing commas. Returns undefined if there is no such file. */
export async function readServerFile(file: string): Promise<Located | undefined> {
  const text = readOptionalTextFile(file);
  if (text === undefined) return undefined;

  try {
    return { value: withoutNulls(await parseSavedJson(text, file)), at: await locatorFor(text, file) };
  } catch (jsonError) {
    // The file may also be written in YAML, as every other config file is.
    const document = await readYaml(file).catch(() => undefined);
    if (isObject(asObject(document?.value).mcpServers) && !hasJsonComment(text)) return document;
    throw jsonError;
  }
}

/**
 * Tidies each entry that is right. A wrong one stays as it was written. It is found again once the layers are merged,
 * and then costs only its own server.
 */
export function tidyEntries(written: Record<string, unknown>): McpServers {
  const entries = Object.entries(written).map(([name, entry]) => {
    const withTimeout = isObject(entry) ? { ...claudeTimeout(entry), ...entry } : entry;
    return [name, lenient(mcpServers.valueType).safeParse(withTimeout, { jitless: true }).data ?? entry];
  });
  return Object.fromEntries(entries);
}

/** YAML would take such a comment for a part of the next value. */
function hasJsonComment(text: string): boolean {
  return /(^|\s)\/[/*]/.test(text);
}

async function locatorFor(text: string, file: string): Promise<Located['at']> {
  const { parseTree, findNodeAtLocation } = await import('jsonc-parser');
  const tree = parseTree(text);
  return function at(path): string {
    const steps = path.filter((step) => typeof step !== 'symbol');
    const node = tree && findNodeAtLocation(tree, steps);
    if (node) return `${file}, line ${text.slice(0, node.offset).split('\n').length}`;
    return path.length > 0 ? at(path.slice(0, -1)) : file;
  };
}
