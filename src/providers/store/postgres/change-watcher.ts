import { type RawBuilder, sql } from 'kysely';
import { catchError, defer, EMPTY, exhaustMap, interval, type Subscription } from 'rxjs';
import type { WatchTopic } from '../../../seams/store.js';
import type { Database } from '../schema.js';

/** A text that changes whenever a session has something new. */
interface Stamp {
  session: string;
  stamp: string;
}

interface Topic {
  pollMs: number;
  stampsOf(sessions: string[]): RawBuilder<Stamp>;
}

const TOPICS: Record<WatchTopic, Topic> = {
  events: {
    pollMs: 100,
    stampsOf: (sessions) => sql`select session, hash as stamp from verbatim.heads where session = any(${sessions})`,
  },
  mail: {
    pollMs: 200,
    stampsOf: (sessions) => sql`select session, string_agg(id, ' ' order by id) as stamp from verbatim.mailbox
      where session = any(${sessions}) group by session`,
  },
};

interface Watcher {
  session: string;
  listener(): void;
  /** The stamp of the last poll. There is none at first, so the first poll reports whatever came before it. */
  seen?: string;
}

/**
 * Tells watchers of one kind of change, by one query for all their sessions. PostgreSQL's own notifications do not pass
 * a pooler, and the commits that send them have to take turns.
 */
export class ChangeWatcher {
  readonly #db: Database;
  readonly #topic: Topic;
  readonly #watchers = new Set<Watcher>();
  #polling: Subscription | undefined;

  constructor(db: Database, topic: WatchTopic) {
    this.#db = db;
    this.#topic = TOPICS[topic];
  }

  /** Calls the listener when the session may have changed, and returns a function that stops the calls. */
  watch(session: string, listener: () => void): () => void {
    const watcher = { session, listener };
    this.#watchers.add(watcher);
    this.#polling ??= this.#startPolling();
    return () => {
      this.#watchers.delete(watcher);
      if (this.#watchers.size === 0) this.stop();
    };
  }

  stop(): void {
    this.#polling?.unsubscribe();
    this.#polling = undefined;
  }

  #startPolling(): Subscription {
    // A poll that fails loses nothing, because the next one finds the same changes.
    const poll = defer(() => this.#readStamps()).pipe(catchError(() => EMPTY));
    return interval(this.#topic.pollMs)
      .pipe(exhaustMap(() => poll))
      .subscribe((stamps) => this.#report(stamps));
  }

  async #readStamps(): Promise<Map<string, string>> {
    const sessions = [...this.#watchers].map(({ session }) => session);
    const { rows } = await this.#topic.stampsOf(sessions).execute(this.#db);
    return new Map(rows.map(({ session, stamp }) => [session, stamp]));
  }

  #report(stamps: Map<string, string>): void {
    for (const watcher of this.#watchers) {
      const stamp = stamps.get(watcher.session) ?? '';
      if (stamp === watcher.seen) continue;
      watcher.seen = stamp;
      watcher.listener();
    }
  }
}
