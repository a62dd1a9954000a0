import { once } from 'node:events';
import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { styled } from '../views/layout.js';
import type { TerminalApp } from './app.js';
import { COMMANDS } from './commands/commands.js';
import { editorText } from './input/editor.js';
import { promptOf } from './input/input.js';
import { createKeyHandler } from './input/keyboard.js';
import { KeyReader } from './input/keys.js';
import { indentText } from './output/transcript.js';
import { Display } from './screen/display.js';
import type { Paint } from './screen/screen-state.js';
import { CurrentSession } from './session/current-session.js';
import { findLongSession } from './session/long-session.js';
import { pickSessionToResume } from './session/session-picker.js';
import { SessionStarter } from './session/session-starter.js';

/** How the terminal UI begins. */
export interface TerminalStart {
  /** The session to resume. `true` lets the user pick one. */
  resume?: string | true;
  /** Whether to go on with the latest session. */
  latest?: boolean;
  /** Whether to leave once a session could be opened, which shows that a model and its key are set up. */
  onlySetUp?: boolean;
}

interface TerminalOptions extends TerminalStart {
  /** The folder in which a new session would work. */
  workspace: string;
  paint: Paint;
  signal: AbortSignal;
}

const EXIT_INTERRUPTED = 130;

/** Runs the terminal UI until the user leaves, and returns the exit code. */
export async function runTerminal(sessions: OpenSessions, options: TerminalOptions): Promise<number> {
  const left = new AbortController();
  const leave = () => left.abort();
  const hasLeft = once(left.signal, 'abort').then(() => false);
  options.signal.addEventListener('abort', leave);
  process.stdin.once('end', leave);

  let terminalReturned: Promise<unknown> = Promise.resolve();
  async function lendTerminal<T>(work: () => Promise<T>): Promise<T> {
    keys.stop();
    const lent = display.suspend(work);
    terminalReturned = Promise.allSettled([lent]);
    try {
      return await lent;
    } finally {
      if (!left.signal.aborted) keys.start();
    }
  }

  const display = new Display(options.paint);
  const current = new CurrentSession(sessions, display, COMMANDS);
  const starter = new SessionStarter(sessions, display);
  const app: TerminalApp = { sessions, display, current, starter, lendTerminal, leave };
  const keys = new KeyReader(process.stdin, createKeyHandler(app));
  keys.start();

  try {
    // The user may also leave while the first session is still being opened.
    const isOpen = await Promise.race([openFirstSession(app, options), hasLeft]);
    if (options.onlySetUp) return await finishSetUp(app);
    if (isOpen) await hasLeft;
  } finally {
    keys.stop();
    display.close();
  }

  // The user's editor outlives a signal to this process. The session closes at once, and the text is waited for.
  const [id] = await Promise.all([current.close(), terminalReturned.then(() => printUnsent(display))]);
  if (id) display.print([styled('dim', `Go on with: verbatim --resume ${id}`)]);
  return options.signal.aborted ? EXIT_INTERRUPTED : 0;
}

/** A signal can end the UI while the prompt holds a text. */
function printUnsent(display: Display): void {
  const state = display.input.getSnapshot().context;
  const { text } = state.attachments.unfold(editorText(promptOf(state)));
  if (text.trim()) display.print([styled('dim', 'This was not sent:'), indentText(text)]);
}

/** An editor takes any exit code but 0 to mean that the user has not logged in. */
async function finishSetUp({ current, display }: TerminalApp): Promise<number> {
  if (!current.id) return 1;
  display.printNote('Verbatim is set up.');
  await current.close();
  return 0;
}

/** Says whether a session is open. There is none if the user has cancelled the picker or the set-up. */
async function openFirstSession(app: TerminalApp, { resume, latest, workspace }: TerminalOptions): Promise<boolean> {
  const { sessions, current, starter } = app;
  const id = resume === true ? await pickSessionToResume(app, workspace) : resume;
  if (resume === true && !id) return false;

  const long = await findLongSession(sessions, { resume: id, latest, workspace });
  if (long) await current.preview(long);

  const session = await starter.start({ resume: id, continue: latest });
  if (!session) return false;

  await current.switchTo(session);
  return true;
}
