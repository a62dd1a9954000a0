import { TASK_ID_PREFIX } from '../../core/log/mailbox.js';
import { foldLog } from '../../core/log/read-log.js';
import { hasErrorCode } from '../../events/errors.js';
import { vocabulary } from '../../events/vocabulary.js';
import { wantsTurn } from '../../projections/session/inbox.js';
import type { Listing, RecordCondition, Store } from '../../seams/store.js';
import type { SpareReason } from './trees.js';

/** The data of a `wakeup/set` holds this. The store is spared reading that of the other types. */
const SETS_WAKEUP: RecordCondition = {
  pattern: '"at":"',
  exceptTypes: Object.keys(vocabulary).filter((type) => type !== 'wakeup/set'),
};

/** Says what a session's log waits for, if anything. A turn that a kill has cut off waits for nothing. */
export async function findWaitingWork(store: Store, { id, summary }: Listing): Promise<SpareReason | undefined> {
  // Another program's session never goes on here.
  if (summary?.foreign) return undefined;

  const isKnownIdle = summary && !summary.isBusy && !(await mayHaveWakeup(store, id));
  if (isKnownIdle) return undefined;

  try {
    return await readWaitingWork(store, id);
  } catch (error) {
    if (hasErrorCode(error, 'damaged_log')) return 'damaged';
    // Another process has just removed the session.
    if (hasErrorCode(error, 'not_found')) return undefined;
    throw error;
  }
}

/** Spares nearly all logs a fold. */
async function mayHaveWakeup(store: Store, session: string): Promise<boolean> {
  const records = await store.readMatching?.(session, 0, 1, [SETS_WAKEUP]);
  return records?.length !== 0;
}

async function readWaitingWork(store: Store, session: string): Promise<SpareReason | undefined> {
  const { inbox, summary, approvals } = (await foldLog(store, session)).state;
  if (summary.foreign) return undefined;
  if (approvals.pending.size + approvals.unused.size > 0) return 'approval';

  // The workers take up a task that a kill has cut off.
  const hasOpenTask = summary.isBusy && [...inbox.delivered].some((mail) => mail.startsWith(TASK_ID_PREFIX));
  if (hasOpenTask || wantsTurn(inbox)) return 'queued';
  return inbox.wakeups.size > 0 ? 'wakeup' : undefined;
}
