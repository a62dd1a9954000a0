import { type Instance, render, useStdout } from 'ink';
import { createElement } from 'react';
import { type Line, styled } from '../../views/layout.js';
import type { Form } from '../input/forms.js';
import { createInputStore } from '../input/input.js';
import { wrapLines } from './rows.js';
import { Screen } from './screen.js';
import { createScreenStore, type Paint, type Size, terminalSize } from './screen-state.js';

/** How many printed lines are kept, to fill the screen again after a resize. */
const RECENT_LINES = 200;
const MIN_WRAP_COLUMNS = 20;

/** How many folded paragraphs can still be unfolded. */
const MAX_FOLDS = 100;
/** Ink's default of 30 would hold a key's echo back for up to 33 ms. Streams are paced before they reach Ink. */
const MAX_FRAMES_PER_SECOND = 200;

const BELL = '\x07';
const CLEAR_SCREEN = '\x1b[H\x1b[J';

/** Gives the whole of a paragraph that was printed in part. */
type Unfold = () => Promise<Line[]>;

/** The terminal: a transcript that is printed once and scrolls as usual, and below it the screen that Ink redraws. */
export class Display {
  readonly input = createInputStore();
  readonly screen = createScreenStore();
  readonly #paint: Paint;
  /** It is missing while the display is suspended, and once it is closed. */
  #ink: Instance | undefined;
  #isClosed = false;
  readonly #Root = () => {
    this.#write = useStdout().write;
    return <Screen inputStore={this.input} screenStore={this.screen} paint={this.#paint} />;
  };
  /** While Ink runs, this is Ink's own function, which writes above what Ink has drawn. */
  #write: (text: string) => unknown = writeDirectly;
  #recentLines: Line[] = [];
  #folds: Unfold[] = [];

  constructor(paint: Paint) {
    this.#paint = paint;
    this.#mount();
  }

  /** Adds a paragraph to the transcript. */
  print(lines: Line[]): void {
    if (lines.length === 0) return;
    this.#recentLines = [...this.#recentLines, '', ...lines].slice(-RECENT_LINES);
    this.#write(this.#format(['', ...lines]));
  }

  /** Adds a paragraph of which a part is folded away. */
  printFolded(lines: Line[], unfold: Unfold): void {
    this.print(lines);
    this.#folds = [...this.#folds, unfold].slice(-MAX_FOLDS);
  }

  /** Prints the latest paragraph that is still folded again, in full. A terminal's scrollback cannot be changed. */
  async unfoldLatest(): Promise<void> {
    const unfold = this.#folds.pop();
    if (unfold) this.print(await unfold());
    else this.printNote('Nothing is folded.');
  }

  /** Calls a user who may be looking elsewhere. The terminal's settings decide how. */
  ringBell(): void {
    writeDirectly(BELL);
  }

  /** Adds a quiet remark of the UI to the transcript. */
  printNote(text: string): void {
    this.print(text.split('\n').map((line) => styled('dim', `  ${line}`)));
  }

  /** Adds an error to the transcript. */
  printError(message: string): void {
    this.print(message.split('\n').map((line, index) => styled('red', `${index === 0 ? '!' : ' '} ${line}`)));
  }

  /** Opens a form, and resolves with the answer, or with `undefined` if the user cancels. */
  ask(form: Omit<Form, 'settle'>): Promise<string | undefined> {
    return new Promise((settle) => this.input.trigger.formOpened({ form: { ...form, settle } }));
  }

  /** Empties the view. The terminal keeps its scrollback. */
  clear(): void {
    this.#recentLines = [];
    this.#write(CLEAR_SCREEN);
  }

  /** Leaves the terminal to another program. What is printed meanwhile appears afterwards. */
  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.#unmount();
    const heldBack: string[] = [];
    this.#write = (text) => heldBack.push(text);
    try {
      return await work();
    } finally {
      writeDirectly(heldBack.join(''));
      if (!this.#isClosed) this.#mount();
    }
  }

  /** Erases the screen below the transcript. `print` still works afterwards. */
  close(): void {
    this.#isClosed = true;
    this.#unmount();
  }

  #mount(): void {
    this.screen.trigger.set({ change: { size: terminalSize() } });
    this.#ink = render(createElement(this.#Root), {
      stdout: withEndlessRows(process.stdout),
      exitOnCtrlC: false,
      maxFps: MAX_FRAMES_PER_SECOND,
    });
    process.stdout.prependListener('resize', this.#onResize);
  }

  #unmount(): void {
    process.stdout.off('resize', this.#onResize);
    this.#ink?.rerender(null);
    this.#ink?.unmount();
    this.#ink = undefined;
    this.#write = writeDirectly;
  }

  #format(lines: Line[]): string {
    return wrapLines(this.#paint(lines), Math.max(MIN_WRAP_COLUMNS, terminalSize().columns));
  }

  /** This runs before Ink's own listener, which would draw the old layout once more, and push it into the scrollback. */
  readonly #onResize = () => {
    const previous = this.screen.getSnapshot().context.size;
    const size = terminalSize();
    this.screen.trigger.set({ change: { size } });
    this.#ink?.rerender(createElement(this.#Root));
    if (size.columns < previous.columns || size.rows < previous.rows) queueMicrotask(() => this.#redraw(size));
  };

  /** A terminal that shrinks wraps what Ink has drawn. Ink then cannot erase that, so all of the screen is redrawn. */
  #redraw(size: Size): void {
    const rows = this.#format(this.#recentLines.slice(-size.rows)).split('\n');
    this.#write(CLEAR_SCREEN + rows.slice(-size.rows).join('\n'));
  }
}

function writeDirectly(text: string): void {
  process.stdout.write(text);
}

/**
 * Tells Ink that the terminal has no bottom. Ink wipes the scrollback whenever it draws more rows than there are, as
 * it does just after a terminal has shrunk.
 */
function withEndlessRows(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  return new Proxy(stdout, {
    get(_target, name) {
      const value = name === 'rows' ? Infinity : Reflect.get(stdout, name);
      return typeof value === 'function' ? value.bind(stdout) : value;
    },
  });
}
