import type { Block } from '../../../../events/content.js';
import { asCount, asObject, asObjects, asString, type JsonObject } from '../../../../events/fields.js';
import { isObject } from '../../../../events/json.js';
import { readTier } from '../../../../events/tier.js';
import type { Tokens } from '../../../../events/vocabulary.js';
import type { Failure, ModelEvent, ModelReply } from '../../../../seams/model.js';
import { chargedUsd } from '../../decoding/charge.js';
import { type ChunkDecoder, signOfLife } from '../../decoding/decode-response.js';
import { abandonedReply, safetyRefusal } from '../../decoding/failures.js';
import { SilentThought } from '../../decoding/silent-thought.js';

/** The log's word for each stop reason that it names differently. */
const STOP_REASONS = new Map([
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
  ['tool_use', 'calls'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
]);

/** Builds a reply from the events of a Messages response. */
export class MessagesDecoder implements ChunkDecoder {
  /** The blocks of the reply, by the index that the server gave them. */
  readonly #blocks = new Map<unknown, Block>();
  #messageId: unknown;
  #usage: Tokens = { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  #hourWrite: number | undefined;
  #tier: string | undefined;
  #stopReason = '';
  #stopDetails: JsonObject = {};
  readonly #thought = new SilentThought();

  *read(chunk: JsonObject): Generator<ModelEvent> {
    switch (chunk.type) {
      // A response that is not streamed is one whole `message`.
      case 'message':
      case 'message_start':
        yield* this.#startMessage(asObject(chunk.message ?? chunk));
        break;
      case 'content_block_start':
        this.#startBlock(chunk.index, asObject(chunk.content_block));
        yield signOfLife();
        break;
      case 'content_block_delta':
        yield* this.#extendBlock(chunk.index, asObject(chunk.delta));
        break;
      case 'content_block_stop':
        this.#thought.end();
        break;
      case 'ping':
        if (this.#thought.isUnderWay) yield signOfLife();
        break;
      case 'message_delta':
        this.#noteStop(asObject(chunk.delta));
        yield* this.#updateUsage(chunk.usage);
        break;
      case 'message_stop':
        yield this.#outcome();
        break;
    }
  }

  finish(): ModelReply | Failure | undefined {
    return this.#stopReason ? this.#outcome() : undefined;
  }

  *#startMessage(message: JsonObject): Generator<ModelEvent> {
    // A gateway that loses its upstream may begin another message in the same stream. Only the last one counts.
    if (message.id !== this.#messageId) this.#blocks.clear();
    this.#messageId = message.id;

    for (const [index, block] of asObjects(message.content).entries()) this.#startBlock(index, block);
    this.#noteStop(message);
    yield* this.#updateUsage(message.usage);
  }

  #noteStop({ stop_reason, stop_details }: JsonObject): void {
    this.#stopReason ||= asString(stop_reason);
    if (isObject(stop_details)) this.#stopDetails = stop_details;
  }

  #startBlock(index: unknown, contentBlock: JsonObject): void {
    const block = toBlock(contentBlock);
    if (block) this.#blocks.set(index, block);
    if (block?.type === 'reasoning') this.#thought.begin();
  }

  *#extendBlock(index: unknown, delta: JsonObject): Generator<ModelEvent> {
    const block = this.#blocks.get(index);
    if (!block) return;

    const text = asString(delta.text ?? delta.thinking ?? delta.partial_json);
    if (block.type === 'call') block.arguments += text;
    else block.text += text;
    if (delta.type === 'signature_delta') block.opaque = { signature: asString(delta.signature) };
    yield { type: block.type, text };
  }

  /** The server's counts are running totals, and its `input_tokens` leaves out the cached tokens. */
  *#updateUsage(usage: unknown): Generator<ModelEvent> {
    if (!isObject(usage)) return;

    const previous = this.#usage;
    const input = {
      uncachedInput: asCount(usage.input_tokens) ?? previous.uncachedInput,
      cacheRead: asCount(usage.cache_read_input_tokens) ?? previous.cacheRead,
      cacheWrite: asCount(usage.cache_creation_input_tokens) ?? previous.cacheWrite,
    };
    // Some gateways send zeros for the counts that they have given before. No request has no input.
    const isBlank = input.uncachedInput === 0 && !usage.cache_read_input_tokens && !usage.cache_creation_input_tokens;
    this.#usage = { ...(isBlank ? previous : input), output: asCount(usage.output_tokens) ?? previous.output };
    if (!isBlank)
      this.#hourWrite = asCount(asObject(usage.cache_creation).ephemeral_1h_input_tokens) ?? this.#hourWrite;
    this.#tier = readTier(usage.speed, usage.service_tier) ?? this.#tier;
    yield { type: 'usage', usage: this.#usage, hourWrite: this.#hourWrite, tier: this.#tier, usd: chargedUsd(usage) };
  }

  #outcome(): ModelReply | Failure {
    const reason = this.#stopReason;
    if (reason === 'refusal') return refusal(this.#stopDetails);
    if (reason === 'schema_enforcement_failed') return abandonedReply(reason);
    return { type: 'reply', content: [...this.#blocks.values()], stop: STOP_REASONS.get(reason) ?? (reason || 'stop') };
  }
}

function refusal({ category, explanation }: JsonObject): Failure {
  const reason = asString(category) ? `refusal, ${category}` : 'refusal';
  return safetyRefusal(reason, asString(explanation));
}

/** Converts one of the API's content blocks. Returns undefined for a kind of block that the log does not keep. */
function toBlock(block: JsonObject): Block | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: asString(block.text) };
    case 'thinking':
      return { type: 'reasoning', text: asString(block.thinking), opaque: { signature: asString(block.signature) } };
    case 'redacted_thinking':
      return { type: 'reasoning', text: '', opaque: { data: asString(block.data) } };
    case 'tool_use': {
      // A streamed call begins with an empty object, and its real input follows as text.
      const hasInput = Object.keys(asObject(block.input)).length > 0;
      const input = hasInput ? JSON.stringify(block.input) : '';
      return { type: 'call', id: asString(block.id), name: asString(block.name), arguments: input };
    }
    default:
      return undefined;
  }
}
