import { messageOf, VerbatimError } from '../../events/errors.js';

const WEEKDAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? ';
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)';
const CLOCK = String.raw`\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?(?: ?(?:Z|[A-Z]{2,4}T|UTC|GMT))?(?: ?[+-]\d\d:?\d\d)?`;
const AMOUNT = String.raw`\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|mins?|minutes?)`;

const TIMES = [
  // 2026-12-30T09:10:11.120Z
  String.raw`\d{4}-\d\d-\d\d(?:[T ]${CLOCK})?`,
  // Wed Dec 30 09:10:11 UTC 2026, and the Dec 30 09:10 of "ls -l"
  String.raw`(?:${WEEKDAY})?${MONTH} +\d\d? +(?:${CLOCK}(?: \d{4})?(?: [+-]\d{4})?|\d\d:\d\d|\d{4})`,
  // Wed, 30 Dec 2026 09:10:11 GMT
  String.raw`(?:${WEEKDAY})?\d\d? ${MONTH} \d{4}(?: ${CLOCK})?`,
  CLOCK,
  // 12 ms, 0m1.250s
  String.raw`(?:\d+h ?)?(?:\d+m ?)?${AMOUNT}`,
  // The time since 1970, in any unit from seconds to nanoseconds
  String.raw`[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?`,
];

/** The masks that have a name. Any other is a regular expression. */
const NAMED_MASKS = new Map([
  ['times', String.raw`\b(?:${TIMES.join('|')})\b`],
  ['paths', String.raw`(?<![\w.~/<*)\]}-])(?:/[\p{L}\p{N}_.@+~-]+)+`],
]);

const MASKED = '[masked]';

/** Makes the function that hides what may differ between two runs. Throws if a mask is no regular expression. */
export function compileMasks(masks: readonly (string | RegExp)[] = []): (text: string) => string {
  const patterns = masks.map(toPattern);
  const hide = (match: string) => (match === '' ? '' : MASKED);
  return (text) => patterns.reduce((masked, pattern) => masked.replace(pattern, hide), text);
}

function toPattern(mask: string | RegExp): RegExp {
  if (mask instanceof RegExp) return new RegExp(mask, `${mask.flags.replace('g', '')}g`);

  const named = NAMED_MASKS.get(mask);
  try {
    return named ? new RegExp(named, 'gu') : new RegExp(mask, 'gm');
  } catch (error) {
    throw new VerbatimError('usage', `A mask is "times", "paths" or a regular expression. ${messageOf(error)}.`);
  }
}

/** Replaces a folder's path wherever a text names that folder, or something in it. */
export function moveFolder(text: string, from: string, to: string): string {
  if (from === '/' || !text.includes(from)) return text;

  const literal = from.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text.replace(new RegExp(String.raw`(?<![\w.])${literal}(?![\w-]|\.\w)`, 'g'), () => to);
}
