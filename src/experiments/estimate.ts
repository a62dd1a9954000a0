import { editsByPart, editText, removesWhole } from '../codecs/edit-text.js';
import type { RequestPart } from '../codecs/request-parts.js';
import { weighContent, weighEntry, weighHeader, weighText } from '../codecs/weights.js';
import { findPrice } from '../core/request/model-facts.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import { CACHE_WRITE_FACTORS } from '../events/bill.js';
import type { Price } from '../events/price.js';
import { costInUsd, NO_USAGE, roundUsd, totalInputTokens } from '../events/usage.js';
import { type Edit, qualifiedModel, type Tokens } from '../events/vocabulary.js';
import type { Ambient } from '../seams/ambient.js';
import type { OriginalRequest } from './original.js';

/** What some probes are expected to cost, going by the original request and its answer. */
export interface Estimate {
  model: string;
  /** The address to which the probes go, and with them the key. */
  baseUrl: string;
  requests: number;
  /** The tokens of each request, and of each answer. */
  inputTokens: number;
  outputTokens: number;
  /** The cost if every request but the first reads its input from the provider's cache. It is null with no price. */
  usd: number | null;
  /** The cost if none does. */
  uncachedUsd: number | null;
  /** The tools that the model's server would run, and that the probes therefore lack. It is missing if there are none. */
  serverTools?: string[];
}

/** The size of the original request. */
export interface RequestSize {
  weight: number;
  inputTokens: number;
  outputTokens: number;
}

/** The length that is assumed for an answer if the original request got none. */
const USUAL_OUTPUT_TOKENS = 500;

/** Takes the provider's counts where there are any, and else weighs the text. */
export function measureOriginal({ plan, outcome }: OriginalRequest): RequestSize {
  const weight = plan.entries.reduce((sum, entry) => sum + weighEntry(entry), weighHeader(plan.header.data));
  const usage = outcome?.data.usage ?? NO_USAGE;
  const outputWeight = outcome?.type === 'assistant/message' ? weighContent(outcome.data.content) : USUAL_OUTPUT_TOKENS;
  return { weight, inputTokens: totalInputTokens(usage) || weight, outputTokens: usage.output || outputWeight };
}

/** The size of the request once these edits are made. */
export function measureEdited(size: RequestSize, parts: readonly RequestPart[], edits: readonly Edit[]): RequestSize {
  const byPart = editsByPart(edits);
  function growthOf({ id, reply = '', text, tokens }: RequestPart): number {
    const ofPart = byPart.get(id) ?? [];
    if (removesWhole(ofPart) || removesWhole(byPart.get(reply) ?? [])) return -tokens;
    return ofPart.length === 0 ? 0 : weighText(editText(text, ofPart)) - weighText(text);
  }

  const growth = parts.reduce((sum, part) => sum + growthOf(part), 0);
  const weight = Math.max(1, size.weight + growth);
  return { ...size, weight, inputTokens: Math.ceil((size.inputTokens * weight) / size.weight) };
}

/** The rates for a request of this size. Some providers give them only in their list of models, which is free. */
export async function findRates(setup: StepSetup, ambient: Ambient, size: RequestSize, signal: AbortSignal) {
  const { provider, key, header, settings } = setup;
  const tokens = { ...NO_USAGE, uncachedInput: size.inputTokens };

  let price = await findPrice({ setup, ambient }, tokens);
  if (!price && provider.reportsCost) {
    await provider.listModels?.({ baseUrl: header.route.baseUrl, key, signal }).catch(() => undefined);
    price = await findPrice({ setup, ambient }, tokens);
  }
  if (!price || settings.cacheLifetime !== '1h') return price;
  return { ...price, cacheWrite: price.input * CACHE_WRITE_FACTORS.hour };
}

/** What a request costs if it finds nothing in the cache, and so may also pay for writing to it. */
export function uncachedCost(price: Price, input: number, output: number): number {
  return Math.max(costOf(price, { uncachedInput: input, output }), costOf(price, { cacheWrite: input, output }));
}

const costOf = (price: Price, tokens: Partial<Tokens>) => costInUsd({ ...NO_USAGE, ...tokens }, price);

/** Estimates so many probes of a request. */
export function estimateProbes(
  setup: StepSetup,
  price: Price | undefined,
  size: RequestSize,
  requests: number,
): Estimate {
  const { inputTokens, outputTokens } = size;
  const { route } = setup.header;
  const counts = { model: qualifiedModel(route), baseUrl: route.baseUrl, requests, inputTokens, outputTokens };
  if (!price) return { ...counts, usd: null, uncachedUsd: null };

  const uncached = uncachedCost(price, inputTokens, outputTokens);
  const cached = costOf(price, { cacheRead: inputTokens, output: outputTokens });
  const usd = requests === 0 ? 0 : roundUsd(uncached + cached * (requests - 1));
  return { ...counts, usd, uncachedUsd: roundUsd(uncached * requests) };
}
