import { coversLine, editText, removesWhole } from '../../../src/codecs/edit-text.js';
import type { RequestPart } from '../../../src/codecs/request-parts.js';
import type { Edit } from '../../../src/events/vocabulary.js';

export type Stretch = [first: number, last: number];

/** How much of something a probe keeps. */
export type Kept = 'all' | 'some' | 'none';

/** The lines at the end of a reply that stand for its calls. */
const CALL_LINES = /(^|\n)→ \S+ [^\n]*(\n→ \S+ [^\n]*)*$/;

export const lineCount = ({ text }: RequestPart): number => text.split('\n').length;

const numbersIn = ([first, last]: Stretch) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** The text that takes the place of a whole part, if any does. */
export const replacementIn = (edits: Edit[]): string | undefined => edits.find(({ lines }) => !lines)?.text;

/** What the edits of one part keep of it, or of some of its lines. */
export function keptBy(edits: Edit[], stretch?: Stretch): Kept {
  if (edits.length === 0) return 'all';
  if (removesWhole(edits)) return 'none';
  if (!stretch || replacementIn(edits) !== undefined) return 'some';

  const isChanged = numbersIn(stretch).map((number) => coversLine(edits, number));
  if (!isChanged.includes(true)) return 'all';
  return isChanged.includes(false) ? 'some' : 'none';
}

/** The edits of a part, once these lines are put back or left out. */
export function withLines(part: RequestPart, edits: Edit[], [first, last]: Stretch, isKept: boolean): Edit[] {
  const count = lineCount(part);
  const replacements = edits.filter(({ lines, text }) => {
    return text !== undefined && lines !== undefined && (lines[1] < first || lines[0] > last);
  });
  const removals = edits.filter(({ text }) => text === undefined);
  const wasRemoved = (number: number) => removesWhole(removals) || coversLine(removals, number);

  const removed = numbersIn([1, count]).filter((number) => {
    return first <= number && number <= last ? !isKept : wasRemoved(number);
  });
  if (removed.length === count) return [{ part: part.id }];
  return [...replacements, ...joinNeighbours(removed).map((lines) => ({ part: part.id, lines }))];
}

function joinNeighbours(numbers: number[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (const number of numbers) {
    const previous = stretches.at(-1);
    if (previous?.[1] === number - 1) previous[1] = number;
    else stretches.push([number, number]);
  }
  return stretches;
}

/** The text with which a replacement starts. A replaced reply keeps its calls, so they are left out of it. */
export function editableText(part: RequestPart, edits: Edit[]): string {
  const text = removesWhole(edits) ? part.text : editText(part.text, edits);
  return part.kind === 'reply' ? text.replace(CALL_LINES, '') : text;
}
