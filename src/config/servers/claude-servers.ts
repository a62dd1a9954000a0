import { messageOf } from '../../events/errors.js';
import { asObject, type JsonObject } from '../../events/fields.js';
import { parseSavedJson } from '../../other-setups/json.js';
import { claudeStateFile } from '../../other-setups/locations.js';
import type { Environment } from '../../platform/files/home.js';
import { readOptionalTextFile } from '../../platform/files/text-file.js';
import { type ListedServer, otherKeys, pickKeys, type ServerList, withoutNulls } from './server-list.js';

/** Claude Code also keeps history in this file, which makes it large. */
const MAX_FILE_MIB = 64;
/** Claude Code ignores a shorter timeout. Other programs give seconds under the same key. */
const MIN_TIMEOUT_MS = 1000;

/** These keys mean the same to both programs. */
const SHARED_KEYS = ['type', 'command', 'args', 'env', 'cwd', 'url', 'headers', 'oauth'];

/**
 * Reads the lists in `~/.claude.json`: the one for all projects, and then those for these folders. Nothing else is
 * taken from the file, which also holds the user's account.
 */
export async function readClaudeLists(env: Environment, folders: string[]): Promise<ServerList[]> {
  const source = { program: 'Claude Code', file: claudeStateFile(env), access: 'ask' } as const;
  let state: JsonObject;
  try {
    const text = readOptionalTextFile(source.file, MAX_FILE_MIB);
    if (text === undefined) return [];
    state = await parseSavedJson(text, source.file);
  } catch (error) {
    return [{ ...source, servers: [], fault: messageOf(error) }];
  }

  const stateOf = (folder: string) => asObject(asObject(state.projects)[folder]);
  const switchedOff = folders.flatMap((folder) => stateOf(folder).disabledMcpServers ?? []);
  const serversIn = ({ mcpServers }: JsonObject) =>
    Object.entries(asObject(mcpServers)).map(([name, written]) => {
      return toListedServer(name, withoutNulls(asObject(written)), switchedOff.includes(name));
    });

  const projectLists = folders.map((project) => ({ ...source, project, servers: serversIn(stateOf(project)) }));
  const rejected = folders.flatMap((folder) => stateOf(folder).disabledMcpjsonServers ?? []);
  const userList = {
    ...source,
    servers: serversIn(state),
    switchedOff: [...switchedOff, ...rejected],
    entriesElsewhere: objectsIn(state.projects).flatMap(({ mcpServers }) => objectsIn(mcpServers)),
  };
  return [userList, ...projectLists];
}

const objectsIn = (map: unknown): JsonObject[] => Object.values(asObject(map)).map(asObject);

/** Gives Claude Code's `timeout`, which is in milliseconds, under Verbatim's key. */
export function claudeTimeout({ timeout }: JsonObject): JsonObject {
  return typeof timeout === 'number' && timeout >= MIN_TIMEOUT_MS ? { timeoutSeconds: timeout / 1000 } : {};
}

function toListedServer(name: string, written: JsonObject, isSwitchedOff: boolean): ListedServer {
  const identity = pickKeys(written, SHARED_KEYS);
  const disabled = isSwitchedOff || written.disabled === true ? { disabled: true } : {};
  return {
    name,
    entry: { ...identity, ...claudeTimeout(written), ...disabled },
    identity,
    unusedKeys: otherKeys(written, [...SHARED_KEYS, 'timeout', 'disabled']),
    problem: written.headersHelper ? 'it gets its headers from headersHelper, which is not supported' : undefined,
  };
}
