import { escapeControls } from './text.js';

/** The styles that a terminal is asked for, by their names in Node's `styleText`. */
export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'inverse';

/** A run of text. Its style stays beside it until it is printed, so that no text can bring a style of its own. */
export type Span = string | { text: string; style?: Style; isNumber?: boolean };

/** One line of output, or one cell of a table. */
export type Line = Span | Span[];

/** Makes a span with a style. */
export const styled = (style: Style, text: string): Span => ({ text, style });

/** Makes a table cell that is aligned to the right. */
export const numberCell = (text: string, style?: Style): Span => ({ text, style, isNumber: true });

const BEFORE_THOUSANDS = /\B(?=(\d{3})+$)/g;

/** Writes a whole number with commas between the thousands, whatever the locale. */
export const formatCount = (count: number): string => String(count).replace(BEFORE_THOUSANDS, ',');

/** Writes a share between 0 and 1 as a whole percentage. */
export const percent = (share: number): string => `${Math.round(share * 100)}%`;

const BAR_WIDTH = 20;

/** Draws a share between 0 and 1 as a bar. */
export function bar(share: number, style: Style = 'green'): Span[] {
  const clamped = Math.min(Math.max(share || 0, 0), 1);
  const filled = Math.round(clamped * BAR_WIDTH);
  return [styled(style, '█'.repeat(filled)), styled('dim', '░'.repeat(BAR_WIDTH - filled))];
}

const toSpans = (line: Line): Span[] => (Array.isArray(line) ? line : [line]);

const safeText = (span: Span) => escapeControls(typeof span === 'string' ? span : span.text);

const cellWidth = (cell: Line) => toSpans(cell).map(safeText).join('').length;

function padCell(cell: Line, missing: number): Span[] {
  const padding = ' '.repeat(Math.max(0, missing));
  const isNumber = typeof cell === 'object' && !Array.isArray(cell) && cell.isNumber;
  return isNumber ? [padding, cell] : [...toSpans(cell), padding];
}

/** Lines cells up in columns. The first row decides how many columns are padded. */
export function table(rows: Line[][]): Line[] {
  const cellWidths = rows.map((row) => row.map(cellWidth));
  const columnWidth = (column: number) => cellWidths.reduce((widest, row) => Math.max(widest, row[column] ?? 0), 0);
  const widths = rows[0]?.map((_, column) => columnWidth(column)) ?? [];

  return rows.map((row, index) =>
    row.flatMap((cell, column) => {
      const gap = column > 0 ? '  ' : '';
      const missing = (widths[column] ?? 0) - (cellWidths[index]?.[column] ?? 0);
      return [gap, ...padCell(cell, missing)];
    }),
  );
}

/** Makes the header row of a table. A name that begins with a space is aligned to the right, over numbers. */
export const headerRow = (...names: string[]): Span[] =>
  names.map((name) => (name.startsWith(' ') ? numberCell(name.trim(), 'bold') : styled('bold', name)));

/** Turns lines into the text for a terminal. `colour` puts a style on a text whose control characters are escaped. */
export function renderLines(lines: Line[], colour?: (style: Style, text: string) => string): string {
  function paintSpan(span: Span): string {
    const style = typeof span === 'string' ? undefined : span.style;
    return colour && style ? colour(style, safeText(span)) : safeText(span);
  }

  return lines.map((line) => `${toSpans(line).map(paintSpan).join('').trimEnd()}\n`).join('');
}
