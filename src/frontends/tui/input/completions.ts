import { type Editor, editorText, editorWith } from './editor.js';

/** An entry in the list below the prompt. */
export interface Option {
  value: string;
  label?: string;
  hint?: string;
}

const MAX_FILES = 50;
const MAX_MENTION_LENGTH = 500;
/** A file whose name does not start with the typed text ranks as if its path were this much longer. */
const NAME_MISMATCH_PENALTY = 1000;

const MENTION_AT_END = /(?<!\S)@(\S*)$/;
const COMMAND_NAME_ONLY = /^\/\S*$/;

/** Returns what follows the `@`, if the cursor is at the end of an `@file` mention. */
export function mentionAtCursor({ before }: Editor): string | undefined {
  return before.slice(-MAX_MENTION_LENGTH).match(MENTION_AT_END)?.[1];
}

/** Lists the commands or the files that complete what is typed, with the best one first. */
export function findCompletions(editor: Editor, commands: Option[], files: string[]): Option[] {
  const text = editorText(editor);
  if (COMMAND_NAME_ONLY.test(text)) return matchingCommands(commands, text);

  const mention = mentionAtCursor(editor);
  return mention === undefined ? [] : matchingFiles(files, mention.toLowerCase());
}

/** Puts a completion in place of the mention at the cursor, or else in place of the command. */
export function applyCompletion(editor: Editor, value: string): Editor {
  const mention = mentionAtCursor(editor);
  if (mention === undefined) return editorWith(`${value} `);

  const upToMention = editor.before.slice(0, editor.before.length - mention.length);
  const path = /\s/.test(value) ? JSON.stringify(value) : value;
  return { before: `${upToMention}${path} `, after: editor.after };
}

function matchingCommands(commands: Option[], text: string): Option[] {
  const rank = ({ value }: Option) => (value === text ? 0 : 1);
  return commands.filter(({ value }) => value.startsWith(text)).sort((a, b) => rank(a) - rank(b));
}

function matchingFiles(files: string[], query: string): Option[] {
  function rank(path: string): number {
    const name = path.slice(path.lastIndexOf('/') + 1).toLowerCase();
    return path.length + (name.startsWith(query) ? 0 : NAME_MISMATCH_PENALTY);
  }

  return files
    .filter((path) => path.toLowerCase().includes(query))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_FILES)
    .map((value) => ({ value }));
}
