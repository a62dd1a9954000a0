import type { Block } from '../../../../events/content.js';
import {
  asCount,
  asObject,
  asObjects,
  asString,
  type JsonObject,
  usageFromTotalInput,
} from '../../../../events/fields.js';
import { isObject } from '../../../../events/json.js';
import { readTier } from '../../../../events/tier.js';
import type { Delta, Failure, ModelEvent, ModelReply, UsageReport } from '../../../../seams/model.js';
import type { ChunkDecoder } from '../../decoding/decode-response.js';
import { abandonedReply, safetyRefusal } from '../../decoding/failures.js';

/** Finish reasons after which another attempt may well succeed. */
const WORTH_RETRYING =
  /MALFORMED|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|^OTHER|UNSPECIFIED|^MISSING_THOUGHT_SIGNATURE$/;

/** Finish reasons which mean that the model tried to make a call, and the server dropped it. */
const DROPPED_CALL = ['MALFORMED_FUNCTION_CALL', 'UNEXPECTED_TOOL_CALL'];

/** Builds a reply from the chunks of a Gemini response. */
export class GeminiDecoder implements ChunkDecoder {
  readonly #blocks: Block[] = [];
  #finishReason = '';
  #finishMessage = '';

  *read(chunk: JsonObject): Generator<ModelEvent> {
    const usage = asObject(chunk.usageMetadata);
    if (usage.promptTokenCount !== undefined) yield { ...usageReport(usage), tier: tierOf(usage) };

    const feedback = asObject(chunk.promptFeedback);
    const blockReason = asString(feedback.blockReason);
    if (blockReason) yield safetyRefusal(blockReason, asString(feedback.blockReasonMessage));

    const candidate = asObjects(chunk.candidates)[0] ?? {};
    this.#finishReason ||= asString(candidate.finishReason);
    this.#finishMessage ||= asString(candidate.finishMessage);
    for (const part of asObjects(asObject(candidate.content).parts)) yield this.#addPart(part);
  }

  finish(): ModelReply | Failure | undefined {
    const reason = this.#finishReason;
    const content = this.#blocks;
    if (!reason) return undefined;
    if (reason === 'MAX_TOKENS' || reason === 'CONTINUATION') return { type: 'reply', content, stop: 'length' };

    const hasCalls = content.some(({ type }) => type === 'call');
    if (reason === 'STOP') return { type: 'reply', content, stop: hasCalls ? 'calls' : 'stop' };
    // Calls that came beside a dropped one are only a part of what the model meant, so that reply is not used.
    if (DROPPED_CALL.includes(reason) && !hasCalls) return { type: 'reply', content, stop: 'calls' };

    // Each of the remaining reasons is the name of a safety filter.
    return WORTH_RETRYING.test(reason) ? abandonedReply(reason) : safetyRefusal(reason, this.#finishMessage);
  }

  #addPart(part: JsonObject): Delta {
    const { thoughtSignature, functionCall } = part;
    const opaque = thoughtSignature ? { thoughtSignature } : undefined;
    if (isObject(functionCall)) return this.#addCall(functionCall, opaque);
    return this.#addText(part.thought ? 'reasoning' : 'text', asString(part.text), opaque);
  }

  #addCall({ id, name, args }: JsonObject, opaque: Block['opaque']): Delta {
    const text = JSON.stringify(args ?? {});
    this.#blocks.push({ type: 'call', id: asString(id), name: asString(name), arguments: text, opaque });
    return { type: 'call', text };
  }

  #addText(type: 'text' | 'reasoning', text: string, opaque: Block['opaque']): Delta {
    const previous = this.#blocks.at(-1);
    // A signed part must go back to the server as it came, so it is never joined to another part.
    if (previous?.type === type && !previous.opaque && !opaque) previous.text += text;
    else if (text || opaque) this.#blocks.push({ type, text, opaque });
    return { type, text };
  }
}

function usageReport(usage: JsonObject): UsageReport {
  const output = (asCount(usage.candidatesTokenCount) ?? 0) + (asCount(usage.thoughtsTokenCount) ?? 0);
  return usageFromTotalInput(usage.promptTokenCount, usage.cachedContentTokenCount, 0, output);
}

/** Vertex names the tier as a type of traffic, such as `ON_DEMAND_FLEX`. */
function tierOf({ serviceTier, trafficType }: JsonObject): string | undefined {
  return readTier(serviceTier ?? asString(trafficType).replace(/^(ON_DEMAND|TRAFFIC_TYPE)_/, ''));
}
