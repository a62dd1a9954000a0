import { textOf } from '../../../events/content.js';
import { parseObject } from '../../../events/json.js';
import type { CallItem } from '../chat/chat.js';

/** What one agent has told another. */
export interface AgentReport {
  session: string;
  /** How the agent's turn ended, if the report is its outcome. */
  status?: string;
  text: string;
}

const FRAMED_REPORT = /^<agent id="([0-9a-z]+)"(?: status="(\w+)")?>\n(.*?)\n<\/agent>$/gms;
const STARTED_AGENT = /^Started agent ([0-9a-z]+)\.$/;
const USERS_ANSWER = /^The user answers: (.*)$/s;

const resultText = ({ result }: CallItem) => textOf(result?.data.content ?? []);

/** What a command has written. The word that tells the model of a failure is no part of that. */
export function outputOf(item: CallItem): string {
  return item.result?.data.outcome === 'ok' ? resultText(item) : resultText(item).replace(/^Error: /, '');
}

/** Reads the reports that are the result of a call. A file or an output that only looks like one gives none. */
export function reportsOf(item: CallItem): AgentReport[] {
  const text = resultText(item);
  const isFromAgents = item.result?.source === 'plugin:delegation' || item.result?.source === 'plugin:teams';
  if (!isFromAgents || !text.startsWith('<agent ') || !text.endsWith('</agent>')) return [];
  return [...text.matchAll(FRAMED_REPORT)].map(([, session = '', status, said = '']) => ({
    session,
    status,
    text: said,
  }));
}

/** The agent that a call has started in the background. */
export function startedAgent(item: CallItem): string | undefined {
  return item.call.name === 'delegate' ? resultText(item).match(STARTED_AGENT)?.[1] : undefined;
}

/** Reads the question that a call has put to the user, and the answer if there was one. */
export function askedQuestion(item: CallItem): { question: string; answer?: string } | undefined {
  if (item.call.name !== 'ask_user') return undefined;
  const { question } = parseObject(item.call.arguments) ?? {};
  if (typeof question !== 'string') return undefined;
  return { question, answer: resultText(item).match(USERS_ANSWER)?.[1] };
}
