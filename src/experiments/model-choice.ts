import { wasImported } from '../archive/exports/import-mark.js';
import type { Composition } from '../config/composition/composition.js';
import { setUpFirstStep } from '../config/first-step.js';
import type { SettingsChange } from '../config/resolve-settings.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import { VerbatimError } from '../events/errors.js';
import { providerName } from '../events/model-name.js';
import type { Settings } from '../events/settings.js';
import { qualifiedModel, type Route } from '../events/vocabulary.js';
import type { SessionServices } from '../session/services.js';
import type { OriginalRequest } from './original.js';

/** The model that an experiment asks, where that is not the original request's, and how it is reached. */
export interface ModelChoice {
  /** `<provider>/<id>`. */
  model?: string;
  baseUrl?: string;
}

/**
 * Finds the provider, the address and the key for a request of an experiment. Providers and keys come from today's
 * config alone. An address comes from the log only if the user's own run on this store was sent there.
 */
export class ModelChooser {
  /** Whether the user ran the original session on this store, so that nobody else has written its log. */
  readonly isOwnLog: boolean;
  readonly #services: SessionServices;
  readonly #composition: Composition;
  readonly #original: OriginalRequest;

  private constructor(
    services: SessionServices,
    composition: Composition,
    original: OriginalRequest,
    isOwnLog: boolean,
  ) {
    this.#services = services;
    this.#composition = composition;
    this.#original = original;
    this.isOwnLog = isOwnLog;
  }

  static async create(services: SessionServices, composition: Composition, original: OriginalRequest) {
    const imported = await Promise.all(original.ancestors.map((session) => wasImported(services.store, session)));
    const isOwnLog = original.settings !== undefined && !imported.includes(true);
    return new ModelChooser(services, composition, original, isOwnLog);
  }

  /** Sets a step up as a new session would. Its header has today's prompt and tools, which no probe sends. */
  setUp(choice: ModelChoice): StepSetup {
    const { route } = this.#original.plan.header.data;
    const setup = this.#setUpStep({ ...choice, model: choice.model ?? qualifiedModel(route) });

    const isMovedSilently = !choice.model && !choice.baseUrl && setup.header.route.baseUrl !== route.baseUrl;
    if (isMovedSilently) throw unknownAddress(route, setup.header.route);
    return setup;
  }

  #setUpStep(choice: ModelChoice & { model: string }): StepSetup {
    const { scope, config } = this.#composition;
    const { env } = this.#services.configLoader.sources;
    const sources = { scope, env, defaults: config.defaults, credentials: this.#services.credentialsIn(scope) };

    const { model } = choice;
    const given = { ...this.#loggedWishes(model), ...this.#loggedRetries(), ...this.#address(choice), model };
    // A session's cache key is the id at the start of its log.
    return setUpFirstStep(sources, given, this.#original.ancestors[0]);
  }

  /** What the original asked of its model. The limit on output may be more than another model takes. */
  #loggedWishes(model: string): SettingsChange {
    const logged = this.#original.settings;
    if (!logged) return {};

    const { reasoningEffort, temperature, cacheLifetime } = logged;
    const maxOutputTokens = model === logged.model ? logged.maxOutputTokens : undefined;
    return { reasoningEffort, temperature, cacheLifetime, maxOutputTokens };
  }

  /** A server that was slow or busy for the original is given as long again. */
  #loggedRetries(): SettingsChange {
    const logged = this.#original.settings;
    if (!logged || !this.isOwnLog) return {};

    const { stallTimeout, maxRetries, retryDelay, patience } = logged;
    return { stallTimeout, maxRetries, retryDelay, patience };
  }

  #address({ model, baseUrl }: ModelChoice & { model: string }): Pick<Settings, 'baseUrl' | 'baseUrlVariable'> {
    if (baseUrl) return { baseUrl };

    const logged = this.#original.settings;
    // An address belongs to its provider. Carried over, it would be sent another provider's key.
    if (!logged || !this.isOwnLog || providerName(model) !== providerName(logged.model)) return {};
    return { baseUrl: logged.baseUrl, baseUrlVariable: logged.baseUrlVariable };
  }
}

function unknownAddress(logged: Route, configured: Route): VerbatimError {
  const fault = `The request went to ${logged.baseUrl}, but your address for ${logged.provider} is ${configured.baseUrl}.`;
  const rule = 'A log cannot choose where your key goes.';
  return new VerbatimError('usage', `${fault} ${rule} Name an address (--base-url) or a model (--model).`);
}
