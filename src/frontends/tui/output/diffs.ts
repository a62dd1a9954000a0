import type { Call } from '../../../events/content.js';
import { type CallDiff, diffLinesFor } from '../../views/calls/call-diff.js';
import { callDiff } from '../../views/files/edits.js';
import { highlightCode } from '../../views/highlight.js';
import { type Line, type Style, styled } from '../../views/layout.js';

const STYLES_BY_SIGN: Record<string, Style> = { '+': 'green', '-': 'red' };

/** Lays out what a call does to a file. Where the true diff is not known, the call's arguments have to do. */
export function editLines(call: Call, diffs: CallDiff[]): Line[] | undefined {
  if (diffs.length > 0) return diffs.flatMap((diff) => diffLinesFor(diff, newFileCode(diff)));
  return callDiff(call)?.map((line) => styled(STYLES_BY_SIGN[line.charAt(0)] ?? 'dim', line));
}

/** All of a new file would be green, which says nothing, so it is highlighted instead. */
function newFileCode({ status, path, rows }: CallDiff): Line[] {
  if (status !== 'added') return [];
  const added = rows.filter(({ kind }) => kind === 'added');
  const lines = highlightCode(added.map(({ text }) => text).join('\n'), path);
  return lines.flat().some(({ style }) => style) ? lines : [];
}
