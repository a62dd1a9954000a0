import { escapeControls } from '../text.js';

const COLOURS = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'] as const;

type Colour = (typeof COLOURS)[number] | 'gray';
type Emphasis = 'bold' | 'dim' | 'italic' | 'underline' | 'inverse';

/** The styles that a command's output may have, by their names in Node's `styleText`. */
export type OutputStyle = Colour | Emphasis;

/** A run of a command's output in one style. Its text is safe to print. */
export interface OutputSpan {
  text: string;
  styles: OutputStyle[];
}

export type OutputLine = OutputSpan[];

const ESC = '\x1b';
/** A control sequence, with its parameters and its final letter. */
const CONTROL_SEQUENCE = `${ESC}\\[([0-?]*)[ -/]*([@-~]|$)`;
/** A command to the terminal itself, such as a title or a link. One that is never closed ends with its line. */
const COMMAND_STRING = `${ESC}[\\]P^_][^\x07${ESC}\n]*(?:\x07|${ESC}\\\\)?`;
const SHORT_ESCAPE = `${ESC}[ -/]*[0-~]?`;
const CONTROLS = '\r\n\b\x07';
const TOKEN = new RegExp(
  [CONTROL_SEQUENCE, COMMAND_STRING, SHORT_ESCAPE, `[${CONTROLS}]`, `[^${ESC}${CONTROLS}]+`].join('|'),
  'g',
);

const EMPHASIS_ON: Record<number, Emphasis> = { 1: 'bold', 2: 'dim', 3: 'italic', 4: 'underline', 7: 'inverse' };
const STYLES_OFF: Record<number, OutputStyle[]> = {
  22: ['bold', 'dim'],
  23: ['italic'],
  24: ['underline'],
  27: ['inverse'],
  39: [...COLOURS, 'gray'],
};
const DEFAULT_COLOUR = 39;
const GRAY = 90;
/** One of 256 colours, or a colour by its red, green and blue. Its numbers are no codes of their own. */
const EXTENDED_COLOUR = /\b([345]8)(?:;5;\d*|;2(?:;\d*){3}|:[\d:]*)/g;

/**
 * Reads a command's output as a terminal would leave it: with its colours, and with only the last state of a progress
 * line. Every other escape is dropped, so that the output cannot drive the terminal that shows it.
 */
export function styleOutput(text: string): OutputLine[] {
  const screen = new Screen();
  for (const [token, parameters, letter] of text.matchAll(TOKEN)) {
    if (letter) screen.obey(letter, parameters ?? '');
    else if (!token.startsWith(ESC)) screen.write(token);
  }
  return screen.lines;
}

/** The same without the styles. */
export function plainOutput(text: string): string {
  const lines = styleOutput(text).map((line) => line.map((span) => span.text).join(''));
  return lines.join('\n');
}

interface Cell {
  character: string;
  styles: OutputStyle[];
}

/** Lines of any width, and a cursor that cannot leave what has been written. */
class Screen {
  readonly #rows: Cell[][] = [[]];
  #row = 0;
  #column = 0;
  #styles: OutputStyle[] = [];

  get lines(): OutputLine[] {
    const lastWritten = this.#rows.findLastIndex((cells) => cells.length > 0);
    return this.#rows.slice(0, lastWritten + 1).map(toSpans);
  }

  /** Takes one control character, or a run of text. */
  write(token: string): void {
    switch (token) {
      case '\n':
        this.#rows[this.#row + 1] ??= [];
        this.#moveTo(this.#row + 1, 0);
        break;
      case '\r':
        this.#column = 0;
        break;
      case '\b':
        this.#moveTo(this.#row, this.#column - 1);
        break;
      case '\x07':
        break;
      default:
        for (const character of token) this.#cells[this.#column++] = { character, styles: this.#styles };
    }
  }

  /** Takes a control sequence. */
  obey(letter: string, parameters: string): void {
    const count = Number(parameters) || 1;
    switch (letter) {
      case 'm':
        this.#styles = readCodes(parameters).reduce(applyCode, this.#styles);
        break;
      case 'K':
        this.#eraseLine(Number(parameters) === 0 ? this.#column : 0);
        break;
      case 'J':
        if (Number(parameters) === 0) this.#eraseBelow();
        break;
      case 'A':
        this.#moveTo(this.#row - count, this.#column);
        break;
      case 'B':
        this.#moveTo(this.#row + count, this.#column);
        break;
      case 'D':
        this.#moveTo(this.#row, this.#column - count);
        break;
      case 'F':
        this.#moveTo(this.#row - count, 0);
        break;
      case 'G':
        this.#moveTo(this.#row, count - 1);
    }
  }

  get #cells(): Cell[] {
    return this.#rows[this.#row] ?? [];
  }

  #moveTo(row: number, column: number): void {
    this.#row = clamp(row, this.#rows.length - 1);
    this.#column = clamp(column, this.#cells.length);
  }

  #eraseLine(from: number): void {
    this.#cells.length = from;
    this.#column = from;
  }

  #eraseBelow(): void {
    this.#eraseLine(this.#column);
    this.#rows.length = this.#row + 1;
  }
}

const clamp = (value: number, max: number) => Math.min(Math.max(value, 0), max);

/** An extended colour is shown as the default one. Backgrounds are left out, as they suit only some themes. */
function readCodes(parameters: string): number[] {
  const simple = parameters.replace(EXTENDED_COLOUR, (_, code) => String(Number(code) + 1));
  return simple.split(';').map(Number);
}

function applyCode(styles: OutputStyle[], code: number): OutputStyle[] {
  if (code === 0) return [];
  const without = (off: OutputStyle[] = []) => styles.filter((style) => !off.includes(style));

  const colour = code === GRAY ? 'gray' : (COLOURS[code - 30] ?? COLOURS[code - GRAY]);
  if (colour) return [...without(STYLES_OFF[DEFAULT_COLOUR]), colour];
  const emphasis = EMPHASIS_ON[code];
  return emphasis ? [...without([emphasis]), emphasis] : without(STYLES_OFF[code]);
}

function toSpans(cells: Cell[]): OutputLine {
  const spans: OutputSpan[] = [];
  for (const { character, styles } of cells) {
    const last = spans.at(-1);
    if (last?.styles === styles) last.text += character;
    else spans.push({ text: character, styles });
  }
  return spans.map(({ text, styles }) => ({ text: escapeControls(text), styles }));
}
