import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AuthorizationServerMetadata, OAuthClientInformation, OAuthTokens } from '@modelcontextprotocol/client';
import { isObject, parseObject } from '../../../events/json.js';
import { type Environment, resolveHome } from '../../../platform/files/home.js';
import { replaceFile } from '../../../platform/files/replace-file.js';
import { readOptionalTextFile } from '../../../platform/files/text-file.js';
import { sha256 } from '../../../platform/hash.js';
import type { Secrets } from '../../../platform/secrets.js';

const HASH_LENGTH = 32;

/** Who issues a server's tokens, and to which client. A refresh goes to this issuer, whatever the server says later. */
export interface Registration {
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  client: OAuthClientInformation;
  /** What the tokens are asked for, which is the MCP server. */
  resource?: string;
}

/** What is kept of a login to one server. */
export interface Login extends Registration {
  tokens: OAuthTokens;
  /** When the tokens were issued, in milliseconds since 1970. */
  issuedAt: number;
}

/**
 * Logins are kept in a folder, which the sandbox hides as a whole. To hide a file that a refresh has replaced, the
 * sandbox would have to start anew, which ends its jobs.
 */
const loginFolder = (env: Environment) => join(resolveHome(env), 'mcp-logins');

const shortHash = (text: string) => sha256(text).slice(0, HASH_LENGTH);

/** The file of a server's login. An entry whose URL has changed has another file, and so never gets the old tokens. */
export function loginPath(env: Environment, name: string, url: string): string {
  return join(loginFolder(env), `${shortHash(name)}-${shortHash(url)}.json`);
}

/** Reads a login, and has its tokens masked from now on. A damaged file counts as no login, so a new one mends it. */
export function readLogin(path: string, secrets: Secrets): Login | undefined {
  const stored = parseObject(readOptionalTextFile(path) ?? '');
  if (!isLogin(stored)) return undefined;
  maskLogin(stored, secrets);
  return stored;
}

/** Stores a login for its owner alone, and has its tokens masked from now on. */
export function writeLogin(path: string, login: Login, secrets: Secrets): void {
  maskLogin(login, secrets);
  replaceFile(path, `${JSON.stringify(login, null, 2)}\n`);
}

/** Lists the files of the logins under a server's name, whatever URL the server had at the time. */
export function loginPathsOf(env: Environment, name: string): string[] {
  return listLogins(env, shortHash(name));
}

/** Removes the file of a login. */
export function deleteLogin(path: string): void {
  rmSync(path, { force: true });
}

/** Has the tokens of every login masked, also those of servers that do not run. */
export function maskStoredLogins(env: Environment, secrets: Secrets): void {
  try {
    for (const path of listLogins(env)) readLogin(path, secrets);
  } catch {
    // What Verbatim cannot read, as inside another sandbox, its tools cannot show either.
  }
}

function listLogins(env: Environment, prefix = ''): string[] {
  const folder = loginFolder(env);
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder).filter((name) => name.startsWith(prefix) && name.endsWith('.json'));
  return names.map((name) => join(folder, name));
}

function isLogin(value: unknown): value is Login {
  if (!isObject(value) || !isObject(value.client) || !isObject(value.tokens)) return false;
  return typeof value.issuer === 'string' && typeof value.tokens.access_token === 'string';
}

function maskLogin({ tokens, client }: Login, secrets: Secrets): void {
  for (const secret of [tokens.access_token, tokens.refresh_token, tokens.id_token, client.client_secret]) {
    secrets.add(secret);
  }
}
