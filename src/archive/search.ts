import { foldLog, readBlob } from '../core/log/read-log.js';
import type { BlobRef } from '../events/content.js';
import { hasErrorCode, VerbatimError } from '../events/errors.js';
import { parseObject } from '../events/json.js';
import { createFinder, type Finder } from '../events/text-search.js';
import { type Event, searchableTexts } from '../events/vocabulary.js';
import { type BlobText, type Match, ProvenanceReader } from '../projections/questions/provenance.js';
import type { LogSource } from '../seams/store.js';

/** Where a session's conversation first holds a text. */
export type FirstMatch = Pick<Match, 'seq' | 'excerpt'>;

const MAX_SEARCH_CHARACTERS = 10_000;

/** Finds each place that holds a text, for `why`. The first session is the one asked about, and the rest descend from it. */
export async function traceText(
  store: LogSource,
  sessions: string[],
  text: string,
  ignoreCase?: boolean,
): Promise<Match[]> {
  const find = checkedFinder(text, ignoreCase);
  const matchesBySession: Match[][] = [];

  for (const session of sessions) {
    const reader = new ProvenanceReader(find);
    await foldLog(store, session, {
      visit: async (event, state) => reader.visit(event, state, await readBlobTexts(store, session, event)),
    });

    // What a descendant inherits has been found in its parent.
    const isDescendant = session !== sessions[0];
    matchesBySession.push(reader.matches.filter((match) => !isDescendant || match.session === session));
  }
  return matchesBySession.flat();
}

/** Keeps the sessions whose conversation holds a text, in upper or lower case, each with the first place that does. */
export async function searchSessions<Session extends { id: string }>(
  store: LogSource,
  sessions: Session[],
  text: string,
): Promise<(Session & { match: FirstMatch })[]> {
  const find = checkedFinder(text, true);
  const found = [];
  for (const session of sessions) {
    const match = await findFirstMatch(store, session.id, find);
    if (match) found.push({ ...session, match });
  }
  return found;
}

/** A damaged log is searched as far as it can be read. */
async function findFirstMatch(store: LogSource, session: string, find: Finder): Promise<FirstMatch | undefined> {
  let match: FirstMatch | undefined;
  try {
    await foldLog(store, session, {
      visit(event) {
        const excerpt = find(conversationText(event));
        if (excerpt) match = { seq: event.seq, excerpt };
        return match !== undefined;
      },
    });
  } catch (error) {
    if (!hasErrorCode(error, 'damaged_log')) throw error;
  }
  return match;
}

/** Headers and context are left out, since most sessions have the same. */
function conversationText(event: Event): string {
  if (event.type === 'request/header' || event.type === 'context/added') return '';
  const texts = searchableTexts(event).map(({ text }) => text);
  return texts.join('\n');
}

export function checkedFinder(text: string, ignoreCase?: boolean): Finder {
  if (typeof text !== 'string' || text.trim() === '' || text.length > MAX_SEARCH_CHARACTERS) {
    throw new VerbatimError('usage', `Give a text to look for, of up to ${MAX_SEARCH_CHARACTERS} characters.`);
  }
  return createFinder(text, ignoreCase);
}

/** What an event keeps in blobs and the model was never shown. */
async function readBlobTexts(store: LogSource, session: string, event: Event): Promise<BlobText[]> {
  const read = async (ref?: BlobRef) => (ref ? new TextDecoder().decode(await readBlob(store, session, ref)) : '');

  switch (event.type) {
    case 'request/failed': {
      const response = await read(event.data.response);
      return [
        { kind: 'response', text: streamedText(response) },
        { kind: 'response', text: response },
      ];
    }
    case 'tool/result':
      return [
        { kind: 'cut', text: await read(event.data.whole) },
        { kind: 'original', text: await read(event.data.original) },
      ];
    default:
      return [];
  }
}

/** A field in which one of the protocols streams text. It captures the string, with its quotes. */
const STREAMED_FIELD =
  /"(?:content|text|delta|reasoning|reasoning_content|thinking|arguments|partial_json)":\s*("[^\n]*?(?<!\\)(?:\\\\)*")/g;

/** Puts together the text that a response was streaming, which the response holds in escaped pieces. */
function streamedText(response: string): string {
  const literals = [...response.matchAll(STREAMED_FIELD)].map(([, literal]) => literal);
  return literals.map((literal) => parseObject(`{"text":${literal}}`)?.text ?? '').join('');
}
