import type { Effort } from '../../../../events/settings.js';
import type { Route } from '../../../../events/vocabulary.js';
import type { RequestSettings } from '../../../../seams/model.js';
import { decodeResponse } from '../../decoding/decode-response.js';
import { THINKING_BUDGETS } from '../efforts.js';
import { nativeSchema } from '../native-schema.js';
import type { Protocol, VendorQuirks } from '../protocol.js';
import { GeminiDecoder } from './decoder.js';

/** Every Gemini model after 2.0 thinks without being asked to. */
const THINKS_BY_DEFAULT = /gemini-(?!1|2\.0)/;

/** The lowest efforts all become LOW, because only some models have the level MINIMAL and none can stop thinking. */
const THINKING_LEVELS: Record<Effort, string> = {
  none: 'LOW',
  minimal: 'LOW',
  low: 'LOW',
  medium: 'MEDIUM',
  high: 'HIGH',
  xhigh: 'HIGH',
  max: 'HIGH',
};

/** Gemini 2.5 Pro cannot stop thinking, and refuses a smaller budget. */
const MIN_PRO_BUDGET = 128;

/** Google's Gemini API. */
export const gemini: Protocol = {
  codec: { id: 'gemini', version: 1 },
  url: streamUrl,
  headers: (key): Record<string, string> => (key ? { 'x-goog-api-key': key } : {}),
  bodyFields: (settings, quirks) => ({
    generationConfig: {
      maxOutputTokens: settings.maxOutputTokens,
      temperature: settings.temperature,
      thinkingConfig: thinkingConfig(settings),
      ...outputFields(settings, quirks),
    },
  }),
  decode: (response) => decodeResponse(response, new GeminiDecoder()),
};

function streamUrl({ baseUrl, model }: Route): string {
  const modelId = model.replace(/^models\//, '');
  return `${baseUrl}/v1beta/models/${encodeURIComponent(modelId)}:streamGenerateContent?alt=sse`;
}

function outputFields(settings: RequestSettings, quirks: VendorQuirks): object {
  const native = nativeSchema(settings, quirks);
  return native ? { responseMimeType: 'application/json', responseJsonSchema: native.schema } : {};
}

function thinkingConfig({ model, reasoningEffort: effort }: RequestSettings): object | undefined {
  // Summaries of the thoughts are asked for, because they also show that a slow model has not stalled.
  const includeThoughts = effort !== 'none';

  if (!effort) return THINKS_BY_DEFAULT.test(model) ? { includeThoughts } : undefined;
  if (model.includes('gemini-2.5')) return { includeThoughts, thinkingBudget: thinkingBudget(model, effort) };
  return { includeThoughts, thinkingLevel: THINKING_LEVELS[effort] };
}

function thinkingBudget(model: string, effort: Effort): number {
  return Math.max(THINKING_BUDGETS[effort], model.includes('-pro') ? MIN_PRO_BUDGET : 0);
}
