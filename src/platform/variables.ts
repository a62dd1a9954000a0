import { VerbatimError } from '../events/errors.js';
import type { Environment } from './files/home.js';

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. */
const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

/** Fills in the environment variables that a text names. Throws if one is not set and has no default. */
export function fillInVariables(text: string, env: Environment): string {
  return text.replace(VARIABLE, (_match, name: string, fallback?: string) => {
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (value === undefined) throw new VerbatimError('config', `the variable ${name} is not set`);
    return value;
  });
}

/** Lists the environment variables that a text names. */
export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].flatMap(([, name]) => name ?? []);
}
