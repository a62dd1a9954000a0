import { describeIssues } from '../../../events/errors.js';
import { baseUrl } from '../../../events/settings.js';
import type { Environment } from '../../../platform/files/home.js';
import { firstValue } from './variables.js';

/** A region becomes part of a host's name, so anything else could send the credentials to another host. */
const REGION = /^[a-z][a-z\d-]*$/;

/** Where a cloud's API is, or else why the user's settings give no address. */
export interface Address {
  baseUrl?: string;
  fault?: string;
}

/** Reads the address in the first of these variables that is set. Gives undefined if none is. */
export function addressInVariables(env: Environment, ...variables: string[]): Address | undefined {
  const variable = variables.find((name) => firstValue(env, name));
  return variable ? parseAddress(variable, firstValue(env, variable)) : undefined;
}

/** Checks the address that a variable holds. The fault leaves out the text, which may hold a password. */
export function parseAddress(variable: string, text: string | undefined): Address {
  const { data, error } = baseUrl.safeParse(text);
  return error ? { fault: `${variable} cannot be used: ${describeIssues(error.issues)}.` } : { baseUrl: data };
}

/** Gives a cloud's own address in a region. */
export function addressInRegion(region: string, urlIn: (region: string) => string): Address {
  if (REGION.test(region)) return { baseUrl: urlIn(region) };
  return { fault: `${JSON.stringify(region)} is not the name of a region.` };
}

/** Makes a name one segment of a URL's path. The `:` and `@` of model ids stay, as in the vendors' SDKs. */
export function pathSegment(name: string): string {
  return encodeURIComponent(name).replaceAll('%3A', ':').replaceAll('%40', '@');
}
