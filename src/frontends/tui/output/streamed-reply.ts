import type { Line } from '../../views/layout.js';
import { markdownLines } from './markdown.js';

/** The empty lines between two paragraphs, once the second one has begun. */
const PARAGRAPH_BREAK = /\r?\n\r?\n(?=[ \t]*\S)/g;

/** Knows how much of a streaming reply is in the transcript, where the user can read it before its end has come. */
export class StreamedReply {
  readonly request: number;
  printedReasoning: string | undefined;
  #printed = '';

  constructor(request: number) {
    this.request = request;
  }

  get printedLength(): number {
    return this.#printed.length;
  }

  /** Lays out the paragraphs that have been finished since the last time, and counts them as printed. */
  takeParagraphs(text: string): Line[] {
    const from = this.#printed.length;
    const lastBreak = [...text.slice(from).matchAll(PARAGRAPH_BREAK)].at(-1);
    if (!lastBreak) return [];

    const end = from + lastBreak.index;
    const finished = text.slice(from, end);
    if (!finished.trim()) return [];

    this.#printed = text.slice(0, end + lastBreak[0].length);
    // The text that follows may still decide a style, so all of it is laid out.
    return markdownLines(text, from).slice(0, finished.split('\n').length);
  }

  /** How many characters of the reply's final text are printed. None count if it begins otherwise. */
  printedPartOf(text: string): number {
    return text.startsWith(this.#printed) ? this.#printed.length : 0;
  }
}
