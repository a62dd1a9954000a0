import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { typedAnswer, typedRefusal } from '../../views/chat/answers.js';
import type { PendingQuestion } from '../../views/chat/live.js';
import { oneLine } from '../../views/text.js';
import type { Display } from '../screen/display.js';

const MAX_ANSWER_WIDTH = 200;

interface Reply {
  answer: string;
  reason?: string;
}

/** Gives a typed line to the question as its answer, and says whether the line was one. */
export function answerQuestion(
  { sessions, display }: { sessions: OpenSessions; display: Display },
  question: PendingQuestion,
  line: string,
): boolean {
  const reply = question.kind === 'approval' ? readApproval(question, line) : readAnswer(question, line);
  if (!reply) return false;

  const { answer, reason } = reply;
  sessions.questions.answer(question.id, answer, reason);
  display.printNote(`Answered: ${oneLine(reason ? `${answer}, ${reason}` : answer, MAX_ANSWER_WIDTH)}`);
  return true;
}

/** An approval takes only its few answers, or a refusal with a reason. */
function readApproval({ answers }: PendingQuestion, line: string): Reply | undefined {
  const answer = typedAnswer(line, answers);
  if (answer) return { answer };

  const reason = typedRefusal(line);
  return reason ? { answer: 'refuse', reason } : undefined;
}

/** A question takes an option, an option's number, or any other text. */
function readAnswer({ options = [] }: PendingQuestion, line: string): Reply {
  const text = line.trim();
  return { answer: options.includes(text) ? text : (options[Number(text) - 1] ?? line) };
}
