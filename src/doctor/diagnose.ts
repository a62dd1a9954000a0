import { Credentials } from '../config/credentials.js';
import type { Scope } from '../kernel/scope.js';
import type { Environment } from '../platform/files/home.js';
import { models } from '../seams/model.js';
import { type Check, runCheck } from './check.js';
import { checkConfig, checkModelSettings, type LoadedConfig } from './config.js';
import { checkDefaultModel, checkKeys, checkLocalServer, checkProxy } from './models.js';
import { checkOtherSetups } from './other-setups.js';
import { checkBash, checkSandbox } from './programs.js';
import { checkPostgres, checkSqlite } from './store.js';

/** Reports what a run would find on this machine. It asks no hosted model, runs no key command and shows no key. */
export async function diagnose(env: Environment): Promise<Check[]> {
  const config = await checkConfig(env);
  return config.configLoader.withModels(config.resolved, (scope) => runChecks(config, scope));
}

async function runChecks({ configLoader, resolved, check }: LoadedConfig, scope: Scope): Promise<Check[]> {
  const { env, secrets, storePath } = configLoader.context;
  const { storeUrl } = configLoader;
  const providers = scope.list(models).map(({ item }) => item);
  const credentials = new Credentials({}, env, providers, secrets);

  const configCheck = checkModelSettings(env, resolved.defaults, providers) ?? check;
  // Without the config, the addresses of the user's local servers are unknown.
  const localProviders = configCheck.status === 'failed' ? [] : providers.filter(({ localModels }) => localModels);

  const checks = await Promise.all([
    configCheck,
    runCheck('keys', () => checkKeys(providers, credentials)),
    runCheck(
      'default model',
      () => checkDefaultModel({ scope, env, defaults: resolved.defaults, credentials }),
      'warning',
    ),
    ...localProviders.map((provider) => runCheck(provider.name, () => checkLocalServer(provider, credentials))),
    runCheck('proxy', () => checkProxy(env)),
    runCheck('store', () => (storeUrl ? checkPostgres(storeUrl) : checkSqlite(storePath))),
    runCheck('bash', () => checkBash(credentials.toolEnvironment())),
    runCheck('sandbox', () => checkSandbox(credentials.toolEnvironment()), 'warning'),
  ]);
  const setupChecks = await checkOtherSetups(configLoader.context, resolved);
  return [...checks, ...setupChecks].map((result) => ({ ...result, detail: secrets.mask(result.detail) }));
}
