import type { Environment } from '../../../platform/files/home.js';

/** Returns the value of the first of these variables that is set and not blank. */
export function firstValue(env: Environment, ...variables: string[]): string | undefined {
  return variables.map((variable) => env[variable]?.trim()).find(Boolean);
}
