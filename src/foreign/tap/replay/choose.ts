import {
  lastReplyOf,
  type ReadBody,
  type RecordedConversation,
  type RecordedExchange,
} from './recorded-conversation.js';

// A program runs its conversations side by side, so its requests need not come in the order of the recording.

/** A request that goes on from another reply than the recorded one must share this part of its lines to be the same. */
const MIN_LIKENESS = 0.5;

/** The next request of a conversation. */
export interface Candidate {
  conversation: RecordedConversation;
  recorded: RecordedExchange;
}

/** Finds the recorded request that a request stands for. Of two that fit equally well, the earlier is taken. */
export function chooseRecorded(conversations: RecordedConversation[], asked: ReadBody): Candidate | undefined {
  const candidates = conversations
    .flatMap((conversation) => (conversation.next ? { conversation, recorded: conversation.next } : []))
    .filter(({ recorded }) => recorded.protocol === asked.protocol)
    .sort((a, b) => a.recorded.time.localeCompare(b.recorded.time));

  const identical = candidates.find(({ recorded }) => recorded.text === asked.text);
  if (identical) return identical;

  const askedLines = linesOf(asked);
  const scored = candidates.map((candidate) => ({ candidate, score: scoreFit(candidate.recorded, asked, askedLines) }));
  return scored.filter(({ score }) => score >= MIN_LIKENESS).sort((a, b) => b.score - a.score)[0]?.candidate;
}

/** A request at the same place of a conversation beats any other, however alike. */
function scoreFit(recorded: ReadBody, asked: ReadBody, askedLines: Set<string>): number {
  const recordedLines = linesOf(recorded);
  const shared = [...askedLines].filter((line) => recordedLines.has(line)).length;
  const likeness = shared / (askedLines.size + recordedLines.size - shared);
  return isAtSamePlace(recorded, asked) ? 1 + likeness : likeness;
}

/** The tools set an agent's first request apart from a side request, such as one for a title. */
function isAtSamePlace(recorded: ReadBody, asked: ReadBody): boolean {
  const hasTools = ({ request }: ReadBody) => request.tools.length > 0;
  if (recorded.request.previousResponseId !== asked.request.previousResponseId) return false;
  return lastReplyOf(recorded) === lastReplyOf(asked) && hasTools(recorded) === hasTools(asked);
}

function linesOf({ request }: ReadBody): Set<string> {
  const { model, system, tools, history } = request;
  const texts = [model, ...system.map(({ text }) => text), ...tools.map(({ name }) => name)];
  return new Set([...texts, ...history.map(({ key }) => key)].flatMap((text) => text.split('\n')));
}
