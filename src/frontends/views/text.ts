/**
 * The characters that a terminal would obey instead of showing: control characters other than tab and newline,
 * and direction overrides.
 */
const UNSAFE = /[^\t\n -~\xa0-\u2029\u202f-\u2065\u206a-\uffff]/g;

const PLAIN_ASCII = /^[ -~]*$/;

const unicodeEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Writes each unsafe character as a `\uXXXX` escape, so that text from a model or a tool cannot drive a terminal. */
export function escapeControls(text: string): string {
  // A long table asks this of many thousands of cells, and nearly all are plain.
  if (PLAIN_ASCII.test(text)) return text;
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, unicodeEscape);
}

/** `oneLine` reads this much input for each character of output, so that a huge text costs no more than a short one. */
const INPUT_PER_CHARACTER = 8;

/** Makes a text safe to print, joins its lines, and cuts it to `width` characters with an ellipsis. */
export function oneLine(text: string, width = Infinity): string {
  const start = text.slice(0, width * INPUT_PER_CHARACTER);
  const line = escapeControls(start).replace(/\s+/g, ' ').trim();
  const characters = [...line];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : line;
}

const TIME_UNITS = [
  { name: 'd', ms: 86_400_000 },
  { name: 'h', ms: 3_600_000 },
  { name: 'min', ms: 60_000 },
];

/** Says how long ago an ISO time was, in the largest unit that fits, such as "3 h ago". */
export function timeAgo(time: string, now: number): string {
  const elapsed = now - Date.parse(time);
  const unit = TIME_UNITS.find(({ ms }) => elapsed >= ms);
  return unit ? `${Math.floor(elapsed / unit.ms)} ${unit.name} ago` : 'just now';
}
