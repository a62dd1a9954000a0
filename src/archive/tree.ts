import { indexedSession, indexedSessions, listDescendants, listFamily } from '../core/log/catalog.js';
import { VerbatimError } from '../events/errors.js';
import type { Prices } from '../events/usage.js';
import { type TreeReport, treeReport } from '../projections/selectors/tree-report.js';
import type { Store } from '../seams/store.js';
import { readCosts } from './spending.js';

/** Reads a session and its descendants, each with its status and its own usage. */
export async function readTree(store: Store, id: string, prices: Prices): Promise<TreeReport> {
  const costs = await readCosts(store, store, prices, { sessions: await listFamily(store, id) });
  const descendants = await listDescendants(store, id);
  const session = await indexedSession(store, id);
  if (!session) throw new VerbatimError('not_found', `Session ${id} has just been removed.`);
  if (costs.problems[0]) throw new VerbatimError('damaged_log', costs.problems[0]);

  const related = await indexedSessions(store, { root: session.root });
  const members = related.filter(({ root }) => root === session.root);
  return treeReport(session, descendants, members, costs);
}
