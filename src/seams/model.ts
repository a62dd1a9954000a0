import type { Block } from '../events/content.js';
import type { Price } from '../events/price.js';
import type { Settings } from '../events/settings.js';
import type { Header, Route, Tokens } from '../events/vocabulary.js';
import type { Named, Registry } from '../kernel/plugin.js';

/** What a provider needs to call its server. */
export interface ServerAccess {
  /** The user's API key, if one is set. */
  key: string | undefined;
  signal: AbortSignal;
}

/** What a provider needs to call one model: the route says which model, and at which address. */
export interface ModelAccess extends ServerAccess {
  route: Route;
}

/** The bytes of a request and where they go. A transport is given nothing else, so it cannot add to what was logged. */
export interface WireRequest extends ModelAccess {
  body: readonly Uint8Array[];
}

/** An HTTP response whose body is still streaming. Header names are in lower case. */
export interface WireResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<Uint8Array>;
}

/** A piece of a reply, for showing while the reply streams. */
export interface Delta {
  type: 'text' | 'reasoning' | 'call';
  text: string;
}

/** The tokens that the request has used so far. A later report replaces an earlier one. */
export interface UsageReport {
  type: 'usage';
  usage: Tokens;
  /** The part of `usage.cacheWrite` that the server keeps for an hour. */
  hourWrite?: number;
  /** The speed or service tier that served the request, such as `fast` or `flex`, unless it was the standard one. */
  tier?: string;
  /** What the server says that it has charged, in US dollars. It takes the place of any listed price. */
  usd?: number;
}

/** The model's complete reply. */
export interface ModelReply {
  type: 'reply';
  content: Block[];
  /** Why the reply ended: `stop`, `calls`, `length`, or the server's own word for any other reason. */
  stop: string;
}

/** Why a request got no usable reply, and whether to send the request again. */
export interface Failure {
  type: 'failure';
  code: string;
  message: string;
  /** `if-answered` is for a fault that means a wrong address at first, but an outage once the server has answered. */
  retry: 'yes' | 'no' | 'if-answered';
  /** How long the server asked us to wait. */
  retryAfterMs?: number;
  /** What the user can do about it. For the code `auth`, the default is to check the provider's key variable. */
  advice?: string;
  /** What in the request the server may be objecting to. A request that held any is tried again without it. */
  blames?: 'reasoning' | 'images' | 'summaries';
  /** The context window that an overflow error names. */
  contextWindow?: number;
}

/** What a decoder yields. The last event is a reply or a failure. Every event shows that the stream has not stalled. */
export type ModelEvent = Delta | UsageReport | ModelReply | Failure;

/** The settings from which a provider derives the options of a request. */
export interface RequestSettings
  extends Pick<Settings, 'maxOutputTokens' | 'reasoningEffort' | 'temperature' | 'cacheLifetime'> {
  /** The model's id, without the provider's name. */
  model: string;
  /** A name that is the same for all requests that share a prefix. */
  cacheKey: string;
  /** The fields that the user's config adds to each request for this model. */
  body?: Record<string, unknown>;
  /** A JSON Schema to hold the answer to, if the provider can. The prompt has it too, and Verbatim checks the answer. */
  outputSchema?: Record<string, unknown>;
  /** Whether the request offers any tool. It is given only with `outputSchema`. */
  hasTools?: boolean;
}

/** What a provider has found out about a model. */
export interface ModelDescription {
  contextWindow?: number;
  /** The number of input tokens past which a request is billed at higher rates. */
  priceRisesAt?: number;
  /** Something that the user should be told. It takes the place of the warning of an unknown window, even if empty. */
  warning?: string;
}

/** A model that a provider offers. */
export interface ListedModel {
  /** The model's id, without the provider's name. */
  id: string;
  contextWindow?: number;
  /** The rates for a small request. */
  price?: Price;
  /** The number of input tokens past which a request is billed at higher rates. */
  priceRisesAt?: number;
}

