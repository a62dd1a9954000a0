import * as z from 'zod';
import { type Conversation, joinParts, type Message } from '../conversation.js';
import { chat } from './chat.js';
import { openAiFormat } from './output-schema.js';
import {
  Refusal,
  type Reply,
  type ServerProtocol,
  type StreamEvent,
  splitForStream,
  stopsForNoCall,
  writtenTokens,
} from './protocol.js';
import { imageDataUrl, parseBody, temperature, toolName, toolParameters, typed } from './schemas.js';

/** The id of an item that followed reasoning ends like this, so that the server can insist on getting both back. */
const AFTER_REASONING = '_reasoned';

const TICKS_PER_USD = 1e10;

/** Returns the encrypted content that belongs to the reasoning item with this id. */
type Encrypt = (itemId: string) => string;

/** The server's side of OpenAI's Responses API. */
export const responses: ServerProtocol = {
  path: /\/responses$/,
  parse(json, { sign }) {
    const body = parseBody(bodySchema, json);
    const encrypt: Encrypt = (itemId) => sign(body.model, itemId);
    return {
      request: toConversation(body, encrypt),
      stream: (reply) => stream(reply, outputItems(reply, body.input.length, encrypt)),
    };
  },
  errorBody: chat.errorBody,
  overflowMessage: () => 'Your input exceeds the context window of this model.',
};

const bodySchema = z.lazy(() => {
  const tool = typed('function', {
    name: toolName,
    description: z.string(),
    parameters: toolParameters,
    strict: z.literal(false),
  });
  return z.strictObject({
    model: z.string().min(1),
    stream: z.literal(true),
    store: z.literal(false),
    max_output_tokens: z.int().positive().optional(),
    temperature: temperature.optional(),
    reasoning: z
      .strictObject({ effort: z.string(), summary: z.literal('auto').nullable() })
      .partial()
      .optional(),
    include: z.array(z.literal('reasoning.encrypted_content')).optional(),
    text: z.strictObject({ format: openAiFormat({ type: z.literal('json_schema') }) }).optional(),
    prompt_cache_key: z.string().max(64).optional(),
    tools: z.array(tool).optional(),
    instructions: z.string().optional(),
    input: z.array(itemSchema()),
  });
});

function itemSchema() {
  const part = z.union([
    typed('input_text', { text: z.string() }).transform(({ text }) => text),
    typed('output_text', { text: z.string(), annotations: z.tuple([]) }).transform(({ text }) => text),
    typed('input_image', { detail: z.literal('auto'), image_url: imageDataUrl }).transform(({ image_url }) => ({
      image: image_url,
    })),
  ]);
  const content = z.union([z.string().transform((text) => [text]), z.array(part)]);
  const optional = z.string().optional();
  const callId = z.string().min(1).max(64);

  return z.discriminatedUnion('type', [
    typed('message', { id: optional, role: z.enum(['user', 'assistant']), content, status: optional, phase: optional }),
    typed('reasoning', {
      id: z.string(),
      summary: z.array(typed('summary_text', { text: z.string() })),
      encrypted_content: z.string(),
    }),
    typed('function_call', { id: optional, call_id: callId, name: toolName, arguments: z.string(), status: optional }),
    typed('function_call_output', { call_id: callId, output: content }),
  ]);
}

type Body = z.infer<typeof bodySchema>;
type InputItem = Body['input'][number];
type AssistantItem = Exclude<InputItem, { type: 'function_call_output' }>;

function toConversation(body: Body, encrypt: Encrypt): Conversation {
  const messages: Message[] = body.instructions === undefined ? [] : [{ role: 'system', content: body.instructions }];
  for (const item of body.input) {
    if (item.type === 'function_call_output') {
      messages.push({ role: 'tool', tool_call_id: item.call_id, ...joinParts(item.output) });
    } else if (item.type === 'message' && item.role === 'user') {
      messages.push({ role: 'user', ...joinParts(item.content) });
    } else {
      addToReply(currentReply(messages), item, encrypt);
    }
  }

  return {
    model: body.model,
    max_tokens: body.max_output_tokens,
    tools: body.tools?.map(({ name, description, parameters }) => ({ function: { name, description, parameters } })),
    messages,
  };
}

/** The assistant's items that follow each other make up one message. Returns that message, adding it if need be. */
function currentReply(messages: Message[]): Message {
  const last = messages.at(-1);
  if (last?.role === 'assistant') return last;

  const reply: Message = { role: 'assistant', content: '' };
  messages.push(reply);
  return reply;
}

