import type { Store } from '../../../seams/store.js';
import type { Draft } from './draft.js';

/**
 * Stores the drafts of some sessions in one transaction, and says whether that worked. It does not if another process
 * has one of the sessions open, or has begun it meanwhile.
 */
export async function storeDrafts(store: Store, drafts: Map<string, Draft>): Promise<boolean> {
  // A store can serve in one go what is asked of it at once.
  const tries = await Promise.allSettled(
    [...drafts].map(async ([session, { batch }]) => ({ ...batch, lease: await store.acquire(session) })),
  );
  const batches = tries.filter((tried) => tried.status === 'fulfilled').map(({ value }) => value);

  try {
    if (batches.length < drafts.size) return false;
    await store.append(batches);
    return true;
  } catch {
    return false;
  } finally {
    await Promise.allSettled(batches.map(({ lease }) => store.release(lease)));
  }
}
