import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment } from '../../platform/files/home.js';

const PATH_START = /^(\.{1,2}|~)?\//;
const FILE_EXTENSION = /\.(ya?ml|[cm]?[jt]s)$/;
const HOME_PREFIX = /^~(?=\/)/;

/** Whether a config means a file by this name, and not a preset, a profile or a package. */
export function isPath(name: string): boolean {
  const isScopedPackage = name.startsWith('@');
  return !isScopedPackage && (PATH_START.test(name) || FILE_EXTENSION.test(name));
}

/** Makes a path from a config absolute. It may start with `~/`, or be relative to the config's folder. */
export function resolveConfigPath(path: string, folder: string, env: Environment): string {
  const expanded = path.replace(HOME_PREFIX, () => env.HOME || homedir());
  return resolve(folder, expanded);
}
