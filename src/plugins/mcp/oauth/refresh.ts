import { messageOf, systemCode } from '../../../events/errors.js';
import { withFileLock } from '../../../platform/files/file-lock.js';
import type { Secrets } from '../../../platform/secrets.js';
import { deleteLogin, type Login, readLogin, writeLogin } from './logins.js';
import { OAUTH_TIMEOUT_MS, oauthFetch } from './oauth-fetch.js';

/** A token is renewed this long before it expires, or halfway through its life if that is later. */
const RENEW_EARLY_MS = 30_000;
const MAX_LOCK_MS = OAUTH_TIMEOUT_MS + 5000;

/** The errors by which an authorization server says that a login is over. After any other, a later try may work. */
const FINAL_ERRORS = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

/** Whether a login's access token has expired or is about to. */
export function isDue({ tokens, issuedAt }: Login): boolean {
  if (!tokens.expires_in) return false;
  const lifeMs = tokens.expires_in * 1000;
  return Date.now() > issuedAt + Math.max(lifeMs - RENEW_EARLY_MS, lifeMs / 2);
}

/** Runs work on a login while no other process changes that login. */
export function withLoginLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  return withFileLock(`${path}.lock`, MAX_LOCK_MS, work);
}

/**
 * Gives a login with a newer access token than the stale one has, or undefined if the user must log in again.
 * Many servers take a refresh token only once. So one process refreshes, and the others take what it has stored.
 */
export function refreshLogin(path: string, stale: Login, secrets: Secrets): Promise<Login | undefined> {
  return withLoginLock(path, async () => {
    const stored = readLogin(path, secrets);
    if (stored?.issuedAt !== stale.issuedAt) return stored;
    if (!stored.tokens.refresh_token) return undefined;

    try {
      const renewed = await requestTokens(stored, stored.tokens.refresh_token);
      writeLogin(path, renewed, secrets);
      return renewed;
    } catch (error) {
      if (!FINAL_ERRORS.includes(systemCode(error) ?? '')) {
        throw new Error(`its login could not be renewed: ${secrets.mask(messageOf(error))}`);
      }
      deleteLogin(path);
      return undefined;
    }
  });
}

/** No cancel stops this request, because its answer may hold the only refresh token that still works. */
async function requestTokens(login: Login, refreshToken: string): Promise<Login> {
  const { refreshAuthorization } = await import('@modelcontextprotocol/client');
  const { issuer, metadata, client, resource } = login;
  const request = { metadata, clientInformation: client, refreshToken, resource, fetchFn: oauthFetch() };
  const tokens = await refreshAuthorization(issuer, request);
  return { ...login, tokens: { scope: login.tokens.scope, ...tokens }, issuedAt: Date.now() };
}
