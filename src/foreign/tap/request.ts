import { fullToolName } from '../../codecs/stored/tool-name.js';
import type { Block } from '../../events/content.js';
import { asObject, asObjects, asString, type JsonObject } from '../../events/fields.js';
import type { Header } from '../../events/vocabulary.js';
import {
  callBlock,
  contentParts,
  isInjected,
  partText,
  readBlocks,
  readResponsesBlocks,
  readResponsesResult,
  readText,
  readTexts,
  readTools,
} from '../content.js';
import { toHeaderSections, toHeaderTools } from '../header.js';
import type { Protocol } from './exchange.js';
import { type HistoryEntry, type Message, toHistoryEntry } from './history-entry.js';

/** A request of another program, in Verbatim's terms. */
export interface TappedRequest extends Pick<Header, 'system' | 'tools' | 'options'> {
  model: string;
  history: HistoryEntry[];
  /** If the server keeps the history, this names the response that the request goes on from. Otherwise it is empty. */
  previousResponseId: string;
}

/** The options that decide what a provider makes of the messages. */
const OPTIONS = [
  'thinking',
  'reasoning',
  'reasoning_effort',
  'output_config',
  'tool_choice',
  'response_format',
  'text',
];

/** This starts Claude Code's note to the server, which is no part of the prompt and may change with each request. */
export const BILLING_NOTE = 'x-anthropic-billing-header:';

/** Reads the body of a request in any of the three protocols. */
export function parseRequest(protocol: Protocol, body: JsonObject): TappedRequest {
  const builder = new HistoryBuilder(readTexts(body.system ?? body.instructions));
  if (typeof body.input === 'string') builder.addText('user', body.input);
  for (const item of asObjects(body.messages ?? body.input)) addItem(builder, protocol, item);

  const system = builder.system.filter((text) => !text.startsWith(BILLING_NOTE));
  const options = OPTIONS.filter((name) => name in body).map((name) => [name, body[name]]);
  return {
    model: asString(body.model) || 'unnamed',
    system: toHeaderSections(system, 'plugin:tap'),
    tools: toHeaderTools(readTools(shownTools(body)) ?? [], 'plugin:tap'),
    options: Object.fromEntries(options),
    history: builder.messages.map(toHistoryEntry),
    previousResponseId: asString(body.previous_response_id),
  };
}

/**
 * Codex may send its tools as an item of the input, and groups them in namespaces. A deferred tool is left out, because
 * the server shows it only as the result of a search.
 */
function shownTools({ tools, input }: JsonObject): JsonObject[] {
  const items = asObjects(input).filter(({ type }) => type === 'additional_tools');
  return [tools, ...items.map((item) => item.tools)]
    .flatMap(asObjects)
    .flatMap((tool) => (tool.type === 'namespace' ? namespaceTools(tool) : [tool]))
    .filter((tool) => tool.defer_loading !== true);
}

const namespaceTools = ({ name, tools }: JsonObject): JsonObject[] =>
  asObjects(tools).map((tool) => ({ ...tool, name: fullToolName(tool.name, name) }));

function addItem(builder: HistoryBuilder, protocol: Protocol, item: JsonObject): void {
  const named = item.namespace ? { ...item, name: fullToolName(item.name, item.namespace) } : item;
  const responsesBlocks = protocol === 'responses' ? readResponsesBlocks(named) : undefined;
  if (responsesBlocks) builder.addReply(responsesBlocks);
  else if (item.role === 'assistant') builder.addReply(readAssistantMessage(item));
  else if (item.role === 'tool') builder.addResult(item.tool_call_id, readText(item.content));
  else if (item.call_id) builder.addResult(item.call_id, readResponsesResult(item));
  else if (item.role) addParts(builder, item);
  else builder.addText('context', `[${asString(item.type)}]`);
}

function readAssistantMessage({ content, tool_calls }: JsonObject): Block[] {
  const calls = asObjects(tool_calls).map((call) => {
    const { name, arguments: input } = asObject(call.function);
    return callBlock(call.id, name, input);
  });
  return [...readBlocks(contentParts(content)), ...calls];
}

function addParts(builder: HistoryBuilder, { role, content }: JsonObject): void {
  for (const part of contentParts(content)) {
    if (part.type === 'tool_result') {
      builder.addResult(part.tool_use_id, readText(part.content), part.is_error === true);
    } else builder.addText(role, partText(part));
  }
}

/** Puts the pieces of a request together into a system prompt and messages. */
class HistoryBuilder {
  readonly system: string[];
  readonly messages: Message[] = [];

  constructor(system: string[]) {
    this.system = system;
  }

  /** Whatever is not the user's and comes before the first message belongs to the system prompt. */
  addText(role: unknown, text: string): void {
    if (role !== 'user' && this.messages.length === 0) this.system.push(text);
    else this.messages.push({ role: role === 'user' && !isInjected(text) ? 'user' : 'context', text });
  }

  /** Blocks that directly follow a reply are part of it, as in the Responses API. */
  addReply(blocks: Block[]): void {
    const last = this.messages.at(-1);
    if (last?.role === 'assistant' && last.results.length === 0) {
      for (const block of blocks) last.blocks.push(block);
    } else {
      this.messages.push({ role: 'assistant', blocks, results: [] });
    }
  }

  addResult(callId: unknown, text: string, isError = false): void {
    const result = { id: asString(callId), text, isError };
    const reply = this.messages.findLast((message) => message.role === 'assistant');
    const isForReply = reply?.blocks.some((block) => block.type === 'call' && block.id === result.id);
    if (reply && isForReply) reply.results.push(result);
    else this.messages.push({ role: 'result', ...result });
  }
}
