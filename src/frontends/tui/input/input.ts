import { createStore } from '@xstate/store';
import { applyCompletion, findCompletions, mentionAtCursor, type Option } from './completions.js';
import { applyEdit, type Editor, editorText, editorWith } from './editor.js';
import type { KeyPress } from './keys.js';

/** A question from the UI itself. The typed text is an answer if there are no options, or with `takesText`. */
export interface Form {
  title: string;
  options?: Option[];
  takesText?: boolean;
  isSecret?: boolean;
  /** Receives the answer, or `undefined` if the user cancels. */
  settle(answer: string | undefined): void;
}

/** The state of the prompt line and of the list below it. */
export interface InputState {
  editor: Editor;
  /** The earlier prompts, with the latest one last. */
  history: string[];
  /** Which earlier prompt the editor shows, and what the editor held before. */
  recalled?: { index: number; savedEditor: Editor };
  /** The open form, and what the editor held before. */
  form?: Form & { savedEditor: Editor };
  commands: Option[];
  files: string[];
  /** The index of the selected option. It is `undefined` once the user has dismissed the completions. */
  selected: number | undefined;
}

/** The store of the prompt line. */
export type InputStore = ReturnType<typeof createInputStore>;

/** What the prompt line leaves to the rest of the UI. */
export interface InputHandlers {
  onSubmit(text: string): void;
  onUnusedKey(key: string): void;
}

/** The state after a key press, and what to do once that state is in place. */
interface Transition {
  state: InputState;
  effect?(): void;
}

const EMPTY_EDITOR = editorWith('');

/** Creates the store of the prompt line. */
export function createInputStore() {
  const context: InputState = { editor: EMPTY_EDITOR, history: [], commands: [], files: [], selected: 0 };
  return createStore({
    context,
    on: {
      set: (state, { change }: { change: Partial<InputState> }): InputState => ({ ...state, ...change }),
      formOpened: (state, { form }: { form: Form }): InputState => ({
        ...state,
        editor: EMPTY_EDITOR,
        selected: 0,
        form: { ...form, savedEditor: state.editor },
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

/** Lists the options of the open form that fit what is typed, or else the completions of a command or a file. */
export function visibleOptions({ editor, form, commands, files, selected, recalled }: InputState): Option[] {
  if (form) return formOptions(form, editorText(editor));
  if (selected === undefined || recalled) return [];
  return findCompletions(editor, commands, files);
}

function formOptions({ options = [], takesText }: Form, text: string): Option[] {
  const matching = options.filter(({ value, label = '', hint = '' }) =>
    `${value} ${label} ${hint}`.toLowerCase().includes(text.toLowerCase()),
  );

  const answer = text.trim();
  if (!takesText || !answer) return matching;

  // Enter takes the first option, so one that was typed in full goes before those that only contain the text.
  const exact = matching.find(({ value }) => value === answer);
  if (exact) return [exact, ...matching.filter((option) => option !== exact)];
  return [...matching, { value: answer, hint: 'as typed' }];
}

/** A key goes first to the list of options, then to the form or the completion, and last to the prompt. */
function handleKey(state: InputState, key: string, handlers: InputHandlers): Transition {
  const options = visibleOptions(state);
  const option = options[state.selected ?? 0];

  if (option && (key === 'up' || key === 'down')) return { state: moveSelection(state, key, options.length) };
  if (state.form) return pressInForm(state, state.form, key, option);

  const next = pressOnCompletion(state, key, option) ?? pressInPrompt(state, key);
  if (next) return { state: next };

  const text = option?.value ?? editorText(state.editor);
  if (key === 'return' && text.trim()) return { state: submitted(state, text), effect: () => handlers.onSubmit(text) };
  return { state, effect: () => handlers.onUnusedKey(key) };
}

/** The selection wraps around at both ends. */
function moveSelection(state: InputState, key: 'up' | 'down', count: number): InputState {
  const step = key === 'up' ? -1 : 1;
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

  // Enter completes a path, but runs a command.
  const accepts = key === 'tab' || (key === 'return' && mentionAtCursor(state.editor) !== undefined);
  return accepts ? { ...state, editor: applyCompletion(state.editor, option.value), selected: 0 } : undefined;
}

function pressInPrompt(state: InputState, key: string): InputState | undefined {
  if (key === 'ctrl-c' && editorText(state.editor)) return { ...state, editor: EMPTY_EDITOR, recalled: undefined };

  const edited = edit(state, { key });
  if (edited) return edited;
  if (key === 'up') return recall(state, -1);
  if (key === 'down') return recall(state, 1);
  return undefined;
}

function edit(state: InputState, press: KeyPress): InputState | undefined {
  const text = editorText(state.editor);
  // On an empty line, Ctrl-D means "leave" and not "delete".
  if ('key' in press && press.key === 'ctrl-d' && !text) return undefined;

  const editor = applyEdit(state.editor, press);
  if (!editor) return undefined;
  return { ...state, editor, selected: 0, recalled: editorText(editor) === text ? state.recalled : undefined };
}

/** Moves through the history. A step past the latest prompt brings back what the user was typing. */
function recall(state: InputState, step: -1 | 1): InputState {
  const { index, savedEditor } = state.recalled ?? { index: state.history.length, savedEditor: state.editor };
  const text = state.history[index + step];

  if (text !== undefined) return { ...state, editor: editorWith(text), recalled: { index: index + step, savedEditor } };
  return step > 0 ? { ...state, editor: savedEditor, recalled: undefined } : state;
}

function submitted(state: InputState, text: string): InputState {
  const history = [...state.history.filter((prompt) => prompt !== text), text];
  return { ...state, editor: EMPTY_EDITOR, selected: 0, recalled: undefined, history };
}
