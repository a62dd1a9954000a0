import type { Block, Call } from '../../../../events/content.js';
import { asObjects, asString, type JsonObject } from '../../../../events/fields.js';
import { totalInputTokens } from '../../../../events/usage.js';
import { type AnswerFormat, namedEvents, type RecordedReply, rankInType } from './reply.js';

const CALL_TYPES: unknown[] = ['function_call', 'custom_tool_call'];

/** Answers as OpenAI's Responses API does. */
export const responses: AnswerFormat = { whole, stream };

function whole(reply: RecordedReply) {
  const { id, model, stop, usage } = reply;
  const input = totalInputTokens(usage);
  return {
    id,
    object: 'response',
    created_at: 0,
    model,
    status: stop === 'length' ? 'incomplete' : 'completed',
    incomplete_details: stop === 'length' ? { reason: 'max_output_tokens' } : null,
    output: outputItems(reply),
    usage: {
      input_tokens: input,
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + usage.output,
    },
  };
}

function outputItems(reply: RecordedReply): JsonObject[] {
  const echoed = echoedItems(reply.echo);
  return reply.blocks.map((block, index) => {
    const twin = echoed.filter((item) => blockTypeOf(item) === block.type)[rankInType(reply.blocks, index)];
    const id = twin?.id ?? `${block.type}_${reply.id}_${index}`;
    return { ...outputItem(block, twin ?? {}, reply.request), id };
  });
}

/** The last reply in a request is its last run of items that a model writes. */
function echoedItems({ input }: JsonObject): JsonObject[] {
  const items = asObjects(input);
  const end = items.findLastIndex((item) => blockTypeOf(item) !== undefined) + 1;
  const start = items.slice(0, end).findLastIndex((item) => blockTypeOf(item) === undefined) + 1;
  return items.slice(start, end);
}

function blockTypeOf({ type, role }: JsonObject): Block['type'] | undefined {
  if (type === 'reasoning') return 'reasoning';
  if (CALL_TYPES.includes(type)) return 'call';
  return role === 'assistant' ? 'text' : undefined;
}

function outputItem(block: Block, twin: JsonObject, request: JsonObject): JsonObject {
  switch (block.type) {
    case 'text': {
      const content = [{ type: 'output_text', text: block.text, annotations: [] }];
      return { type: 'message', role: 'assistant', status: 'completed', phase: block.phase, content };
    }
    case 'reasoning':
      return { type: 'reasoning', summary: block.text ? [{ type: 'summary_text', text: block.text }] : [], ...twin };
    case 'call':
      return callItem(block, twin, request);
  }
}

function callItem({ id, name, arguments: input }: Call, twin: JsonObject, { tools }: JsonObject): JsonObject {
  const fields = { status: 'completed', ...twin, call_id: id, name };
  const isCustomTool = asObjects(tools).some((tool) => tool.name === name && tool.type === 'custom');
  return isCustomTool || twin.type === 'custom_tool_call'
    ? { ...fields, type: 'custom_tool_call', input }
    : { ...fields, type: 'function_call', arguments: input };
}

function stream(reply: RecordedReply): string {
  const response = whole(reply);
  const events = [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ...response.output.flatMap(itemEvents),
    { type: `response.${response.status}`, response },
  ];
  return namedEvents(events.map((event, index) => ({ ...event, sequence_number: index })));
}

function itemEvents(item: JsonObject, index: number): JsonObject[] {
  const { added, events } = splitItem(item);
  return [
    { type: 'response.output_item.added', output_index: index, item: { ...item, ...added } },
    ...events.map((event) => ({ ...event, output_index: index, item_id: item.id })),
    { type: 'response.output_item.done', output_index: index, item },
  ];
}

/** Gives the fields that are empty when an item is announced, and the events that fill them. */
function splitItem(item: JsonObject): { added: JsonObject; events: JsonObject[] } {
  switch (item.type) {
    case 'message':
      return { added: { content: [] }, events: partEvents(item.content, MESSAGE_PARTS) };
    case 'reasoning':
      return { added: { summary: [] }, events: partEvents(item.summary, SUMMARY_PARTS) };
    case 'custom_tool_call':
      return { added: { input: '' }, events: textEvents('custom_tool_call_input', 'input', item.input) };
    default:
      return { added: { arguments: '' }, events: textEvents('function_call_arguments', 'arguments', item.arguments) };
  }
}

/** What the events of one kind of part are called. */
const MESSAGE_PARTS = { part: 'content_part', text: 'output_text', index: 'content_index' };
const SUMMARY_PARTS = { part: 'reasoning_summary_part', text: 'reasoning_summary_text', index: 'summary_index' };

function partEvents(parts: unknown, names: typeof MESSAGE_PARTS): JsonObject[] {
  return asObjects(parts).flatMap((part, index) => {
    const events = [
      { type: `response.${names.part}.added`, part: { ...part, text: '' } },
      ...textEvents(names.text, 'text', part.text),
      { type: `response.${names.part}.done`, part },
    ];
    return events.map((event) => ({ ...event, [names.index]: index }));
  });
}

function textEvents(kind: string, field: string, text: unknown): JsonObject[] {
  return [
    { type: `response.${kind}.delta`, delta: asString(text) },
    { type: `response.${kind}.done`, [field]: asString(text) },
  ];
}
