import type { TerminalApp } from '../commands/commands.js';
import { pressOutputKey } from '../output/output-keys.js';
import { mentionAtCursor } from './completions.js';
import type { InputHandlers } from './input.js';
import type { KeyPress } from './keys.js';
import { submitLine } from './submit.js';

/** A second Ctrl-C within this time leaves. */
const SECOND_PRESS_MS = 2000;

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
    onSubmit: (line) => submitLine(app, line),
    onUnusedKey(key) {
      void pressOutputKey(app, key);
      if (key === 'ctrl-d') app.leave();
      if (key === 'escape') current.stop();
      if (key === 'ctrl-c') {
        const hasStoppedWork = current.stop();
        if (!hasStoppedWork) leaveOnSecondPress();
      }
    },
  };

  return (press) => {
    display.input.trigger.pressed({ press, handlers });
    // If a list cannot be read, the last one stays.
    if ('text' in press) refreshCompletions(app, press.text).catch(() => {});
  };
}

/** Reads the commands or the files anew whenever the user starts to type one, since both can change. */
async function refreshCompletions({ sessions, display: { input }, current }: TerminalApp, typed: string) {
  const { editor, form } = input.getSnapshot().context;
  if (form || !current.id) return;

  if (editor.before === '/') {
    input.trigger.set({ change: { commands: await current.commandOptions() } });
  } else if (typed.includes('@') && mentionAtCursor(editor) !== undefined) {
    input.trigger.set({ change: { files: await sessions.listFiles(current.id, current.commandSignal) } });
  }
}
