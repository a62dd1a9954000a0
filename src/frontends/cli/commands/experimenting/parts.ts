import type { RequestPart } from '../../../../codecs/request-parts.js';
import { selectPart } from '../../../../experiments/select-parts.js';
import { formatCount, headerRow, type Line, numberCell, styled, table } from '../../../views/layout.js';
import { oneLine } from '../../../views/text.js';

const LABEL_WIDTH = 40;
const START_WIDTH = 50;

/** A row for each part of a request, and below it one for each passage that another program has put into it. */
export function partsTable(parts: RequestPart[]): Line[] {
  const rows = parts.flatMap((part) => [partRow(part), ...passageRows(part)]);
  return table([headerRow('PART', 'SOURCE', 'WHAT', ' LINES', ' TOKENS', 'START'), ...rows]);
}

function partRow({ id, source, label, text, tokens }: RequestPart): Line[] {
  return [
    oneLine(id),
    oneLine(source),
    oneLine(label, LABEL_WIDTH),
    numberCell(formatCount(text.split('\n').length)),
    numberCell(`~${formatCount(tokens)}`),
    styled('dim', oneLine(text, START_WIDTH)),
  ];
}

function passageRows({ id, passages = [] }: RequestPart): Line[][] {
  return passages.map(({ label, lines: [first, last], file = '', server = '' }) => [
    `  ${oneLine(id)}:${first}-${last}`,
    '',
    oneLine(label, LABEL_WIDTH),
    numberCell(formatCount(last - first + 1)),
    '',
    oneLine(file || server),
  ]);
}

/** The text of one part, with the numbers by which an edit names its lines. */
export function numberedLines(parts: RequestPart[], selector: string): Line[] {
  const { part: id, lines: [first, last] = [1, Infinity] } = selectPart(parts, selector);
  const lines = parts.find((part) => part.id === id)?.text.split('\n') ?? [];
  const width = String(lines.length).length;

  const numbered = lines.map((line, index): Line => {
    return [styled('dim', `${String(index + 1).padStart(width)} │ `), line.replace(/\r$/, '')];
  });
  return numbered.slice(first - 1, last);
}
