import { useEffect, useMemo, useState } from 'react';
import type { Event } from '../../src/events/vocabulary.js';
import { createLiveStore, type LiveState } from '../../src/frontends/views/chat/live.js';
import { get, query } from './api.js';
import { type Connection, PAGE_SIZE, SessionStream } from './session-stream.js';
import { useSnapshot } from './use-snapshot.js';

/** How many events are kept, unless the user loads earlier ones. */
const KEPT_EVENTS = 1500;

/** Where a session's routes begin. These are of the session on the page, also for an event that it has inherited. */
export interface SessionPaths {
  /** The path below `/api`. */
  apiPath: string;
  /** The address of the session's page. */
  href: string;
}

/** The session on the page. */
export interface LiveSession extends LiveState, Connection, SessionPaths {
  id: string;
  /** Loads one more page of events, before those that are here. */
  loadEarlier(): Promise<void>;
}

/** Holds the end of a session's log, and keeps it up to date. */
export function useLiveSession(id: string): LiveSession {
  const store = useMemo(() => createLiveStore(KEPT_EVENTS), []);
  const [connection, setConnection] = useState<Connection>({ isConnected: true });
  const apiPath = `/sessions/${encodeURIComponent(id)}`;
  const href = `/s/${encodeURIComponent(id)}`;

  useEffect(() => {
    const stream = new SessionStream(apiPath, store, setConnection);
    void stream.start();
    return () => stream.stop();
  }, [apiPath, store]);

  const live = useSnapshot(store).context;

  async function loadEarlier(): Promise<void> {
    const last = (live.events[0]?.seq ?? 1) - 1;
    const after = Math.max(0, last - PAGE_SIZE);
    const events = await get<Event[]>(`${apiPath}/events${query({ after, limit: last - after })}`);
    store.trigger.earlierLoaded({ events });
  }

  return { ...live, ...connection, id, apiPath, href, loadEarlier };
}
