import type { Block } from '../../../../events/content.js';
import { asCount, asObject, asObjects, asString, type JsonObject } from '../../../../events/fields.js';
import { isObject } from '../../../../events/json.js';
import { readTier } from '../../../../events/tier.js';
import type { Failure, ModelEvent, ModelReply } from '../../../../seams/model.js';
import { type ChunkDecoder, signOfLife } from '../../decoding/decode-response.js';
import { abandonedReply, badResponse, safetyRefusal } from '../../decoding/failures.js';
import { classifyError } from '../../decoding/server-errors.js';
import type { VendorQuirks } from '../protocol.js';
import { CallAssembler } from './call-assembler.js';
import { ContentReader } from './content-reader.js';
import { usageReport } from './usage.js';

/** Finish reasons which mean that the server gave up. */
const ABANDONED = ['insufficient_system_resource', 'error', 'abort', 'network_error'];

/** Finish reasons which mean that a safety filter stopped the reply. */
const FILTERED = ['content_filter', 'sensitive'];

/** The log's word for each finish reason that it names differently. */
const STOP_REASONS = new Map([
  ['tool_calls', 'calls'],
  ['function_call', 'calls'],
  ['tool_use', 'calls'],
  ['eos', 'stop'],
  ['model_length', 'length'],
  ['model_context_window_exceeded', 'length'],
]);

/** The fields in which servers send reasoning. The first is the usual one. */
const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text'];

/** The reasoning details that arrive in pieces, each with the field that holds its text. */
const STREAMED_DETAILS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
]);

/** Builds a reply from the chunks of a Chat Completions response. */
export class ChatDecoder implements ChunkDecoder {
  readonly #quirks: VendorQuirks;
  #tier: string | undefined;
  #finishReason = '';
  #hasChoice = false;
  readonly #content = new ContentReader();
  /** What the model or a filter has said about declining to answer. */
  #refusal = '';
  #reasoning: Extract<Block, { type: 'reasoning' }> | undefined;
  /** OpenRouter passes on another vendor's signed or encrypted reasoning in this form. */
  readonly #reasoningDetails: JsonObject[] = [];
  readonly #assembler = new CallAssembler();

  constructor(quirks: VendorQuirks) {
    this.#quirks = quirks;
  }

  *read(chunk: JsonObject): Generator<ModelEvent> {
    const choice = asObjects(chunk.choices).find(({ index }) => !index) ?? {};

    // Kimi puts the usage in the choice, and Groq has a field of its own for the usage and for errors.
    const groq = asObject(chunk.x_groq);
    const usage = chunk.usage ?? choice.usage ?? groq.usage;
    this.#tier = readTier(chunk.service_tier) ?? this.#tier;
    if (isObject(usage)) yield { ...usageReport(usage, this.#quirks), tier: this.#tier };
    const error = choice.error ?? groq.error;
    if (error) yield classifyError(error);

    this.#hasChoice ||= Object.keys(choice).length > 0;
    this.#finishReason ||= asString(choice.finish_reason);

    // A response that is not streamed has a whole message in place of a delta.
    const delta = asObject(choice.delta ?? choice.message);
    yield* this.#readReasoning(delta);
    for (const detail of asObjects(delta.reasoning_details)) yield this.#addReasoningDetail(detail);
    yield* this.#content.read(delta.content);
    yield* this.#content.read(delta.refusal);
    yield* this.#readCalls(delta);

    this.#refusal += asString(delta.refusal) + filteredCategories(choice);
    if (choice.finish_reason) yield* this.#content.end();
  }

  finish(serverSaidDone: boolean): ModelReply | Failure | undefined {
    const reason = this.#finishReason;
    if (!serverSaidDone && !reason) return undefined;
    if (!this.#hasChoice) return badResponse('a response with no choices', 'if-answered');
    if (ABANDONED.includes(reason)) return abandonedReply(reason);
    if (FILTERED.includes(reason)) return safetyRefusal(reason, this.#refusal);

    const content: Block[] = [];
    if (this.#reasoning) content.push(this.#reasoning);
    content.push(...this.#content.blocks, ...this.#assembler.calls);
    return { type: 'reply', content, stop: STOP_REASONS.get(reason) ?? (reason || 'stop') };
  }

  /** The block notes a field other than the usual one, so that the reasoning goes back in the same. */
  *#readReasoning(delta: JsonObject): Generator<ModelEvent> {
    const field = REASONING_FIELDS.find((name) => delta[name]) ?? 'reasoning_content';
    const text = delta[field];
    if (typeof text !== 'string') return;

    this.#reasoning ??= { type: 'reasoning', text: '' };
    this.#reasoning.text += text;
    if (field !== 'reasoning_content') this.#reasoning.field = field;
    if (text) yield { type: 'reasoning', text };
  }

  #addReasoningDetail(detail: JsonObject): ModelEvent {
    const previous = this.#reasoningDetails.at(-1);
    const textField = STREAMED_DETAILS.get(detail.type);
    if (textField && previous && previous.type === detail.type && previous.index === detail.index) {
      previous[textField] = asString(previous[textField]) + asString(detail[textField]);
      previous.signature ||= detail.signature;
    } else {
      this.#reasoningDetails.push(detail);
    }

    this.#reasoning ??= { type: 'reasoning', text: '', field: 'reasoning' };
    this.#reasoning.opaque = { reasoning_details: this.#reasoningDetails };
    return signOfLife();
  }

  *#readCalls(delta: JsonObject): Generator<ModelEvent> {
    for (const call of asObjects(delta.tool_calls)) {
      const { name, arguments: input } = asObject(call.function);
      const text = isObject(input) ? JSON.stringify(input) : asString(input);
      // Gemini's compatible endpoint puts its thought signature in `extra_content`.
      const opaque = isObject(call.extra_content) ? { extra_content: call.extra_content } : undefined;

      this.#assembler.add({
        index: asCount(call.index),
        id: asString(call.id),
        name: asString(name),
        arguments: text,
        opaque,
      });
      if (name || text) yield { type: 'call', text };
    }
  }
}

/** Azure names the categories for which it filtered a reply. */
function filteredCategories(choice: JsonObject): string {
  const categories = Object.entries(asObject(choice.content_filter_results));
  return categories
    .filter(([, result]) => asObject(result).filtered === true)
    .map(([name]) => name)
    .join(', ');
}
