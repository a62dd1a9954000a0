import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { asObject } from '../../events/fields.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { projectFolders } from '../../platform/files/project-folders.js';
import { replaceFile } from '../../platform/files/replace-file.js';
import { parseLocated, readYaml } from '../../platform/files/yaml-file.js';
import { lenient } from '../../platform/lenient.js';
import { completeServer, type McpServer } from '../../plugins/mcp/servers.js';
import { editConfig } from '../edit-config.js';
import { configPath } from '../layers/schema.js';
import { hasServer, textWithoutServer, textWithServer } from './edit-server-file.js';

/** Where a server is written down: for all of the user's projects, or in one project for all who work on it. */
export type McpScope = 'user' | 'project';

const PROJECT_FILE = '.mcp.json';

/** A name is also a word of commands and rules. */
const SERVER_NAME = /^[\p{L}\p{N}_@][^\p{C}]{0,99}$/u;

const userFile = (env: Environment) => join(resolveHome(env), 'mcp.json');

/** Gives the file to which a new server goes. */
export function fileForScope(env: Environment, cwd: string, scope: McpScope): string {
  return scope === 'project' ? join(cwd, PROJECT_FILE) : userFile(env);
}

/** Checks an entry, and adds it to an `mcp.json` as it was given. */
export async function addServer(file: string, name: string, entry: McpServer): Promise<void> {
  if (!SERVER_NAME.test(name)) {
    throw new VerbatimError('usage', "A server's name begins with a letter or a digit, and has up to 100 characters.");
  }
  parseLocated(lenient(completeServer), { value: entry, at: () => `The server ${name}` });
  writeServerFile(file, await textWithServer(file, name, entry));
}

/** Lists the files of these scopes that have an entry with this name. */
export async function filesWithServer(env: Environment, cwd: string, name: string, scope?: McpScope) {
  const projectFiles = scope === 'user' ? [] : projectFolders(cwd).map((folder) => join(folder, PROJECT_FILE));
  const userFiles = scope === 'project' ? [] : [userFile(env), configPath(resolveHome(env))];

  async function keepThoseWithServer(files: string[]): Promise<string[]> {
    const answers = await Promise.all(files.map((file) => (isYaml(file) ? hasYamlServer : hasServer)(file, name)));
    return files.filter((_file, index) => answers[index]);
  }
  return { user: await keepThoseWithServer(userFiles), project: await keepThoseWithServer(projectFiles) };
}

/** Takes an entry out of an `mcp.json`, or out of the user's `config.yaml`. */
export async function removeServer(env: Environment, file: string, name: string): Promise<void> {
  if (isYaml(file)) await editConfig(env, [{ path: ['mcpServers', name], value: '' }]);
  else writeServerFile(file, await textWithoutServer(file, name));
}

const isYaml = (file: string) => file.endsWith('.yaml');

async function hasYamlServer(file: string, name: string): Promise<boolean> {
  const document = await readYaml(file);
  return Object.hasOwn(asObject(asObject(document?.value).mcpServers), name);
}

/** The user's file may hold keys, so only its owner can read it. A project's file keeps the permissions that it has. */
function writeServerFile(file: string, text: string): void {
  if (basename(file) !== PROJECT_FILE) {
    replaceFile(file, text);
    return;
  }
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new VerbatimError('config', `Cannot write ${file}: ${messageOf(error)}`);
  }
}
