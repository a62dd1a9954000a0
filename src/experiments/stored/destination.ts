import { asObjects, type JsonObject } from '../../events/fields.js';
import type { Header } from '../../events/vocabulary.js';
import { type Endpoint, toEndpoint } from '../../foreign/tap/endpoint.js';
import { detectProtocol, type Protocol } from '../../foreign/tap/exchange.js';
import { PROTOCOLS } from '../../providers/model/protocols/built-in.js';

// A log may have come from anyone, so all that it says of a request's destination is checked again here.

const PLAIN_PATH = /^(\/[\w-][\w.-]*)+$/;
/** This beta is for the login of a subscription, and a probe is sent with a key. */
const LOGIN_BETA = /^oauth-/;

/** How a tapped request was sent. For a log that does not say, this is what its body must have needed. */
export function readEndpoint({ endpoint, route }: Header, protocol: Protocol, body: JsonObject): Endpoint {
  const { path, query, headers } = endpoint ?? inferEndpoint(route, protocol, body);
  const { 'anthropic-beta': betas = '', ...otherHeaders } = headers;
  const wanted = betas.split(',').filter((beta) => !LOGIN_BETA.test(beta.trim()));
  return toEndpoint(path, query, { ...otherHeaders, 'anthropic-beta': wanted.join(',') });
}

/** The rest of a tapped request's URL, if that URL lies below a base URL which the user has given. */
export function pathBelow(baseUrl: string, loggedBaseUrl: string, { path }: Endpoint): string | undefined {
  const isModelPath = PLAIN_PATH.test(path) && detectProtocol(path) !== undefined;
  if (!isModelPath || !URL.canParse(loggedBaseUrl)) return undefined;

  const url = new URL(loggedBaseUrl).origin + path;
  return url.startsWith(`${baseUrl}/`) ? url.slice(baseUrl.length) : undefined;
}

function inferEndpoint(route: Header['route'], protocol: Protocol, body: JsonObject): Endpoint {
  const base = URL.canParse(route.baseUrl) ? new URL(route.baseUrl).pathname.replace(/\/$/, '') : '';
  // The tap gives OpenAI's clients a `/v1` if the upstream has no path, and never passes two on.
  const baseUrl = protocol === 'messages' ? base.replace(/\/v1$/, '') : base || '/v1';
  return { path: PROTOCOLS[protocol].url({ ...route, baseUrl }), query: {}, headers: inferHeaders(protocol, body) };
}

/** The headers that Claude Code and Codex send along with these features. */
function inferHeaders(protocol: Protocol, body: JsonObject): Endpoint['headers'] {
  if (protocol !== 'messages') {
    const hasToolsInInput = asObjects(body.input).some(({ type }) => type === 'additional_tools');
    return hasToolsInInput ? { 'x-openai-internal-codex-responses-lite': 'true' } : {};
  }

  const betas = [
    body.thinking && 'interleaved-thinking-2025-05-14',
    body.context_management && 'context-management-2025-06-27',
    asObjects(body.messages).some((message) => message.output_config) && 'per-turn-control-2026-07-01',
    asObjects(body.tools).some((tool) => tool.defer_loading) && 'advanced-tool-use-2025-11-20',
    body.output_config && 'effort-2025-11-24',
  ];
  return { 'anthropic-beta': betas.filter(Boolean).join(',') };
}
