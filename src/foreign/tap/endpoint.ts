import type { Header } from '../../events/vocabulary.js';

/** How a request was sent, besides its body and its credentials. */
export type Endpoint = NonNullable<Header['endpoint']>;

/** Only these are kept. They choose a version of the API, and say nothing of the user or the account. */
const HEADERS = [
  'anthropic-beta',
  'anthropic-version',
  'openai-beta',
  'x-codex-beta-features',
  'x-openai-internal-codex-responses-lite',
];
const QUERY_PARAMETERS = ['api-version', 'beta'];

const PLAIN_VALUE = /^[\w.,=; -]{1,2000}$/;

/** Keeps the path of a request, and those of its headers and parameters that a server needs to read its body. */
export function toEndpoint(path: string, query: Record<string, unknown>, headers: Record<string, unknown>): Endpoint {
  return { path, query: pickPlainValues(query, QUERY_PARAMETERS), headers: pickPlainValues(headers, HEADERS) };
}

function pickPlainValues(values: Record<string, unknown>, names: string[]): Record<string, string> {
  const picked: Record<string, string> = {};
  for (const name of names) {
    const value = values[name];
    if (typeof value === 'string' && PLAIN_VALUE.test(value)) picked[name] = value;
  }
  return picked;
}
