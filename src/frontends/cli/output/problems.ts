import { oneLine } from '../../views/text.js';
import { report } from './terminal.js';

/** Warns of each log that could be summed only in part, and gives the exit code. */
export function reportProblems(problems: string[]): number {
  for (const problem of problems) report(`verbatim: The sums are incomplete. ${oneLine(problem)}`);
  return problems.length > 0 ? 1 : 0;
}
