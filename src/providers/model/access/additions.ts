import { messageOf } from '../../../events/errors.js';
import type { Environment } from '../../../platform/files/home.js';
import { SECRET_NAME } from '../../../platform/secrets.js';
import { fillInVariables, variablesIn } from '../../../platform/variables.js';
import type { VendorRow } from '../config.js';

/** The headers and URL parameters that the config adds to a provider's requests, with their variables filled in. */
export interface Additions {
  /** The names are in lower case. */
  headers: Record<string, string>;
  query: Record<string, string>;
  /** The values that must stay out of the log. */
  secrets: string[];
  /** The variables from which those values come. */
  secretVariables: string[];
  /** Why a value cannot be sent. It stops only a session that uses the provider. */
  fault?: string;
}

type Part = 'headers' | 'query';

const HEADER_VALUE = /^[\t -~]*$/;

/** One long word that mixes letters and digits, and is no path. */
const LOOKS_LIKE_TOKEN = /^(?!\/)(?=.*\d)(?=.*[a-z])[\w.+/=~-]{16,}$/i;
const OTHER_SECRET_NAME = /cookie|^sig(nature)?$/i;
/** Their values, such as `2025-04-01-preview`, look like tokens. */
const HARMLESS_NAME = /(beta|version)$/i;

/** Reads a provider's `headers` and `query`. */
export function readAdditions(provider: string, row: VendorRow | undefined, env: Environment): Additions {
  const additions: Additions = { headers: {}, query: {}, secrets: [], secretVariables: [] };
  for (const part of ['headers', 'query'] as const) {
    for (const [name, template] of Object.entries(row?.[part] ?? {})) {
      try {
        add(additions, part, { name, template }, env);
      } catch (error) {
        additions.fault ??= `providers.${provider}.${part}.${name} cannot be sent: ${messageOf(error)}.`;
      }
    }
  }
  return additions;
}

function add(additions: Additions, part: Part, entry: { name: string; template: string }, env: Environment): void {
  const { name, template } = entry;
  const value = fillInVariables(template, env).trim();

  if (isSecret(name, template, value)) {
    const variables = variablesIn(template);
    additions.secretVariables.push(...variables.filter((variable) => holdsSecret(variable, value, env)));
    additions.secrets.push(value, lastWord(value), encodeURIComponent(value), asInQuery(value));
  }

  if (part === 'query') additions.query[name] = value;
  else if (HEADER_VALUE.test(value)) additions.headers[name.toLowerCase()] = value;
  else throw new Error('its value holds a line break or a character outside ASCII');
}

/** Masking every value would damage ordinary text, such as the project's name in an `X-Title` header. */
function isSecret(name: string, template: string, value: string): boolean {
  if (HARMLESS_NAME.test(name)) return false;
  const hasSecretName = [name, ...variablesIn(template)].some((word) => SECRET_NAME.test(word));
  return hasSecretName || OTHER_SECRET_NAME.test(name) || LOOKS_LIKE_TOKEN.test(lastWord(value));
}

/** In `${USER}:${PASSWORD}`, only the second variable must be kept from tools. */
function holdsSecret(variable: string, value: string, env: Environment): boolean {
  const content = env[variable]?.trim() ?? '';
  return SECRET_NAME.test(variable) || LOOKS_LIKE_TOKEN.test(content) || content === lastWord(value);
}

/** The token in `Bearer <token>`. */
const lastWord = (value: string) => value.slice(value.lastIndexOf(' ') + 1);

/** A value as `withQuery` writes it, and so as a server quotes it. */
const asInQuery = (value: string) => new URLSearchParams({ '': value }).toString().slice('='.length);

/** Returns the URL with these parameters. Each takes the place of one with the same name. */
export function withQuery(address: string, query: Record<string, string>): string {
  const entries = Object.entries(query);
  if (entries.length === 0) return address;

  const url = new URL(address);
  for (const [name, value] of entries) url.searchParams.set(name, value);
  return url.href;
}
