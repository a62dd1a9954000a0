import { type OutputLine, type OutputStyle, styleOutput } from '../../views/calls/terminal-output.js';
import type { Span, Style } from '../../views/layout.js';

/** The UI has fewer styles than a command may ask for. Black and white are left out, as each suits only some themes. */
const NEAREST_STYLES: [OutputStyle, Style][] = [
  ['red', 'red'],
  ['green', 'green'],
  ['yellow', 'yellow'],
  ['cyan', 'cyan'],
  ['blue', 'cyan'],
  ['magenta', 'cyan'],
  ['gray', 'dim'],
  ['bold', 'bold'],
];

/** Lays out an output in its own colours. Text that has none gets `plainStyle`, and a line is cut at `width`. */
export function outputLines(text: string, plainStyle: Style | undefined, width = Infinity): Span[][] {
  return styleOutput(text).map((line) =>
    clipLine(line, width).map(({ text, styles }) => {
      const style = NEAREST_STYLES.find(([asked]) => styles.includes(asked))?.[1];
      return { text, style: style ?? plainStyle };
    }),
  );
}

/** The last `length` characters of a text at most, from the start of a line if one starts in them. */
export function lastLines(text: string, length: number): string {
  if (text.length <= length) return text;
  const end = text.slice(-length);
  return end.slice(end.search(/\n./) + 1).toWellFormed();
}

function clipLine(line: OutputLine, width: number): OutputLine {
  const kept: OutputLine = [];
  let room = width;
  for (const { text, styles } of line) {
    if (text.length > room) return [...kept, { text: `${text.slice(0, room).toWellFormed()}…`, styles }];
    kept.push({ text, styles });
    room -= text.length;
  }
  return kept;
}
