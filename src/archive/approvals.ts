import { findSession, indexedSessions } from '../core/log/catalog.js';
import { foldLog } from '../core/log/read-log.js';
import { type Approval, waitingApprovals } from '../projections/session/waiting.js';
import type { Store } from '../seams/store.js';

/** Lists what waits in one session or in the whole store, the oldest first. */
export async function listApprovals(store: Store, session?: string): Promise<Approval[]> {
  const filter = session === undefined ? {} : { prefix: await findSession(store, session) };
  const waiting = (await indexedSessions(store, filter)).filter(({ isWaiting }) => isWaiting);

  const approvals: Approval[] = [];
  for (const { id } of waiting) approvals.push(...waitingApprovals((await foldLog(store, id)).state));
  return approvals.sort((a, b) => a.askedAt.localeCompare(b.askedAt));
}
