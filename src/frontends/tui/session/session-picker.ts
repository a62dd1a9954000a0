import type { Runtime } from '../../../runtime/interface.js';
import { oneLine, timeAgo } from '../../views/text.js';
import type { Display } from '../screen/display.js';

const MAX_TITLE_WIDTH = 44;

/** Lets the user pick a session other than the current one. It returns `undefined` if the user cancels. */
export async function pickSession(runtime: Runtime, display: Display, currentId: string): Promise<string | undefined> {
  const sessions = await runtime.sessions();
  const others = sessions.filter(({ id, parent, title }) => !parent && title && id !== currentId);
  if (others.length === 0) throw new Error('There is no other session yet.');

  const options = others.map(({ id, title, updatedAt, status, cwd }) => ({
    value: id,
    label: oneLine(title, MAX_TITLE_WIDTH),
    hint: `${timeAgo(updatedAt, Date.now())} · ${status} · ${cwd}`,
  }));
  return display.ask({ title: 'Which session? Type to narrow the list.', options });
}
