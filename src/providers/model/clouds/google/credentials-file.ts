import { homedir } from 'node:os';
import { join } from 'node:path';
import type { JsonObject } from '../../../../events/fields.js';
import { parseObject } from '../../../../events/json.js';
import type { Environment } from '../../../../platform/files/home.js';
import { readOptionalTextFile } from '../../../../platform/files/text-file.js';
import { firstValue } from '../variables.js';

/**
 * Reads the application default credentials: the file that the user names, or else the one that `gcloud` writes.
 * Gives undefined if there is neither. An error never quotes the file, which holds secrets.
 */
export function readCredentialsFile(env: Environment): JsonObject | undefined {
  const named = firstValue(env, 'GOOGLE_APPLICATION_CREDENTIALS');
  const gcloudFolder = firstValue(env, 'CLOUDSDK_CONFIG') ?? join(env.HOME || homedir(), '.config', 'gcloud');
  const file = named ?? join(gcloudFolder, 'application_default_credentials.json');

  const text = readOptionalTextFile(file);
  if (text === undefined) {
    // People do put the key itself into the variable, so its value is not quoted either.
    if (named) throw new Error('GOOGLE_APPLICATION_CREDENTIALS names no file that exists');
    return undefined;
  }

  const fields = parseObject(text);
  if (!fields) throw new Error(`${file} does not hold a JSON object`);
  return fields;
}
