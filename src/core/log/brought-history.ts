import * as z from 'zod';
import { textParts } from '../../events/content.js';
import { describeIssues, VerbatimError } from '../../events/errors.js';
import type { Source } from '../../events/vocabulary.js';
import { MAX_INPUT_BYTES } from './input.js';
import type { LogWriter } from './log-writer.js';

/** A message of a conversation that took place before the session began. */
export interface PastMessage {
  role: 'user' | 'assistant';
  content: string | readonly { type: 'text'; text: string }[];
}

/** A message that has been checked. */
export interface BroughtMessage {
  role: PastMessage['role'];
  text: string;
}

const MAX_MESSAGES = 10_000;
/** Some servers refuse a conversation that the assistant begins, as it does where a chat opens with a greeting. */
const OPENING = '<context>\nThe conversation begins.\n</context>';

const messageList = z.lazy(() => {
  const textPart = z.object({ type: z.literal('text'), text: z.string() });
  const message = z.object({
    role: z.enum(['user', 'assistant'], 'expected "user" or "assistant". A system prompt goes in the option "system"'),
    content: z.union([z.string(), z.array(textPart)], 'expected a text, or a list of parts of the type "text"'),
    tool_calls: z.tuple([], 'a history cannot hold calls').nullish(),
  });
  return z.array(message).max(MAX_MESSAGES);
});

/** Checks a history that the user brings. Blank messages are left out, and replies in a row become one. */
export function checkMessages(messages: unknown): BroughtMessage[] {
  const { data, error } = messageList.safeParse(messages);
  if (error) throw new VerbatimError('usage', `Wrong messages: ${describeIssues(error.issues.slice(0, 1))}.`);

  const brought = data.map(({ role, content }) => ({ role, text: joinParts(content) }));
  const bytes = brought.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  if (bytes > MAX_INPUT_BYTES) throw new VerbatimError('usage', 'The messages are larger than 8 MiB in all.');
  return joinReplies(brought.filter(({ text }) => text.trim() !== ''));
}

/** The error for messages that are given to a session which has a history already. */
export const historyExists = () =>
  new VerbatimError('usage', 'Only a new session takes messages. One that goes on has its history in its log.');

/** Puts the messages into a new session's history. The user is the source even of the replies, which no request made. */
export function logMessages(log: LogWriter, messages: BroughtMessage[]): void {
  if (messages[0]?.role === 'assistant') logInput(log, 'core', OPENING);

  for (const { role, text } of messages) {
    if (role === 'user') logInput(log, 'user', text);
    else log.append({ type: 'assistant/recalled', source: 'user', data: { content: [{ type: 'text', text }] } });
  }
}

function logInput(log: LogWriter, source: Source, text: string): void {
  const { seq } = log.append({ type: 'inbox/added', source, data: { kind: 'context', content: textParts(text) } });
  log.append({ type: 'inbox/claimed', source: 'core', data: { item: seq } });
}

function joinParts(content: PastMessage['content']): string {
  return typeof content === 'string' ? content : content.map(({ text }) => text).join('\n\n');
}

function joinReplies(messages: BroughtMessage[]): BroughtMessage[] {
  const joined: BroughtMessage[] = [];
  for (const message of messages) {
    const previous = joined.at(-1);
    if (previous?.role === 'assistant' && message.role === 'assistant') previous.text += `\n\n${message.text}`;
    else joined.push({ ...message });
  }
  return joined;
}
