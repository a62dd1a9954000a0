import { searchSessions } from '../../archive/search/search-sessions.js';
import { listSessions, type SessionInfo } from '../../core/log/catalog.js';
import { VerbatimError } from '../../events/errors.js';
import { checkTags, groupingTag, hasTags, type Tags, tagValue } from '../../events/tags.js';
import type { Match } from '../../projections/questions/provenance.js';
import { groupBy } from '../../projections/selectors/cost-report.js';
import type { Store } from '../../seams/store.js';

/** The options of `sessions`. */
export interface SessionsOptions {
  /** Only the sessions whose conversation holds this text. */
  search?: string;
  /** Lets the words of `search` stand anywhere in a conversation. Words in double quotes stay together. */
  allWords?: boolean;
  /** Only the sessions that have all of these tags. */
  tags?: Tags;
  /** Puts the sessions together that have the same value of a tag, as in `tag:user`. */
  by?: `tag:${string}`;
  limit?: number;
}

type FoundSession = SessionInfo & { match?: Pick<Match, 'seq' | 'excerpt'> };

/** Lists the sessions that the options ask for, newest first. */
export async function findSessions(store: Store, options: SessionsOptions): Promise<FoundSession[]> {
  const { tags, by, limit } = options;
  const isValidLimit = limit === undefined || (Number.isSafeInteger(limit) && limit > 0);
  if (!isValidLimit) throw new VerbatimError('usage', '"limit" must be a whole number above 0.');
  checkTags(tags);
  return groupByTag(await filterSessions(store, options), by);
}

/** Puts the sessions together that have the same value of a tag. The groups are in the order of their first sessions. */
export function groupByTag(sessions: FoundSession[], by: SessionsOptions['by']): FoundSession[] {
  if (by === undefined) return sessions;

  const tag = groupingTag(by);
  if (!tag) throw new VerbatimError('usage', '"by" can only be "tag:<name>", such as "tag:user".');
  return [...groupBy(sessions, (session) => tagValue(session.tags, tag)).values()].flat();
}

async function filterSessions(
  store: Store,
  { search, allWords, tags, limit }: SessionsOptions,
): Promise<FoundSession[]> {
  if (search === undefined && !tags) return listSessions(store, limit);

  const tagged = (await listSessions(store)).filter((session) => hasTags(session.tags, tags ?? {}));
  return search === undefined ? tagged.slice(0, limit) : searchSessions(store, tagged, search, limit, { allWords });
}
