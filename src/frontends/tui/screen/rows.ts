import wrapAnsi from 'wrap-ansi';

/** The columns of the screen that text cannot use: two for the indent, and one that stays free on the right. */
const MARGIN = 3;

/** Replaces tabs by spaces, because Ink cannot measure a tab. */
export const expandTabs = (text: string): string => text.replaceAll('\t', '  ');

/** Breaks a text into the rows that it takes below the transcript. The text must already be safe to print. */
export function splitIntoRows(text: string, columns: number): string[] {
  return wrapAnsi(expandTabs(text), columns - MARGIN, { hard: true, trim: false }).split('\n');
}
