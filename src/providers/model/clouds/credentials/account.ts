import { messageOf, VerbatimError } from '../../../../events/errors.js';
import type { Environment } from '../../../../platform/files/home.js';
import type { Secrets } from '../../../../platform/secrets.js';
import type { Authorizer, UnsignedRequest } from '../../access/authorizer.js';
import type { ProviderContext } from '../../context.js';
import { CredentialCache } from './cache.js';
import type { Credentials } from './program.js';
import { type ProgramName, runProgram } from './run-program.js';

/** A library's complaint is cut to this length, so that the remedy after it is still shown. */
const MAX_FAULT_CHARACTERS = 350;

/** How to get the credentials of a cloud account, and how to present them. */
export interface Account {
  /** The cloud's name, for messages. */
  name: string;
  program: ProgramName;
  /** Changes to the runtime's environment, for the program alone. */
  variables?: Environment;
  secretVariables: string[];
  /** What a user who has no credentials should do, without a full stop. */
  remedy: string;
  /** Returns the headers that prove who sends the request. */
  prove(credentials: Credentials, request: UnsignedRequest): Record<string, string> | Promise<Record<string, string>>;
}

/** The caches of each runtime, which its secrets stand for. So a tree of agents logs in once. */
const cachesByRuntime = new WeakMap<Secrets, Map<string, CredentialCache>>();

/** Makes the authorizer that gives an account's credentials to each request that has no others. */
export function createAuthorizer(account: Account, context: ProviderContext): Authorizer {
  return async (request) => {
    // The config may set the header itself, for a gateway that holds the cloud's credentials.
    if (request.key || request.headers.authorization) return { headers: {} };

    const { credentials, discard } = await cacheFor(account, context).get(request.signal);
    return { headers: await account.prove(credentials, request), discard };
  };
}

function cacheFor(account: Account, context: ProviderContext): CredentialCache {
  const caches = cachesByRuntime.get(context.secrets) ?? new Map<string, CredentialCache>();
  cachesByRuntime.set(context.secrets, caches);

  const identity = JSON.stringify([account.program, account.variables]);
  const cache = caches.get(identity) ?? new CredentialCache((signal) => fetchCredentials(account, context, signal));
  caches.set(identity, cache);
  return cache;
}

async function fetchCredentials(
  account: Account,
  { env, secrets }: ProviderContext,
  signal: AbortSignal,
): Promise<Credentials> {
  for (const variable of account.secretVariables) secrets.add(env[variable]?.trim());

  try {
    const credentials = await runProgram(account.program, { ...env, ...account.variables }, signal);
    secrets.add(credentials.secret);
    secrets.add(credentials.sessionToken);
    return credentials;
  } catch (error) {
    const fault = asClause(secrets.mask(messageOf(error)));
    throw new VerbatimError('auth', `Cannot get credentials for ${account.name}: ${fault}. ${account.remedy}`);
  }
}

/** Makes a library's message fit inside a sentence. */
function asClause(message: string): string {
  const line = message.replace(/\s+/g, ' ').trim();
  return line.slice(0, MAX_FAULT_CHARACTERS).toWellFormed().replace(/\.$/, '');
}
