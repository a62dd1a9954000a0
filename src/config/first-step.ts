import { type StepSetup, setUpStep } from '../core/turn/step-setup.js';
import { providerName } from '../events/model-name.js';
import type { Scope } from '../kernel/scope.js';
import type { Environment } from '../platform/files/home.js';
import { models } from '../seams/model.js';
import type { Credentials } from './credentials.js';
import { withEnvironmentAddress } from './environment-address.js';
import { type Defaults, defaultsFor } from './layers/schema.js';
import { resolveSettings, type SettingsChange, withFallbacks } from './resolve-settings.js';

/** What a new session takes its model from. */
export interface ModelSources {
  scope: Scope;
  env: Environment;
  defaults: Defaults;
  credentials: Credentials;
}

/** Sets up the first step of a new session with these settings, or throws as a run would. It sends nothing. */
export function setUpFirstStep(
  { scope, env, defaults, credentials }: ModelSources,
  given: SettingsChange,
  cacheKey = '',
): StepSetup {
  const providers = scope.list(models).map(({ item }) => item);
  // The sandbox has no bearing on the model.
  const change = withFallbacks(
    undefined,
    { ...given, sandbox: 'off' },
    { env, defaults, providers, keys: credentials },
  );
  const chosen = resolveSettings(undefined, change);
  const provider = providers.find(({ name }) => name === providerName(chosen.model));
  const settings = provider ? withEnvironmentAddress(chosen, provider, credentials) : chosen;

  return setUpStep(scope, settings, {
    keyOf: (used) => credentials.keyFor(used, settings),
    defaultsFor: (model) => defaultsFor(defaults, model),
    cacheKey,
  });
}
