import { unescape as percentDecode } from 'node:querystring';
import type { Environment } from '../../platform/files/home.js';
import type { Attributes } from './span.js';

const DEFAULT_ENDPOINT = 'http://localhost:4318';

const HTTP_URL_WITHOUT_PASSWORD = /^https?:\/\/[^@/]+(\/|$)/;
const ILLEGAL_IN_HEADER_NAME = /[^\w!#$%&'*+.^`|~-]/;
const ILLEGAL_IN_HEADER_VALUE = /[^\t -~]/;
const KEY_VALUE_PAIR = /([^\s,=]+)\s*=([^,]*)/g;

/** Where spans are sent, and as whose. */
export interface Destination {
  url: URL;
  headers: Record<string, string>;
  /** The attributes of the service that the spans come from. */
  resource: Attributes;
}

/**
 * Reads OpenTelemetry's standard variables. An endpoint from the config wins over theirs.
 * No error shows a variable's value, because it may hold a secret.
 */
export function readDestination(env: Environment, endpoint: string | undefined): Destination {
  return { url: readUrl(env, endpoint), headers: readHeaders(env), resource: readResource(env) };
}

function readUrl(env: Environment, endpoint: string | undefined): URL {
  const address = endpoint
    ? withTracesPath(endpoint)
    : env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || withTracesPath(env.OTEL_EXPORTER_OTLP_ENDPOINT || DEFAULT_ENDPOINT);
  if (!HTTP_URL_WITHOUT_PASSWORD.test(address) || !URL.canParse(address)) {
    throw new Error('The endpoint in OTEL_EXPORTER_OTLP_* must begin with http:// or https://, and hold no password.');
  }
  return new URL(address);
}

/** Appends `/v1/traces`, unless the address already ends in it. */
function withTracesPath(address: string): string {
  return address.replace(/(\/v1\/traces)?\/*$/, '/v1/traces');
}

function readHeaders(env: Environment): Record<string, string> {
  const headers = parsePairs(env.OTEL_EXPORTER_OTLP_TRACES_HEADERS || env.OTEL_EXPORTER_OTLP_HEADERS);
  headers['content-type'] = 'application/json';

  for (const [name, value] of Object.entries(headers)) {
    if (ILLEGAL_IN_HEADER_NAME.test(name) || ILLEGAL_IN_HEADER_VALUE.test(value)) {
      throw new Error('The headers in OTEL_EXPORTER_OTLP_* hold a character that HTTP does not allow.');
    }
  }
  return headers;
}

function readResource(env: Environment): Attributes {
  const attributes = { 'service.name': 'verbatim', ...parsePairs(env.OTEL_RESOURCE_ATTRIBUTES) };
  if (env.OTEL_SERVICE_NAME) attributes['service.name'] = env.OTEL_SERVICE_NAME;
  return attributes;
}

/** Parses `a=1,b=2`, which is how OpenTelemetry's variables write a map. */
function parsePairs(text = ''): Record<string, string> {
  const pairs = [...text.matchAll(KEY_VALUE_PAIR)].map(([, key, value = '']) => [key, percentDecode(value.trim())]);
  return Object.fromEntries(pairs);
}
