import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** One word as a shell reads it. A terminal writes a file that is dropped on it in this way. */
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\]|[\u00a0\u202f])+/g;
const QUOTED_PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g;
const ESCAPE_IN_DOUBLE_QUOTES = /\\(["\\$`])/g;
const LEADING_TILDE = /^~(?=\/|$)/;

/** Splits a text into the words of a shell, each still with its quotes. */
export const splitWords = (text: string): string[] => text.match(WORD) ?? [];

/** Takes away the `@` of a completed path, and a shell's quotes. A text that is not one word stays as it is. */
export function unquotePath(typed: string): string {
  const path = typed.replace(/^@/, '');
  if (splitWords(path)[0] !== path) return path;
  return path.replace(
    QUOTED_PART,
    (_part, single?: string, double?: string, escaped = '') =>
      single ?? double?.replace(ESCAPE_IN_DOUBLE_QUOTES, '$1') ?? escaped,
  );
}

/** Makes a typed path or a `file:` URL absolute. */
export function localPath(typed: string, folder: string): string {
  const path = unquotePath(typed);
  if (path.startsWith('file://')) return fileURLToPath(path);
  return resolve(
    folder,
    path.replace(LEADING_TILDE, () => homedir()),
  );
}
