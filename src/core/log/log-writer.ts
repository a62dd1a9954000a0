import { Mutex } from 'async-mutex';
import { type Observable, Subject } from 'rxjs';
import type { BlobRef } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import { wellFormedJson } from '../../events/json.js';
import { chainText, EMPTY_HEAD, type Head, parseRecord, toEvent } from '../../events/record.js';
import type { Data, Draft, Event } from '../../events/vocabulary.js';
import { accept } from '../../invariants/accept.js';
import { sha256 } from '../../platform/hash.js';
import type { Secrets } from '../../platform/secrets.js';
import { emptyState, type State } from '../../projections/session/state.js';
import type { Summary } from '../../projections/session/summary.js';
import type { Ambient } from '../../seams/ambient.js';
import type { Batch, Lease, LogSource, Store } from '../../seams/store.js';
import { mailSentBy } from './outgoing-mail.js';
import { type FoldedLog, type FoldOptions, foldLog, readBlob } from './read-log.js';

/** What it takes to write a log. */
export interface LogServices {
  store: Store;
  secrets: Secrets;
  ambient: Ambient;
  /** Whether staged events wait for `commit`, however long that takes. Otherwise they wait one tick at most. */
  commitsOnlyOnRequest?: boolean;
  /** Whether the data is plain JSON that nobody will change or be shown, so that events need no copy and no freezing. */
  keepsEventsPrivate?: boolean;
}

interface ForkPoint {
  session: string;
  seq?: number;
}

/** What the next commit will write. */
type Staged = Pick<Batch, 'records' | 'blobs' | 'guard' | 'origin'> &
  Required<Pick<Batch, 'post'>> & { events: Event[] };

const nothingStaged = (): Staged => ({ events: [], records: [], blobs: [], post: [] });

/**
 * The one writer of a session's log. `append` stages an event and folds it in at once; `commit` makes all that is
 * staged durable in one transaction, and must be awaited before anything acts on it.
 */
export class LogWriter {
  readonly lease: Lease;
  readonly state: State;
  readonly #services: LogServices;
  readonly #committed = new Subject<Event>();
  readonly #appended = new Subject<Event>();
  readonly #broken = new AbortController();
  readonly #commitMutex = new Mutex();
  #head: Head;
  /** How far the store has the session. */
  #stored: { seq: number; summary: Summary };
  #staged = nothingStaged();
  #closed = false;

  private constructor(services: LogServices, lease: Lease, { state, head }: FoldedLog) {
    this.#services = services;
    this.lease = lease;
    this.state = state;
    this.#head = head;
    this.#stored = { seq: head.seq, summary: state.summary };
  }

  /** Takes a session's lease and folds its log. Throws if another writer has the session. */
  static async open(services: LogServices, session: string, visit?: FoldOptions['visit']): Promise<LogWriter> {
    const lease = await services.store.acquire(session);
    try {
      return new LogWriter(services, lease, await foldLog(services.store, session, { visit }));
    } catch (error) {
      await services.store.release(lease);
      throw error;
    }
  }

  /** Stages a new session's first event. With `from`, the session is a fork, by default at its origin's last event. */
  static async create(
    services: LogServices,
    session: string,
    lineage: Omit<Data<'session/created'>, 'origin'>,
    from?: ForkPoint,
  ): Promise<LogWriter> {
    const { state, head } = from ? await foldUpTo(services.store, from) : { state: emptyState(), head: EMPTY_HEAD };
    // If `from` is itself a fork and has inherited the event, the origin is the session that wrote the event.
    const origin = from && { session: state.session, ...head };

    const log = new LogWriter(services, await services.store.acquire(session), { state, head });
    log.#stored.seq = 0;
    log.#staged.origin = origin;
    log.append({ type: 'session/created', source: 'core', data: { ...lineage, origin: origin ?? null } });
    return log;
  }

  /** Emits each event once it is durable. */
  get committed(): Observable<Event> {
    return this.#committed;
  }

  /** Emits each event as it is staged. */
  get appended(): Observable<Event> {
    return this.#appended;
  }

  /** The last event that was appended. */
  get head(): Head {
    return this.#head;
  }

  /** The events that the next commit will write. */
  get uncommitted(): readonly Event[] {
    return this.#staged.events;
  }

  /** The store that holds this log, for reading what has been committed. */
  get store(): LogSource {
    return this.#services.store;
  }

  /** Aborts when a write fails. The state is then ahead of the log, so this writer refuses all further use. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  /** Marks the writer as broken. */
  break(reason: unknown): void {
    this.#broken.abort(reason);
  }

