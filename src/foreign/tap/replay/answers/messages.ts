import type { Block } from '../../../../events/content.js';
import { asObjects, type JsonObject } from '../../../../events/fields.js';
import { parseObject } from '../../../../events/json.js';
import { type AnswerFormat, namedEvents, type RecordedReply, rankInType } from './reply.js';

const STOP_REASONS = new Map([
  ['stop', 'end_turn'],
  ['calls', 'tool_use'],
  ['length', 'max_tokens'],
]);

/** Answers as Anthropic's Messages API does. */
export const messages: AnswerFormat = { whole, stream };

function whole(reply: RecordedReply) {
  const { id, model, blocks, stop, usage } = reply;
  const thoughts = echoedThoughts(reply);
  return {
    id,
    type: 'message',
    role: 'assistant',
    model,
    content: blocks.map((block, index) => contentBlock(block, thoughts[rankInType(blocks, index)])),
    stop_reason: STOP_REASONS.get(stop) ?? stop,
    stop_sequence: null,
    usage: {
      input_tokens: usage.uncachedInput,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      output_tokens: usage.output,
    },
  };
}

function echoedThoughts({ echo }: RecordedReply): JsonObject[] {
  const message = asObjects(echo.messages).findLast(({ role }) => role === 'assistant');
  return asObjects(message?.content).filter(({ type }) => type === 'thinking' || type === 'redacted_thinking');
}

function contentBlock(block: Block, thought: JsonObject = {}): JsonObject {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'call':
      return { type: 'tool_use', id: block.id, name: block.name, input: parseObject(block.arguments) ?? {} };
    case 'reasoning':
      if (thought.type === 'redacted_thinking') return { type: thought.type, data: thought.data };
      return { type: 'thinking', thinking: block.text, signature: thought.signature ?? '' };
  }
}

function stream(reply: RecordedReply): string {
  const { content, stop_reason, ...message } = whole(reply);
  return namedEvents([
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap((block, index) => blockEvents(block, reply.blocks[index], index)),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: message.usage },
    { type: 'message_stop' },
  ]);
}

function blockEvents(block: JsonObject, logged: Block | undefined, index: number): JsonObject[] {
  const { start, deltas } = splitBlock(block, logged);
  return [
    { type: 'content_block_start', index, content_block: start },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

/** A streamed block starts empty. A call's input is sent as the text that was logged, which need not be JSON. */
function splitBlock(block: JsonObject, logged: Block | undefined): { start: JsonObject; deltas: JsonObject[] } {
  if (logged?.type === 'call') {
    return { start: { ...block, input: {} }, deltas: [{ type: 'input_json_delta', partial_json: logged.arguments }] };
  }
  if (block.type === 'text') {
    return { start: { ...block, text: '' }, deltas: [{ type: 'text_delta', text: block.text }] };
  }
  if (block.type === 'thinking') {
    const deltas = [
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature: block.signature },
    ];
    return { start: { ...block, thinking: '', signature: '' }, deltas };
  }
  return { start: block, deltas: [] };
}
