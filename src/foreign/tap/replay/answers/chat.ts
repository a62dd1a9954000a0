import { type Block, callsOf } from '../../../../events/content.js';
import { asObject, asObjects, type JsonObject } from '../../../../events/fields.js';
import { totalInputTokens } from '../../../../events/usage.js';
import type { AnswerFormat, RecordedReply } from './reply.js';

/** Answers as OpenAI's Chat Completions API does. */
export const chat: AnswerFormat = { whole, stream };

function whole(reply: RecordedReply): object {
  const choice = { index: 0, message: message(reply), finish_reason: finishReason(reply) };
  return { ...envelope(reply, 'chat.completion'), choices: [choice], usage: usageFields(reply) };
}

function stream(reply: RecordedReply): string {
  const { tool_calls, ...rest } = message(reply);
  const delta = { ...rest, tool_calls: tool_calls?.map((call, index) => ({ index, ...call })) };

  const chunks: object[] = [
    { choices: [{ index: 0, delta, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason: finishReason(reply) }], usage: usageFields(reply) },
  ];
  // Only a program that has asked for the usage expects a chunk with no choice.
  if (asObject(reply.request.stream_options).include_usage) {
    chunks[1] = { ...chunks[1], usage: null };
    chunks.push({ choices: [], usage: usageFields(reply) });
  }

  const lines = chunks.map((chunk) => JSON.stringify({ ...envelope(reply, 'chat.completion.chunk'), ...chunk }));
  return [...lines, '[DONE]'].map((line) => `data: ${line}\n\n`).join('');
}

const envelope = ({ id, model }: RecordedReply, object: string) => ({ id, object, created: 0, model });

const finishReason = ({ stop }: RecordedReply) => (stop === 'calls' ? 'tool_calls' : stop);

function message({ blocks, echo }: RecordedReply) {
  const echoed = asObjects(echo.messages).findLast(({ role }) => role === 'assistant') ?? {};
  const calls = callsOf(blocks).map(({ id, name, arguments: input }, index) => ({
    id,
    type: 'function',
    function: { name, arguments: input },
    extra_content: asObjects(echoed.tool_calls)[index]?.extra_content,
  }));
  const content = blocks.map(textInContent).join('');

  return {
    role: 'assistant',
    content: content === '' && calls.length > 0 ? null : content,
    ...reasoningFields(blocks),
    reasoning_details: echoed.reasoning_details,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** Reasoning that came between tags goes back between them. */
function textInContent(block: Block): string {
  if (block.type === 'text') return block.text;
  return block.type === 'reasoning' && block.tags ? block.tags.before + block.text + block.tags.after : '';
}

function reasoningFields(blocks: Block[]): JsonObject {
  const reasoning = blocks.filter((block) => block.type === 'reasoning').find(({ tags }) => !tags);
  return reasoning ? { [reasoning.field ?? 'reasoning_content']: reasoning.text } : {};
}

function usageFields({ usage }: RecordedReply): object {
  const input = totalInputTokens(usage);
  return {
    prompt_tokens: input,
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
    completion_tokens: usage.output,
    total_tokens: input + usage.output,
  };
}
