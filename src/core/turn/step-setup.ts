import type { Codec } from '../../codecs/codec.js';
import { VerbatimError } from '../../events/errors.js';
import { providerName } from '../../events/model-name.js';
import type { Price } from '../../events/price.js';
import type { Grants, ImportedRules, Rights } from '../../events/rights.js';
import type { Settings } from '../../events/settings.js';
import type { Header, Route } from '../../events/vocabulary.js';
import type { Registered } from '../../kernel/plugin.js';
import type { Scope } from '../../kernel/scope.js';
import { type HostRules, readHostRules } from '../../permissions/hosts/host-rules.js';
import { effectiveRights } from '../../permissions/rights.js';
import { type Compactor, compactor } from '../../seams/compaction.js';
import { loop } from '../../seams/loop.js';
import { type ModelProvider, models } from '../../seams/model.js';
import { type Projection, projections } from '../../seams/projection.js';
import { type ContextSource, context, type TurnHook, turnHooks } from '../../seams/prompt.js';
import { listPluginCodecs } from '../../seams/protocol.js';
import { type Tool, type ToolHook, toolHooks, tools } from '../../seams/tools.js';
import { partTools, withDeferredNames } from './deferred-tools.js';
import { offeredTools, systemPrompt, toolSchemas } from './header-parts.js';

/** One generation of a session's plugins and settings. A step uses one from start to end. */
export interface StepSetup {
  /** The session's settings, over the user's defaults for the model. */
  settings: Settings;
  /** The rights in the settings, together with the user's standing grants and rules. */
  rights: Rights;
  /** Those of the rules that are about hosts. */
  hostRules: HostRules;
  /** The price that the user has set for the model. */
  price: Price | undefined;
  compactor: Registered<Compactor> | undefined;
  provider: ModelProvider;
  key: string | undefined;
  /** Where the key comes from, in words for the user, unless that is the provider's variable. */
  keySource?: string;
  header: Header;
  /** The codec's options for a request that is no step, such as a summary's, if the output schema makes them differ. */
  sideOptions?: Header['options'];
  /** What the provider says of a setting that the model cannot follow. */
  warning?: string;
  pluginCodecs: Codec[];
  tools: Map<string, Registered<Tool>>;
  hooks: Registered<ToolHook>[];
  context: Registered<ContextSource>[];
  turnHooks: Registered<TurnHook>[];
  projections: Registered<Projection>[];
  /** The id of the plugin that provides the loop. */
  loopPlugin: string;
}

/** What the user's config says of one model. */
interface ModelDefaults extends Pick<Settings, 'contextWindow' | 'maxOutputTokens' | 'reasoningEffort'> {
  price?: Price;
  body?: Record<string, unknown>;
}

/** What a step needs from outside its session's settings. */
export interface StepEnvironment {
  keyOf(provider: ModelProvider, settings: Settings): string | undefined;
  /** Names the source of a key that does not come from the provider's variable. */
  describeKeySource?(provider: ModelProvider): string | undefined;
  defaultsFor(model: string): ModelDefaults;
  cacheKey: string;
  permissions?: Grants;
  importedRules?: ImportedRules;
  /** The header of the session's last request, if it has made one. */
  lastHeader?: Header;
}

const PRINTABLE_ASCII = /^[ -~]+$/;

/** Reads what a step uses out of a session's plugins and settings. Throws if the settings name no usable model. */
export function setUpStep(scope: Scope, sessionSettings: Settings, environment: StepEnvironment): StepSetup {
  const { keyOf, defaultsFor, cacheKey, permissions } = environment;
  const { price, body, ...defaults } = defaultsFor(sessionSettings.model);
  const settings = { ...defaults, ...sessionSettings };

  const provider = findProvider(scope, providerName(settings.model));
  const key = keyOf(provider, settings);
  const missing = provider.missingSetup?.({ key, baseUrl: settings.baseUrl ?? provider.baseUrl });
  if (missing) throw new VerbatimError('usage', missing);
  const route = routeTo(provider, settings);
  checkKey(provider, key, settings);

  const { described, deferred } = partTools(offeredTools(scope, settings), settings, environment.lastHeader);
  const { maxOutputTokens, reasoningEffort, temperature, cacheLifetime } = settings;
  const wanted = { model: route.model, maxOutputTokens, reasoningEffort, temperature, cacheLifetime, cacheKey, body };
  const outputSchema = settings.nativeOutput ? settings.outputSchema : undefined;
  const wantedOfAnswer = outputSchema ? { ...wanted, outputSchema, hasTools: described.length > 0 } : wanted;
  const rights = effectiveRights(sessionSettings, permissions, environment.importedRules);
  const toolNames = scope.list(tools).map(({ item }) => item.name);
  return {
    settings,
    rights,
    hostRules: readHostRules(rights, toolNames),
    price,
    compactor: scope.find(compactor),
    provider,
    key,
    keySource: environment.describeKeySource?.(provider),
    header: {
      route,
      codec: provider.codec,
      options: provider.options(wantedOfAnswer),
      system: systemPrompt(scope, settings),
      tools: toolSchemas(described, settings),
    },
    sideOptions: outputSchema && provider.options(wanted),
    warning: provider.warning?.(wanted),
    pluginCodecs: listPluginCodecs(scope),
    tools: new Map([...described, ...deferred].map((tool) => [tool.item.name, tool])),
    hooks: scope.list(toolHooks),
    context: withDeferredNames(scope.list(context), deferred),
    turnHooks: scope.list(turnHooks),
    projections: scope.list(projections),
    loopPlugin: scope.find(loop)?.plugin ?? 'loop',
  };
}

function findProvider(scope: Scope, name: string): ModelProvider {
  const providers = scope.list(models).map(({ item }) => item);
  const provider = providers.find((candidate) => candidate.name === name);
  if (provider) return provider;

  const known = providers.map((candidate) => candidate.name).join(', ');
  throw new VerbatimError('usage', `There is no model provider "${name}". Choose from: ${known}.`);
}

function routeTo(provider: ModelProvider, settings: Settings): Route {
  const { name } = provider;
  const baseUrl = settings.baseUrl ?? provider.baseUrl;
  if (!baseUrl) {
    throw new VerbatimError('usage', `Provider ${name} needs a base URL, such as --base-url http://127.0.0.1:8080/v1.`);
  }
  return { provider: name, model: settings.model.slice(name.length + 1), baseUrl };
}

function checkKey(provider: ModelProvider, key: string | undefined, { baseUrlVariable }: Settings): void {
  const { name, keyRequired, keyVariable } = provider;
  if (!key && baseUrlVariable) {
    const fault = `This session has its address from ${baseUrlVariable}, so its key must come from the environment too.`;
    throw new VerbatimError('usage', `${fault} Set ${keyVariable}, or name an address with --base-url.`);
  }
  if (!key && keyRequired) {
    const message = `Provider ${name} needs a key. Set ${keyVariable}.`;
    throw new VerbatimError('missing_key', message, { cause: { provider: name } });
  }
  if (key && !PRINTABLE_ASCII.test(key)) {
    throw new VerbatimError(
      'usage',
      `The key for ${name} holds a line break or a character outside ASCII. Set ${keyVariable} again.`,
    );
  }
}
