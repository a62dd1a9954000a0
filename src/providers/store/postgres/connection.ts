import type { PoolConfig } from 'pg';
import { messageOf, systemCode, VerbatimError } from '../../../events/errors.js';

const POSTGRES_SCHEME = /^postgres(ql)?:\/\//;

/**
 * Returns a store's URL without the user, the password and the query, so that it is safe to show. It throws for a URL
 * in which the password cannot be told from the rest.
 */
export function displayUrl(url: string): string {
  const parsed = POSTGRES_SCHEME.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || mayLeakPassword(parsed)) {
    throw new VerbatimError(
      'store_unavailable',
      "The store's URL is not of the form postgres://user:password@host:port/database. In a password, write / ? # @ as %2F %3F %23 %40.",
    );
  }
  return `postgres://${parsed.host}${parsed.pathname}`;
}

/** Returns the options for every connection to a store. None is a setting of the server's, which a pooler would refuse. */
export function connectionOptions(url: string): PoolConfig {
  return {
    connectionString: url,
    application_name: 'verbatim',
    keepAlive: true,
    connectionTimeoutMillis: 10_000,
  };
}

/** Wraps an error from the pg package as a `store_failed`, which keeps that error as its cause. */
export function storeFailed(url: string, cause: unknown): VerbatimError {
  return new VerbatimError('store_failed', `The store ${displayUrl(url)} failed: ${describeDriverError(cause)}`, {
    cause,
  });
}

/** Returns the message of an error from the pg package, or its code, since some network errors have no message. */
export function describeDriverError(error: unknown): string {
  return messageOf(error) || String(systemCode(error));
}

/** An unescaped "/", "?" or "#" in a password ends the host early, so parts of the password land in what is shown. */
function mayLeakPassword({ pathname, hash, search }: URL): boolean {
  const hasStraySeparator = /[@=&;]/.test(pathname + hash);
  const hasHostInQuery = /^\?[^=]*@/.test(search);
  return hasStraySeparator || hasHostInQuery;
}
