import { messageOf } from '../../../events/errors.js';
import type { TerminalApp } from '../app.js';
import { pressOutputKey } from '../output/output-keys.js';
import { mentionAtCursor } from './completions.js';
import { editorText } from './editor.js';
import { attachFile, droppedImages } from './images.js';
import type { InputHandlers } from './input.js';
import type { KeyPress } from './keys.js';
import { SHORTCUTS } from './shortcuts.js';
import { submitLine } from './submit.js';
import { takeBack } from './take-back.js';

/** A second Ctrl-C within this time leaves. */
const SECOND_PRESS_MS = 2000;
/** After `!` or `/name`, a path is meant as a path. */
const BEGINS_COMMAND = /^[!/]/;

/** Makes the function that takes every key press. The prompt line gets a key first, and the UI gets what is left. */
export function createKeyHandler(app: TerminalApp): (press: KeyPress) => void {
  const { display, current } = app;
  let lastCtrlCAt = 0;

  function leaveOnSecondPress(): void {
    if (Date.now() - lastCtrlCAt < SECOND_PRESS_MS) app.leave();
    else display.printNote('Ctrl-C again leaves.');
    lastCtrlCAt = Date.now();
  }

  const handlers: InputHandlers = {
    onSubmit: (typed) => submitLine(app, typed),
    onUnusedKey(key) {
      void pressOutputKey(app, key);
      void printingErrors(app, () => SHORTCUTS.find((shortcut) => shortcut.key === key)?.run(app));
      if (key === 'ctrl-d') app.leave();
      if (key === 'escape') current.stop();
      if (key === 'ctrl-c') {
        const hasStoppedWork = current.stop();
        if (!hasStoppedWork) leaveOnSecondPress();
      }
    },
  };

  return (press) => void printingErrors(app, () => handlePress(app, press, handlers));
}

async function handlePress(app: TerminalApp, press: KeyPress, handlers: InputHandlers): Promise<void> {
  const { input, screen } = app.display;
  const { form, editor } = input.getSnapshot().context;
  if (form) return input.trigger.pressed({ press, handlers });
  if ('text' in press && press.isPasted) return paste(app, press.text);

  const queued = screen.getSnapshot().context.waitingInput.at(-1);
  if ('key' in press && press.key === 'up' && queued && !editorText(editor)) return takeBack(app, queued);

  input.trigger.pressed({ press, handlers });
  if ('text' in press) await refreshCompletions(app, press.text);
}

/** A path that cannot be attached as an image is pasted as text. */
function paste(app: TerminalApp, pasted: string): void {
  const { input } = app.display;
  const { editor, attachments } = input.getSnapshot().context;
  const files = BEGINS_COMMAND.test(editor.before) ? [] : droppedImages(pasted);
  if (files.length === 0) input.trigger.inserted({ text: attachments.addPaste(pasted) });

  for (const file of files) {
    try {
      attachFile(app, file);
    } catch (error) {
      app.display.printError(messageOf(error));
      input.trigger.inserted({ text: `${file} ` });
    }
  }
}

/** Reads the commands or the paths anew whenever the user starts to type one, since both can change. */
async function refreshCompletions({ display, current }: TerminalApp, typed: string): Promise<void> {
  const { editor } = display.input.getSnapshot().context;
  if (editor.before === '/') await current.refreshCommands();
  else if (typed === '@' && mentionAtCursor(editor) !== undefined) current.refreshPaths();
}

async function printingErrors({ sessions, display }: TerminalApp, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    display.printError(sessions.mask(messageOf(error)));
  }
}
