import { findSession, indexedSessions, listFamily } from '../../core/log/catalog.js';
import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import type { Environment } from '../../platform/files/home.js';
import type { Match } from '../../projections/questions/provenance.js';
import { type UnseenFile, wasShown } from '../../projections/questions/unseen.js';
import type { LogSource, Store } from '../../seams/store.js';
import { findRequestNumber, type RequestNumber } from '../request-number.js';
import { sessionSieve, traceText } from '../search/search.js';
import { findUnseenFiles } from './unseen-files.js';

export interface WhyOptions {
  ignoreCase?: boolean;
  /** Asks about this request of the session, and not about any. */
  request?: RequestNumber;
}

/** Where a text is, and if the model did not see it, what is known of why not. */
export interface Why {
  matches: Match[];
  /** The request that was asked about, and whether it showed the text. */
  request?: { n: number; shown: boolean };
  /** Present if the model did not see the text, and files hold it. */
  files?: UnseenFile[];
}

/** What `why` reads. Without `env` it looks at no file. */
export interface WhySources {
  store: Store;
  logs: LogSource;
  env?: Environment;
}

/** Answers for a session and its descendants, or with no session for the whole store. */
export async function explainText(
  { store, logs, env }: WhySources,
  reference: string | undefined,
  text: string,
  { ignoreCase, request }: WhyOptions,
): Promise<Why> {
  if (reference === undefined) {
    if (request !== undefined) throw new VerbatimError('usage', 'A request number needs a session.');
    return { matches: await traceInStore(store, logs, text, ignoreCase) };
  }

  const session = await findSession(store, reference);
  const n = request === undefined ? undefined : await findRequestNumber(logs, session, request);
  const matches = await traceText(logs, await listFamily(store, session), text, ignoreCase);
  const inQuestion = n === undefined ? matches : await withoutDescendants(store, session, matches);
  const shown = inQuestion.some((match) => wasShown(match, n));

  const isLogged = matches.length > 0;
  const files = shown || !env ? [] : await findUnseenFiles(logs, session, { text, ignoreCase, env, isLogged });
  const news = files.filter((file) => !isExplained(file, matches));
  return { matches, ...(n && { request: { n, shown } }), ...(news.length > 0 && { files: news }) };
}

/** A file is no news where the log already says what became of its text. */
function isExplained({ path, reason }: UnseenFile, matches: Match[]): boolean {
  if (reason === 'other-part') return matches.some(({ type }) => type === 'tool/result');
  const links = matches.flatMap(({ chain }) => chain);
  return links.some(({ kind, text }) => kind === 'file' && (text === path || text.endsWith(`/${path}`)));
}

/** A child numbers its own requests. */
async function withoutDescendants(store: Store, session: string, matches: Match[]): Promise<Match[]> {
  const [, ...descendants] = await listFamily(store, session);
  return matches.filter((match) => !descendants.includes(match.session));
}

/** The newest session comes first. What a fork inherits is listed under its origin, and a damaged log is passed over. */
async function traceInStore(store: Store, logs: LogSource, text: string, ignoreCase?: boolean): Promise<Match[]> {
  const holdsText = sessionSieve(store, text, ignoreCase);
  const sessions = (await indexedSessions(store)).filter(({ isExperiment }) => !isExperiment);
  const listed = new Set(sessions.map(({ id }) => id));

  async function trace(id: string, origin: string | null): Promise<Match[]> {
    // A fork may inherit the text from a session that has been removed.
    const isCandidate = origin !== null || (await holdsText(id));
    return isCandidate ? traceText(logs, [id], text, ignoreCase) : [];
  }

  const found: Match[][] = [];
  for (const { id, origin } of sessions) {
    const matches = await trace(id, origin).catch(passOverDamage);
    found.push(matches.filter(({ session }) => session === id || !listed.has(session)));
  }
  return found.flat();
}

function passOverDamage(error: unknown): Match[] {
  if (hasErrorCode(error, 'damaged_log')) return [];
  throw error;
}
