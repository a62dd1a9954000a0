import type { Environment } from '../../../platform/files/home.js';
import { Secrets } from '../../../platform/secrets.js';
import { checkIsPrivate } from './discovery.js';
import { deleteLogin, type Login, loginPathsOf, readLogin } from './logins.js';
import { oauthFetch } from './oauth-fetch.js';
import { withLoginLock } from './refresh.js';

/** Deletes the logins under a server's name, and asks their issuers to revoke them. Says whether there was one. */
export async function logOut(name: string, env: Environment): Promise<boolean> {
  const paths = loginPathsOf(env, name);
  for (const path of paths) {
    // Without the lock, a refresh that is under way would write the file again.
    const login = await withLoginLock(path, async () => {
      const stored = readLogin(path, new Secrets());
      deleteLogin(path);
      return stored;
    });
    // The user is logged out here even if the issuer cannot be reached.
    if (login) await revoke(login).catch(() => {});
  }
  return paths.length > 0;
}

/** An issuer that revokes a refresh token is meant to revoke its access tokens too (RFC 7009). */
async function revoke({ metadata, client, tokens }: Login): Promise<void> {
  const endpoint = metadata && 'revocation_endpoint' in metadata ? metadata.revocation_endpoint : undefined;
  if (typeof endpoint !== 'string') return;
  checkIsPrivate(endpoint);

  const { selectClientAuthMethod } = await import('@modelcontextprotocol/client');
  const { client_id: id, client_secret: secret = '' } = client;
  const method = selectClientAuthMethod(client, metadata?.token_endpoint_auth_methods_supported ?? []);
  const headers = new Headers();
  const body = new URLSearchParams({ token: tokens.refresh_token ?? tokens.access_token });
  if (method === 'client_secret_basic') headers.set('authorization', `Basic ${btoa(`${id}:${secret}`)}`);
  else body.set('client_id', id);
  if (method === 'client_secret_post') body.set('client_secret', secret);

  const response = await oauthFetch()(endpoint, { method: 'POST', headers, body, redirect: 'error' });
  await response.body?.cancel();
}
