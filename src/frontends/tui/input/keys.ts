import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import type { ReadStream } from 'node:tty';
import { normalizeLineEndings } from '../../../platform/files/text-file.js';

/** Either text that was typed or pasted, or the name of a key, such as `return`, `ctrl-a` or `meta-left`. */
export type KeyPress = { text: string; isPasted?: boolean } | { key: string };

/** How long to wait after an Esc to see whether it starts a sequence. */
const ESCAPE_TIMEOUT_MS = 50;

const BRACKETED_PASTE_ON = '\x1b[?2004h';
const BRACKETED_PASTE_OFF = '\x1b[?2004l';

/** The two ways in which terminals send Shift-Enter, which Node does not know. It acts as Alt-Enter does. */
const SHIFT_ENTER = ['\x1b[13;2u', '\x1b[27;2;13~'];

/** Node has no name for this key either. */
const CTRL_UNDERSCORE = '\x1f';

const CONTROL_CHARACTER = /\p{Cc}/u;

/** Reads the keyboard from `start` to `stop`. A paste is one text, and none of it acts as a key. */
export class KeyReader {
  readonly #input: ReadStream;
  readonly #onPress: (press: KeyPress) => void;
  #pasted: string | undefined;

  constructor(input: ReadStream, onPress: (press: KeyPress) => void) {
    this.#input = input;
    this.#onPress = onPress;
    // Node reads only this one field of the readline interface.
    emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_TIMEOUT_MS } as unknown as Interface);
    // A terminal that has been closed answers a change of mode with an error.
    input.on('error', () => {});
  }

  start(): void {
    this.#input.setRawMode(true).on('keypress', this.#onKeypress).resume();
    process.stdout.write(BRACKETED_PASTE_ON);
  }

  stop(): void {
    process.stdout.write(BRACKETED_PASTE_OFF);
    this.#input.off('keypress', this.#onKeypress).setRawMode(false).pause();
  }

  readonly #onKeypress = (_text: unknown, key: Key) => {
    if (key.name === 'paste-start') {
      this.#pasted ??= '';
    } else if (key.name === 'paste-end') {
      this.#onPress({ text: normalizeLineEndings(this.#pasted ?? ''), isPasted: true });
      this.#pasted = undefined;
    } else if (this.#pasted === undefined) {
      this.#onPress(toKeyPress(key));
    } else {
      this.#pasted += key.sequence ?? '';
    }
  };
}

function toKeyPress({ sequence = '', name = '', ctrl, meta, shift }: Key): KeyPress {
  if (!CONTROL_CHARACTER.test(sequence)) return { text: sequence };
  if (SHIFT_ENTER.includes(sequence)) return { key: 'meta-return' };
  if (sequence === CTRL_UNDERSCORE) return { key: 'ctrl-_' };
  if (name === 'escape') return { key: name };
  if (name === 'tab' && shift) return { key: 'shift-tab' };
  if (ctrl) return { key: `ctrl-${name}` };
  return { key: meta ? `meta-${name}` : name };
}
