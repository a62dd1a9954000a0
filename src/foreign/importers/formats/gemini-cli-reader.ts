import { type Block, callsOf } from '../../../events/content.js';
import { asObject, asObjects, asString, type JsonObject } from '../../../events/fields.js';
import type { ForeignItem, ForeignReply, ForeignUsage, ImportContext } from '../../../seams/importer.js';
import { callBlock, isInjected, textOrJson } from '../../content.js';
import { readTime, readTokenCount, readUsage, UNFINISHED_REPLY, unknownType } from '../reading/record-fields.js';

/** The types of message that only the user sees. */
const NOTICES = ['info', 'warning', 'error'];

/** A compaction logs its summary as a user message that ends with this tag. */
const SUMMARY_END = '</state_snapshot>';

/** A message of the model, which may be written again with its calls, their results or its tokens. */
interface OpenReply {
  message: JsonObject;
  /** The responses that later messages have brought for its calls. */
  responses: JsonObject[];
}

/** Turns a log's records into items. Each message is taken once, as it stands when the next one begins. */
export class GeminiCliReader {
  readonly #skip: ImportContext['skip'];
  /** Each message so far, and the one that came before it. */
  readonly #previousIds = new Map<string, string | null>();
  #lastId: string | null = null;
  #open: OpenReply | undefined;

  constructor(skip: ImportContext['skip']) {
    this.#skip = skip;
  }

  /** Returns the items that a record completes. */
  read(record: JsonObject): ForeignItem[] {
    if (typeof record.$rewindTo === 'string') return this.#rewind(record.$rewindTo);

    // A patch only rewords, orders or drops messages that have been paid for.
    if (record.$patch) return [];

    const isMetadata = record.$set || record.projectHash;
    const messages = isMetadata ? asObjects(asObject(record.$set ?? record).messages) : [record];
    return messages.flatMap((message) => this.#readMessage(message));
  }

  /** Returns the last reply, unless Gemini CLI may still be writing it. */
  finish(): ForeignItem[] {
    if (!this.#open) return [];
    const blocks = readBlocks(this.#open.message);
    const callCount = callsOf(blocks).length;
    const hasText = blocks.some(({ type }) => type === 'text');
    const isWhole = callCount > 0 ? readResults(this.#open, blocks).length === callCount : hasText;
    if (isWhole) return this.#closeReply();

    this.#skip(UNFINISHED_REPLY);
    return [];
  }

  #readMessage(message: JsonObject): ForeignItem[] {
    const id = asString(message.id);
    if (message.type !== 'user' && message.type !== 'gemini') {
      if (!NOTICES.includes(asString(message.type))) this.#skip(unknownType(message.type));
      return [];
    }
    if (id && this.#previousIds.has(id)) {
      if (this.#open?.message.id === id) this.#open.message = { ...this.#open.message, ...message };
      return [];
    }

    this.#previousIds.set(id, this.#lastId);
    if (message.type === 'user') return this.#readUserMessage(message, id);

    const finished = this.#closeReply();
    this.#open = { message, responses: [] };
    this.#lastId = id;
    return finished;
  }

  /** A user message holds the results of calls, or what the user typed, or a text that Gemini CLI added. */
  #readUserMessage({ content, timestamp }: JsonObject, id: string): ForeignItem[] {
    const parts = readParts(content);
    if (parts.some(({ functionResponse }) => functionResponse)) {
      this.#open?.responses.push(...responsesIn(parts));
      return [];
    }

    const time = readTime(timestamp);
    const text = parts.map((part) => (typeof part.text === 'string' ? part.text : '[content]')).join('\n');
    this.#lastId = id;
    return [...this.#closeReply(), { type: 'anchor', time, id }, { type: classifyInput(text), time, text }];
  }

  /** Gemini CLI names the first message that goes. */
  #rewind(firstDropped: string): ForeignItem[] {
    this.#lastId = this.#previousIds.get(firstDropped) ?? null;
    return [...this.#closeReply(), { type: 'rewind', time: NaN, to: this.#lastId }];
  }

  #closeReply(): ForeignItem[] {
    const open = this.#open;
    this.#open = undefined;
    if (!open) return [];

    const reply = readReply(open.message);
    const { time, blocks } = reply;
    const items: ForeignItem[] = [
      { type: 'anchor', time, id: asString(open.message.id) },
      { type: 'setup', time, provider: 'gemini', model: asString(open.message.model) },
      reply,
    ];
    if (callsOf(blocks).length === 0) return [...items, { type: 'end', time, status: 'completed' }];
    return [...items, ...readResults(open, blocks)];
  }
}

function classifyInput(text: string): 'summary' | 'context' | 'prompt' {
  if (text.includes(SUMMARY_END)) return 'summary';
  return isInjected(text) ? 'context' : 'prompt';
}

/** Content is a text, a part, or a list of either. */
function readParts(content: unknown): JsonObject[] {
  return [content ?? []].flat().map((part) => (typeof part === 'string' ? { text: part } : asObject(part)));
}

/** A message with neither a model nor tokens is one that Gemini CLI wrote itself, or copied after a compaction. */
function readReply(message: JsonObject): ForeignReply {
  const { id, timestamp, tokens, model } = message;
  return {
    type: 'reply',
    time: readTime(timestamp),
    blocks: readBlocks(message),
    usage: tokens ? readGeminiUsage(asObject(tokens), asString(id)) : undefined,
    isRecalled: !tokens && !model,
  };
}

function readBlocks({ thoughts, content, toolCalls }: JsonObject): Block[] {
  const parts = readParts(content);
  const reasoning = asObjects(thoughts).map(({ subject, description }): Block => {
    return { type: 'reasoning', text: [asString(subject), asString(description)].filter(Boolean).join('\n') };
  });
  const text = parts.map((part) => (part.thought ? '' : asString(part.text))).join('');
  const calls = asObjects(toolCalls ?? parts.map(({ functionCall }) => functionCall).filter(Boolean));
  return [
    ...reasoning,
    ...(text ? [{ type: 'text', text } as const] : []),
    ...calls.map(({ id, name, args }) => callBlock(id, name, args)),
  ];
}

const responsesIn = (parts: JsonObject[]) => asObjects(parts.map((part) => part.functionResponse).filter(Boolean));

/** A result is kept with its call, or in the next message, or both. */
function readResults({ message, responses }: OpenReply, blocks: Block[]): ForeignItem[] {
  return callsOf(blocks).flatMap(({ id: callId }): ForeignItem[] => {
    const call = asObjects(message.toolCalls).find(({ id }) => id === callId) ?? {};
    const own = responsesIn(readParts(call.result));
    const found = [...own, ...responses].find(({ id }) => id === callId) ?? own[0];
    if (!found) return [];

    const { output, error } = asObject(found.response);
    const text = textOrJson(output ?? error ?? found.response);
    return [{ type: 'result', time: readTime(call.timestamp), callId, text, isError: error !== undefined }];
  });
}

/** Gemini's `input` includes the cached tokens. It counts thoughts, and the input of its own tools, apart. */
function readGeminiUsage({ input, cached, tool, output, thoughts }: JsonObject, messageId: string): ForeignUsage {
  return readUsage({
    uncachedInput: Math.max(0, readTokenCount(input) - readTokenCount(cached)) + readTokenCount(tool),
    cacheRead: cached,
    cacheWrite: 0,
    output: readTokenCount(output) + readTokenCount(thoughts),
    responseId: messageId && `gemini-cli ${messageId}`,
  });
}
