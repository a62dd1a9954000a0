import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import type { ReadStream } from 'node:tty';

/** Either text that was typed or pasted, or the name of a key, such as `return`, `ctrl-a` or `meta-left`. */
export type KeyPress = { text: string } | { key: string };

/** How long to wait after an Esc to see whether it starts a sequence. */
const ESCAPE_TIMEOUT_MS = 50;

const BRACKETED_PASTE_ON = '\x1b[?2004h';
const BRACKETED_PASTE_OFF = '\x1b[?2004l';

/** The two ways in which terminals send Shift-Enter, which Node does not know. It acts as Alt-Enter does. */
const SHIFT_ENTER = ['\x1b[13;2u', '\x1b[27;2;13~'];

const CONTROL_CHARACTER = /\p{Cc}/u;

/** Reads the keyboard until the returned function is called. A paste is one text, and none of it acts as a key. */
export function readKeys(input: ReadStream, onPress: (press: KeyPress) => void): () => void {
  let pasted: string | undefined;

  function onKeypress(_text: unknown, key: Key): void {
    if (key.name === 'paste-start') {
      pasted ??= '';
    } else if (key.name === 'paste-end') {
      onPress({ text: (pasted ?? '').replace(/\r\n?/g, '\n') });
      pasted = undefined;
    } else if (pasted === undefined) {
      onPress(toKeyPress(key));
    } else {
      pasted += key.sequence ?? '';
    }
  }

  // Node reads only this one field of the readline interface.
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_TIMEOUT_MS } as unknown as Interface);
  input.setRawMode(true).on('keypress', onKeypress).resume();
  process.stdout.write(BRACKETED_PASTE_ON);

  return () => {
    process.stdout.write(BRACKETED_PASTE_OFF);
    // A terminal that has been closed answers a change of mode with an error.
    input.on('error', () => {}).off('keypress', onKeypress);
    input.setRawMode(false).pause();
  };
}

function toKeyPress({ sequence = '', name = '', ctrl, meta }: Key): KeyPress {
  if (!CONTROL_CHARACTER.test(sequence)) return { text: sequence };
  if (SHIFT_ENTER.includes(sequence)) return { key: 'meta-return' };
  if (name === 'escape') return { key: name };
  if (ctrl) return { key: `ctrl-${name}` };
  return { key: meta ? `meta-${name}` : name };
}
