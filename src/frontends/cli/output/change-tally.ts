import { describeChanges } from '../../../changes/changed-files.js';
import { netChanges } from '../../../changes/net-change.js';
import { messageOf } from '../../../events/errors.js';
import type { Event } from '../../../events/vocabulary.js';
import { type ChangeEvent, isOwn } from '../../../projections/questions/file-history.js';
import type { LogSource } from '../../../seams/store.js';
import { describeTotal } from '../../views/files/file-changes.js';

/** Gathers the changes of one run as its events go by, so that summing them up does not read the log again. */
export class ChangeTally {
  readonly #events: ChangeEvent[] = [];

  note(event: Event): void {
    if (event.type !== 'files/changed') return;
    // What others changed before the agent began is the state that it found.
    if (this.#events.length > 0 || isOwn(event)) this.#events.push(event);
  }

  /** Gives a line such as "3 files changed, +40 −12", or nothing if no file has changed. It never fails. */
  async describe(store: LogSource): Promise<string | undefined> {
    try {
      const { changes, skipped } = await netChanges(store, this.#events, isOwn);
      return changes.length + skipped.length > 0 ? describeTotal(describeChanges(changes, false), skipped) : undefined;
    } catch (error) {
      return `Files have changed, and could not be counted: ${messageOf(error)}`;
    }
  }
}
