import type { Block } from '../../../events/content.js';
import { asObject, asString, type JsonObject, valueToText } from '../../../events/fields.js';
import type { ForeignItem, ForeignUsage, ImportContext } from '../../../seams/importer.js';
import { callBlock, readBlock, textOrJson } from '../../content.js';
import { readTime, readTokenCount, readUsage, UNFINISHED_REPLY, unknownType } from '../reading/record-fields.js';

/** A message of OpenCode's, as both its database and its exports hold one. */
export interface OpenCodeMessage {
  info: JsonObject;
  parts: JsonObject[];
}

const KNOWN_PARTS = [
  'text',
  'reasoning',
  'tool',
  'file',
  'step-start',
  'step-finish',
  'compaction',
  'snapshot',
  'patch',
  'agent',
  'subtask',
  'retry',
];

/** Turns messages into items. OpenCode changes a reply in place until it is complete, so the last may have to wait. */
export async function* readMessages(
  messages: AsyncIterable<OpenCodeMessage> | OpenCodeMessage[],
  skip: ImportContext['skip'],
): AsyncGenerator<ForeignItem> {
  let last: OpenCodeMessage | undefined;
  for await (const message of messages) {
    if (last) yield* readMessage(last, skip);
    last = message;
  }
  if (!last) return;

  const isUnfinished = last.info.role === 'assistant' && !asObject(last.info.time).completed;
  if (isUnfinished) skip(UNFINISHED_REPLY);
  else yield* readMessage(last, skip);
}

function readMessage(message: OpenCodeMessage, skip: ImportContext['skip']): ForeignItem[] {
  const { info, parts } = message;
  for (const { type } of parts) {
    if (!KNOWN_PARTS.includes(asString(type))) skip(unknownType(`part ${valueToText(type)}`));
  }

  const { created, completed = created } = asObject(info.time);
  const time = readTime(completed);
  if (info.role === 'user') return readUserParts(parts, time);

  const setup: ForeignItem = {
    type: 'setup',
    time,
    provider: asString(info.providerID),
    model: asString(info.modelID),
  };
  return [setup, ...readAssistantMessage(message, time)];
}

const partsOfType = (parts: JsonObject[], type: string) => parts.filter((part) => part.type === type);

function readUserParts(parts: JsonObject[], time: number): ForeignItem[] {
  return partsOfType(parts, 'text')
    .filter(({ ignored }) => !ignored)
    .map(({ text, synthetic }) => ({ type: synthetic ? 'context' : 'prompt', time, text: asString(text) }));
}

function readAssistantMessage(message: OpenCodeMessage, time: number): ForeignItem[] {
  const { info, parts } = message;
  const usage = readOpenCodeUsage(info);

  const hasFinished = info.finish || partsOfType(parts, 'step-finish').length > 0;
  if (info.error || !hasFinished) {
    const { name, data } = asObject(info.error);
    const reason = asString(asObject(data).message ?? name) || 'The request failed.';
    return [{ type: 'failure', time, usage, message: reason, isRetried: !info.error }];
  }
  if (info.summary === true) {
    const texts = partsOfType(parts, 'text').map(({ text }) => asString(text));
    return [{ type: 'summary', time, usage, text: texts.join('\n') }];
  }
  return readReply(message, time, usage);
}

/** One message holds both a reply and the results of its calls. So the reply was complete when its first call began. */
function readReply({ info, parts }: OpenCodeMessage, time: number, usage: ForeignUsage): ForeignItem[] {
  const calls = partsOfType(parts, 'tool');
  const firstCallStart = asObject(asObject(calls[0]?.state).time).start;
  const reply: ForeignItem = {
    type: 'reply',
    time: readTime(firstCallStart ?? time),
    sentAt: readTime(asObject(info.time).created),
    usage,
    blocks: parts.map(readPart).filter((block) => block !== undefined),
  };
  if (calls.length === 0) return [reply, { type: 'end', time, status: 'completed' }];
  return [reply, ...calls.map(readResult).filter((result) => result !== undefined)];
}

function readPart(part: JsonObject): Block | undefined {
  return part.type === 'tool' ? callBlock(part.callID, part.tool, asObject(part.state).input) : readBlock(part);
}

/** Returns undefined for a call that has not ended. */
function readResult({ callID, state }: JsonObject): ForeignItem | undefined {
  const { status, output, error, time } = asObject(state);
  if (status !== 'completed' && status !== 'error') return undefined;
  return {
    type: 'result',
    time: readTime(asObject(time).end),
    callId: asString(callID),
    text: textOrJson(output ?? error),
    isError: status === 'error',
  };
}

/** OpenCode counts reasoning apart from the other output. */
function readOpenCodeUsage({ tokens, time }: JsonObject): ForeignUsage {
  const { input, output, reasoning, cache } = asObject(tokens);
  const { read, write } = asObject(cache);
  const allOutput = readTokenCount(output) + readTokenCount(reasoning);

  // A fork gives its copy of a message a new id, but keeps the times.
  const { created, completed } = asObject(time);
  const responseId = completed && `opencode ${valueToText(created)} ${valueToText(completed)}`;
  return readUsage({ uncachedInput: input, cacheRead: read, cacheWrite: write, output: allOutput, responseId });
}
