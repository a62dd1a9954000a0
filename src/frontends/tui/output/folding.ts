import { counted } from '../../../events/texts.js';
import { type Line, styled } from '../../views/layout.js';

/** Keeps the first `limit` lines and counts the others. A single line more is shown, as the count would take as much. */
export function fold(lines: Line[], limit: number, advice = ''): Line[] {
  const hidden = lines.length - limit;
  if (hidden <= 1) return lines;
  return [...lines.slice(0, limit), styled('dim', `… ${counted(hidden, 'more line')}${advice}`)];
}

/** Shortens the long parts of one item, and notes whether it had to. An open folder shortens nothing. */
export class Folder {
  readonly #isOpen: boolean;
  #hasFolded = false;

  constructor({ isOpen }: { isOpen: boolean }) {
    this.#isOpen = isOpen;
  }

  get hasFolded(): boolean {
    return this.#hasFolded;
  }

  /** Keeps the first `limit` lines, and counts the others. */
  keepStart(lines: Line[], limit: number): Line[] {
    return this.#hide(lines, limit) > 0 ? fold(lines, limit, '; Ctrl-O shows all') : lines;
  }

  /** Keeps the last `limit` lines, and counts the others. `ways` names what shows them. */
  keepEnd(lines: Line[], limit: number, ways = 'Ctrl-O'): Line[] {
    const hidden = this.#hide(lines, limit);
    if (hidden === 0) return lines;
    return [styled('dim', `… ${counted(hidden, 'earlier line')}; ${ways} shows all`), ...lines.slice(-limit)];
  }

  /** The width to which the lines of a text are to be cut. */
  widthFor(text: string, limit: number): number {
    if (this.#isOpen) return Infinity;
    if (text.split('\n').some(({ length }) => length > limit)) this.#hasFolded = true;
    return limit;
  }

  /** A single line is not hidden, as its count would take as much room. */
  #hide(lines: Line[], limit: number): number {
    const hidden = lines.length - limit;
    if (this.#isOpen || hidden <= 1) return 0;
    this.#hasFolded = true;
    return hidden;
  }
}
