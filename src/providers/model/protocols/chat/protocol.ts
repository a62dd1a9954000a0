import type { RequestSettings } from '../../../../seams/model.js';
import { decodeResponse } from '../../decoding/decode-response.js';
import { bearerHeaders } from '../bearer.js';
import { nativeSchema, openAiFormat } from '../native-schema.js';
import type { Protocol, VendorQuirks } from '../protocol.js';
import { ChatDecoder } from './decoder.js';

/** OpenAI's Chat Completions API, which most other vendors and local servers offer too. */
export const chat: Protocol = {
  codec: { id: 'chat', version: 2 },
  url: ({ baseUrl }) => `${baseUrl}/chat/completions`,
  headers: bearerHeaders,
  bodyFields: (settings, quirks) => ({
    cache_control: quirks.takesCacheControl ? cacheControl(settings) : undefined,
    max_tokens: settings.maxOutputTokens,
    temperature: settings.temperature,
    ...effortFields(settings, quirks),
    response_format: responseFormat(settings, quirks),
  }),
  warning: temperatureWarning,
  decode: (response, quirks = {}) => decodeResponse(response, new ChatDecoder(quirks)),
};

function cacheControl({ cacheLifetime }: RequestSettings): object {
  return { type: 'ephemeral', ttl: cacheLifetime === '1h' ? cacheLifetime : undefined };
}

function responseFormat(settings: RequestSettings, quirks: VendorQuirks): object | undefined {
  const native = nativeSchema(settings, quirks);
  return native && { type: 'json_schema', json_schema: openAiFormat(native) };
}

function effortFields({ model, reasoningEffort: effort }: RequestSettings, quirks: VendorQuirks): object {
  if (!effort) return {};
  return quirks.effortFields?.(effort, model) ?? { reasoning_effort: effort };
}

function temperatureWarning(settings: RequestSettings, quirks: VendorQuirks): string | undefined {
  const { model, temperature, reasoningEffort } = settings;
  const isIgnored = quirks.thinkingIgnoresTemperature && temperature !== undefined && reasoningEffort !== 'none';
  if (!isIgnored) return undefined;
  return `${model} ignores the temperature while it thinks. To turn thinking off, give --reasoning-effort none.`;
}
