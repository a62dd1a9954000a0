import { createAtom } from '@xstate/store';
import { navigate } from 'wouter/use-browser-location';
import type { SessionInfo } from '../../src/core/log/catalog.js';
import { LONG_TURN_MS } from '../../src/frontends/views/chat/attention.js';
import { get } from '../data/api.js';
import { isLockedOut } from '../data/token.js';
import type { Action } from '../data/use-action.js';
import { useSnapshot } from '../data/use-snapshot.js';

const STORAGE_KEY = 'notify';
const POLL_MS = 2000;

const canNotify = 'Notification' in window;
const isOn = createAtom(
  canNotify && Notification.permission === 'granted' && localStorage.getItem(STORAGE_KEY) === 'on',
);

/** Turns the browser's notifications on or off, for all sessions. */
export function NotifyButton({ action }: { action: Action }) {
  const isPressed = useSnapshot(isOn);
  if (!canNotify) return null;

  async function toggle(): Promise<void> {
    if (!isPressed && (await Notification.requestPermission()) !== 'granted') {
      throw new Error('The browser blocks notifications from this page. Allow them in the site’s settings.');
    }
    localStorage.setItem(STORAGE_KEY, isPressed ? 'off' : 'on');
    isOn.set(!isPressed);
  }

  return (
    <button
      type="button"
      title="Notify me when an agent waits for me, or a long turn ends"
      aria-pressed={isPressed}
      onClick={() => action.run(toggle)}
    >
      Notify me
    </button>
  );
}

/** Watches all sessions for as long as the page lives. It polls, because a hidden tab gives up its event stream. */
export async function notifyOfSessions(): Promise<void> {
  let watcher = new SessionWatcher();
  addEventListener('storage', ({ key, newValue }) => key === STORAGE_KEY && isOn.set(newValue === 'on'));

  while (!isLockedOut.get()) {
    // The page itself says when the server does not answer.
    if (isOn.get()) await watcher.look().catch(() => {});
    else watcher = new SessionWatcher();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

class SessionWatcher {
  readonly #runningSince = new Map<string, number>();
  #waiting: string[] = [];

  async look(): Promise<void> {
    const [sessions, waiting] = await Promise.all([get<SessionInfo[]>('/sessions'), get<string[]>('/asks')]);
    for (const session of sessions) {
      const hasBegunToWait = waiting.includes(session.id) && !this.#waiting.includes(session.id);
      if (hasBegunToWait) notify(session, 'The agent waits for you.');
      if (!session.parent) this.#trackTurn(session);
    }
    this.#waiting = waiting;
  }

  #trackTurn(session: SessionInfo): void {
    const { id, status } = session;
    const since = this.#runningSince.get(id) ?? Date.now();
    if (status === 'running') {
      this.#runningSince.set(id, since);
      return;
    }

    this.#runningSince.delete(id);
    if (Date.now() - since < LONG_TURN_MS || status === 'cancelled') return;
    notify(session, status === 'completed' ? 'The agent has finished.' : 'The turn has ended unfinished.');
  }
}

/** Several tabs give one notification, since they give it the same tag. */
function notify({ id, title }: SessionInfo, body: string): void {
  const isBeingWatched = document.hasFocus() && location.pathname === `/s/${id}`;
  if (isBeingWatched) return;

  const notification = new Notification(title || 'Verbatim', { body, tag: `${id} ${body}` });
  // A later notification with the tag of one that is still listed would take its place without a sign.
  addEventListener('focus', () => notification.close(), { once: true });
  notification.onclick = () => {
    focus();
    navigate(`/s/${id}`);
  };
}
