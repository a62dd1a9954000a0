import { editsByPart, REASONING } from '../codecs/edit-text.js';
import type { RequestPart } from '../codecs/request-parts.js';
import { VerbatimError } from '../events/errors.js';
import { counted } from '../events/texts.js';
import type { Edit } from '../events/vocabulary.js';

const refusal = (message: string) => new VerbatimError('usage', message);

/** Checks edits against a request's parts, and puts them in one order, so that equal sets of edits are one probe. */
export function checkEdits(parts: readonly RequestPart[], edits: readonly Edit[]): Edit[] {
  const partById = new Map(parts.map((part) => [part.id, part]));
  const distinct = new Set(edits.map(({ part, lines, text }) => JSON.stringify({ part, lines, text })));
  const sorted = [...distinct].map((json): Edit => JSON.parse(json)).sort(compareEdits);

  for (const [id, ofPart] of editsByPart(sorted)) {
    if (id === REASONING) checkReasoningEdits(ofPart);
    else checkLines(partById.get(id), id, ofPart);
  }
  return sorted;
}

function compareEdits(a: Edit, b: Edit): number {
  if (a.part !== b.part) return a.part < b.part ? -1 : 1;
  return (a.lines?.[0] ?? 0) - (b.lines?.[0] ?? 0);
}

function checkReasoningEdits(edits: Edit[]): void {
  const isRemoval = edits.every(({ lines, text }) => lines === undefined && text === undefined);
  if (!isRemoval) throw refusal("The model's reasoning can only be removed as a whole.");
}

/** The edits are in the order of their lines. */
function checkLines(part: RequestPart | undefined, id: string, edits: Edit[]): void {
  if (!part) throw refusal(`The request has no part "${id}".`);

  const count = part.text.split('\n').length;
  let previousEnd = 0;
  for (const { lines: [first, last] = [1, count] } of edits) {
    const isRange = Number.isInteger(first) && Number.isInteger(last) && first >= 1 && first <= last && last <= count;
    if (!isRange) throw refusal(`Part ${id} has ${counted(count, 'line')}, so it has no lines ${first}-${last}.`);
    if (first <= previousEnd) throw refusal(`Line ${first} of part ${id} is changed twice.`);
    previousEnd = last;
  }
}
