import type { Block } from '../../../events/content.js';
import { asCount, asObject, asObjects, asString, type JsonObject } from '../../../events/fields.js';
import type { ForeignInput, ForeignItem, ForeignReply, ForeignUsage, ImportContext } from '../../../seams/importer.js';
import { isInjected, readResponsesBlocks, readResponsesResult, readText } from '../../content.js';
import { bareCount, readTime, UNFINISHED_REPLY, unknownType } from '../reading/record-fields.js';
import { CodexTitles } from './codex-titles.js';
import { CodexUsageReader } from './codex-usage.js';

/** The types of record and of item that say nothing about the conversation. */
const BOOKKEEPING = ['event_msg', 'world_state', 'configuration_update'];

/**
 * A reply takes several records, and is whole only when its usage comes, which may be after its calls' results.
 * Some versions of Codex write the usage before the reply instead.
 */
export class CodexReader {
  readonly #skip: ImportContext['skip'];
  readonly #usage = new CodexUsageReader();
  readonly #titles = new CodexTitles();
  /** The reply that may get more blocks or its usage, and the items that have come after it. */
  #open: { reply: ForeignReply; following: ForeignItem[] } | undefined;
  /** A running count that has come with no reply before it. */
  #earlyCount: ForeignReply | undefined;
  #doCountsComeFirst = false;
  /** A log that goes on from another may begin its first turn by repeating the other's last count. */
  #mayRepeatBase = false;
  #hasPrompt = false;
  /** The ordinal at which a subagent's own work starts. The records before it are copies of its parent's. */
  #ownStart = 0;
  #isInherited = false;

  constructor(skip: ImportContext['skip']) {
    this.#skip = skip;
  }

  /** Returns the items that a record completes. */
  read(record: JsonObject): ForeignItem[] {
    const payload = asObject(record.payload);
    const time = readTime(record.timestamp);
    const kind = record.type === 'event_msg' ? payload.type : record.type;
    this.#noteSettings(kind, payload);
    this.#isInherited = (asCount(record.ordinal) ?? Infinity) < this.#ownStart;

    const blocks = record.type === 'response_item' ? readResponsesBlocks(payload) : undefined;
    if (blocks) return this.#addBlocks(blocks, time);

    switch (kind) {
      case 'token_usage_record':
        return this.#addUsageRecord(payload, time);
      case 'token_count':
        return this.#addRunningCount(payload, time);
      case 'task_complete':
        return [...this.closeReply(), { type: 'end', time, status: 'completed' }];
      case 'turn_aborted':
        return [...this.closeReply(), { type: 'end', time, status: 'cancelled' }];
      default: {
        const item = readSingleItem(kind, payload, time);
        if (item) return this.#emitOrHold(this.#titles.withTitle(item, this.#isInherited));
        this.#skipIfUnknown(record.type === 'response_item' ? payload.type : record.type);
        return [];
      }
    }
  }

  /** Returns the last items, unless Codex may still be writing the reply among them. */
  finish(): ForeignItem[] {
    const lacksUsage = this.#open && !this.#open.reply.usage && !this.#open.reply.isRecalled;
    const lacksReply = this.#earlyCount && this.#doCountsComeFirst;
    if (!lacksUsage && !lacksReply) return this.closeReply();

    this.#skip(UNFINISHED_REPLY);
    return [];
  }

  /** Returns whatever is being held. */
  closeReply(): ForeignItem[] {
    const items = this.#open ? [this.#open.reply, ...this.#open.following] : [];
    if (this.#earlyCount) items.push(this.#earlyCount);
    this.#open = undefined;
    this.#earlyCount = undefined;
    return items;
  }

  #noteSettings(kind: unknown, payload: JsonObject): void {
    if (kind === 'session_meta') {
      this.#usage.noteThread(payload);
      this.#mayRepeatBase ||= Boolean(payload.history_base);
      this.#ownStart ||= asCount(payload.subagent_history_start_ordinal) ?? 0;
    } else if (kind === 'thread_settings_applied') {
      this.#usage.tier = asObject(payload.thread_settings).service_tier;
    } else if (kind === 'turn_context' && 'service_tier' in payload) {
      this.#usage.tier = payload.service_tier;
    }
  }

  #addBlocks(blocks: Block[], time: number): ForeignItem[] {
    if (this.#open?.following.length === 0) {
      this.#open.reply.time = time;
      this.#open.reply.blocks.push(...blocks);
      return [];
    }

    const usage = this.#earlyCount?.usage;
    this.#earlyCount = undefined;
    this.#doCountsComeFirst ||= Boolean(usage);
    this.#mayRepeatBase = false;

    const finished = this.closeReply();
    this.#open = { reply: { type: 'reply', time, blocks, usage, isRecalled: this.#isInherited }, following: [] };
    return finished;
  }

  /** A usage record with no reply is that of a request whose reply Codex does not log. */
  #addUsageRecord(payload: JsonObject, time: number): ForeignItem[] {
    const usage = this.#usage.readRecord(payload, this.#open !== undefined);
    if (!usage) return [];
    if (this.#open) return this.#settleReply(this.#open.reply, usage);
    return this.#isInherited ? [] : [...this.closeReply(), bareCount(time, usage)];
  }

  #addRunningCount(payload: JsonObject, time: number): ForeignItem[] {
    const usage = this.#usage.readRunningCount(payload);
    if (!usage) return [];
    if (this.#open && !this.#open.reply.usage) return this.#settleReply(this.#open.reply, usage);

    const isFromElsewhere = this.#isInherited || (this.#mayRepeatBase && this.#hasPrompt);
    this.#mayRepeatBase = false;
    const finished = this.closeReply();
    if (!isFromElsewhere) this.#earlyCount = bareCount(time, usage);
    return finished;
  }

  #settleReply(reply: ForeignReply, usage: ForeignUsage): ForeignItem[] {
    reply.usage = usage;
    return this.closeReply();
  }

  #emitOrHold(item: ForeignItem): ForeignItem[] {
    this.#hasPrompt ||= item.type === 'prompt';
    if (!this.#open) return [...this.closeReply(), item];
    this.#open.following.push(item);
    return [];
  }

  #skipIfUnknown(type: unknown): void {
    if (!BOOKKEEPING.includes(asString(type))) this.#skip(unknownType(type));
  }
}

/** Reads a record that is one item by itself. It returns undefined for any other. */
function readSingleItem(kind: unknown, payload: JsonObject, time: number): ForeignItem | undefined {
  switch (kind) {
    case 'response_item':
      if (payload.call_id) {
        const text = readResponsesResult(payload);
        return { type: 'result', time, callId: asString(payload.call_id), text, isError: false };
      }
      return payload.role ? readInput(payload, time) : undefined;
    case 'session_meta': {
      const instructions = asString(asObject(payload.base_instructions).text ?? payload.instructions);
      return { type: 'setup', time, provider: asString(payload.model_provider) || 'openai', system: [instructions] };
    }
    case 'turn_context':
      return { type: 'setup', time, model: asString(payload.model) };
    case 'compacted': {
      const inputs = asObjects(payload.replacement_history).map((message) => readInput(message, time));
      const prompts = inputs.filter(({ type }) => type === 'prompt').map(({ text }) => text);
      return { type: 'summary', time, text: prompts.join('\n\n') || asString(payload.message) };
    }
    default:
      return undefined;
  }
}

function readInput({ role, content }: JsonObject, time: number): ForeignInput {
  const text = readText(content);
  return { type: role === 'user' && !isInjected(text) ? 'prompt' : 'context', time, text };
}
