import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { callsOf } from '../../../events/content.js';
import { asCount, asObject, asObjects, asString, type JsonObject } from '../../../events/fields.js';
import { readTier } from '../../../events/tier.js';
import type {
  ForeignItem,
  ForeignReply,
  ForeignSession,
  ForeignUsage,
  ImportContext,
  Importer,
} from '../../../seams/importer.js';
import { contentParts, isInjected, partText, readBlocks, readText, readTexts, readTools } from '../../content.js';
import { readTime, readUsage, UNFINISHED_REPLY, unknownType } from '../reading/record-fields.js';

/** Matches the types of record that say nothing about the conversation. */
const BOOKKEEPING =
  /^(api-request.*|atis-latch|call-started|cost-state|last-prompt|(permission-)?mode|queue-operation|tools-used|summary|progress|file-history-snapshot|(custom|ai)-title|tag|agent-\w+|pr-link)$/;

const INTERRUPTION = '[Request interrupted';
const SLASH_COMMAND = '<command-';
/** The model named in a message that Claude Code wrote itself. */
const SYNTHETIC_MODEL = '<synthetic>';
const EXTENSION = '.jsonl';
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Imports Claude Code's logs. A log is a tree of messages, among records of bookkeeping. */
export const claudeCode: Importer = {
  name: 'claude-code',
  title: 'Claude Code',
  // A log has no header and must be searched, so the importers that need only one record go first.
  order: 1,
  async findSessions(file) {
    let timestamp: unknown;
    for await (const record of file.firstRecords()) {
      if (!timestamp && record.timestamp) timestamp = record.timestamp;
      const isMessage = typeof record.sessionId === 'string' && record.uuid && typeof record.type === 'string';
      if (isMessage) return [describeSession(file.path, record, timestamp)];
    }
    return undefined;
  },
};

function describeSession(path: string, firstMessage: JsonObject, timestamp: unknown): ForeignSession {
  const subagent = firstMessage.isSidechain ? asString(firstMessage.agentId) : '';
  // In some versions, the records that a session has copied keep the id of the session that they came from.
  const name = basename(path, EXTENSION);
  const session = !subagent && UUID.test(name) ? name : asString(firstMessage.sessionId);
  // A branch keeps the times of what it has copied. It must still be the younger, so that the original is billed.
  const isBranch = Boolean(firstMessage.forkedFrom) || session !== firstMessage.sessionId;
  // Claude Code keeps a session's subagents in a folder beside its log.
  const folder = path.endsWith(EXTENSION) ? path.slice(0, -EXTENSION.length) : undefined;
  return {
    id: subagent ? `${session}/${subagent}` : session,
    parent: subagent ? session : undefined,
    cwd: asString(firstMessage.cwd),
    time: readTime(timestamp) + (isBranch ? 1 : 0),
    relatedFolder: folder,
    items: (context) => readItems(context, folder),
  };
}

async function* readItems({ records, skip }: ImportContext, folder: string | undefined): AsyncGenerator<ForeignItem> {
  const summaryUsages = folder ? await readSummaryUsages(records, folder) : [];
  const reader = new ClaudeCodeReader(summaryUsages, skip);
  for await (const record of records()) for (const item of reader.read(record)) yield item;
  yield* reader.finish();
}

type SummaryUsages = (ForeignUsage | undefined)[];

/** What the summaries cost is in a file of its own. */
async function readSummaryUsages(records: ImportContext['records'], folder: string): Promise<SummaryUsages> {
  const path = `${folder}/subagents/model-calls/calls.jsonl.record`;
  if (!existsSync(path)) return [];

  const usages: SummaryUsages = [];
  for await (const { attachment, uuid } of records(path)) {
    const { source, came } = asObject(attachment);
    const { isAnswered, usage } = asObject(came);
    if (source === 'compact' && isAnswered) usages.push(readClaudeUsage(usage, uuid));
  }
  return usages;
}

/** A reply that may get more blocks. */
interface OpenReply {
  messageId: unknown;
  reply: ForeignReply;
  stopReason: unknown;
  /** The items that have come since the reply began. */
  following: ForeignItem[];
}

/** A reply has one record for each block, and a result may come between two of them. So a reply is held until the next. */
class ClaudeCodeReader {
  readonly #summaryUsages: SummaryUsages;
  readonly #skip: ImportContext['skip'];
  #open: OpenReply | undefined;
  #lastUuid: unknown;
  #sentAt: number | undefined;
  /** The first message that the coming summary leaves in place. */
  #keepFrom = '';

  constructor(summaryUsages: SummaryUsages, skip: ImportContext['skip']) {
    this.#summaryUsages = summaryUsages;
    this.#skip = skip;
  }

