import { fullToolName } from '../../../../codecs/stored/tool-name.js';
import type { Block } from '../../../../events/content.js';
import { asObject, asObjects, asString, type JsonObject, usageFromTotalInput } from '../../../../events/fields.js';
import { isObject } from '../../../../events/json.js';
import { readTier } from '../../../../events/tier.js';
import type { Delta, Failure, ModelEvent, ModelReply, UsageReport } from '../../../../seams/model.js';
import { chargedUsd } from '../../decoding/charge.js';
import { type ChunkDecoder, signOfLife } from '../../decoding/decode-response.js';
import { safetyRefusal } from '../../decoding/failures.js';
import { outputWithReasoning } from '../../decoding/output-tokens.js';
import { classifyError } from '../../decoding/server-errors.js';
import { SilentThought } from '../../decoding/silent-thought.js';

/** The kind of delta that each of the API's delta events carries. */
const DELTA_TYPES = new Map<unknown, Delta['type']>([
  ['response.output_text.delta', 'text'],
  ['response.refusal.delta', 'text'],
  ['response.reasoning_text.delta', 'reasoning'],
  ['response.reasoning_summary_text.delta', 'reasoning'],
  ['response.function_call_arguments.delta', 'call'],
]);

const PINGS = ['keepalive', 'ping'];

const FINAL_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];

/** Builds a reply from the events of a Responses stream. */
export class ResponsesDecoder implements ChunkDecoder {
  /** Only finished items count, because an item that has just been added may hold part of its encrypted content. */
  readonly #finishedItems: JsonObject[] = [];
  /** The API has no finish reason, so only this shows that the model meant to make a call that never came. */
  #hasAnnouncedCall = false;
  /** The arguments that each call has had in an event of their own, by the call's place in the output. */
  readonly #finishedArguments = new Map<unknown, string>();
  readonly #thought = new SilentThought();

  *read(chunk: JsonObject): Generator<ModelEvent> {
    const deltaType = DELTA_TYPES.get(chunk.type);
    if (deltaType) {
      yield { type: deltaType, text: asString(chunk.delta) };
    } else if (chunk.type === 'response.output_item.added') {
      this.#beginItem(asObject(chunk.item));
      yield signOfLife();
    } else if (chunk.type === 'response.output_item.done') {
      this.#finishItem(asObject(chunk.item), chunk.output_index);
    } else if (chunk.type === 'response.function_call_arguments.done') {
      this.#finishedArguments.set(chunk.output_index, asString(chunk.arguments));
    } else if (PINGS.includes(asString(chunk.type)) && this.#thought.isUnderWay) {
      yield signOfLife();
    } else if (isFinal(chunk)) {
      const response = asObject(chunk.response ?? chunk);
      if (isObject(response.usage)) yield { ...usageReport(response.usage), tier: readTier(response.service_tier) };
      yield this.#outcome(response);
    }
  }

  #beginItem({ type }: JsonObject): void {
    if (type === 'function_call') this.#hasAnnouncedCall = true;
    if (type === 'reasoning') this.#thought.begin();
  }

  #finishItem(item: JsonObject, index: unknown): void {
    // LM Studio gives a call's arguments only in their own event, and leaves the finished item's empty.
    const earlier = this.#finishedArguments.get(index);
    const lacksArguments = item.type === 'function_call' && (!item.arguments || item.arguments === '{}');
    this.#finishedItems.push(earlier && lacksArguments ? { ...item, arguments: earlier } : item);
    this.#finishedArguments.delete(index);
    this.#thought.end();
  }

  #outcome(response: JsonObject): ModelReply | Failure {
    const { status, error } = response;
    if (error || status === 'failed' || status === 'cancelled') return classifyError(error ?? `the response ${status}`);

    const { reason } = asObject(response.incomplete_details);
    if (reason === 'content_filter') return safetyRefusal(reason, refusalText(this.#items(response)));

    const content = toBlocks(this.#items(response), asObjects(response.output));
    if (status === 'incomplete') return { type: 'reply', content, stop: 'length' };

    const stoppedForCalls = this.#hasAnnouncedCall || content.some(({ type }) => type === 'call');
    return { type: 'reply', content, stop: stoppedForCalls ? 'calls' : 'stop' };
  }

  /** An item that the output limit cut off may be listed only in the final event. */
  #items(response: JsonObject): JsonObject[] {
    const finalItems = asObjects(response.output);
    return finalItems.length > this.#finishedItems.length ? finalItems : this.#finishedItems;
  }
}

function toBlocks(items: JsonObject[], finalItems: JsonObject[]): Block[] {
  // Azure gives the encrypted content only in the final event.
  const encryptedById = new Map(finalItems.map((item) => [item.id, item.encrypted_content]));
  return items
    .map((item) => toBlock({ ...item, encrypted_content: item.encrypted_content ?? encryptedById.get(item.id) }))
    .filter((block) => block !== undefined);
}

function refusalText(items: JsonObject[]): string {
  const parts = items.flatMap(({ content }) => asObjects(content));
  return parts.map(({ refusal }) => asString(refusal)).join('');
}

/** Whether a chunk is the last event of a stream, or else a whole response that was not streamed. */
function isFinal(chunk: JsonObject): boolean {
  return FINAL_EVENTS.includes(asString(chunk.type)) || chunk.object === 'response';
}

function usageReport(usage: JsonObject): UsageReport {
  const details = asObject(usage.input_tokens_details);
  const output = outputWithReasoning({
    input: usage.input_tokens,
    output: usage.output_tokens,
    reasoning: asObject(usage.output_tokens_details).reasoning_tokens,
    total: usage.total_tokens,
  });
  const report = usageFromTotalInput(usage.input_tokens, details.cached_tokens, details.cache_write_tokens, output);
  return { ...report, usd: chargedUsd(usage) };
}

/** Converts one of the API's output items. Returns undefined for a kind of item that the log does not keep. */
function toBlock(item: JsonObject): Block | undefined {
  const { id, encrypted_content, summary, content } = item;
  const opaque = id ? { id } : undefined;
  switch (item.type) {
    case 'message':
      return { type: 'text', text: partTexts(content).join(''), phase: asString(item.phase) || undefined, opaque };
    // Verbatim offers no custom tool and no namespace, but a program behind the tap may.
    case 'custom_tool_call':
    case 'function_call':
      return {
        type: 'call',
        id: asString(item.call_id),
        name: fullToolName(item.name, item.namespace),
        arguments: asString(item.arguments ?? item.input),
        opaque,
      };
    case 'reasoning':
      return {
        type: 'reasoning',
        text: [...partTexts(summary), ...partTexts(content)].join('\n\n'),
        // The server is told to store nothing, so it could not find an item again by its id alone.
        opaque: encrypted_content ? { id, summary: asObjects(summary), encrypted_content } : undefined,
      };
    default:
      return undefined;
  }
}

function partTexts(parts: unknown): string[] {
  return asObjects(parts).map((part) => asString(part.text ?? part.refusal));
}
