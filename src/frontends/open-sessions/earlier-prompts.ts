import type { SessionInfo } from '../../core/log/catalog.js';
import { ownText } from '../../events/image-notes.js';
import type { Event } from '../../events/vocabulary.js';
import type { Runtime } from '../../runtime/interface.js';
import type { Feed } from './feed.js';

/** A line that the user has sent. A command of their own begins with `!`. */
export interface EarlierPrompt {
  text: string;
  time: string;
}

/** Reads what the user has typed in the store's sessions. */
export class EarlierPrompts {
  readonly #runtime: Runtime;
  readonly #feed: Feed;
  readonly #bySession = new Map<string, { updatedAt: string; prompts: EarlierPrompt[] }>();

  constructor({ runtime, feed }: { runtime: Runtime; feed: Feed }) {
    this.#runtime = runtime;
    this.#feed = feed;
  }

  /** Lists the sessions that a user has typed in: the given one, then those of its workspace, and then the others. */
  async sessionsNear(id: string, workspace: string, limit?: number): Promise<SessionInfo[]> {
    const sessions = await this.#runtime.sessions({ limit });
    const distance = (session: SessionInfo) => Number(session.id !== id) + Number(session.cwd !== workspace);
    return sessions
      .filter(({ parent, title, foreign }) => !parent && title && foreign !== 'tap')
      .sort((a, b) => distance(a) - distance(b));
  }

  /** Gives a session's own prompts, with the latest one first. A damaged log has none. */
  async of({ id, updatedAt }: SessionInfo): Promise<EarlierPrompt[]> {
    const known = this.#bySession.get(id);
    if (known?.updatedAt === updatedAt) return known.prompts;

    const events = await this.#feed.eventsOfTypes(id, ['inbox/added', 'shell/started']).catch(() => []);
    const typed = events.map((event) => ({ text: typedText(event), time: event.time }));
    const prompts = typed.filter(({ text }) => text.trim()).reverse();
    this.#bySession.set(id, { updatedAt, prompts });
    return prompts;
  }
}

function typedText(event: Event): string {
  if (event.type === 'shell/started') return `!${event.data.command}`;
  if (event.type !== 'inbox/added' || event.source !== 'user') return '';

  const { kind, content, origin } = event.data;
  const isTyped = (kind === 'followup' || kind === 'steer') && !origin;
  return isTyped ? ownText(content) : '';
}
