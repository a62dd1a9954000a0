import { runInNewContext } from 'node:vm';
import { VerbatimError } from '../../events/errors.js';
import { callText } from '../../events/texts.js';
import type { Answer } from '../../events/vocabulary.js';

const TIME_LIMIT_MS = 2000;

/** Compiles a pattern in which `^` and `$` stand for the ends of a line. */
export function compilePattern(source: string, ignoreCase: boolean): RegExp {
  try {
    return new RegExp(source, ignoreCase ? 'mi' : 'm');
  } catch (error) {
    throw new VerbatimError('usage', `The pattern to match is not valid. ${(error as SyntaxError).message}.`);
  }
}

/** Tries a pattern on an answer's text and on each call, both as people read the call and as the model wrote it. */
export function matchesAnswer(pattern: RegExp, { text, calls }: Answer): boolean {
  const texts = [text, ...calls.flatMap((call) => [callText(call), `${call.name} ${call.arguments}`])];
  const test = () => texts.some((candidate) => pattern.test(candidate));
  try {
    // Only a script can be given a time limit, and a pattern that backtracks would otherwise block the process.
    return runInNewContext('test()', { test }, { timeout: TIME_LIMIT_MS });
  } catch {
    throw new VerbatimError('usage', 'The pattern takes too long on an answer. Avoid nested repeats such as (a+)+.');
  }
}
