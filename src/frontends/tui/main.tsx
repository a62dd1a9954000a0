import type { OpenSessions } from '../open-sessions/open-sessions.js';
import { styled } from '../views/layout.js';
import { COMMANDS, type TerminalApp } from './commands/commands.js';
import { createKeyHandler } from './input/keyboard.js';
import { readKeys } from './input/keys.js';
import { Display } from './screen/display.js';
import type { Paint } from './screen/screen-state.js';
import { CurrentSession } from './session/current-session.js';
import { pickSession } from './session/session-picker.js';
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
  paint: Paint;
  signal: AbortSignal;
}

const EXIT_INTERRUPTED = 130;

/** Runs the terminal UI until the user leaves, and returns the exit code. */
export async function runTerminal(sessions: OpenSessions, options: TerminalOptions): Promise<number> {
  let leave = () => {};
  const hasLeft = new Promise<void>((resolve) => {
    leave = resolve;
  });
  options.signal.addEventListener('abort', leave);
  process.stdin.once('end', leave);

  const display = new Display(options.paint);
  const current = new CurrentSession(sessions, display, COMMANDS);
  const app: TerminalApp = { sessions, display, current, starter: new SessionStarter(sessions, display), leave };
  const stopReadingKeys = readKeys(process.stdin, createKeyHandler(app));

  try {
    // The user may also leave while the first session is still being opened.
    const isOpen = await Promise.race([openFirstSession(app, options), hasLeft]);
    if (options.onlySetUp) return await finishSetUp(app);
    if (isOpen) await hasLeft;
  } finally {
    stopReadingKeys();
    display.close();
  }

  const id = await current.close();
  if (id) display.print([styled('dim', `Go on with: verbatim --resume ${id}`)]);
  return options.signal.aborted ? EXIT_INTERRUPTED : 0;
}

/** An editor takes any exit code but 0 to mean that the user has not logged in. */
async function finishSetUp({ current, display }: TerminalApp): Promise<number> {
  if (!current.id) return 1;
  display.printNote('Verbatim is set up.');
  await current.close();
  return 0;
}

/** Says whether a session is open. There is none if the user has cancelled the picker or the set-up. */
async function openFirstSession(app: TerminalApp, { resume, latest }: TerminalOptions): Promise<boolean> {
  const { sessions, display, current, starter } = app;
  const id = resume === true ? await pickSession(sessions.runtime, display, current.id) : resume;
  if (resume === true && !id) return false;

  const session = await starter.start({ resume: id, continue: latest });
  if (!session) return false;

  await current.switchTo(session);
  return true;
}
