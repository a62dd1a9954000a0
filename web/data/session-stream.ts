import { messageOf } from '../../src/events/errors.js';
import type { Event } from '../../src/events/vocabulary.js';
import { type createLiveStore, lastSeq } from '../../src/frontends/views/chat/live.js';
import { get, query, urlWithToken } from './api.js';

/** How many events are loaded at a time. */
export const PAGE_SIZE = 300;
const RETRY_MS = 1000;

/** The state of a stream. An `error` is one that the server has reported, and that a new connection would not mend. */
export interface Connection {
  isConnected: boolean;
  error?: string;
}

type LiveStore = ReturnType<typeof createLiveStore>;

/** Feeds a store from a session's event stream. Each connection begins after the last `seq` that the store has. */
export class SessionStream {
  readonly #apiPath: string;
  readonly #store: LiveStore;
  readonly #onConnection: (connection: Connection) => void;
  readonly #stopped = new AbortController();
  #source: EventSource | undefined;
  #retryTimer: number | undefined;

  constructor(apiPath: string, store: LiveStore, onConnection: (connection: Connection) => void) {
    this.#apiPath = apiPath;
    this.#store = store;
    this.#onConnection = onConnection;
  }

  /** Loads the end of the log, and then connects. It never rejects. */
  async start(): Promise<void> {
    const { signal } = this.#stopped;
    try {
      const events = await get<Event[]>(`${this.#apiPath}/events${query({ limit: PAGE_SIZE })}`, signal);
      if (signal.aborted) return;

      this.#store.trigger.updated({ update: { events } });
      document.addEventListener('visibilitychange', () => this.#connect(), { signal });
      this.#connect();
    } catch (error) {
      if (!signal.aborted) this.#onConnection({ isConnected: true, error: messageOf(error) });
    }
  }

  stop(): void {
    this.#stopped.abort();
    this.#disconnect();
  }

  #connect(): void {
    this.#disconnect();
    const live = this.#store.get().context;
    // A browser has only six connections for a server, so a hidden tab gives its own back once it has a page to show.
    if (document.hidden && live.presence) return;

    const source = new EventSource(urlWithToken(`${this.#apiPath}/stream`, { after: lastSeq(live) }));
    this.#source = source;

    source.onopen = () => this.#onConnection({ isConnected: true });
    source.onmessage = ({ data }) => {
      this.#store.trigger.updated({ update: JSON.parse(data) });
      if (document.hidden) this.#disconnect();
    };
    source.addEventListener('fault', ({ data }) => {
      this.#disconnect();
      this.#onConnection({ isConnected: true, error: JSON.parse(data).message });
    });
    source.onerror = () => {
      this.#disconnect();
      this.#onConnection({ isConnected: false });
      this.#retryTimer = window.setTimeout(() => this.#connect(), RETRY_MS);
    };
  }

  #disconnect(): void {
    this.#source?.close();
    clearTimeout(this.#retryTimer);
  }
}
