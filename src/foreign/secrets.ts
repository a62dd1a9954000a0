import { readStoredKeys } from '../config/stored-keys.js';
import type { Environment } from '../platform/files/home.js';
import { Secrets } from '../platform/secrets.js';
import { VENDORS } from '../providers/model/vendors.js';

const SECRET_VARIABLE = /(API_?KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)$/i;

/** Collects what must be masked in another program's data: Verbatim's own keys, and any variable named like a key. */
export function collectSecrets(env: Environment | undefined): Secrets {
  const secrets = new Secrets();
  if (!env) return secrets;

  const vendorKeys = Object.values(VENDORS).map(({ keyVariable }) => env[keyVariable]);
  for (const key of [...vendorKeys, ...readStoredKeys(env).values()]) secrets.add(key?.trim());
  for (const [name, value] of Object.entries(env)) {
    if (SECRET_VARIABLE.test(name)) secrets.add(value?.trim());
  }
  return secrets;
}
