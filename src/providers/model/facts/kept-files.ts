import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Environment, resolveHome } from '../../../platform/files/home.js';

/** The path of a file that keeps what has been learned about models. Any such file is safe to delete. */
export const keptFilePath = (env: Environment, name: string): string => join(resolveHome(env), 'models', name);

/** Reads such a file with a function that throws on what it cannot use. A damaged file counts as a missing one. */
export function readKeptFile<T>(path: string, parse: (json: unknown) => T): T | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}
