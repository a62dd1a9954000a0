import { asObject, asObjects, asString, type JsonObject, valueToText } from '../../../events/fields.js';
import type { ForeignItem, ForeignUsage, ImportContext, Importer } from '../../../seams/importer.js';
import { readBlocks, readText, readTools } from '../../content.js';
import { bareCount, readFirstRecord, readTime, readUsage, unknownType } from '../reading/record-fields.js';

/** The types of entry that say nothing about the conversation. */
const BOOKKEEPING = [
  'session',
  'model_change',
  'thinking_level_change',
  'context_edit',
  'label',
  'session_info',
  'custom',
];

/** Imports Pi's logs. A log is a header and then a tree of entries, each of which names its parent. */
export const pi: Importer = {
  name: 'pi',
  title: 'Pi',
  async findSessions(file) {
    const { type, id, cwd, timestamp } = await readFirstRecord(file);
    if (type !== 'session' || typeof id !== 'string' || typeof timestamp !== 'string') return undefined;
    return [{ id, cwd: asString(cwd), time: readTime(timestamp), items: readItems }];
  },
};

async function* readItems({ records, skip }: ImportContext): AsyncGenerator<ForeignItem> {
  let lastId: unknown = null;
  for await (const entry of records()) {
    const { id, parentId } = entry;
    const time = readTime(entry.timestamp);
    if (parentId !== undefined) {
      if (parentId !== lastId) yield { type: 'rewind', time, to: asString(parentId) || null };
      yield { type: 'anchor', time, id: asString(id) };
      lastId = id;
    }
    yield* readEntry(entry, time, skip);
  }
}

function readEntry(entry: JsonObject, time: number, skip: ImportContext['skip']): ForeignItem[] {
  switch (entry.type) {
    case 'message':
      return readMessage(entry, time, skip);
    case 'compaction': {
      const usage = entry.usage ? readPiUsage(entry, entry) : undefined;
      return [
        { type: 'summary', time, text: asString(entry.summary), keepFrom: asString(entry.firstKeptEntryId), usage },
      ];
    }
    case 'usage':
      return [
        { type: 'setup', time, provider: asString(entry.provider), model: asString(entry.model) },
        ...readSideUsage(entry, time),
      ];
    case 'branch_summary':
    case 'custom_message':
      return [...readSideUsage(entry, time), { type: 'context', time, text: readText(entry.summary ?? entry.content) }];
    default:
      if (!BOOKKEEPING.includes(asString(entry.type))) skip(unknownType(entry.type));
      return [];
  }
}

/** Reads a request that is not a step, such as one that keeps the cache warm. */
function readSideUsage(entry: JsonObject, time: number): ForeignItem[] {
  return entry.usage ? [bareCount(time, readPiUsage(entry, entry))] : [];
}

function readMessage(entry: JsonObject, time: number, skip: ImportContext['skip']): ForeignItem[] {
  const message = asObject(entry.message);
  const text = readText(message.content);
  switch (message.role) {
    case 'user':
      return [{ type: 'prompt', time, text }];
    case 'assistant':
      return [...readAssistantMessage(message, readPiUsage(message, entry), time)];
    case 'toolResult':
      return [{ type: 'result', time, callId: asString(message.toolCallId), text, isError: message.isError === true }];
    case 'system': {
      const sections = Object.values(asObject(message.sections)).map(asString);
      return [{ type: 'setup', time, system: [text, ...sections], tools: readTools(message.toolsAdded) }];
    }
    case 'bashExecution':
      return [{ type: 'context', time, text: `$ ${asString(message.command)}\n${asString(message.output)}` }];
    default:
      skip(unknownType(`message ${valueToText(message.role)}`));
      return [];
  }
}

function* readAssistantMessage(message: JsonObject, usage: ForeignUsage, time: number): Generator<ForeignItem> {
  const { stopReason } = message;
  yield { type: 'setup', time, provider: asString(message.provider), model: asString(message.model) };

  if (stopReason === 'error' || stopReason === 'aborted') {
    const reason = asString(message.errorMessage) || stopReason;
    yield { type: 'failure', time, usage, message: reason, isRetried: stopReason === 'error' };
    if (stopReason === 'aborted') yield { type: 'end', time, status: 'cancelled' };
    return;
  }

  const blocks = readBlocks(asObjects(message.content));
  yield { type: 'reply', time, usage, blocks, sentAt: readTime(message.timestamp) };
  if (stopReason !== 'toolUse') yield { type: 'end', time, status: 'completed' };
}

/** A fork copies entries whole. An entry's id is short, and is unique only together with its time. */
function readPiUsage({ usage, responseId: vendorId }: JsonObject, { id, timestamp }: JsonObject): ForeignUsage {
  const { input, cacheRead, cacheWrite, output, cacheWrite1h } = asObject(usage);
  const responseId = vendorId || (id && `pi ${valueToText(id)} ${valueToText(timestamp)}`);
  return readUsage({ uncachedInput: input, cacheRead, cacheWrite, output, hourWrite: cacheWrite1h, responseId });
}
