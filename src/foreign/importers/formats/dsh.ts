import { readdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { asCount, asObject, asObjects, asString, type JsonObject, valueToText } from '../../../events/fields.js';
import type { ForeignItem, ForeignTurnEnd, ForeignUsage, ImportContext, Importer } from '../../../seams/importer.js';
import { readBlocks, readText, readTexts, readTools } from '../../content.js';
import { bareCount, readFirstRecord, readTime, readUsage, unknownType } from '../reading/record-fields.js';

/** These match the types of event that are pieces of a stream, or that the model never saw. */
const BOOKKEEPING = [
  /-chunks$/,
  /^(session|agent|permission|sandbox|approval|llm|subagent|compaction)(\/|$)/,
  /^(turn\/start|step\/end|tool\/call|request\/context)$/,
  /^(agent-preset|command|deliverables|feedback|goal|hook|image|job|model|plan|schedule|team|todo|web|workspace)\//,
  /^(session-log-|tool-workflow\/|tool\/(code|ptc)-dispatch)/,
];

/** A log's name has the version of its format, unless that is 0. */
const LOG_NAME = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/;

/** Imports the logs of DeepSeek Harness. A log is a header and then events. */
export const dsh: Importer = {
  name: 'dsh',
  title: 'DeepSeek Harness',
  async findSessions(file) {
    const { type, id, cwd, createdAt, origin, parentSession } = await readFirstRecord(file);
    if (type !== 'session' || typeof id !== 'string' || typeof createdAt !== 'number') return undefined;
    if (await isSuperseded(file.path)) return [];

    const parent = origin === 'subagent' ? asString(parentSession) : undefined;
    return [{ id, parent, cwd: asString(cwd), time: createdAt, items: readItems }];
  },
};

/** When the format changes, the program writes the session again beside its old log, and goes on in the new one. */
async function isSuperseded(path: string): Promise<boolean> {
  const version = versionOf(basename(path));
  return !Number.isNaN(version) && (await readdir(dirname(path))).some((name) => versionOf(name) > version);
}

/** Gives NaN for a name that is not that of a log. */
function versionOf(name: string): number {
  const match = name.match(LOG_NAME);
  return match ? Number(match[1] ?? 0) : NaN;
}

/** What earlier events have said about events to come. */
interface Pending {
  /** When the request in flight was sent. */
  sentAt?: number;
  /** What the summary cost that the next user message will hold. */
  summaryUsage?: ForeignUsage;
}

async function* readItems({ records, skip }: ImportContext): AsyncGenerator<ForeignItem> {
  const pending: Pending = {};
  for await (const event of records()) {
    const time = readTime(event.time);
    if (event.surfaceOp) yield { type: 'anchor', time, id: valueToText(event.seq) };
    yield* readEvent(event, time, pending, skip);
  }
}

function readEvent(event: JsonObject, time: number, pending: Pending, skip: ImportContext['skip']): ForeignItem[] {
  const type = asString(event.type);
  const data = asObject(event.data);
  switch (type) {
    case 'step/start':
    case 'llm/retry-started':
      pending.sentAt = time;
      return [];
    case 'compaction/summary':
      pending.summaryUsage = readDshUsage(data.usage, data.compactionId);
      return [];
    case 'request/header':
      return [readHeader(asObject(data.header), time)];
    case 'user/message': {
      const item = readUserMessage(event, time, pending.summaryUsage);
      pending.summaryUsage = undefined;
      return [item];
    }
    case 'system/message':
      return [{ type: 'setup', time, system: readTexts(asObject(data.message).content) }];
    case 'developer/message':
      return [{ type: 'context', time, text: readText(asObject(data.message ?? data).content) }];
    case 'assistant/message': {
      const { id, content } = asObject(data.message);
      const usage = readDshUsage(data.usage ?? findChunk(data, 'usage').usage, id);
      return [{ type: 'reply', time, sentAt: pending.sentAt, usage, blocks: readBlocks(asObjects(content)) }];
    }
    case 'assistant/chunk':
      return readFailure(readReason(data), time);
    case 'assistant/attempt':
      return readAttempt(data, time);
    case 'tool/result':
      return readResults(asObject(data.message), time);
    case 'turn/end':
      return [{ type: 'end', time, status: readTurnStatus(readReason(data)) }];
    default:
      if (!BOOKKEEPING.some((pattern) => pattern.test(type))) skip(unknownType(type));
      return [];
  }
}

function readHeader({ config, system, tools }: JsonObject, time: number): ForeignItem {
  const { provider, model } = asObject(config);
  return {
    type: 'setup',
    time,
    provider: asString(provider).replace(/-official$/, ''),
    model: asString(model),
    // From version 3, the system prompt is a message of its own.
    system: system === undefined ? undefined : readTexts(system),
    tools: readTools(tools),
  };
}

/** A user message that replaces a range of the history is a summary. */
function readUserMessage(event: JsonObject, time: number, summaryUsage: ForeignUsage | undefined): ForeignItem {
  const { content, source } = asObject(event.data);
  const { op, endSeq, end = endSeq } = asObject(event.surfaceOp);
  const text = readText(content);
  if (op === 'replace') return { type: 'summary', time, text, upTo: valueToText(end), usage: summaryUsage };
  return { type: asObject(source).kind === 'user' ? 'prompt' : 'context', time, text };
}

/** Up to version 3, a result is a part of a message. From version 4, it is the message itself. */
function readResults(message: JsonObject, time: number): ForeignItem[] {
  const results = message.toolCallId ? [message] : asObjects(message.content);
  return results.map((result) => readResult(result, time));
}

function readResult({ toolCallId, content, isError }: JsonObject, time: number): ForeignItem {
  return { type: 'result', time, callId: asString(toolCallId), text: readText(content), isError: isError === true };
}

/** Reads why a stream or a turn ended. */
const readReason = (data: JsonObject) => asObject(data.reason ?? asObject(data.chunk).reason);

/** From version 2, a reply or an attempt holds the chunks of its stream. */
function findChunk({ stream }: JsonObject, type: string): JsonObject {
  const chunks = asObjects(stream).map(({ chunk }) => asObject(chunk));
  return chunks.findLast((chunk) => chunk.type === type) ?? {};
}

/** An attempt is a request that gave no reply. It may have been billed all the same. */
function readAttempt(data: JsonObject, time: number): ForeignItem[] {
  const usage = readDshUsage(findChunk(data, 'usage').usage, `attempt ${time}`);
  const failures = readFailure(asObject(findChunk(data, 'finish').reason), time, usage);
  return failures.length === 0 && usage ? [bareCount(time, usage)] : failures;
}

function readFailure(reason: JsonObject, time: number, usage?: ForeignUsage): ForeignItem[] {
  if (reason.kind !== 'error') return [];
  const { message, status } = asObject(reason.failure);
  return [{ type: 'failure', time, message: asString(message), status: asCount(status), usage, isRetried: true }];
}

function readTurnStatus({ kind }: JsonObject): ForeignTurnEnd['status'] {
  if (kind === 'completed') return 'completed';
  return kind === 'error' ? 'failed' : 'cancelled';
}

function readDshUsage(usage: unknown, id: unknown): ForeignUsage | undefined {
  if (!usage) return undefined;
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = asObject(usage);
  return readUsage({
    uncachedInput: inputTokens,
    cacheRead: cacheReadTokens,
    cacheWrite: cacheWriteTokens,
    output: outputTokens,
    responseId: id && `dsh ${valueToText(id)}`,
  });
}
