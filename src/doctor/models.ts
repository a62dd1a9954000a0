import type { Credentials } from '../config/credentials.js';
import { whyAddressIsIgnored } from '../config/environment-address.js';
import { type ModelSources, setUpFirstStep } from '../config/first-step.js';
import { messageOf, systemCode } from '../events/errors.js';
import type { Environment } from '../platform/files/home.js';
import { proxyFor } from '../platform/network/user-proxy.js';
import type { ModelProvider } from '../seams/model.js';
import type { Finding } from './check.js';

const SERVER_TIMEOUT_MS = 2000;
const MAX_LISTED_MODELS = 8;

/** Names each key that is set: by its variable, or by its provider if it is stored or comes from a command. */
export function checkKeys(providers: ModelProvider[], credentials: Credentials): Finding {
  const names = providers.flatMap((provider) => nameKey(provider, credentials) ?? []);
  if (names.length === 0) return { status: 'absent', detail: 'None is set.' };
  return { status: 'ok', detail: names.join(', ') };
}

function nameKey(provider: ModelProvider, credentials: Credentials): string | undefined {
  if (provider.fetchesKey) return `${provider.name} (keyCommand, not run)`;
  switch (credentials.findKey(provider)?.source) {
    case 'environment':
      return provider.keyVariable;
    case 'token':
      return provider.tokenVariable;
    case 'stored':
      return `${provider.name} (stored)`;
    default:
      return undefined;
  }
}

/** Names the model that a run would use, and its address if a variable gives that. Throws if a run could not start. */
export function checkDefaultModel(sources: ModelSources): Finding {
  const { provider, settings } = setUpFirstStep(sources, {});
  const { model, baseUrl, baseUrlVariable } = settings;
  if (baseUrlVariable) return { status: 'ok', detail: `${model} at ${baseUrl}, the address in ${baseUrlVariable}` };

  const warning = whyAddressIsIgnored(provider, sources.credentials);
  return warning ? { status: 'warning', detail: `${model}. ${warning}` } : { status: 'ok', detail: model };
}

/** Asks a local server, such as Ollama, for its models. */
export async function checkLocalServer(provider: ModelProvider, credentials: Credentials): Promise<Finding> {
  const { localModels, baseUrl } = provider;
  const key = credentials.keyOf(provider);
  const missing = provider.missingSetup?.({ key, baseUrl });
  if (missing) return { status: 'warning', detail: missing };
  if (provider.fetchesKey)
    return { status: 'absent', detail: `${baseUrl} is not asked, as that would run keyCommand.` };

  try {
    const names = await localModels?.({ key, signal: AbortSignal.timeout(SERVER_TIMEOUT_MS) });
    return { status: 'ok', detail: `${baseUrl} has ${listModels(names ?? [])}.` };
  } catch (error) {
    if (systemCode(error)) return { status: 'absent', detail: `Nothing answers at ${baseUrl}.` };
    return { status: 'warning', detail: `${baseUrl}: ${messageOf(error)}.` };
  }
}

function listModels(names: string[]): string {
  const listed = names.slice(0, MAX_LISTED_MODELS).join(', ') || 'no models';
  const unlisted = names.length - MAX_LISTED_MODELS;
  return unlisted > 0 ? `${listed} and ${unlisted} more` : listed;
}

/** Names the proxy that requests to a hosted model would go through. */
export function checkProxy(env: Environment): Finding {
  const proxy = proxyFor(new URL('https://model.invalid'), env);
  if (!proxy) return { status: 'absent', detail: 'None is used.' };
  return { status: 'ok', detail: `HTTPS goes through ${proxy.host}.` };
}
