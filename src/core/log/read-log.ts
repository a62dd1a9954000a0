import { BUILT_IN_CODECS, findCodec } from '../../codecs/known-codecs.js';
import type { BlobRef } from '../../events/content.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { chainText, EMPTY_HEAD, type EventRecord, type Head, parseRecord } from '../../events/record.js';
import type { Event } from '../../events/vocabulary.js';
import { accept } from '../../invariants/accept.js';
import { sha256 } from '../../platform/hash.js';
import { emptyState, type State } from '../../projections/session/state.js';
import type { LogSource } from '../../seams/store.js';
import type { ReadableLogs } from './plugin-codecs.js';

const PAGE_SIZE = 500;

/** A session's state, and the last event that went into it. */
export interface FoldedLog {
  state: State;
  head: Head;
}

/** How `foldLog` starts, stops and reports. */
export interface FoldOptions {
  /** The result of an earlier fold, to go on from there. */
  from?: FoldedLog;
  /** Sees each event once it is folded in. Returning true stops the fold there. */
  visit?(event: Event, state: State, record: EventRecord): unknown;
  /** Hears of a broken link in the hash chain, after which the fold goes on. Without this, the fold throws there. */
  onBrokenChain?(error: VerbatimError): void;
}

/** The error for a log that fails a check. */
export const damagedLogError = (session: string, problem: string) =>
  new VerbatimError('damaged_log', `The log of session ${session} is damaged. ${problem}`);

/** Reads a session from the store, and checks the hash chain and the invariants on the way. It writes nothing. */
export async function foldLog(store: ReadableLogs, session: string, options: FoldOptions = {}): Promise<FoldedLog> {
  const { from, visit, onBrokenChain = raise } = options;
  const reportBrokenChain = (problem: string) => onBrokenChain(damagedLogError(session, problem));

  const folded = from ? { state: from.state, head: from.head } : { state: emptyState(), head: EMPTY_HEAD };
  const stored = (await store.head(session)) ?? EMPTY_HEAD;
  try {
    for await (const page of readPages(store, session, folded.head.seq, stored.seq)) {
      const isStopped = await foldPage(store, folded, page, visit, reportBrokenChain);
      if (isStopped) return folded;
    }
  } catch (error) {
    throw asReadError(error, session, folded.head);
  }

  const { head } = folded;
  if (head.hash !== stored.hash) {
    reportBrokenChain(`It ends at event ${head.seq}, and not with the event ${stored.seq} that was written last.`);
  }
  return folded;
}

/** Reads all of a session's events. A fork's begin with those that it inherits. */
export async function readEvents(store: ReadableLogs, session: string): Promise<Event[]> {
  const events: Event[] = [];
  await foldLog(store, session, { visit: (event) => events.push(event) });
  return events;
}

function raise(error: Error): never {
  throw error;
}

/** An event that cannot be parsed, or that breaks an invariant, is damage. Other errors of ours stand as they are. */
function asReadError(error: unknown, session: string, head: Head): VerbatimError {
  if (error instanceof VerbatimError && error.code !== 'invariant') return error;
  return damagedLogError(session, `It cannot be read past event ${head.seq}. ${messageOf(error)}`);
}

/** Folds records in, in place, and says whether `visit` has stopped the fold. */
async function foldPage(
  store: ReadableLogs,
  folded: FoldedLog,
  page: EventRecord[],
  visit: FoldOptions['visit'],
  reportBrokenChain: (problem: string) => void,
): Promise<boolean> {
  for (const record of page) {
    const event = parseChained(record, folded.head, reportBrokenChain);
    accept(folded.state, event);
    folded.head = { seq: record.seq, hash: record.hash };
    if (needsPluginCodec(event)) folded.state.pluginCodecs ??= await store.loadPluginCodecs?.();

    // Most visitors are synchronous, and an await for each event would slow a long fold.
    const answer = visit?.(event, folded.state, record);
    const shouldStop = answer instanceof Promise ? await answer : answer;
    if (shouldStop === true) return true;
  }
  return false;
}

function needsPluginCodec(event: Event): boolean {
  return event.type === 'request/header' && !findCodec(BUILT_IN_CODECS, event.data.codec);
}

function parseChained(record: EventRecord, previous: Head, reportBrokenChain: (problem: string) => void): Event {
  if (sha256(chainText(previous.hash, record)) !== record.hash) {
    reportBrokenChain(`Event ${record.seq} does not match its hash.`);
  }

  const event = parseRecord(record);
  if (event.type === 'session/created' && (event.data.origin?.hash ?? '') !== previous.hash) {
    reportBrokenChain(`Event ${event.seq} does not follow its origin.`);
  }
  return event;
}

/**
 * Reads a session's records after the `seq` `after` and up to `last`, a page at a time. A fork's records begin with
 * those that it inherits. `forks` are the sessions that led here, so that a cycle in a damaged store ends.
 */
export async function* readPages(
  store: LogSource,
  session: string,
  after: number,
  last: number,
  forks: string[] = [],
): AsyncGenerator<EventRecord[]> {
  let position = after;
  while (position < last) {
    const page = await store.read(session, position, Math.min(PAGE_SIZE, last - position));
    const lastRecord = page.at(-1);
    if (!lastRecord) return;

    const mayInherit = position === after && !forks.includes(session);
    const origin = mayInherit ? originOfGap(page, position) : undefined;
    if (origin) yield* readPages(store, origin.session, position, Math.min(origin.seq, last), [...forks, session]);

    yield page.filter(({ seq }) => seq <= last);
    position = lastRecord.seq;
  }
}

/** If a page starts later than was asked, with a fork's first event, the missing records are those of its origin. */
function originOfGap([first]: EventRecord[], after: number): { session: string; seq: number } | undefined {
  if (first?.type !== 'session/created' || first.seq <= after + 1) return undefined;
  return JSON.parse(first.data).origin;
}

/** Reads a blob, and checks it against its hash. */
export async function readBlob(store: LogSource, session: string, ref: Pick<BlobRef, 'sha256'>): Promise<Uint8Array> {
  const bytes = await store.blob(ref.sha256);
  if (!bytes) throw damagedLogError(session, `Blob ${ref.sha256} is missing.`);
  if (sha256(bytes) !== ref.sha256) throw damagedLogError(session, `Blob ${ref.sha256} is changed.`);
  return bytes;
}
