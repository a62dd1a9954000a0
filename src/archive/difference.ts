import type * as Diff from 'diff';
import type { Tag } from '../codecs/entry.js';
import type { Piece } from '../codecs/pieces.js';
import type { RebuiltRequest } from './rebuild.js';

/** One piece in which two requests differ. */
export interface Change extends Tag {
  kind: 'added' | 'removed' | 'changed';
  label: string;
  /** Lines that begin with `+`, `-`, a space, or `@@` where some are skipped. */
  diff: string;
}

/** Pieces that went, and the pieces that came in their place. Either list may be empty. */
interface Replacement {
  removed: Piece[];
  added: Piece[];
}

/** Past this many edits, a text counts as replaced whole. The search for the shortest diff would take too long. */
const MAX_EDITS = 4000;
const CONTEXT_LINES = 2;

/** Lists what turns one request into another. Where they read the same and differ in their bytes, it compares the JSON. */
export async function diffRequests(before: RebuiltRequest, after: RebuiltRequest): Promise<Change[]> {
  // Few runs compare requests, so the library is loaded only here.
  const library = await import('diff');

  const changes = comparePieces(library, before.pieces, after.pieces);
  const haveBodies = before.ok !== null && after.ok !== null;
  if (changes.length > 0 || !haveBodies) return changes;
  return comparePieces(library, [bodyAsPiece(before)], [bodyAsPiece(after)]);
}

/** Gives the `diff` of a change from one text to another. */
export async function diffTexts(before: string, after: string): Promise<string> {
  return diffLines(await import('diff'), before, after);
}

function bodyAsPiece({ sent, body }: RebuiltRequest): Piece {
  const indented = JSON.stringify(JSON.parse(Buffer.from(body).toString()), null, 2);
  return { seq: sent.seq, source: sent.source, label: 'body', tokens: 0, text: indented };
}

function comparePieces(library: typeof Diff, before: Piece[], after: Piece[]): Change[] {
  return findReplacements(library, before, after).flatMap((replacement) => describeReplacement(library, replacement));
}

/** Pieces are matched by their text, so that the two requests may be of different logs. */
function findReplacements({ diffArrays }: typeof Diff, before: Piece[], after: Piece[]): Replacement[] {
  const comparator = (a: Piece, b: Piece) => a.label === b.label && a.text === b.text;
  const runs = diffArrays(before, after, { comparator, maxEditLength: MAX_EDITS });
  if (!runs) return [{ removed: before, added: after }];

  const replacements: Replacement[] = [];
  for (const [index, run] of runs.entries()) {
    const next = runs[index + 1];
    const followsRemoval = runs[index - 1]?.removed;
    if (run.removed) replacements.push({ removed: run.value, added: next?.added ? next.value : [] });
    else if (run.added && !followsRemoval) replacements.push({ removed: [], added: run.value });
  }
  return replacements;
}

function describeReplacement(library: typeof Diff, { removed, added }: Replacement): Change[] {
  const changes: Change[] = [];
  let nextAdded = 0;
  for (const oldPiece of removed) {
    const newPiece = added[nextAdded];
    if (newPiece && isSamePiece(oldPiece, newPiece)) {
      changes.push(toChange('changed', newPiece, diffLines(library, oldPiece.text, newPiece.text)));
      nextAdded++;
    } else {
      changes.push(toChange('removed', oldPiece, markLines('-', oldPiece.text)));
    }
  }

  const additions = added.slice(nextAdded).map((piece) => toChange('added', piece, markLines('+', piece.text)));
  return [...changes, ...additions];
}

/** Whether a piece is a new version of the one whose place it takes. A result stays the same when a hook replaces it. */
function isSamePiece(oldPiece: Piece, newPiece: Piece): boolean {
  if (oldPiece.label !== newPiece.label) return false;
  return oldPiece.source === newPiece.source || newPiece.label.startsWith('result');
}

function toChange(kind: Change['kind'], { seq, source, label }: Piece, diff: string): Change {
  return { kind, label, seq, source, diff };
}

function diffLines({ structuredPatch }: typeof Diff, before: string, after: string): string {
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDITS };
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', options);
  if (!patch) return `${markLines('-', before)}\n${markLines('+', after)}`;
  return patch.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]).join('\n');
}

function markLines(mark: string, text: string): string {
  const lines = text.replace(/\n$/, '').split('\n');
  return lines.map((line) => mark + line).join('\n');
}
