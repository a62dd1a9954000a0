import { join } from 'node:path';
import * as z from 'zod';
import { parseObject } from '../events/json.js';
import { type Environment, resolveHome } from '../platform/files/home.js';
import { replaceFile } from '../platform/files/replace-file.js';
import { readOptionalTextFile } from '../platform/files/text-file.js';
import { configErrorAt } from '../platform/files/yaml-file.js';

/** The file that holds the keys which the user has stored. */
export const keysPath = (env: Environment): string => join(resolveHome(env), 'keys.json');

/** Reads the keys that the user has stored, by provider name. An error never quotes the file, which is secret. */
export function readStoredKeys(env: Environment): Map<string, string> {
  const path = keysPath(env);
  const text = readOptionalTextFile(path)?.trim();
  if (!text) return new Map();

  const parsed = z.record(z.string(), z.string()).safeParse(parseObject(text), { jitless: true });
  if (!parsed.success) {
    throw configErrorAt(path, 'expected a JSON object with a key for each provider. Mend or remove it.');
  }
  return new Map(Object.entries(parsed.data));
}

/** Stores a provider's key. An empty key removes the stored one. */
export function storeKey(env: Environment, provider: string, key: string): void {
  const keys = readStoredKeys(env);
  if (key) keys.set(provider, key);
  else keys.delete(provider);

  const json = JSON.stringify(Object.fromEntries(keys), null, 2);
  replaceFile(keysPath(env), `${json}\n`);
}
