import * as z from 'zod';
import { type ContentPart, type Conversation, joinParts, type Message } from '../conversation.js';
import { outputSchema } from './output-schema.js';
import {
  Refusal,
  type Reply,
  type RequestContext,
  type ServerProtocol,
  type StreamEvent,
  splitForStream,
  writtenTokens,
} from './protocol.js';
import { cacheControl, imageType, parseBody, temperature, toolName, toolParameters, typed } from './schemas.js';

const MAX_BREAKPOINTS = 4;

/** The server's side of Anthropic's Messages API. */
export const messages: ServerProtocol = {
  path: /\/v1\/messages$/,
  parse(json, { sign }) {
    const body = parseBody(bodySchema, json);
    checkErrorResults(body);
    const historySignature = checkHistory(body, sign);
    return {
      request: toConversation(body),
      stream: (reply) => stream(reply, sign(historySignature, reply.reasoning?.toWellFormed()), cachesForAnHour(body)),
    };
  },
  errorBody: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
  overflowMessage: (tokens, window) => `prompt is too long: ${tokens} tokens > ${window} maximum`,
};

const bodySchema = z.lazy(() => {
  const { text, userBlock, assistantBlock } = blockSchemas();
  const tool = z.strictObject({
    name: toolName,
    description: z.string(),
    input_schema: toolParameters,
    eager_input_streaming: z.boolean().optional(),
  });
  const message = z.discriminatedUnion('role', [
    z.strictObject({ role: z.literal('user'), content: z.array(userBlock).min(1) }),
    z.strictObject({ role: z.literal('assistant'), content: z.array(assistantBlock) }),
  ]);

  return z.strictObject({
    model: z.string().min(1),
    stream: z.literal(true),
    max_tokens: z.int().positive(),
    temperature: temperature.optional(),
    thinking: z
      .object({ type: z.enum(['enabled', 'adaptive', 'disabled']), budget_tokens: z.int().min(1024).optional() })
      .optional(),
    output_config: z
      .strictObject({
        effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']),
        format: typed('json_schema', { schema: outputSchema }),
      })
      .partial()
      .optional(),
    tools: z.array(tool).optional(),
    system: z.array(text).optional(),
    messages: z.array(message),
  });
});

function blockSchemas() {
  const cache_control = cacheControl.optional();
  const callId = z.string().regex(/^[\w-]+$/);
  const text = typed('text', { text: z.string().regex(/\S/), cache_control });
  const image = typed('image', { source: typed('base64', { media_type: imageType, data: z.string() }), cache_control });
  const result = typed('tool_result', {
    tool_use_id: callId,
    content: z.union([z.string(), z.array(z.union([text, image]))]),
    is_error: z.boolean().optional(),
    cache_control,
  });

  return {
    text,
    userBlock: z.discriminatedUnion('type', [text, image, result]),
    assistantBlock: z.discriminatedUnion('type', [
      text,
      typed('thinking', { thinking: z.string(), signature: z.string() }),
      typed('redacted_thinking', { data: z.string() }),
      typed('tool_use', { id: callId, name: toolName, input: z.record(z.string(), z.unknown()) }),
    ]),
  };
}

type Body = z.infer<typeof bodySchema>;
type WireMessage = Body['messages'][number];
type WireBlock = WireMessage['content'][number];

function checkErrorResults({ messages }: Body): void {
  for (const block of messages.flatMap(({ content }): WireBlock[] => content)) {
    if (block.type !== 'tool_result' || !block.is_error) continue;

    const { content } = block;
    if (content.length === 0) throw new Error('tool_result: content cannot be empty if `is_error` is true');
    if (Array.isArray(content) && content.some(({ type }) => type !== 'text')) {
      throw new Error('tool_result: all content must be type `text` if `is_error` is true');
    }
  }
}

/** What a request writes to the cache lasts as long as its last breakpoint says. */
function cachesForAnHour({ messages }: Body): boolean {
  const lastBlock = messages.at(-1)?.content.at(-1);
  return lastBlock !== undefined && 'cache_control' in lastBlock && lastBlock.cache_control?.ttl === '1h';
}

/**
 * Checks the signature of each thinking block and the number of cache breakpoints, and returns a signature of the whole
 * history. A block's signature is bound to the model, the system prompt, the tools and every message before the block.
 */
