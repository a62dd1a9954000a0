import { merge, Subject } from 'rxjs';
import type { LogWriter } from '../core/log/log-writer.js';
import type { CallTracker } from '../core/turn/step-context.js';
import type { Children } from '../delegation/children.js';
import type { TurnQueue } from './turn-queue.js';

interface Parts {
  log: LogWriter;
  turns: TurnQueue;
  children: Children;
}

/**
 * Notices when a turn can do nothing more until an approval is answered from outside. No call and no child is at work
 * then, so the session can be closed without loss.
 */
export class Standstill implements CallTracker {
  readonly #parts: Parts;
  readonly #changes = new Subject<void>();
  /** How many calls are being admitted. That includes those which wait. */
  #admitting = 0;
  #waiting = 0;
  #isReached = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    merge(parts.log.committed, parts.children.changes, this.#changes).subscribe(() => {
      // The scheduler starts the next call within the same tick, so only a later tick shows whether there is one.
      if (this.#waiting > 0) setImmediate(() => this.#check());
    });
  }

  get isReached(): boolean {
    return this.#isReached;
  }

  async whileAdmitting<T>(admit: () => Promise<T>): Promise<T> {
    this.#admitting++;
    try {
      return await admit();
    } finally {
      this.#admitting--;
    }
  }

  async whileWaiting(wait: () => Promise<unknown>): Promise<void> {
    this.#waiting++;
    this.#changes.next();
    try {
      await wait();
    } finally {
      this.#waiting--;
      this.#isReached = false;
    }
  }

  #check(): void {
    const { log, turns, children } = this.#parts;
    const allCallsWait = this.#waiting > 0 && this.#waiting === this.#admitting;
    const hasRunningCall = [...(log.state.turn?.calls.values() ?? [])].some(({ started }) => started);

    this.#isReached = allCallsWait && !hasRunningCall && children.areIdle;
    if (this.#isReached) turns.markWaiting();
  }
}
