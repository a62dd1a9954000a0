import { createStore } from '@xstate/store';
import type { PathSearch } from '../../views/prompt/path-search.js';
import { Attachments } from './attachments.js';
import {
  applyCompletion,
  type CommandOption,
  findCompletions,
  isCompletedByEnter,
  type Option,
} from './completions.js';
import { applyEdit, deletedText, type Editor, editorText, editorWith } from './editor.js';
import { type Form, formOptions } from './forms.js';
import type { KeyPress } from './keys.js';

/** The state of the prompt line and of the list below it. */
export interface InputState {
  editor: Editor;
  attachments: Attachments;
  /** The earlier prompts, with the latest one first. */
  history: string[];
  /** Which earlier prompt the editor shows, and what the editor held before. */
  recalled?: { index: number; savedEditor: Editor };
  /** The last word, line or attachment that a key has deleted. */
  deleted?: string;
  /** The open form, and what the editor held before. */
  form?: Form & { savedEditor: Editor };
  commands: CommandOption[];
  /** The workspace's paths, once they have been listed. */
  paths?: PathSearch;
  /** The index of the selected option. It is `undefined` once the user has dismissed the completions. */
  selected: number | undefined;
}

/** The store of the prompt line. */
export type InputStore = ReturnType<typeof createInputStore>;

/** What the prompt line leaves to the rest of the UI. */
export interface InputHandlers {
  onSubmit(typed: string): void;
  onUnusedKey(key: string): void;
}

/** The state after a key press, and what to do once that state is in place. */
interface Transition {
  state: InputState;
  effect?(): void;
}

const EMPTY_EDITOR = editorWith('');

/** How far a key moves the selection in a list. */
const SELECTION_STEPS = new Map([
  ['up', -1],
  ['ctrl-p', -1],
  ['down', 1],
  ['ctrl-n', 1],
  ['ctrl-r', 1],
]);

/** Creates the store of the prompt line. */
export function createInputStore() {
  const attachments = new Attachments();
  const context: InputState = { editor: EMPTY_EDITOR, attachments, history: [], commands: [], selected: 0 };
  return createStore({
    context,
    on: {
      set: (state, { change }: { change: Partial<InputState> }): InputState => ({ ...state, ...change }),
      /** Puts a text in place of the prompt, which can then be recalled. */
      replaced: (state, { text }: { text: string }): InputState =>
        changePrompt({ ...state, history: remember(state, promptOf(state)) }, () => editorWith(text)),
      /** Puts a text above what the prompt holds. */
      returned: (state, { text }: { text: string }): InputState =>
        changePrompt(state, (prompt) =>
          editorText(prompt) ? { ...prompt, before: `${text}\n${prompt.before}` } : editorWith(text),
        ),
      inserted: (state, { text }: { text: string }): InputState =>
        changePrompt(state, ({ before, after }) => ({ before: before + text, after })),
      /** A form that is still open is cancelled. */
      formOpened(state, { form }: { form: Form }, enqueue): InputState {
        enqueue.effect(() => state.form?.settle(undefined));
        return { ...state, editor: EMPTY_EDITOR, selected: 0, form: { ...form, savedEditor: promptOf(state) } };
      },
      formChanged: (state, { change }: { change: Partial<Form> }): InputState => ({
        ...state,
        form: state.form && { ...state.form, ...change },
      }),
      pressed(state, { press, handlers }: { press: KeyPress; handlers: InputHandlers }, enqueue): InputState {
        if ('text' in press) return edit(state, press) ?? state;

        const transition = handleKey(state, press.key, handlers);
        if (transition.effect) enqueue.effect(transition.effect);
        return transition.state;
      },
    },
  });
}

/** While a form has the editor, the prompt waits behind it. */
export const promptOf = ({ form, editor }: InputState): Editor => form?.savedEditor ?? editor;

function changePrompt(state: InputState, change: (prompt: Editor) => Editor): InputState {
  const { form } = state;
  const prompt = change(promptOf(state));
  if (form) return { ...state, form: { ...form, savedEditor: prompt } };
  return { ...withoutRecall(state), editor: prompt, selected: undefined };
}

/** The screen is drawn many times for one state while a reply streams, and a search of the paths is not free. */
const optionsByState = new WeakMap<InputState, Option[]>();

/** Lists the options of the open form that fit what is typed, or else the completions of a command or a path. */
export function visibleOptions(state: InputState): Option[] {
  const options = optionsByState.get(state) ?? findOptions(state);
  optionsByState.set(state, options);
  return options;
}

