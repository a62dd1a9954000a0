import type { OpenSessions } from '../open-sessions/open-sessions.js';
import type { Display } from './screen/display.js';
import type { CurrentSession } from './session/current-session.js';
import type { SessionStarter } from './session/session-starter.js';

/** The parts of the terminal UI that a command or a key can act on. */
export interface TerminalApp {
  sessions: OpenSessions;
  display: Display;
  current: CurrentSession;
  starter: SessionStarter;
  /** Lets another program have the keyboard and the screen, for the length of the work. */
  lendTerminal<T>(work: () => Promise<T>): Promise<T>;
  leave(): void;
}
