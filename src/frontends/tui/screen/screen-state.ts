import { createStore } from '@xstate/store';
import type { Totals } from '../../open-sessions/overview.js';
import type { CallItem, InputItem, ShellItem } from '../../views/chat/chat.js';
import type { Activity, Outputs, PendingQuestion } from '../../views/chat/live.js';
import type { Work } from '../../views/chat/work.js';
import type { Line } from '../../views/layout.js';

/** Turns lines into the text for this terminal, with colours if it has them. */
export type Paint = (lines: Line[]) => string;

/** The size of a terminal, in characters. */
export interface Size {
  columns: number;
  rows: number;
}

/** What the screen shows of the session below the transcript. */
export interface ScreenState {
  size: Size;
  /** Whether the session is shown, and not open yet. */
  isOpening?: boolean;
  activity?: Activity;
  /** How many characters of the streaming reply are in the transcript already. */
  printedDraftLength?: number;
  /** When the turn that runs began, in milliseconds. */
  turnStartedAt?: number;
  /** The agent's calls and the user's commands that have no result yet. */
  running: (CallItem | ShellItem)[];
  outputs?: Outputs;
  waitingInput: InputItem[];
  question?: PendingQuestion;
  /** Whether the conversation ends with a reply that would be the plan, if the session is in plan mode. */
  endsWithPlan?: boolean;
  work?: Work;
  isWorkListHidden?: boolean;
  overview?: Totals;
}

/** The store of the screen's state. */
export type ScreenStore = ReturnType<typeof createScreenStore>;

const DEFAULT_SIZE: Size = { columns: 80, rows: 24 };
const MIN_COLUMNS = 10;

/** Returns the size of the terminal, or a usual size if the terminal reports none. */
export const terminalSize = (): Size => ({
  columns: Math.max(process.stdout.columns || DEFAULT_SIZE.columns, MIN_COLUMNS),
  rows: process.stdout.rows || DEFAULT_SIZE.rows,
});

/** Whether the agent has ended with a plan, which the user can approve. */
export function awaitsPlanApproval({ endsWithPlan, overview, activity }: ScreenState): boolean {
  return Boolean(endsWithPlan && overview?.settings?.plan && !activity);
}

/** Creates the store of the screen's state, with no session in it yet. */
export function createScreenStore() {
  const context: ScreenState = { size: terminalSize(), running: [], waitingInput: [] };
  return createStore({
    context,
    on: { set: (state, { change }: { change: Partial<ScreenState> }): ScreenState => ({ ...state, ...change }) },
  });
}
