import { foldLog } from '../../core/log/read-log.js';
import { hasErrorCode } from '../../events/errors.js';
import { type Finder, searchTerms } from '../../events/text-search.js';
import { type Event, searchableTexts } from '../../events/vocabulary.js';
import type { Match } from '../../projections/questions/provenance.js';
import type { LogSource, Store } from '../../seams/store.js';
import { checkedFinder } from './search.js';
import { candidateReader, parseIfSound, type ReadCandidates, type Stretch } from './search-candidates.js';
import { conditionsFor } from './search-filter.js';

/** Where a session's conversation first holds a text. */
export type FirstMatch = Pick<Match, 'seq' | 'excerpt'>;

type SearchedStore = LogSource & Pick<Store, 'readMatching'>;

/** Headers and context are not searched, since most sessions have the same. */
const UNSEARCHED_TYPES = ['request/header', 'context/added'];
/** A store can scan many sessions with one statement. Folding would only take more memory that way. */
const SESSIONS_AT_ONCE = 64;
/** Each word takes a search of its own. A text with more was pasted, and is looked for as it is. */
const MAX_TERMS = 12;

type SearchedSession = { id: string; origin: string | null };

/** Looks for one fixed text in a session. */
type Searcher = (session: SearchedSession) => Promise<FirstMatch | undefined>;

/**
 * Keeps the sessions whose conversation holds a text, in upper or lower case, each with the first place that does.
 * It stops at `limit` sessions. With `allWords`, the words of the text may stand anywhere in the conversation.
 */
export async function searchSessions<Session extends SearchedSession>(
  store: SearchedStore,
  sessions: Session[],
  text: string,
  limit = Infinity,
  { allWords }: { allWords?: boolean } = {},
): Promise<(Session & { match: FirstMatch })[]> {
  const search = allWords ? wordsSearcher(store, text) : textSearcher(store, text);
  const matches = new Map<Session, FirstMatch>();
  const waiting = sessions.values();

  // Sessions are taken in order and each is searched to its end, so none before the last match is passed over.
  async function searchInTurn(): Promise<void> {
    for (const session of waiting) {
      if (matches.size >= limit) return;
      const match = await search(session);
      if (match) matches.set(session, match);
    }
  }
  const atOnce = store.readMatching ? SESSIONS_AT_ONCE : 1;
  await Promise.all(Array.from({ length: atOnce }, searchInTurn));

  const found = sessions.flatMap((session) => {
    const match = matches.get(session);
    return match ? [{ ...session, match }] : [];
  });
  return found.slice(0, limit);
}

/** A store that cannot pick out records has the whole log folded. */
function textSearcher(store: SearchedStore, text: string): Searcher {
  const find = checkedFinder(text, true);
  const read = candidateReader(store, conditionsFor(text, UNSEARCHED_TYPES));
  if (!read) return ({ id }) => searchByFolding(store, id, find);
  return async (session) => searchCandidates(read, await listStretches(store, session), find);
}

/** The match is where the words stand side by side, or else where the longest of them is. */
function wordsSearcher(store: SearchedStore, text: string): Searcher {
  const searchWhole = textSearcher(store, text);
  // A long word is the likeliest to be missing, which spares looking for the others.
  const terms = searchTerms(text).sort((a, b) => b.length - a.length);
  if (terms.length === 0 || terms.length > MAX_TERMS || terms[0] === text.trim()) return searchWhole;

  const searchers = terms.map((term) => textSearcher(store, term));
  return async (session) => {
    let ofLongest: FirstMatch | undefined;
    for (const search of searchers) {
      const match = await search(session);
      if (!match) return undefined;
      ofLongest ??= match;
    }
    return (await searchWhole(session)) ?? ofLongest;
  };
}

/** Lists the stretches that make up a log, oldest first. Only a fork has more than its own. */
async function listStretches(store: LogSource, { id, origin }: SearchedSession) {
  const stretches: Stretch[] = [{ session: id, seq: Infinity }];
  let next = origin ? await readOrigin(store, id) : undefined;
  // In a damaged store, forks could name each other.
  while (next && !stretches.some(({ session }) => session === next?.session)) {
    stretches.unshift(next);
    next = await readOrigin(store, next.session);
  }
  return stretches;
}

async function readOrigin(store: LogSource, session: string): Promise<Stretch | undefined> {
  const [first] = await store.read(session, 0, 1);
  const event = first && parseIfSound(first);
  return event?.type === 'session/created' ? (event.data.origin ?? undefined) : undefined;
}

async function searchCandidates(read: ReadCandidates, stretches: Stretch[], find: Finder) {
  for (const stretch of stretches) {
    for await (const event of read(stretch)) {
      const match = matchIn(event, find);
      if (match) return match;
    }
  }
  return undefined;
}

/** A damaged log is searched as far as it can be read. */
async function searchByFolding(store: LogSource, session: string, find: Finder): Promise<FirstMatch | undefined> {
  let match: FirstMatch | undefined;
  try {
    await foldLog(store, session, {
      visit(event) {
        match = matchIn(event, find);
        return match !== undefined;
      },
    });
  } catch (error) {
    if (!hasErrorCode(error, 'damaged_log')) throw error;
  }
  return match;
}

function matchIn(event: Event, find: Finder): FirstMatch | undefined {
  if (UNSEARCHED_TYPES.includes(event.type)) return undefined;
  const texts = searchableTexts(event).map(({ text }) => text);
  const excerpt = find(texts.join('\n'));
  return excerpt && { seq: event.seq, excerpt };
}
