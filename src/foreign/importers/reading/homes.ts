import { join, resolve } from 'node:path';
import { claudeHome, codexHome, userHome } from '../../../other-setups/locations.js';
import type { Environment } from '../../../platform/files/home.js';
import type { Importer } from '../../../seams/importer.js';

type FindHomes = NonNullable<Importer['homes']>;

/** Where the built-in importers' programs keep their logs. A program's other folders can be large, and are left out. */
const BUILT_IN_HOMES = new Map<string, FindHomes>([
  ['claude-code', (env) => [join(claudeHome(env), 'projects')]],
  ['codex', (env) => [join(codexHome(env), 'sessions'), join(codexHome(env), 'archived_sessions')]],
  ['dsh', (env) => [join(readPath(env, 'DSH_HOME', '.dsh'), 'sessions')]],
  ['gemini-cli', (env) => [join(readPath(env, 'GEMINI_CLI_HOME', '.'), '.gemini', 'tmp')]],
  ['opencode', openCodeHomes],
  ['pi', piHomes],
]);

/** Gives the folders and files in which an importer's program keeps its logs, as far as they are known. */
export function homesOf(importer: Importer, env: Environment): string[] {
  const homes = importer.homes?.(env) ?? BUILT_IN_HOMES.get(importer.name)?.(env) ?? [];
  return homes.map((home) => resolve(home));
}

/** Whether it is known where an importer's program keeps its logs. */
export const hasHomes = (importer: Importer): boolean => Boolean(importer.homes) || BUILT_IN_HOMES.has(importer.name);

function openCodeHomes(env: Environment): string[] {
  const data = join(readPath(env, 'XDG_DATA_HOME', '.local/share'), 'opencode');
  return [resolve(data, env.OPENCODE_DB || 'opencode.db')];
}

function piHomes(env: Environment): string[] {
  const usual = join(readPath(env, 'PI_CODING_AGENT_DIR', '.pi/agent'), 'sessions');
  return [usual, readPath(env, 'PI_CODING_AGENT_SESSION_DIR', usual)];
}

/** Reads a path from a variable, in which it may start with `~`. The default is relative to the user's home. */
function readPath(env: Environment, variable: string, byDefault: string): string {
  const path = env[variable]?.trim();
  if (!path) return resolve(userHome(env), byDefault);
  return path.replace(/^~(?=\/|$)/, () => userHome(env));
}
