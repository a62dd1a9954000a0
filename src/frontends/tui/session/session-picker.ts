import { realpath } from 'node:fs/promises';
import type { Archive } from '../../../runtime/archive.js';
import type { OpenSessions } from '../../open-sessions/open-sessions.js';
import { oneLine, timeAgo } from '../../views/text.js';
import type { Option } from '../input/completions.js';
import type { Display } from '../screen/display.js';

/** A session in the picker. One that a search has found has its match. */
export type ListedSession = Awaited<ReturnType<Archive['sessions']>>[number];

interface Context {
  sessions: OpenSessions;
  display: Display;
  current: { id: string };
}

interface Choice {
  question: string;
  /** The sessions of this folder come first. */
  workspace: string;
  offersCurrent?: boolean;
}

const MAX_TITLE_WIDTH = 44;
const MAX_FOUND = 200;
const EXCERPT_LEAD = 15;

/** Gives the id to go on with. For the record of another program, that is a new fork of it. */
export async function pickSessionToResume(context: Context, workspace: string): Promise<string | undefined> {
  const picked = await pickSession(context, { question: 'Which session?', workspace });
  if (!picked?.foreign) return picked?.id;
  return (await context.sessions.runtime.fork(picked.id)).session;
}

/** Lets the user pick a session by its title, or by what was said in it. It returns `undefined` if the user cancels. */
export async function pickSession(context: Context, choice: Choice): Promise<ListedSession | undefined> {
  const { sessions, display, current } = context;
  const workspace = await realpath(choice.workspace).catch(() => choice.workspace);
  const isOffered = ({ id, parent, title }: ListedSession) =>
    !parent && title !== '' && (choice.offersCurrent || id !== current.id);
  const distance = ({ id, cwd }: ListedSession) => Number(id !== current.id) + Number(cwd !== workspace);
  const arrange = (listed: ListedSession[]) => listed.filter(isOffered).sort((a, b) => distance(a) - distance(b));

  let listed = arrange(await sessions.runtime.sessions());
  if (listed.length === 0) throw new Error('There is no other session yet.');

  let title = `${choice.question} Type to search.`;
  for (;;) {
    const options = listed.map((session) => toOption(session, workspace, current.id));
    const answer = await display.ask({
      title,
      options,
      takesText: true,
      textHint: 'search the conversations for this',
    });
    const picked = listed.find(({ id }) => id === answer);
    if (picked || !answer) return picked;

    const found = arrange(await sessions.runtime.sessions({ search: answer, limit: MAX_FOUND }));
    title = `${choice.question} ${found.length > 0 ? 'These hold' : 'None holds'} "${answer}".`;
    if (found.length > 0) listed = found;
  }
}

function toOption(session: ListedSession, workspace: string, currentId: string): Option {
  const { id, title, updatedAt, status, cwd, foreign = '', origin, match } = session;
  const place = cwd === workspace ? 'here' : cwd;
  const facts = [
    id === currentId ? 'this session' : timeAgo(updatedAt, Date.now()),
    match ? excerptOf(match) : status,
    origin ? 'fork' : foreign,
    place,
  ];
  return {
    value: id,
    label: oneLine(title, MAX_TITLE_WIDTH),
    hint: facts.filter(Boolean).join(' · '),
    keywords: [title, id, foreign, place === cwd ? cwd : ''].join(' '),
  };
}

function excerptOf({ excerpt: { before, match, after } }: NonNullable<ListedSession['match']>): string {
  return `"${oneLine(before.slice(-EXCERPT_LEAD).toWellFormed() + match + after, MAX_TITLE_WIDTH)}"`;
}
