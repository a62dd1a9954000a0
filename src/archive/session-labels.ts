import { type IndexedSession, indexedSession, indexedSessions } from '../core/log/catalog.js';
import type { SessionLabel } from '../projections/selectors/cost-report.js';
import type { Store } from '../seams/store.js';

/** One list is quicker than looking up more sessions than this one by one. */
const MAX_LOOK_UPS = 20;

/** Labels sessions. If they were all written after some ISO time, `since` spares reading the rest of the index. */
export async function describeSessions(store: Store, ids: string[], since = ''): Promise<Map<string, SessionLabel>> {
  const listed = ids.length > MAX_LOOK_UPS ? await indexedSessions(store, { ids, since }) : [];
  const known = new Map<string, IndexedSession | undefined>(listed.map((session) => [session.id, session]));

  async function find(id: string): Promise<IndexedSession | undefined> {
    if (!known.has(id)) known.set(id, await indexedSession(store, id));
    return known.get(id);
  }

  async function findProject(id: string): Promise<string> {
    let project = '';
    // The loop also visits the ids that it adds, and a set ends a cycle in a damaged store.
    const lineage = new Set([id]);
    for (const member of lineage) {
      const session = await find(member);
      project = session?.cwd || project;
      if (session?.parent) lineage.add(session.parent);
    }
    return project;
  }

  const labels = new Map<string, SessionLabel>();
  for (const id of ids) {
    const { title: ownTitle = '', tags, isExperiment } = (await find(id)) ?? {};
    // An experiment has the title of the session that it examines, and would pass for that one.
    const title = isExperiment ? `Experiment on: ${ownTitle}` : ownTitle;
    const project = await findProject(id);
    labels.set(id, tags ? { title, project, tags } : { title, project });
  }
  return labels;
}
