import { messageOf, VerbatimError } from '../../../events/errors.js';
import { unlessAborted } from '../../../platform/abort.js';
import type { Environment } from '../../../platform/files/home.js';
import { Secrets } from '../../../platform/secrets.js';
import { type Callback, openCallback } from './callback.js';
import { type Authority, checkIsPrivate, discoverAuthority, type RemoteServer } from './discovery.js';
import { type Login, loginPath, type Registration, writeLogin } from './logins.js';
import { oauthFetch } from './oauth-fetch.js';

const MAX_WAIT_MINUTES = 10;
const MAX_ERROR_LENGTH = 500;

/** How a login reaches its user. */
export interface LoginOptions {
  /**
   * Shows the user the page on which to log in. A browser on another machine cannot come back to this one. Pass the
   * address that it ends at to `finish`, which says whether that address is the answer to this login.
   */
  onUrl(url: string, finish: (address: string) => boolean): void;
  /** The scopes to ask for, in place of those that the entry or the server names. */
  scopes?: string[];
  signal?: AbortSignal;
}

/** Takes the user through a server's login, and stores the tokens. */
export async function logIn(name: string, entry: RemoteServer, env: Environment, options: LoginOptions): Promise<void> {
  const server = { ...entry, oauth: { ...entry.oauth, scopes: options.scopes ?? entry.oauth?.scopes } };
  const secrets = new Secrets();
  secrets.add(server.oauth.clientSecret);

  const callback = await openCallback(server.oauth);
  try {
    const fetchFn = oauthFetch(options.signal);
    const authority = await discoverAuthority(server, fetchFn);
    const client = await findClient(server, authority, callback, fetchFn);
    secrets.add(client.client_secret);
    const login = await authorize({ ...authority, client }, callback, options);
    writeLogin(loginPath(env, name, server.url), login, secrets);
  } catch (error) {
    options.signal?.throwIfAborted();
    const reason = secrets.mask(describeFailure(error)).slice(0, MAX_ERROR_LENGTH);
    throw new VerbatimError('auth', `The login to ${name} failed: ${reason.replace(/\.?$/, '.')}`);
  } finally {
    callback.close();
  }
}

/** Gives the client that the entry names, or else registers a new one. */
async function findClient(
  { oauth }: RemoteServer,
  { issuer, metadata, scope }: Authority,
  { redirectUrl }: Callback,
  fetchFn: typeof fetch,
): Promise<Registration['client']> {
  if (oauth?.clientId) return { client_id: oauth.clientId, client_secret: oauth.clientSecret };
  if (metadata && !metadata.registration_endpoint) {
    throw new Error(`${issuer} takes only clients that it knows. Register one there, and give it as oauth.clientId`);
  }

  const { registerClient } = await import('@modelcontextprotocol/client');
  const clientMetadata = {
    client_name: 'Verbatim',
    application_type: 'native',
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  return registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }).catch((error) => {
    if (metadata) throw error;
    throw new Error('it does not say where to log in. It may want a key in a header instead');
  });
}

/** Sends the user to the authorization server, and exchanges the code that comes back for tokens. */
async function authorize(
  { scope, ...registration }: Authority & Registration,
  { redirectUrl, state, offer, answer }: Callback,
  { onUrl, signal }: LoginOptions,
): Promise<Login> {
  const { startAuthorization, exchangeAuthorization } = await import('@modelcontextprotocol/client');
  const { issuer, metadata, client, resource } = registration;
  const request = { metadata, clientInformation: client, resource };

  const { authorizationUrl, codeVerifier } = await startAuthorization(issuer, {
    ...request,
    redirectUrl,
    scope,
    state,
  });
  checkIsPrivate(authorizationUrl);
  onUrl(authorizationUrl.href, offer);

  const parameters = await waitForUser(answer, signal);
  const authorizationCode = parameters.get('code');
  if (!authorizationCode) {
    throw new Error(`the answer was ${parameters.get('error_description') ?? parameters.get('error') ?? 'empty'}`);
  }

  const tokens = await exchangeAuthorization(issuer, {
    ...request,
    authorizationCode,
    codeVerifier,
    iss: parameters.get('iss') ?? undefined,
    redirectUri: redirectUrl,
    fetchFn: oauthFetch(signal),
  });
  return { ...registration, tokens: { scope, ...tokens }, issuedAt: Date.now() };
}

async function waitForUser(answer: Callback['answer'], signal: AbortSignal | undefined): Promise<URLSearchParams> {
  const timeout = AbortSignal.timeout(MAX_WAIT_MINUTES * 60_000);
  const parameters = await unlessAborted(signal ? AbortSignal.any([signal, timeout]) : timeout, () => answer);
  if (!parameters) throw new Error(`no answer came within ${MAX_WAIT_MINUTES} minutes`);
  return parameters;
}

/** `fetch` says only that it failed, and has the reason as its cause. */
function describeFailure(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause ? `${messageOf(error)}: ${messageOf(cause)}` : messageOf(error);
}
