import { completeMention, mentionAtEnd } from '../../views/mentions.js';
import type { PathSearch } from '../../views/path-search.js';
import { type Editor, editorText, editorWith } from './editor.js';

/** An entry in the list below the prompt. */
export interface Option {
  value: string;
  label?: string;
  hint?: string;
  /** What a form searches, in place of the value, the label and the hint. */
  keywords?: string;
}

/** A slash command in the list. Its value begins with the slash. */
export interface CommandOption extends Option {
  label: string;
  hint: string;
}

const COMMAND_NAME_ONLY = /^\/\S*$/;

/** Returns what follows the `@`, if the cursor is at the end of an `@path`. A shell command has no mentions. */
export function mentionAtCursor({ before }: Editor): string | undefined {
  return before.startsWith('!') ? undefined : mentionAtEnd(before);
}

/** Lists the commands or the paths that complete what is typed, with the best one first. */
export function findCompletions(editor: Editor, commands: CommandOption[], paths: PathSearch | undefined): Option[] {
  const text = editorText(editor);
  if (COMMAND_NAME_ONLY.test(text)) return matchingCommands(commands, text.slice(1).toLowerCase());

  const mention = mentionAtCursor(editor);
  if (mention === undefined || !paths) return [];
  return paths.find(mention).map((value) => ({ value }));
}

/** Puts a completion in place of the mention at the cursor, or else in place of the command. */
export function applyCompletion(editor: Editor, value: string): Editor {
  if (mentionAtCursor(editor) === undefined) return editorWith(`${value} `);
  return { before: completeMention(editor.before, value), after: editor.after };
}

/** Enter completes a path, and a command that cannot run without more text. It runs any other command. */
export function isCompletedByEnter(editor: Editor, { value, label = '' }: Option): boolean {
  if (mentionAtCursor(editor) !== undefined) return true;
  return label.startsWith(`${value} <`) && editorText(editor) !== value;
}

/** A name that was typed in full comes first, then those that begin with the text, and then those that hold it. */
function matchingCommands(commands: CommandOption[], typed: string): Option[] {
  const nameOf = ({ value }: Option) => value.slice(1).toLowerCase();
  const rank = (command: Option) => (nameOf(command) === typed ? -1 : nameOf(command).indexOf(typed));
  return commands.filter((command) => nameOf(command).includes(typed)).sort((a, b) => rank(a) - rank(b));
}
