import type { RequestSettings } from '../../../../seams/model.js';
import { decodeResponse } from '../../decoding/decode-response.js';
import { bearerHeaders } from '../bearer.js';
import { nativeSchema, openAiFormat } from '../native-schema.js';
import type { Protocol, VendorQuirks } from '../protocol.js';
import { ResponsesDecoder } from './decoder.js';

/** These models refuse a request that asks for their reasoning. A gateway may put the vendor before the id. */
const CANNOT_REASON = /(^|\/)(gpt-[34]|chatgpt)/;
/** OpenAI's reasoning models: the o-series, and GPT from 5 on, apart from those for chat. */
const REASONS = /(^|\/)(o\d|gpt-[5-9](?![\d.]*-chat))/;

/** OpenAI's Responses API. */
export const responses: Protocol = {
  codec: { id: 'responses', version: 2 },
  url: ({ baseUrl }) => `${baseUrl}/responses`,
  headers: bearerHeaders,
  bodyFields: (settings, quirks) => ({
    max_output_tokens: settings.maxOutputTokens,
    temperature: refusesTemperature(settings) ? undefined : settings.temperature,
    reasoning: reasoningField(settings, quirks),
    include: CANNOT_REASON.test(settings.model) ? undefined : ['reasoning.encrypted_content'],
    text: textField(settings, quirks),
  }),
  warning: temperatureWarning,
  decode: (response) => decodeResponse(response, new ResponsesDecoder()),
};

function refusesTemperature({ model, reasoningEffort }: RequestSettings): boolean {
  return REASONS.test(model) && reasoningEffort !== 'none';
}

function temperatureWarning(settings: RequestSettings): string | undefined {
  if (settings.temperature === undefined || !refusesTemperature(settings)) return undefined;
  return `${settings.model} takes no temperature while it reasons, so yours is not sent.`;
}

/** Summaries are all that the user sees of the reasoning. They also show that a slow model has not stalled. */
function reasoningField({ model, reasoningEffort: effort }: RequestSettings, quirks: VendorQuirks): object | undefined {
  const mayReason = effort !== 'none' && !CANNOT_REASON.test(model);
  if (mayReason && !quirks.alwaysSummarizes) return { effort, summary: 'auto' };
  return effort && { effort };
}

function textField(settings: RequestSettings, quirks: VendorQuirks): object | undefined {
  const native = nativeSchema(settings, quirks);
  return native && { format: { type: 'json_schema', ...openAiFormat(native) } };
}
