import * as z from 'zod';
import { type Conversation, joinParts, type Message } from '../conversation.js';
import { openAiFormat } from './output-schema.js';
import {
  type Reply,
  type RequestContext,
  type ServerProtocol,
  type StreamEvent,
  splitForStream,
  writtenTokens,
} from './protocol.js';
import { cacheControl, imageDataUrl, parseBody, temperature, toolName, toolParameters, typed } from './schemas.js';

/** The server's side of OpenAI's Chat Completions API. */
export const chat: ServerProtocol = {
  path: /\/chat\/completions$/,
  parse(json, context) {
    const body = parseBody(bodySchema, json);
    const messages = body.messages.map((message): Message => ({ ...message, ...joinParts([message.content].flat()) }));
    const request = { ...body, messages };
    for (const message of messages) checkReasoning(message, request, context);
    return { request, stream };
  },
  errorBody: (message, code) => ({ error: { type: 'invalid_request_error', code, message } }),
  overflowMessage: (tokens, window) =>
    `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
};

const bodySchema = z.lazy(() => {
  const tool = typed('function', {
    function: z.strictObject({ name: toolName, description: z.string(), parameters: toolParameters }),
  });
  return z.strictObject({
    model: z.string().min(1),
    stream: z.literal(true),
    stream_options: z.strictObject({ include_usage: z.boolean() }).optional(),
    max_tokens: z.int().positive().optional(),
    temperature: temperature.optional(),
    response_format: typed('json_schema', { json_schema: openAiFormat() }).optional(),
    reasoning_effort: z.string().optional(),
    thinking: z.object({ type: z.enum(['enabled', 'disabled']) }).optional(),
    reasoning: z.strictObject({ enabled: z.boolean() }).optional(),
    enable_thinking: z.boolean().optional(),
    thinking_budget: z.int().positive().optional(),
    prompt_cache_key: z.string().optional(),
    tool_stream: z.boolean().optional(),
    session_id: z.string().optional(),
    cache_control: cacheControl.optional(),
    tools: z.array(tool).min(1).optional(),
    messages: z.array(messageSchema()),
  });
});

function messageSchema() {
  const textPart = typed('text', { text: z.string().min(1) }).transform(({ text }) => text);
  // Mistral takes its reasoning back in this form. It adds nothing to the message's text.
  const thinkingPart = typed('thinking', { thinking: z.array(textPart), signature: z.string().optional() }).transform(
    () => '',
  );
  const part = z.union([
    textPart,
    typed('image_url', { image_url: z.strictObject({ url: imageDataUrl }) }).transform(({ image_url }) => ({
      image: image_url.url,
    })),
  ]);
  const call = z.strictObject({
    id: z.string().min(1),
    type: z.literal('function'),
    function: z.strictObject({ name: toolName, arguments: z.string() }),
    extra_content: z.object({}).optional(),
  });
  return z.discriminatedUnion('role', [
    z.strictObject({ role: z.literal('system'), content: z.string() }),
    z.strictObject({ role: z.literal('user'), content: z.union([z.string(), z.array(part)]) }),
    z.strictObject({
      role: z.literal('assistant'),
      content: z.union([z.string(), z.array(z.union([textPart, thinkingPart]))]).default(''),
      reasoning_content: z.string().optional(),
      reasoning: z.string().optional(),
      reasoning_details: z.array(z.looseObject({ type: z.string() })).optional(),
      tool_calls: z.array(call).min(1).optional(),
    }),
    z.strictObject({ role: z.literal('tool'), tool_call_id: z.string(), content: z.string() }),
  ]);
}

/** Reasoning has to come back with its calls unchanged. With tools, DeepSeek also wants the field on every reply. */
function checkReasoning(message: Message, request: Conversation, { findCallOrigin }: RequestContext): void {
  const isRequired = message.role === 'assistant' && request.model.startsWith('deepseek') && request.tools;
  if (isRequired && message.reasoning_content === undefined) {
    throw new Error('reasoning: every assistant message must carry reasoning_content');
  }

  for (const { id } of message.tool_calls ?? []) {
    const origin = findCallOrigin(id);
    if (origin?.model !== request.model || origin.reasoning === undefined) continue;
    if (!carriesReasoning(message, origin.reasoning)) {
      throw new Error(`reasoning: that of call ${id} did not come back as it was sent`);
    }
  }
}

const inTags = (reasoning: string) => `<think>\n${reasoning}\n</think>\n\n`;

function carriesReasoning({ reasoning_content, content }: Message, reasoning: string): boolean {
  return reasoning_content === reasoning || content.startsWith(inTags(reasoning));
}

const ENVELOPE = { id: 'scripted', object: 'chat.completion.chunk', created: 0, model: 'scripted' };

function* stream(reply: Reply): Generator<StreamEvent> {
  yield chunk({ role: 'assistant', content: '' });
  yield* reasoningChunks(reply);
  yield* textChunks(reply);
  yield* callChunks(reply);
  yield chunk({}, finishReason(reply));
  yield { ...ENVELOPE, choices: [], usage: usageFields(reply) };
  yield '[DONE]';
}

function finishReason({ finish, calls }: Reply): string {
  if (finish === 'calls') return 'tool_calls';
  return finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
}

/** The charge is reported as OpenRouter reports it. */
function usageFields(reply: Reply): object {
  const { usage, usd, reasoningOutsideCount } = reply;
  return {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: writtenTokens(reply) },
    completion_tokens: reasoningOutsideCount ? usage.output - usage.reasoning : usage.output,
    completion_tokens_details: { reasoning_tokens: usage.reasoning },
    total_tokens: usage.input + usage.output,
    ...(usd !== undefined && { cost: usd, is_byok: false }),
  };
}

function* reasoningChunks({ reasoning, reasoningInTags }: Reply): Generator<object> {
  if (reasoning === undefined) return;
  if (reasoningInTags) {
    // The pieces are shorter than either tag.
    for (const piece of inTags(reasoning).match(/.{1,5}/gs) ?? []) yield chunk({ content: piece });
  } else {
    for (const piece of splitForStream(reasoning)) yield chunk({ content: null, reasoning_content: piece });
  }
}

function* textChunks({ text }: Reply): Generator<object> {
  if (text) {
    for (const piece of splitForStream(text)) yield chunk({ content: piece });
  }
}

function* callChunks({ calls }: Reply): Generator<object> {
  for (const [index, call] of calls.entries()) {
    yield chunk({
      tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }],
    });
    for (const piece of splitForStream(call.arguments)) {
      yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
  }
}

function chunk(delta: object, reason: string | null = null): object {
  return { ...ENVELOPE, choices: [{ index: 0, delta, finish_reason: reason }] };
}
