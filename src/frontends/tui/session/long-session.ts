import type { IndexedSession } from '../../../core/log/catalog.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { lastSeq } from '../../views/chat/live.js';

/** A session with more events than this takes a noticeable time to open. */
export const LONG_LOG_EVENTS = 2000;

interface Choice {
  resume?: string;
  latest?: boolean;
  workspace: string;
}

/** Finds the session that the user wants to go on with, if it is a long one. Opening it reports whatever is wrong. */
export async function findLongSession(sessions: OpenSessions, choice: Choice): Promise<IndexedSession | undefined> {
  if (!choice.resume && !choice.latest) return undefined;

  try {
    const found = await sessions.findToResume(choice.resume, choice.workspace);
    if (!found || found.isOpen || found.foreign || found.isExperiment) return undefined;
    const events = await sessions.feed.events(found.id, 1);
    return lastSeq({ events }) > LONG_LOG_EVENTS ? found : undefined;
  } catch {
    return undefined;
  }
}
