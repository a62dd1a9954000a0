import type { Bill } from './bill.js';
import { callsOf } from './content.js';
import { totalInputTokens } from './usage.js';
import type { EventOf, Tokens } from './vocabulary.js';

type Outcome = EventOf<'assistant/message' | 'request/failed'>;

/** The program that a tapped session names. */
const TAP = 'tap';

const EXCERPT_LENGTH = 40;

/** Two responses with counts as large as these do not have the same counts by chance. */
const TELLING_COUNTS = { input: 10_000, output: 200 };

/** What a billed response is known by, in whichever of another program's sessions it appears. */
export interface ResponseKey {
  /** From the response's id. Sessions that an earlier release wrote have none. */
  id?: string;
  /** From the response's counts and content. */
  print?: string;
}

/** Returns the key of an outcome in a tapped or imported session, if the outcome was billed. */
export function responseKey(outcome: Outcome): ResponseKey | undefined {
  const { usage } = outcome.data;
  if (!usage) return undefined;

  const mark = findMark(outcome, usage);
  const counts = [usage.uncachedInput, usage.cacheRead, usage.cacheWrite, usage.output].join(' ');
  return { id: idKey(outcome.data), print: mark && `${counts} ${mark}` };
}

/** The size of the input is a part of the key, because some local servers give every response the same id. */
export function idKey({ responseId, usage }: Bill): string | undefined {
  return responseId && usage && `${responseId} ${totalInputTokens(usage)}`;
}

/** Says whether two outcomes in different sessions are one response. `program` is a session's `foreign.tool`. */
export function isSameResponse(a: ResponseKey & { program: string }, b: ResponseKey & { program: string }): boolean {
  if (a.id && a.id === b.id) return true;
  if (!a.print || a.print !== b.print) return false;

  // A program may log an id of its own in place of the one that the tap saw.
  if (a.program !== b.program) return a.program === TAP || b.program === TAP;
  return a.program !== TAP && !(a.id && b.id);
}

/** Finds something in a reply that is the same in every copy of it. */
function findMark(outcome: Outcome, usage: Tokens): string | undefined {
  const content = outcome.type === 'assistant/message' ? outcome.data.content : [];
  const [call] = callsOf(content);
  if (call) return call.id;

  // A program rewords a summary before it logs it, so there the text would not match the tap's.
  if (totalInputTokens(usage) >= TELLING_COUNTS.input && usage.output >= TELLING_COUNTS.output) return 'long';

  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  return text.trim().slice(0, EXCERPT_LENGTH).toWellFormed() || undefined;
}