function findOptions({ editor, form, commands, paths, selected, recalled }: InputState): Option[] {
  if (form) return formOptions(form, editorText(editor));
  if (selected === undefined || recalled) return [];
  return findCompletions(editor, commands, paths);
}

/** A key goes first to the list of options, then to the form or the completion, and last to the prompt. */
function handleKey(state: InputState, key: string, handlers: InputHandlers): Transition {
  const options = visibleOptions(state);
  const option = options[state.selected ?? 0];

  const step = SELECTION_STEPS.get(key);
  if (option && step) return { state: moveSelection(state, step, options.length) };
  if (state.form) return pressInForm(state, state.form, key, option);

  const next = pressOnCompletion(state, key, option) ?? pressInPrompt(state, key);
  if (next) return { state: next };

  const text = option?.value ?? editorText(state.editor);
  if (key === 'return' && text.trim()) {
    return { state: emptied(state, editorWith(text)), effect: () => handlers.onSubmit(text) };
  }
  return { state, effect: () => handlers.onUnusedKey(key) };
}

/** The selection wraps around at both ends. */
function moveSelection(state: InputState, step: number, count: number): InputState {
  return { ...state, selected: ((state.selected ?? 0) + step + count) % count };
}

function pressInForm(
  state: InputState,
  form: NonNullable<InputState['form']>,
  key: string,
  option: Option | undefined,
): Transition {
  const close = (answer: string | undefined): Transition => ({
    state: { ...state, form: undefined, editor: form.savedEditor, selected: 0 },
    effect: () => form.settle(answer),
  });

  if (key === 'escape' || key === 'ctrl-c') return close(undefined);
  if (key === 'return' && option) return close(option.value);
  if (key === 'return' && !form.options) return close(editorText(state.editor).trim());
  return { state: edit(state, { key }) ?? state };
}

function pressOnCompletion(state: InputState, key: string, option: Option | undefined): InputState | undefined {
  if (!option) return undefined;
  if (key === 'escape') return { ...state, selected: undefined };

  const accepts = key === 'tab' || (key === 'return' && isCompletedByEnter(state.editor, option));
  return accepts ? { ...state, editor: applyCompletion(state.editor, option.value), selected: 0 } : undefined;
}

function pressInPrompt(state: InputState, key: string): InputState | undefined {
  if (key === 'ctrl-c' && editorText(state.editor)) return emptied(state, state.editor);
  if (key === 'ctrl-_') return edit(state, { text: state.deleted ?? '' });

  const edited = edit(state, { key });
  if (edited) return edited;
  if (key === 'up' || key === 'ctrl-p') return recall(state, 1);
  if (key === 'down' || key === 'ctrl-n') return recall(state, -1);
  return undefined;
}

function edit(state: InputState, press: KeyPress): InputState | undefined {
  const text = editorText(state.editor);
  // On an empty line, Ctrl-D means "leave" and not "delete".
  if ('key' in press && press.key === 'ctrl-d' && !text) return undefined;

  const editor = applyEdit(state.editor, press);
  if (!editor) return undefined;
  if (editorText(editor) === text) return { ...state, editor, selected: 0 };

  // What is deleted in a form may be a key, which must not come back in a prompt.
  const deleted = state.form ? '' : deletedText(state.editor, editor);
  return { ...withoutRecall(state), editor, selected: 0, deleted: deleted.length > 1 ? deleted : state.deleted };
}

/** A recalled prompt becomes the user's own text, so what they had typed before goes into the history. */
function withoutRecall(state: InputState): InputState {
  const { recalled } = state;
  return recalled ? { ...state, recalled: undefined, history: remember(state, recalled.savedEditor) } : state;
}

/** Moves `back` through the history. A step past the latest prompt brings back what the user was typing. */
function recall(state: InputState, back: -1 | 1): InputState {
  const { index, savedEditor } = state.recalled ?? { index: -1, savedEditor: state.editor };
  const text = state.history[index + back];

  if (text !== undefined) return { ...state, editor: editorWith(text), recalled: { index: index + back, savedEditor } };
  return back < 0 ? { ...state, editor: savedEditor, recalled: undefined } : state;
}

/** Empties the editor. Whether its text was sent or cleared, it can be recalled. */
function emptied(state: InputState, last: Editor): InputState {
  const history = remember(withoutRecall(state), last);
  return { ...state, editor: EMPTY_EDITOR, selected: 0, recalled: undefined, history };
}

/** Gives the history with an editor's text as its latest prompt. */
function remember({ history }: InputState, editor: Editor): string[] {
  const text = editorText(editor);
  return text.trim() ? [...new Set([text, ...history])] : history;
}
