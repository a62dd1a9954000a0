import type { Effort } from '../../../events/settings.js';
import type { Header, Route } from '../../../events/vocabulary.js';
import type { ModelEvent, RequestSettings, WireResponse } from '../../../seams/model.js';

/** How one vendor's API departs from the protocol that it speaks. */
export interface VendorQuirks {
  /** Returns the fields that ask a model for an effort, if the vendor does not take Chat Completions' own. */
  effortFields?(effort: Effort, model: string): object;
  /** Whether the vendor accepts a temperature, and then ignores it unless thinking is turned off. */
  thinkingIgnoresTemperature?: boolean;
  /** Whether the vendor streams summaries of the reasoning without being asked to. */
  alwaysSummarizes?: boolean;
  /** Returns further HTTP headers for the requests to one model. */
  headersFor?(model: string): Record<string, string>;
  /** Whether the vendor sets cache breakpoints itself, when the body has a top-level `cache_control`. */
  takesCacheControl?: boolean;
  /** Whether the vendor can hold the answer to such a request to a JSON Schema. */
  takesOutputSchema?(request: { model: string; hasTools: boolean }): boolean;
  /** Whether the `cost` in the vendor's usage is known to be in US dollars. */
  costIsInUsd?: boolean;
}

/** An HTTP API for models, such as Chat Completions. It holds all that the vendors who offer that API have in common. */
export interface Protocol {
  /** The codec that turns a header and a history into the body of a request. */
  codec: Header['codec'];
  /** Returns the URL to which a request is posted. */
  url(route: Route): string;
  /** Returns the HTTP headers of a request, including the one that carries the key. Headers are never logged. */
  headers(key: string | undefined): Record<string, string>;
  /** Returns the fields of the body that depend on the settings. The codec finds them in its `body` option. */
  bodyFields(settings: RequestSettings, quirks: VendorQuirks): object;
  /** Returns the codec's other options, if any depend on the settings. */
  codecOptions?(settings: RequestSettings): object;
  /** Says so if the model cannot follow one of the settings. */
  warning?(settings: RequestSettings, quirks: VendorQuirks): string | undefined;
  /** Turns a response of any status into events, of which the last is a reply or a failure. */
  decode(response: WireResponse, quirks?: VendorQuirks): AsyncIterable<ModelEvent>;
}
