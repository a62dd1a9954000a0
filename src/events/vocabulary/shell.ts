import * as z from 'zod';
import { defineEvent, noTexts } from './define-event.js';

/** The `origin` of the inbox item that tells the model of such a command. */
export const SHELL_ORIGIN = 'a shell command of the user';

/** A command that the user runs. It needs no open turn. The model hears of it from the inbox item that follows its end. */
export const shellEvents = {
  'shell/started': defineEvent({
    data: z.object({ id: z.string(), command: z.string() }),
    describe: ({ command }) => command,
    texts: noTexts,
  }),

  'shell/ended': defineEvent({
    data: z.object({
      id: z.string(),
      output: z.string(),
      /** How the command ended, such as `exit code 1`, `stopped`, or `interrupted` by a kill. */
      ending: z.string(),
      isError: z.boolean(),
    }),
    describe: ({ ending }) => ending,
    texts: noTexts,
  }),
};
