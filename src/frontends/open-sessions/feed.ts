import { setTimeout } from 'node:timers/promises';
import type { Observable } from 'rxjs';
import { damagedLogError, readBlob, readPages } from '../../core/log/read-log.js';
import type { BlobRef } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import { parseRecord } from '../../events/record.js';
import { type Event, typesOtherThan } from '../../events/vocabulary.js';
import type { Store } from '../../seams/store.js';
import type { Draft, DraftDelta, FeedUpdate, Outputs, Presence } from '../views/chat/live.js';
import type { Work } from '../views/chat/work.js';

/** How often a feed looks for what another process has written. */
const POLL_MS = 250;
/** The same for a store that announces its events, where only a change of owner is left to look for. */
const WATCHED_POLL_MS = 5000;
/** How long a feed gathers changes into one update. */
const GATHER_MS = 25;
const MAX_EVENTS_PER_UPDATE = 500;
const MAX_SCANNED_EVENTS = 2000;
const MAX_PICKED_EVENTS = 100_000;

/** Where a feed learns what is not in the store. */
interface LiveSources {
  /** Emits whenever something happens in this process. When it completes, every feed ends. */
  changes: Observable<void>;
  readPresence(session: string): Promise<Presence>;
  readDraft(session: string): Draft | undefined;
  readOutputs(session: string): Outputs | undefined;
  readWork(session: string): Promise<Work>;
}

/** What one follower has been sent so far. */
interface Cursor {
  seq: number;
  presenceJson?: string;
  draft?: Draft;
  /** A follower that reconnects may hold outputs that have ended, so its first update always has these. */
  outputs: Outputs | undefined | 'unknown';
  workJson?: string;
  workReadAt: number;
}

/** Reads ranges of a log without folding it, so that the length of a session costs nothing. */
export class Feed {
  readonly #store: Store;
  readonly #sources: LiveSources;

  constructor(store: Store, sources: LiveSources) {
    this.#store = store;
    this.#sources = sources;
  }

  /** Reads up to `limit` events after a `seq`. Without `after`, it reads the last `limit` events. */
  async events(session: string, limit: number, after?: number): Promise<Event[]> {
    const head = (await this.#store.head(session))?.seq ?? 0;
    const from = after ?? Math.max(0, head - limit);
    const to = Math.min(head, from + limit);

    const events: Event[] = [];
    try {
      for await (const page of readPages(this.#store, session, from, to)) {
        for (const record of page) events.push(parseRecord(record));
      }
    } catch (error) {
      if (error instanceof VerbatimError) throw error;
      throw damagedLogError(session, `Event ${from + events.length + 1} is not JSON.`);
    }
    return events;
  }

  /** Reads a session's own events of some types. Of a store that cannot pick them out, it reads only the latest. */
  async eventsOfTypes(session: string, types: string[]): Promise<Event[]> {
    const isWanted = ({ type }: { type: string }) => types.includes(type);
    if (!this.#store.readMatching) return (await this.events(session, MAX_SCANNED_EVENTS)).filter(isWanted);

    const exceptTypes = typesOtherThan(types);
    const records = await this.#store.readMatching(session, 0, MAX_PICKED_EVENTS, [{ pattern: '', exceptTypes }]);
    return records.filter(isWanted).map(parseRecord);
  }

  /** Reads a blob that an event of the session refers to. */
  blob(session: string, ref: BlobRef): Promise<Uint8Array> {
    return readBlob(this.#store, session, ref);
  }

  /** Yields every event after a `seq`, once and in order. Events come from the store alone, whoever writes them. */
  async *follow(session: string, after: number, signal: AbortSignal): AsyncGenerator<FeedUpdate> {
    const cursor: Cursor = { seq: after, outputs: 'unknown', workReadAt: 0 };
    const pollMs = this.#store.watch ? WATCHED_POLL_MS : POLL_MS;

    let hasChanged = false;
    const markChanged = () => {
      hasChanged = true;
    };
    const subscription = this.#sources.changes.subscribe(markChanged);
    subscription.add(this.#store.watch?.('events', session, markChanged));
    const hasEnded = () => signal.aborted || subscription.closed;

    try {
      while (!hasEnded()) {
        hasChanged = false;
        const update = await this.#advance(session, cursor);
        const { events, ...live } = update;
        if (events.length > 0 || Object.values(live).some(Boolean)) yield update;

        const isCaughtUp = events.length < MAX_EVENTS_PER_UPDATE;
        if (isCaughtUp) await waitUntil(() => hasChanged || hasEnded(), pollMs);
      }
    } finally {
      subscription.unsubscribe();
    }
  }

  /** Reads what is new since the cursor, and moves the cursor past it. */
  async #advance(session: string, cursor: Cursor): Promise<FeedUpdate> {
    // These two are read first, so that they are never ahead of the events that come with them.
    const presence = await this.#sources.readPresence(session);
    const outputs = this.#sources.readOutputs(session);
    const events = await this.events(session, MAX_EVENTS_PER_UPDATE, cursor.seq);
    const draft = this.#sources.readDraft(session);
    const presenceJson = JSON.stringify(presence);

    const update = {
      events,
      presence: presenceJson === cursor.presenceJson ? undefined : presence,
      draft: draft && draftDelta(cursor.draft, draft),
      outputs: outputs === cursor.outputs ? undefined : (outputs ?? {}),
    };
    const isOnlyStreaming = events.length === 0 && Boolean(update.draft ?? update.outputs);
    const work = await this.#changedWork(session, cursor, isOnlyStreaming);

    cursor.seq = events.at(-1)?.seq ?? cursor.seq;
    cursor.presenceJson = presenceJson;
    cursor.outputs = outputs;
    // The draft grows in place, so the cursor keeps a copy.
    cursor.draft = draft && { ...draft };
    return { ...update, work };
  }

  /** Reading the work takes queries, which a stream of text should not set off many times a second. */
  async #changedWork(session: string, cursor: Cursor, isOnlyStreaming: boolean): Promise<Work | undefined> {
    if (isOnlyStreaming && Date.now() - cursor.workReadAt < POLL_MS) return undefined;

    const work = await this.#sources.readWork(session);
    const workJson = JSON.stringify(work);
    const hasChanged = workJson !== cursor.workJson;
    cursor.workJson = workJson;
    cursor.workReadAt = Date.now();
    return hasChanged ? work : undefined;
  }
}

/** Waits for at least `GATHER_MS`, and then until the condition holds or `maxMs` have passed. */
async function waitUntil(condition: () => boolean, maxMs: number): Promise<void> {
  for (let waited = 0; waited < maxMs; waited += GATHER_MS) {
    await setTimeout(GATHER_MS);
    if (condition()) return;
  }
}

function draftDelta(sent: Draft | undefined, draft: Draft): DraftDelta | undefined {
  const isSameReply = sent?.request === draft.request;
  const kept = isSameReply ? { text: sent.text.length, reasoning: sent.reasoning.length } : { text: 0, reasoning: 0 };
  const text = draft.text.slice(kept.text);
  const reasoning = draft.reasoning.slice(kept.reasoning);
  return text || reasoning ? { request: draft.request, kept, text, reasoning } : undefined;
}
