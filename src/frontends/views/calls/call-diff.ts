import { counted } from '../../../events/texts.js';
import type { ChangedFile } from '../../../projections/questions/changed-file.js';
import { type Line, type Style, styled } from '../layout.js';

/** One line of a diff. A `gap` lies between two hunks, and a `note` is about the line before it. */
export interface DiffRow {
  kind: 'added' | 'removed' | 'context' | 'gap' | 'note';
  /** The line, without its sign and its ending. */
  text: string;
  oldLine?: number;
  newLine?: number;
}

/** What one call does to one file. */
export interface CallDiff extends Pick<ChangedFile, 'path' | 'status' | 'added' | 'removed'> {
  rows: DiffRow[];
  /** How many rows were cut from the end. */
  cutRows: number;
}

const MAX_ROWS = 2000;
const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** A line of a file that ends without a carriage return. */
const PLAIN_LINE_END = /^[-+ ][^\r\n]*\n(?!\\)/m;

const ROW_MARKS: Record<DiffRow['kind'], { sign: string; style: Style }> = {
  added: { sign: '+', style: 'green' },
  removed: { sign: '-', style: 'red' },
  context: { sign: ' ', style: 'dim' },
  gap: { sign: '⋮', style: 'dim' },
  note: { sign: '\\', style: 'dim' },
};

/** The lines of a unified diff. Carriage returns stay only where some lines lack them, as they may then be the change. */
export function splitDiff(diff: string): string[] {
  const text = PLAIN_LINE_END.test(diff) ? diff : diff.replaceAll('\r\n', '\n');
  return text.replaceAll('\r', '\\u000d').split('\n').slice(0, -1);
}

/** Reads the `@@` sections of a unified diff into rows with line numbers. */
export function numberedRows(diff: string): DiffRow[] {
  const next = { oldLine: 0, newLine: 0 };

  function toRow(line: string): DiffRow {
    const text = line.slice(1);
    switch (line.charAt(0)) {
      case '+':
        return { kind: 'added', text, newLine: next.newLine++ };
      case '-':
        return { kind: 'removed', text, oldLine: next.oldLine++ };
      case ' ':
        return { kind: 'context', text, oldLine: next.oldLine++, newLine: next.newLine++ };
      case '\\':
        return { kind: 'note', text: text.trim() };
    }
    const [, oldLine, newLine] = HUNK_HEADER.exec(line) ?? [];
    next.oldLine = Number(oldLine);
    next.newLine = Number(newLine);
    return { kind: 'gap', text: '' };
  }

  // No gap comes before the first hunk.
  return splitDiff(diff).map(toRow).slice(1);
}

/** Makes the diff that a screen shows. A file without a `diff` is binary. */
export function toCallDiff(file: Pick<ChangedFile, 'path' | 'status' | 'added' | 'removed' | 'diff'>): CallDiff {
  const { path, status, added, removed, diff } = file;
  const rows: DiffRow[] = diff === undefined ? [{ kind: 'note', text: 'Binary file' }] : numberedRows(diff);
  return { path, status, added, removed, rows: rows.slice(0, MAX_ROWS), cutRows: Math.max(0, rows.length - MAX_ROWS) };
}

/**
 * Lays a diff out for a terminal. A removed line has its old number, and any other its new one. `code` has the text of
 * the first rows, in styles of its own.
 */
export function diffLinesFor({ rows, cutRows }: CallDiff, code: Line[] = []): Line[] {
  const numberOf = ({ oldLine, newLine }: DiffRow) => String(newLine ?? oldLine ?? '');
  const width = Math.max(0, ...rows.map((row) => numberOf(row).length));

  const lines = rows.map((row, index): Line => {
    const { sign, style } = ROW_MARKS[row.kind];
    const text = code[index] ?? styled(style, row.text);
    return [styled('dim', `${numberOf(row).padStart(width)} `), styled(style, sign), text].flat();
  });
  return cutRows > 0 ? [...lines, styled('dim', `… ${counted(cutRows, 'more line')}`)] : lines;
}