/** A source of models. Its name is the part of `--model <provider>/<id>` before the slash. */
export interface ModelProvider extends Named {
  /** The environment variable that holds the provider's key. */
  keyVariable: string;
  /** The variable that would hold the key if the user had not named another. Tools are not given this one either. */
  usualKeyVariable?: string;
  /** @internal The variable that holds a bearer token, which serves if there is no key. */
  tokenVariable?: string;
  /**
   * @internal Further variables that hold the provider's secrets. Tools do not get them once it is configured or used.
   */
  secretVariables?: string[];
  keyRequired: boolean;
  /**
   * @internal The provider gets its key by itself. It is handed neither the key in the environment nor the stored one.
   */
  fetchesKey?: boolean;
  baseUrl?: string;
  /**
   * @internal The variable that gives a new session another base URL, if that session's key is in the environment too.
   */
  baseUrlVariable?: string;
  /**
   * @internal People have this provider's variables set for other work too. So its key chooses the default model only
   * if no other provider has one, and tools get the key's variable until the provider is configured or used.
   */
  isSecondChoice?: boolean;
  /** @internal The provider is reached through a cloud account, whose own login serves where there is no key. */
  isCloud?: boolean;
  /** @internal The user's config has an entry for this provider. */
  isConfigured?: boolean;
  /** The model to use when this provider's key is the only one that is set. */
  defaultModel?: string;
  /** The codec that turns a header and a history into the bytes of a request. */
  codec: Header['codec'];
  /** Returns the codec's options, which become part of the logged header. */
  options(wanted: RequestSettings): Header['options'];
  /** Says so if the model cannot follow one of these settings. The user is told once. */
  warning?(wanted: RequestSettings): string | undefined;
  /**
   * @internal Says what the user must still set up before this provider can be asked, or gives nothing if it is ready.
   */
  missingSetup?(given: { key: string | undefined; baseUrl: string | undefined }): string | undefined;
  /** Adds credentials and sends the bytes untouched. */
  transport(request: WireRequest): Promise<WireResponse>;
  /** Turns a response into events. A call may have an empty or repeated id, which the gate replaces. */
  decode(response: WireResponse): AsyncIterable<ModelEvent>;
  /**
   * @internal Gives the `transport` and `decode` for a body that another program wrote in `chat`, `messages` or
   * `responses`, or nothing if the provider cannot send one. `path` is below the route's base URL, and defaults to the
   * protocol's own.
   */
  forForeignBody?(form: {
    protocol: string;
    path?: string;
    query: Record<string, string>;
    headers: Record<string, string>;
  }): Pick<ModelProvider, 'transport' | 'decode'> | undefined;
  /** Describes the model, once a turn. The window that the user set stands unless the description gives another. */
  describe?(access: ModelAccess, configuredWindow: number | undefined): Promise<ModelDescription>;
  /** Returns the rates for a request of this size at this time, or undefined if they are unknown. */
  price?(route: Route, tokens: Tokens, time: Date): Promise<Price | undefined>;
  /** Whether the server says what each request cost, so that a cost limit can be held with no listed price. */
  reportsCost?: boolean;
  /** Lists the models that the provider offers at this address. It fails if the server does not answer. */
  listModels?(access: ServerAccess & { baseUrl: string }): Promise<ListedModel[]>;
  /** Lists the models that a server on this machine offers. It fails if the server does not answer. */
  localModels?(access: ServerAccess): Promise<string[]>;
}

/** The registry to which a plugin adds a model provider. */
export const models: Registry<ModelProvider> = {
  registry: 'model provider',
  fields: { keyVariable: 'string', codec: 'object', options: 'function', transport: 'function', decode: 'function' },
  // A plugin may supply a provider under such a name as `bedrock` or `groq`.
  givesWay: ({ isSecondChoice = false, isConfigured }) => isSecondChoice && !isConfigured,
};
