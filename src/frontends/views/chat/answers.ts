import type { ApprovalAnswer } from '../../../events/approval-answer.js';

/** How the front ends offer one answer to an approval. */
export interface AnswerChoice {
  answer: ApprovalAnswer;
  /** What the user types at a terminal. */
  key: string;
  /** What that key means, after the question "Allow?". */
  hint: string;
  /** The text of a button. */
  label: string;
}

const CHOICES: AnswerChoice[] = [
  { answer: 'once', key: 'y', hint: 'once', label: 'Allow once' },
  { answer: 'session', key: 's', hint: 'for this session', label: 'Allow for this session' },
  { answer: 'always', key: 'a', hint: 'always', label: 'Always allow' },
  {
    answer: 'registries',
    key: 'r',
    hint: 'all package registries for this session',
    label: 'Allow all package registries for this session',
  },
  {
    answer: 'registries-always',
    key: 'ra',
    hint: 'all package registries always',
    label: 'Always allow all package registries',
  },
  { answer: 'refuse', key: 'n', hint: 'no', label: 'Refuse' },
];

const USUAL_ANSWERS: ApprovalAnswer[] = ['once', 'session', 'refuse'];

const LONG_FORMS = new Map([
  ['yes', 'y'],
  ['session', 's'],
  ['always', 'a'],
  ['no', 'n'],
]);

/** The choices for an approval that takes these answers. */
export function answerChoices(answers = USUAL_ANSWERS): AnswerChoice[] {
  return CHOICES.filter(({ answer }) => answers.includes(answer));
}

/** Reads what the user has typed at a terminal. It gives nothing if the approval takes no such answer. */
export function typedAnswer(text: string, answers?: ApprovalAnswer[]): ApprovalAnswer | undefined {
  const word = text.trim().toLowerCase();
  const typedKey = LONG_FORMS.get(word) ?? word;
  return answerChoices(answers).find(({ key }) => key === typedKey)?.answer;
}

const REFUSAL_WITH_REASON = /^no?[\s,.:;]+(\S.*)$/is;

/** Reads the reason out of a typed refusal, such as "no, use the staging database". */
export const typedRefusal = (text: string): string | undefined => REFUSAL_WITH_REASON.exec(text.trim())?.[1];

/** Says what the answer `always` would do. A front end shows this before it takes that answer. */
export const describeSaving = (rule: string): string =>
  `"Always" saves this rule to your config, for all sessions: ${rule}`;
