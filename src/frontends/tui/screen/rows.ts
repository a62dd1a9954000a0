import { stripVTControlCharacters } from 'node:util';
import wrapAnsi from 'wrap-ansi';

/** The columns of the screen that text cannot use: two for the indent, and one that stays free on the right. */
export const MARGIN = 3;
/** Wrapping is slow, so a longer text is left to the terminal to wrap. */
const MAX_WRAPPED_LENGTH = 100_000;

const INDENT_AND_TEXT = /^( {0,8})(.+)$/gm;
/** The wrapper ends a style before each break, and begins it again after it. */
const STYLES = '(?:\x1b\\[\\d+m)*';
const LINE_BREAK_WITH_SPACES = new RegExp(` *(${STYLES})\n(${STYLES}) ?`, 'g');
const NOT_ASCII = /[^ -~]/g;

/** Replaces tabs by spaces, because Ink cannot measure a tab. */
export const expandTabs = (text: string): string => text.replaceAll('\t', '  ');

/** Breaks a text into the rows that it takes below the transcript. The text must already be safe to print. */
export function splitIntoRows(text: string, columns: number): string[] {
  return wrapAnsi(expandTabs(text), columns - MARGIN, { hard: true, trim: false }).split('\n');
}

/** Breaks the long lines of the transcript between words, and keeps their indent. */
export function wrapLines(text: string, columns: number): string {
  if (text.length > MAX_WRAPPED_LENGTH) return text;

  return text.replaceAll('\t', '    ').replace(INDENT_AND_TEXT, (line, indent: string, content: string) => {
    if (greatestWidth(line) <= columns - MARGIN) return line;

    const wrapped = wrapAnsi(content, columns - MARGIN - indent.length, { trim: false, hard: true });
    return (indent + wrapped).replace(LINE_BREAK_WITH_SPACES, `$1\n${indent || '  '}$2`);
  });
}

/** Measuring a line is slow too. Only a character outside ASCII can be two columns wide. */
const greatestWidth = (line: string) => stripVTControlCharacters(line).replace(NOT_ASCII, '..').length;
