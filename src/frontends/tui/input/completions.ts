import { completeMention, mentionAtEnd } from '../../views/prompt/mentions.js';
import type { PathSearch } from '../../views/prompt/path-search.js';
import { commandBeingTyped, matchingCommands } from '../../views/typed-commands.js';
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

/** Returns what follows the `@`, if the cursor is at the end of an `@path`. */
export const mentionAtCursor = ({ before }: Editor): string | undefined => mentionAtEnd(before);

/** Lists the commands or the paths that complete what is typed, with the best one first. */
export function findCompletions(editor: Editor, commands: CommandOption[], paths: PathSearch | undefined): Option[] {
  const typed = commandBeingTyped(editorText(editor));
  if (typed !== undefined) return matchingCommands(commands, typed, ({ value }) => value.slice(1));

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