  /** Gives the text that some data would be stored as. */
  encode(data: unknown): string {
    return wellFormedJson(this.#services.secrets.stringify(data));
  }

  /** Gives data as a reader would get it back. A decision must rest on that form, or a replay could differ. */
  asStored<T>(data: T): T {
    return JSON.parse(this.encode(data));
  }

  /** Whether some content holds a key, so that the log cannot keep it as it is. */
  holdsKey(content: string | Buffer): boolean {
    return this.#services.secrets.occurIn(content);
  }

  /** Stages an event and folds it into the state. Throws if the event would break an invariant. */
  append<D extends Draft>({ type, source, data }: D): Extract<Event, { type: D['type'] }> {
    this.broken.throwIfAborted();
    if (this.#closed) throw new VerbatimError('closed', `Session ${this.lease.session} is closed.`);

    const { ambient, secrets, keepsEventsPrivate } = this.#services;
    const time = new Date(ambient.now()).toISOString();
    const json = secrets.stringify(data);
    const record = {
      session: this.lease.session,
      seq: this.#head.seq + 1,
      time,
      type,
      source,
      data: wellFormedJson(json),
      hash: '',
    };
    // The folds get the event as a reader will, so live and cold state cannot differ.
    const needsNoCopy = keepsEventsPrivate && record.data === json && !secrets.isMasked(json);
    const event = needsNoCopy ? toEvent(record, data) : parseRecord(record);
    if (!keepsEventsPrivate) deepFreeze(event);
    const mail = mailSentBy(event, this.state);
    accept(this.state, event);

    if (mail) this.#staged.post.push({ to: mail.to, id: mail.id, body: JSON.stringify(mail.input) });
    record.hash = sha256(chainText(this.#head.hash, record));
    this.#head = { seq: record.seq, hash: record.hash };
    this.#staged.records.push(record);
    this.#staged.events.push(event);

    // The events of one tick share a transaction, and none waits longer than that.
    const isFirstStaged = this.#staged.events.length === 1;
    if (isFirstStaged && !this.#services.commitsOnlyOnRequest) setImmediate(() => this.#commitLeftovers());
    this.#appended.next(event);
    return event as Extract<Event, { type: D['type'] }>;
  }

  /** Makes the commit of what is staged depend on a check of the whole tree. */
  guard(guard: Batch['guard']): void {
    this.#staged.guard = guard;
  }

  /** Stages content for the event that is appended next. */
  blob(content: Buffer): BlobRef {
    const bytes = this.#services.secrets.maskBytes(content);
    const ref = { sha256: sha256(bytes), bytes: bytes.length };
    this.#staged.blobs.push({ sha256: ref.sha256, seq: this.#head.seq + 1, bytes });
    return ref;
  }

  /** Reads a blob back. This commits first, because the blob may be only staged. */
  async readBlob(ref: BlobRef): Promise<Uint8Array> {
    await this.commit();
    return readBlob(this.#services.store, this.lease.session, ref);
  }

  /** Makes all that is staged durable. Commits run one after another. */
  commit(): Promise<void> {
    return this.#commitMutex.runExclusive(() => this.#flush());
  }

  /** Commits what is left, and gives up the lease. */
  async close(): Promise<void> {
    this.#closed = true;
    const wasBroken = this.broken.aborted;
    try {
      await this.commit();
    } catch (error) {
      // An earlier failure was reported when it happened.
      if (!wasBroken) throw error;
    } finally {
      // A lease that cannot be given up expires, so that failure need not cost anyone the result of a turn.
      await this.#services.store.release(this.lease).catch(() => {});
      this.#committed.complete();
    }
  }

  /** Most events have been committed by then. A failure shows through `broken`. */
  #commitLeftovers(): void {
    if (this.#staged.events.length > 0) this.commit().catch(() => {});
  }

  async #flush(): Promise<void> {
    this.broken.throwIfAborted();
    const { events, ...staged } = this.#staged;
    if (events.length === 0) return;
    this.#staged = nothingStaged();

    const before = this.#stored;
    const after = { seq: this.state.seq, summary: this.state.summary };
    const summary = after.summary === before.summary ? undefined : after.summary;
    const mail = deliveredMail(events);
    try {
      await this.#services.store.append([{ ...staged, lease: this.lease, after: before.seq, mail, summary }]);
    } catch (error) {
      this.break(error);
      throw error;
    }

    this.#stored = after;
    for (const event of events) this.#committed.next(event);
  }
}

async function foldUpTo(store: Store, { session, seq }: ForkPoint): Promise<FoldedLog> {
  const folded = await foldLog(store, session, { visit: (event) => event.seq === seq });
  if (seq !== undefined && seq !== folded.head.seq) {
    throw new VerbatimError('not_found', `Session ${session} has no event ${seq}; its last is ${folded.head.seq}.`);
  }
  return folded;
}

/** The ids of the messages that these events have logged, which the same transaction removes from the mailbox. */
function deliveredMail(events: Event[]): string[] {
  return events
    .filter((event) => event.type === 'inbox/added')
    .map(({ data }) => data.mail)
    .filter((id) => id !== undefined);
}

/** Events are frozen, because plugins and listeners see the very objects that requests are built from. */
function deepFreeze(value: unknown): void {
  if (typeof value !== 'object' || value === null) return;

  Object.freeze(value);
  for (const child of Object.values(value)) deepFreeze(child);
}
