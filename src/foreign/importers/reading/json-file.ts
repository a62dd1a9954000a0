import { readFile } from 'node:fs/promises';
import type { JsonObject } from '../../../events/fields.js';
import { parseObject, TOO_DEEP } from '../../../events/json.js';
import type { ForeignFile } from '../../../seams/importer.js';

const MAX_MIB = 500;

/** Why `readJsonFile` may have given an empty object. */
export const UNREADABLE_JSON = `is cut off, ${TOO_DEEP} or over ${MAX_MIB} MiB`;

/** Reads a file that is one JSON object. A file that cannot be read as one gives an empty object. */
export async function readJsonFile({ path, bytes }: Pick<ForeignFile, 'path' | 'bytes'>): Promise<JsonObject> {
  if (bytes > MAX_MIB * 2 ** 20) return {};
  return parseObject(new TextDecoder().decode(await readFile(path))) ?? {};
}
