import type { Environment } from '../../../platform/files/home.js';
import type { Secrets } from '../../../platform/secrets.js';
import type { McpServer } from '../servers.js';
import { LoginNeededError } from './login-needed.js';
import { type Login, loginPath, readLogin } from './logins.js';
import { isDue, refreshLogin } from './refresh.js';

const UNAUTHORIZED = 401;
const FORBIDDEN = 403;

type Send = (login: Login | undefined) => Promise<Response>;
type Refresh = (stale: Login) => Promise<Login | undefined>;

interface SignedServer {
  name: string;
  /** The entry, with its variables filled in. */
  server: McpServer;
  env: Environment;
  secrets: Secrets;
}

/** Whether an entry brings its own credentials, so that no login is used for it. */
export function hasOwnAuthorization({ headers = {} }: McpServer): boolean {
  return Object.keys(headers).some((header) => header.toLowerCase() === 'authorization');
}

/**
 * Returns a `fetch` that adds the access token of the server's login, and renews the token when it has expired.
 * The login is read for each request, because another process may have made, renewed or ended it.
 */
export function signedFetch({ name, server, env, secrets }: SignedServer): typeof fetch {
  const { url } = server;
  if (!url || hasOwnAuthorization(server)) return fetch;
  const path = loginPath(env, name, url);
  const refresh: Refresh = (stale) => refreshLogin(path, stale, secrets);

  return async (input, init) => {
    const target = new URL(input instanceof Request ? input.url : input);
    if (target.origin !== new URL(url).origin) return fetch(input, init);

    const stored = readLogin(path, secrets);
    const response = await sendSigned((login) => fetch(input, withToken(init, login)), stored, refresh);
    const refusal = await findRefusal(name, response, stored);
    if (!refusal) return response;
    await response.body?.cancel();
    throw refusal;
  };
}

/** A server has not acted on a request whose token it refused, so sending it again with a new token repeats nothing. */
async function sendSigned(send: Send, stored: Login | undefined, refresh: Refresh): Promise<Response> {
  const login = stored && (await renewIfDue(stored, refresh));
  const response = await send(login);
  if (response.status !== UNAUTHORIZED || !login) return response;

  await response.body?.cancel();
  const renewed = await refresh(login);
  return renewed ? send(renewed) : response;
}

/** If the token cannot be renewed now, the old one is tried. It is due a little before it expires. */
async function renewIfDue(login: Login, refresh: Refresh): Promise<Login | undefined> {
  if (!login.tokens.refresh_token || !isDue(login)) return login;
  return refresh(login).catch(() => login);
}

function withToken(init: RequestInit | undefined, login: Login | undefined): RequestInit | undefined {
  if (!login) return init;
  const headers = new Headers(init?.headers);
  headers.set('authorization', `Bearer ${login.tokens.access_token}`);
  return { ...init, headers };
}

/** Returns the error for a response that a new login could mend. */
async function findRefusal(name: string, response: Response, login: Login | undefined): Promise<Error | undefined> {
  if (response.status === UNAUTHORIZED) {
    return new LoginNeededError(name, login ? 'its login has expired' : 'it needs a login');
  }
  if (response.status !== FORBIDDEN) return undefined;

  const { extractWWWAuthenticateParams, computeScopeUnion } = await import('@modelcontextprotocol/client');
  const { error, scope } = extractWWWAuthenticateParams(response);
  if (error !== 'insufficient_scope') return undefined;
  return new LoginNeededError(name, 'it needs a login with more rights', computeScopeUnion(login?.tokens.scope, scope));
}
