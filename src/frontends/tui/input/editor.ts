import type { KeyPress } from './keys.js';

/** A text that is being typed, split at the cursor. */
export interface Editor {
  before: string;
  after: string;
}

/** Makes an editor that holds a text, with the cursor at its end. */
export const editorWith = (text: string): Editor => ({ before: text, after: '' });

/** Returns all of the text in an editor. */
export const editorText = ({ before, after }: Editor): string => before + after;

/** One visible character can be many code units, as an emoji is. Only this many are looked at to find its end. */
const MAX_CHARACTER_LENGTH = 64;

const segmenter = new Intl.Segmenter();
const splitCharacters = (text: string) => [...segmenter.segment(text)].map(({ segment }) => segment);

/** Returns the first visible character of a text. */
export const firstCharacter = (text: string): string => splitCharacters(text.slice(0, MAX_CHARACTER_LENGTH))[0] ?? '';

const lastCharacter = (text: string) => splitCharacters(text.slice(-MAX_CHARACTER_LENGTH)).at(-1) ?? '';

/** A motion gives the distance from the cursor to its target, which is negative for a target before the cursor. */
type Motion = (editor: Editor) => number;

const previousCharacter: Motion = ({ before }) => -lastCharacter(before).length;
const nextCharacter: Motion = ({ after }) => firstCharacter(after).length;
const lineStart: Motion = ({ before }) => before.lastIndexOf('\n') + 1 - before.length;
const lineEnd: Motion = ({ after }) => `${after}\n`.indexOf('\n');
const wordEnd: Motion = ({ after }) => after.match(/^\s*\S*/)?.[0].length ?? 0;
const wordStart: Motion = ({ before }) => {
  const trimmed = before.trimEnd();
  const lastSpace = Math.max(...[' ', '\n', '\t'].map((space) => trimmed.lastIndexOf(space)));
  return lastSpace + 1 - before.length;
};

const BINDINGS: { keys: string[]; action: typeof moveBy; motion: Motion }[] = [
  { keys: ['left', 'ctrl-b'], action: moveBy, motion: previousCharacter },
  { keys: ['right', 'ctrl-f'], action: moveBy, motion: nextCharacter },
  { keys: ['ctrl-left', 'meta-left', 'meta-b'], action: moveBy, motion: wordStart },
  { keys: ['ctrl-right', 'meta-right', 'meta-f'], action: moveBy, motion: wordEnd },
  { keys: ['home', 'ctrl-a'], action: moveBy, motion: lineStart },
  { keys: ['end', 'ctrl-e'], action: moveBy, motion: lineEnd },
  { keys: ['backspace'], action: deleteBy, motion: previousCharacter },
  { keys: ['delete', 'ctrl-d'], action: deleteBy, motion: nextCharacter },
  { keys: ['ctrl-w', 'meta-backspace'], action: deleteBy, motion: wordStart },
  { keys: ['meta-d'], action: deleteBy, motion: wordEnd },
  { keys: ['ctrl-u'], action: deleteBy, motion: lineStart },
  { keys: ['ctrl-k'], action: deleteBy, motion: lineEnd },
];

/** Applies a key press. It returns `undefined` for a key that does no editing, such as `up` in the first line. */
export function applyEdit(editor: Editor, press: KeyPress): Editor | undefined {
  const { before, after } = editor;
  if ('text' in press) return { before: before + press.text, after };

  const { key } = press;
  // Node calls Ctrl-J `enter`, and the Enter key `return`.
  if (key === 'enter' || key === 'meta-return') return { before: `${before}\n`, after };
  if (key === 'return' && before.endsWith('\\')) return { before: `${before.slice(0, -1)}\n`, after };
  if (key === 'up') return moveUp(editor);
  if (key === 'down') return moveDown(editor);

  const binding = BINDINGS.find(({ keys }) => keys.includes(key));
  return binding?.action(editor, binding.motion(editor));
}

/** Gives what an edit has deleted next to the cursor. */
export function deletedText(old: Editor, edited: Editor): string {
  return old.before.slice(edited.before.length) + old.after.slice(0, old.after.length - edited.after.length);
}

const LOW_SURROGATE = /^[\udc00-\udfff]/;

/** The cursor never lands between the two halves of a surrogate pair. */
function moveBy(editor: Editor, distance: number): Editor {
  const text = editorText(editor);
  const target = editor.before.length + distance;
  const cursor = LOW_SURROGATE.test(text.charAt(target)) ? target - 1 : target;
  return { before: text.slice(0, cursor), after: text.slice(cursor) };
}

function deleteBy({ before, after }: Editor, distance: number): Editor {
  return distance < 0 ? { before: before.slice(0, distance), after } : { before, after: after.slice(distance) };
}

const cursorColumn = (editor: Editor) => -lineStart(editor);

function moveUp(editor: Editor): Editor | undefined {
  if (!editor.before.includes('\n')) return undefined;

  const column = cursorColumn(editor);
  const lengthAbove = cursorColumn(moveBy(editor, -column - 1));
  return moveBy(editor, -1 - Math.max(lengthAbove, column));
}

function moveDown(editor: Editor): Editor | undefined {
  if (!editor.after.includes('\n')) return undefined;

  const toNextLine = lineEnd(editor) + 1;
  const lengthBelow = lineEnd(moveBy(editor, toNextLine));
  return moveBy(editor, toNextLine + Math.min(lengthBelow, cursorColumn(editor)));
}