  /** Returns the items that a record completes. */
  read(record: JsonObject): ForeignItem[] {
    const time = readTime(record.timestamp);
    const anchor: ForeignItem[] = record.uuid ? [{ type: 'anchor', time, id: asString(record.uuid) }] : [];
    const isReplyBlock = record.type === 'assistant' && asObject(record.message).model !== SYNTHETIC_MODEL;
    if (isReplyBlock) return this.#addToReply(record, time, anchor);

    const content = this.#readContent(record, time);
    const isPrompt = hasType(content, 'prompt') && !hasType(content, 'result');
    const rewind = isPrompt ? this.#readRewind(record, time) : [];
    this.#lastUuid = record.uuid ?? this.#lastUuid;

    const items = [...rewind, ...anchor, ...content];
    if (isPrompt || !this.#open) return [...this.#closeReply(), ...items];
    for (const item of items) this.#open.following.push(item);
    return [];
  }

  /** Returns the last reply, unless Claude Code may still be writing it. */
  finish(): ForeignItem[] {
    if (!this.#open) return [];
    const { reply, stopReason, following } = this.#open;
    const isAnswer = stopReason !== 'tool_use' && reply.blocks.at(-1)?.type === 'text';
    if (isAnswer || hasType(following, 'result')) return this.#closeReply();

    this.#skip(UNFINISHED_REPLY);
    return [];
  }

  #addToReply(record: JsonObject, time: number, anchor: ForeignItem[]): ForeignItem[] {
    const message = asObject(record.message);
    let completed: ForeignItem[] = [];
    if (this.#open && this.#open.messageId === message.id) {
      this.#open.following.push(...anchor);
    } else {
      const setup: ForeignItem = { type: 'setup', time, provider: 'anthropic', model: asString(message.model) };
      completed = [...this.#closeReply(), ...anchor, setup];
      const reply: ForeignReply = { type: 'reply', time, sentAt: this.#sentAt, blocks: [] };
      this.#open = { messageId: message.id, reply, stopReason: null, following: [] };
    }

    const { reply } = this.#open;
    reply.time = time;
    reply.usage = readClaudeUsage(message.usage, message.id);
    reply.blocks = [...reply.blocks, ...readBlocks(asObjects(message.content))];
    this.#open.stopReason = message.stop_reason;
    this.#lastUuid = record.uuid;
    return completed;
  }

  #closeReply(): ForeignItem[] {
    if (!this.#open) return [];
    const { reply, following } = this.#open;
    this.#open = undefined;

    if (callsOf(reply.blocks).length > 0) return [reply, ...following];
    return [reply, { type: 'end', time: reply.time, status: 'completed' }, ...following];
  }

  /** A prompt whose parent is not the last message means that the user went back. */
  #readRewind({ parentUuid }: JsonObject, time: number): ForeignItem[] {
    if (!this.#lastUuid || parentUuid === this.#lastUuid) return [];
    return [{ type: 'rewind', time, to: asString(parentUuid) || null }];
  }

  /** Reads any record but a block of a reply. */
  #readContent(record: JsonObject, time: number): ForeignItem[] {
    const { content } = asObject(record.message);
    switch (record.type) {
      case 'assistant':
        if (!record.isApiErrorMessage) return [];
        return [{ type: 'failure', time, message: readTexts(content).join(''), isRetried: false }];
      case 'user':
        return record.isCompactSummary ? [this.#readSummary(content, time)] : readUserMessage(record, time);
      case 'attachment':
        return asObjects(record.rendered).map((part) => ({ type: 'context', time, text: readText(part.content) }));
      case 'api-request-shape': {
        const { system, tools } = asObject(record.shape);
        return [{ type: 'setup', time, system: readTexts(system), tools: readTools(tools) }];
      }
      case 'api-request':
        this.#sentAt = time;
        return [];
      default:
        return this.#readNotice(record, time);
    }
  }

  #readNotice({ type, subtype, error, compactMetadata }: JsonObject, time: number): ForeignItem[] {
    if (type === 'system' && subtype === 'api_error') return [readRetriedFailure(asObject(error), time)];

    if (subtype === 'compact_boundary') {
      this.#keepFrom = asString(asObject(asObject(compactMetadata).preservedSegment).headUuid);
    } else if (type !== 'system' && !BOOKKEEPING.test(asString(type))) {
      this.#skip(unknownType(type));
    }
    return [];
  }

  #readSummary(content: unknown, time: number): ForeignItem {
    const usage = this.#summaryUsages.shift();
    return { type: 'summary', time, text: readText(content), keepFrom: this.#keepFrom, usage };
  }
}

const hasType = (items: ForeignItem[], type: ForeignItem['type']) => items.some((item) => item.type === type);

/** A user message can hold the results of calls, texts that Claude Code added, and what the user typed. */
function readUserMessage({ message, isMeta }: JsonObject, time: number): ForeignItem[] {
  const parts = contentParts(asObject(message).content);
  const results = parts.filter(({ type }) => type === 'tool_result').map((part) => readResult(part, time));
  const texts = parts.filter(({ type }) => type !== 'tool_result').map(partText);

  const isTyped = (text: string) =>
    !isMeta && !isInjected(text) && !text.startsWith(SLASH_COMMAND) && !text.startsWith(INTERRUPTION);
  const typed = texts.filter(isTyped);
  const added = texts.filter((text) => !isTyped(text)).map((text): ForeignItem => ({ type: 'context', time, text }));

  const items = [...results, ...added];
  if (typed.length > 0) items.push({ type: 'prompt', time, text: typed.join('\n') });
  else if (texts[0]?.startsWith(INTERRUPTION)) items.push({ type: 'end', time, status: 'cancelled' });
  return items;
}

function readResult({ tool_use_id, content, is_error }: JsonObject, time: number): ForeignItem {
  return { type: 'result', time, callId: asString(tool_use_id), text: readText(content), isError: is_error === true };
}

function readRetriedFailure(error: JsonObject, time: number): ForeignItem {
  const message = asString(error.formatted ?? error.message) || 'The request failed.';
  return { type: 'failure', time, message, status: asCount(error.status), isRetried: true };
}

function readClaudeUsage(usage: unknown, responseId: unknown): ForeignUsage | undefined {
  if (!usage) return undefined;
  const counts = asObject(usage);
  return readUsage({
    uncachedInput: counts.input_tokens,
    cacheRead: counts.cache_read_input_tokens,
    cacheWrite: counts.cache_creation_input_tokens,
    output: counts.output_tokens,
    hourWrite: asObject(counts.cache_creation).ephemeral_1h_input_tokens,
    tier: readTier(counts.speed, counts.service_tier),
    responseId,
  });
}
