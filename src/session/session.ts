import type { SettingsChange } from '../config/resolve-settings.js';
import type { Prompting } from '../core/log/input.js';
import type { TurnResult } from '../core/turn/open-turn.js';
import type { ShellResult } from './user-shell.js';

/**
 * An open session. It holds the session's lease until it is closed.
 * `Waiting` is `WaitingResult` for a session that was opened with `waitForApproval`.
 */
export interface Session<Waiting = never> extends AsyncDisposable {
  readonly id: string;
  /** Gives the result of the turn that answers the prompt. Each prompt waits for the turns before it. */
  run(prompt: string, options?: Prompting): Promise<TurnResult | Waiting>;
  /** Replaces the older history by a summary, in a turn of its own. `focus` tells the model what to attend to. */
  compact(options?: { focus?: string; signal?: AbortSignal }): Promise<TurnResult | Waiting>;
  /** Gives the model this text at the next step. If no turn is running, it starts one. */
  steer(text: string): Promise<void>;
  /** Gives the model this text at the next step, whenever that comes. */
  inject(text: string): Promise<void>;
  /** Takes back a message that the model has not been given, and returns its text. `seq` is that of its `inbox/added`. */
  withdraw(seq: number): Promise<{ text: string }>;
  /** Runs a command of the user's own where the tools run. The model sees it at the next step, whenever that comes. */
  shell(command: string, options?: { signal?: AbortSignal }): Promise<ShellResult>;
  /** Changes settings from the next step on. */
  configure(change: Omit<SettingsChange, 'cwd'>): Promise<void>;
  /** Stops the running turn, if there is one, and every descendant. */
  cancel(): void;
  /** Cancels what is running, ends its processes and gives up the lease. */
  close(): Promise<void>;
}