function addToReply(reply: Message, item: AssistantItem, encrypt: Encrypt): void {
  if (item.type === 'reasoning') {
    if (item.encrypted_content !== encrypt(item.id)) {
      throw new Refusal(
        `The encrypted content for item ${item.id} could not be verified.`,
        'invalid_encrypted_content',
      );
    }
    reply.reasoning_content = item.summary.map(({ text }) => text).join('');
    return;
  }

  if (item.id?.endsWith(AFTER_REASONING) && reply.reasoning_content === undefined) {
    throw new Error(`reasoning: item ${item.id} came without the reasoning that it follows`);
  }
  if (item.type === 'message') {
    reply.content += joinParts(item.content).content;
  } else {
    reply.tool_calls ??= [];
    reply.tool_calls.push({ id: item.call_id, function: { name: item.name, arguments: item.arguments } });
  }
}

/** An output item as it is streamed: as it is first announced, the events that fill it, and as it ends up. */
interface OutputItem {
  id: string;
  added: object;
  events: object[];
  done: object;
}

function* stream(reply: Reply, items: OutputItem[]): Generator<StreamEvent> {
  const response = {
    id: 'scripted',
    object: 'response',
    created_at: 0,
    model: 'scripted',
    status: 'in_progress',
    output: [],
  };
  yield { type: 'response.created', response };

  for (const [index, { id, added, events, done }] of items.entries()) {
    yield { type: 'response.output_item.added', output_index: index, item: added };
    for (const event of events) yield { ...event, output_index: index, item_id: id };
    yield { type: 'response.output_item.done', output_index: index, item: done };
  }

  if (stopsForNoCall(reply)) {
    // The API has no finish reason. A server that cannot parse a call announces it, and then leaves it out.
    const { added } = callItem('fc_lost', { id: 'call_lost', name: 'unknown', arguments: '' });
    yield { type: 'response.output_item.added', output_index: items.length, item: added };
  }

  const finish = reply.finish === 'calls' ? undefined : reply.finish;
  const status = finish ? 'incomplete' : 'completed';
  const reason = finish === 'length' ? 'max_output_tokens' : finish;
  yield {
    type: `response.${status}`,
    response: {
      ...response,
      status,
      incomplete_details: finish ? { reason } : null,
      output: items.map(({ done }) => done),
      usage: usageFields(reply),
    },
  };
}

/** The charge is reported as xAI reports it. */
function usageFields(reply: Reply): object {
  const { usage, usd } = reply;
  return {
    input_tokens: usage.input,
    input_tokens_details: { cached_tokens: usage.cached, cache_write_tokens: writtenTokens(reply) },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: usage.reasoning },
    total_tokens: usage.input + usage.output,
    cost_in_usd_ticks: usd === undefined ? undefined : Math.round(usd * TICKS_PER_USD),
  };
}

/** Turns a reply into items. Their ids hold the length of the input, which sets them apart from earlier replies'. */
function outputItems({ reasoning, text, calls }: Reply, inputLength: number, encrypt: Encrypt): OutputItem[] {
  const idSuffix = reasoning === undefined ? `${inputLength}` : `${inputLength}${AFTER_REASONING}`;
  const phase = calls.length > 0 ? 'commentary' : 'final_answer';

  const items: OutputItem[] = [];
  if (reasoning !== undefined) items.push(reasoningItem(`rs_${inputLength}`, reasoning, encrypt));
  if (text) items.push(messageItem(`msg_${idSuffix}`, text, phase));
  for (const [index, call] of calls.entries()) items.push(callItem(`fc_${index}_${idSuffix}`, call));
  return items;
}

function reasoningItem(id: string, text: string, encrypt: Encrypt): OutputItem {
  const encrypted = encrypt(id);
  const part = { type: 'summary_text', text: '' };
  const position = { summary_index: 0 };
  return {
    id,
    // A real server, too, may announce the item with only a part of its encrypted content.
    added: { type: 'reasoning', id, summary: [], encrypted_content: encrypted.slice(0, 4) },
    events: [
      { type: 'response.reasoning_summary_part.added', part, ...position },
      ...deltaEvents('reasoning_summary_text', text, position),
    ],
    done: { type: 'reasoning', id, summary: [{ ...part, text }], encrypted_content: encrypted },
  };
}

function messageItem(id: string, text: string, phase: string): OutputItem {
  const message = { type: 'message', id, role: 'assistant', phase };
  const part = { type: 'output_text', text: '', annotations: [] };
  const position = { content_index: 0 };
  return {
    id,
    added: { ...message, content: [] },
    events: [{ type: 'response.content_part.added', part, ...position }, ...deltaEvents('output_text', text, position)],
    done: { ...message, status: 'completed', content: [{ ...part, text }] },
  };
}

function callItem(id: string, call: Reply['calls'][number]): OutputItem {
  const item = { type: 'function_call', id, call_id: call.id, name: call.name };
  return {
    id,
    added: { ...item, arguments: '' },
    events: deltaEvents('function_call_arguments', call.arguments),
    done: { ...item, arguments: call.arguments, status: 'completed' },
  };
}

function deltaEvents(kind: string, text: string, position: object = {}): object[] {
  return splitForStream(text).map((delta) => ({ type: `response.${kind}.delta`, delta, ...position }));
}
