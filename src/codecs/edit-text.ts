import type { Edit } from '../events/vocabulary.js';

/** What a probe shows in the place of a result or a message that cannot be left out. */
export const STAND_IN = '[omitted]';

/** The id by which an edit names all of the model's reasoning. */
export const REASONING = 'reasoning';

/** Whether these edits of one part remove all of it. */
export const removesWhole = (edits: readonly Edit[]): boolean =>
  edits.some(({ lines, text }) => lines === undefined && text === undefined);

/** Whether one of these edits takes in a line, which is counted from 1. */
export const coversLine = (edits: readonly Edit[], line: number): boolean =>
  edits.some(({ lines }) => lines !== undefined && lines[0] <= line && line <= lines[1]);

/** Applies the edits of one part to its text. Lines are counted in the text as it was before any edit. */
export function editText(text: string, edits: readonly Edit[]): string {
  const whole = edits.find(({ lines }) => lines === undefined);
  if (whole) return whole.text ?? '';

  const editedLines = text.split('\n').flatMap((line, index) => {
    const number = index + 1;
    if (!coversLine(edits, number)) return [line];
    return edits.find(({ lines }) => lines?.[0] === number)?.text ?? [];
  });
  return editedLines.join('\n');
}

/** Groups edits by the id of their part. */
export function editsByPart(edits: readonly Edit[]): Map<string, Edit[]> {
  const groups = new Map<string, Edit[]>();
  for (const edit of edits) groups.set(edit.part, [...(groups.get(edit.part) ?? []), edit]);
  return groups;
}
