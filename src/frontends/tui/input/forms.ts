import type { Option } from './completions.js';

/** A question from the UI itself. The typed text is an answer if there are no options, or with `takesText`. */
export interface Form {
  title: string;
  options?: Option[];
  takesText?: boolean;
  /** What the list says of the typed text, with `takesText`. */
  textHint?: string;
  isSecret?: boolean;
  /** Receives the answer, or `undefined` if the user cancels. */
  settle(answer: string | undefined): void;
}

/** The options of a question to which a stray Enter must not agree. */
export const NO_OR_YES: Option[] = [{ value: 'no' }, { value: 'yes' }];

/** Lists the options that hold every word of the typed text, in any case. */
export function formOptions({ options = [], takesText, textHint = 'as typed' }: Form, typed: string): Option[] {
  const answer = typed.trim();
  const words = fold(answer).split(/\s+/);
  const matching = options.filter((option) => {
    const text = searchedText(option);
    return words.every((word) => text.includes(word));
  });
  if (!takesText || !answer) return matching;

  // Enter takes the first option, so one that was typed in full goes before those that only contain the text.
  const exact = matching.find(({ value }) => value === answer);
  if (exact) return [exact, ...matching.filter((option) => option !== exact)];
  return [...matching, { value: answer, hint: textHint }];
}

const fold = (text: string) => text.normalize().toLowerCase();

function searchedText({ value, label = '', hint = '', keywords }: Option): string {
  return fold(keywords ?? `${value} ${label} ${hint}`);
}
