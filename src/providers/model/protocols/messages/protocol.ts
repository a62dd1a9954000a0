import type { Effort } from '../../../../events/settings.js';
import type { RequestSettings } from '../../../../seams/model.js';
import { decodeResponse } from '../../decoding/decode-response.js';
import { nearestEffort, THINKING_BUDGETS } from '../efforts.js';
import { nativeSchema } from '../native-schema.js';
import type { Protocol, VendorQuirks } from '../protocol.js';
import { MessagesDecoder } from './decoder.js';
import { type ModelTraits, traitsOf } from './models.js';

/** The API requires an output limit. Every Claude model since 4 allows this much. */
const DEFAULT_OUTPUT_TOKENS = 32_000;

/** Thinking counts towards the output limit, and at these efforts it could use up the default. */
const OUTPUT_TOKENS_BY_EFFORT: Partial<Record<Effort, number>> = { xhigh: 64_000, max: 128_000 };

/** The API refuses a smaller thinking budget. */
const MIN_BUDGET = 1024;

/** A budget may take only this share of the output limit, and leaves the rest for the answer. */
const MAX_THINKING_SHARE = 0.75;

/** The API refuses an output schema with more of these. */
const MAX_OPTIONAL_PROPERTIES = 24;
const MAX_UNIONS = 16;

interface ThinkingFields {
  thinking?: { type: 'adaptive' | 'enabled' | 'disabled'; display?: 'summarized'; budget_tokens?: number };
  output_config?: { effort: Effort | undefined };
}

/** Anthropic's Messages API. */
export const messages: Protocol = {
  codec: { id: 'messages', version: 2 },
  url: ({ baseUrl }) => `${baseUrl}/v1/messages`,
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  bodyFields: (settings, quirks) => ({
    max_tokens: outputLimit(settings),
    temperature: temperatureWarning(settings) ? undefined : settings.temperature,
    ...thinkingFields(settings),
    ...outputFields(settings, quirks),
  }),
  codecOptions: ({ model, cacheLifetime }) =>
    cacheLifetime === '1h' && traitsOf(model).hasHourCache ? { cacheLifetime } : {},
  warning: temperatureWarning,
  decode: (response) => decodeResponse(response, new MessagesDecoder()),
};

/** The newest version of Anthropic's API refuses a temperature, so a model that takes one stays on the version before. */
export function newestApiVersion(model: string): Record<string, string> {
  return traitsOf(model).takesTemperature === 'never' ? { 'anthropic-version': '2026-10-21' } : {};
}

function outputLimit({ model, maxOutputTokens, reasoningEffort }: RequestSettings): number {
  if (maxOutputTokens !== undefined) return maxOutputTokens;
  const wanted = (reasoningEffort && OUTPUT_TOKENS_BY_EFFORT[reasoningEffort]) ?? DEFAULT_OUTPUT_TOKENS;
  return Math.min(wanted, traitsOf(model).maxOutputTokens);
}

/** The format shares its field with the effort. */
function outputFields(settings: RequestSettings, quirks: VendorQuirks): object {
  const native = nativeSchema(settings, quirks);
  if (!native || native.optionalProperties > MAX_OPTIONAL_PROPERTIES || native.unions > MAX_UNIONS) return {};

  const format = { type: 'json_schema', schema: native.schema };
  return { output_config: { ...thinkingFields(settings).output_config, format } };
}

function thinkingFields(settings: RequestSettings): ThinkingFields {
  const effort = settings.reasoningEffort;
  const traits = traitsOf(settings.model);
  if (!effort) return traits.thinksByDefault ? adaptiveThinking(traits) : {};
  if (effort === 'none' && traits.canStopThinking) return { thinking: { type: 'disabled' } };

  const control = traits.thinkingControl;
  if (control === 'budget') return budgetedThinking(effort, outputLimit(settings));
  if (control === 'switch') return adaptiveThinking(traits);
  return { ...adaptiveThinking(traits), output_config: { effort: nearestEffort(effort, control) } };
}

/** The summaries also show that a model which thinks for a long time has not stalled. */
function adaptiveThinking({ hidesThinking }: ModelTraits): ThinkingFields {
  return { thinking: { type: 'adaptive', display: hidesThinking ? 'summarized' : undefined } };
}

function budgetedThinking(effort: Effort, limit: number): ThinkingFields {
  const affordable = Math.min(THINKING_BUDGETS[effort], Math.floor(limit * MAX_THINKING_SHARE));
  const budget = Math.max(MIN_BUDGET, affordable);
  if (budget >= limit) return {};
  return { thinking: { type: 'enabled', budget_tokens: budget } };
}

/** Says why the temperature is not sent, if the model would refuse the request with it. */
function temperatureWarning(settings: RequestSettings): string | undefined {
  const { model, temperature } = settings;
  if (temperature === undefined) return undefined;

  const { takesTemperature } = traitsOf(model);
  if (takesTemperature === 'never') return `${model} takes no temperature, so yours is not sent.`;

  const { type = 'disabled' } = thinkingFields(settings).thinking ?? {};
  if (takesTemperature === 'always' || type === 'disabled') return undefined;
  return `${model} takes no temperature while it thinks, so yours is not sent. To send it, give --reasoning-effort none.`;
}
