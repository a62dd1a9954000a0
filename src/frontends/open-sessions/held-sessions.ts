import { Subject } from 'rxjs';
import { indexedSession } from '../../core/log/catalog.js';
import type { LiveOutput } from '../../core/pipeline/live-output.js';
import type { LiveDelta } from '../../core/turn/step-context.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import type { Event } from '../../events/vocabulary.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import { sessionStatus } from '../../projections/session/summary.js';
import type { RuntimeInternals } from '../../runtime/runtime.js';
import type { LiveSession } from '../../session/live-session.js';
import type { SessionOptions } from '../../session/options.js';
import type { Draft, Presence } from '../views/chat/live.js';
import { PendingQuestions, type QuestionOwner, RecentCalls } from './questions.js';
import { RunningOutputs } from './running-outputs.js';

/** What this process knows of an open session beyond its log. */
interface Progress {
  draft?: Draft;
  lastActiveAt: number;
}

/** The sessions that this process has open, with what is under way in them and not yet in their logs. */
export class HeldSessions {
  /** Emits when anything may have changed that a front end shows. */
  readonly changes = new Subject<void>();
  readonly questions = new PendingQuestions(() => this.changes.next());
  readonly calls = new RecentCalls();
  readonly outputs = new RunningOutputs();
  readonly #internals: RuntimeInternals;
  readonly #open = new Map<string, { session: LiveSession; progress: Progress }>();
  /** Why each session had to be closed, or could not be opened. */
  readonly #faults = new Map<string, string>();
  readonly #mutexes = new KeyedMutex();

  constructor(internals: RuntimeInternals) {
    this.#internals = internals;
  }

  get all(): LiveSession[] {
    return [...this.#open.values()].map(({ session }) => session);
  }

  find(id: string): LiveSession | undefined {
    return this.#open.get(id)?.session;
  }

  /** The reply that a session is streaming. */
  readDraft(id: string): Draft | undefined {
    return this.#open.get(id)?.progress.draft;
  }

  /** Runs work during which nothing else may open or close this session. */
  runExclusive<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.#mutexes.runExclusive(id, work);
  }

  /** Opens a session, and holds it until it is released or breaks. */
  async open(options: SessionOptions): Promise<LiveSession> {
    const progress: Progress = { lastActiveAt: Date.now() };
    const owner: QuestionOwner = { id: '' };
    const session = await this.#internals.open({ ...options, ...this.#createListeners(progress, owner) });

    const { id } = session;
    owner.id = id;
    owner.findOpenCall = (callId) => session.state.turn?.calls.get(callId)?.call;
    this.#open.set(id, { session, progress });
    this.#faults.delete(id);

    session.broken.addEventListener('abort', () => {
      this.noteFault(id, session.broken.reason);
      this.release(id).catch(() => {});
    });
    await session.commit();
    return session;
  }

  /** Keeps an error for the session's presence, until the session is opened again. */
  noteFault(id: string, error: unknown): void {
    this.#faults.set(id, this.#internals.services.secrets.mask(messageOf(error)));
  }

  /** Closes a session, so that another process can take it. */
  release(id: string): Promise<void> {
    return this.#mutexes.runExclusive(id, async () => {
      try {
        await this.#open.get(id)?.session.close();
      } finally {
        this.#open.delete(id);
      }
      this.changes.next();
    });
  }

  /** Closes the sessions that have done nothing for `idleMs`, and have no wake-up set and no port published. */
  async releaseIdle(idleMs: number): Promise<void> {
    for (const [id, { session, progress }] of this.#open) {
      const isIdle = Date.now() - progress.lastActiveAt >= idleMs && !session.isBusy;
      const isNeeded = session.state.inbox.wakeups.size > 0 || session.publishedPorts.length > 0;
      if (isIdle && !isNeeded) await this.release(id);
    }
  }

  /** Says how any session in the store stands, and who has it. */
  async readPresence(id: string): Promise<Presence> {
    const indexed = await indexedSession(this.#internals.services.store, id);
    if (!indexed) throw new VerbatimError('not_found', `Session ${id} has been removed.`);

    const { title, cwd, parent, foreign, isOpen } = indexed;
    const status = sessionStatus(indexed, isOpen);
    const asks = this.questions.forSession(id);
    const presence = { id, title, cwd, parent, foreign, status, asks, fault: this.#faults.get(id) };

    const session = this.find(id);
    if (session) return { ...presence, holder: 'this', canStop: session.isBusy, published: session.publishedPorts };
    const canStop = status === 'waiting' || (status === 'running' && !foreign);
    return { ...presence, holder: isOpen ? 'other' : 'none', canStop };
  }

  /** Makes the callbacks through which a session reports its progress and asks its user. */
  #createListeners(progress: Progress, owner: QuestionOwner) {
    const { calls, outputs } = this;
    const markActive = () => {
      progress.lastActiveAt = Date.now();
      this.changes.next();
    };

    function onEvent(event: Event): void {
      calls.track(event);
      outputs.track(event);
      markActive();
    }

    function onDelta({ type, text, request }: LiveDelta): void {
      if (progress.draft?.request !== request) progress.draft = { request, text: '', reasoning: '' };
      if (type !== 'call') progress.draft[type] += text;
      markActive();
    }

    function onOutput(output: LiveOutput): void {
      outputs.add(output);
      markActive();
    }

    return { ...this.questions.createUser(owner, calls), onEvent, onChildEvent: onEvent, onDelta, onOutput };
  }
}
