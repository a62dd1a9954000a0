import { foldLog, readBlob } from '../../core/log/read-log.js';
import type { BlobRef } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import { parseObject } from '../../events/json.js';
import { createFinder, type Finder } from '../../events/text-search.js';
import { type Event, searchableTexts, typesOtherThan } from '../../events/vocabulary.js';
import { type BlobText, type Match, ProvenanceReader } from '../../projections/questions/provenance.js';
import type { LogSource, RecordCondition, Store } from '../../seams/store.js';
import { candidateReader } from './search-candidates.js';
import { conditionsFor } from './search-filter.js';

const MAX_SEARCH_CHARACTERS = 10_000;

/** Lets through the events for which `readBlobTexts` gives any text. */
const MAY_HAVE_BLOB_TEXTS: RecordCondition = {
  pattern: '"sha256"',
  exceptTypes: typesOtherThan(['request/failed', 'tool/result']),
};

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

/**
 * Makes a quick test of whether a session's own events hold a text, which spares folding the logs that do not. With a
 * store that cannot pick out records, every session passes.
 */
export function sessionSieve(
  store: LogSource & Pick<Store, 'readMatching'>,
  text: string,
  ignoreCase?: boolean,
): (session: string) => Promise<boolean> {
  const find = checkedFinder(text, ignoreCase);
  const read = candidateReader(store, [...conditionsFor(text), MAY_HAVE_BLOB_TEXTS]);
  if (!read) return async () => true;

  return async (session) => {
    for await (const event of read({ session, seq: Infinity })) {
      const texts = [...searchableTexts(event), ...(await readBlobTexts(store, session, event))];
      if (texts.some((each) => find(each.text))) return true;
    }
    return false;
  };
}

/** Makes a finder for a text that the user has given. */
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
