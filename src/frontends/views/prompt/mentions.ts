import { shellCommandIn } from './shell-line.js';

const MAX_MENTION_LENGTH = 500;
const MENTION_AT_END = /(?<!\S)@(\S*)$/;

/** Returns what follows the `@`, if the text before the cursor ends with an `@path` mention. A `!command` has none. */
export function mentionAtEnd(before: string): string | undefined {
  if (shellCommandIn(before)) return undefined;
  return before.slice(-MAX_MENTION_LENGTH).match(MENTION_AT_END)?.[1];
}

/** Puts a path in place of the mention that a text ends with. A path with a space gets quotes. */
export function completeMention(before: string, path: string): string {
  const upToMention = before.slice(0, before.length - (mentionAtEnd(before) ?? '').length);
  return `${upToMention}${/\s/.test(path) ? JSON.stringify(path) : path} `;
}