function checkHistory(body: Body, sign: RequestContext['sign']): string {
  let breakpoints = 0;
  // Breakpoints move from one request to the next, so they are counted and left out of what is signed.
  const withoutBreakpoints = (value: unknown) =>
    JSON.stringify(value, (key, field) => {
      if (key !== 'cache_control') return field;
      breakpoints++;
      return undefined;
    });

  let history = sign(body.model, withoutBreakpoints([body.system ?? [], body.tools]));
  for (const [index, message] of body.messages.entries()) {
    const isStale = (block: WireBlock) =>
      block.type === 'thinking' && block.signature !== sign(history, block.thinking);
    if (message.content.some(isStale)) {
      throw new Refusal(
        `messages.${index}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
      );
    }
    history = sign(history, withoutBreakpoints(message));
  }

  if (breakpoints > MAX_BREAKPOINTS) throw new Error(`schema: more than ${MAX_BREAKPOINTS} cache breakpoints`);
  return history;
}

function toConversation(body: Body): Conversation {
  const system = (body.system ?? []).map(({ text }): Message => ({ role: 'system', content: text }));
  return {
    model: body.model,
    max_tokens: body.max_tokens,
    tools: body.tools?.map(({ name, description, input_schema }) => ({
      function: { name, description, parameters: input_schema },
    })),
    messages: [...system, ...body.messages.flatMap(toMessages)],
  };
}

function toMessages({ role, content }: WireMessage): Message[] {
  return role === 'user' ? userMessages(content) : [assistantMessage(content)];
}

/** A user message may hold the results of calls too. Each of those becomes a message, ahead of what the user says. */
function userMessages(blocks: WireBlock[]): Message[] {
  const results = blocks
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id, content }): Message => {
      const parts = typeof content === 'string' ? [content] : contentParts(content);
      return { role: 'tool', tool_call_id: tool_use_id, ...joinParts(parts) };
    });

  const parts = contentParts(blocks);
  return parts.length > 0 ? [...results, { role: 'user', ...joinParts(parts) }] : results;
}

function assistantMessage(blocks: WireBlock[]): Message {
  const calls = blocks
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input }) => ({ id, function: { name, arguments: JSON.stringify(input) } }));
  return {
    role: 'assistant',
    ...joinParts(contentParts(blocks)),
    reasoning_content: blocks.find((block) => block.type === 'thinking')?.thinking,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function contentParts(blocks: WireBlock[]): ContentPart[] {
  return blocks
    .filter((block) => block.type === 'text' || block.type === 'image')
    .map((block) => (block.type === 'text' ? block.text : { image: block.source.data }));
}

function* stream(reply: Reply, signature: string, isHourCache: boolean): Generator<StreamEvent> {
  const { usage } = reply;
  yield {
    type: 'message_start',
    message: {
      id: 'scripted',
      type: 'message',
      role: 'assistant',
      model: 'scripted',
      content: [],
      stop_reason: null,
      usage: { ...inputUsage(reply, isHourCache), output_tokens: 1 },
    },
  };
  yield { type: 'ping' };

  for (const [index, { start, deltas }] of streamedBlocks(reply, signature).entries()) {
    yield { type: 'content_block_start', index, content_block: start };
    for (const delta of deltas) yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }

  yield { type: 'message_delta', delta: { stop_reason: stopReason(reply) }, usage: { output_tokens: usage.output } };
  yield { type: 'message_stop' };
}

function inputUsage(reply: Reply, isHourCache: boolean): object {
  const { input, cached } = reply.usage;
  const written = writtenTokens(reply);
  return {
    input_tokens: input - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
    cache_creation: {
      ephemeral_5m_input_tokens: isHourCache ? 0 : written,
      ephemeral_1h_input_tokens: isHourCache ? written : 0,
    },
  };
}

/** A block as it is streamed: empty at the start, and then filled by deltas. */
interface StreamedBlock {
  start: object;
  deltas: object[];
}

function streamedBlocks({ reasoning, text, calls }: Reply, signature: string): StreamedBlock[] {
  const blocks: StreamedBlock[] = [];
  if (reasoning !== undefined) {
    const thoughts = splitForStream(reasoning).map((piece) => ({ type: 'thinking_delta', thinking: piece }));
    blocks.push({
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [...thoughts, { type: 'signature_delta', signature }],
    });
  }
  if (text) {
    blocks.push({
      start: { type: 'text', text: '' },
      deltas: splitForStream(text).map((piece) => ({ type: 'text_delta', text: piece })),
    });
  }
  for (const call of calls) {
    blocks.push({
      start: { type: 'tool_use', id: call.id, name: call.name, input: {} },
      deltas: splitForStream(call.arguments).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    });
  }
  return blocks;
}

function stopReason({ finish, calls }: Reply): string {
  if (finish === 'length') return 'max_tokens';
  if (finish === 'calls') return 'tool_use';
  return finish ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
}
