import { useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { searchTerms } from '../../src/events/text-search.js';
import { timeAgo } from '../../src/frontends/views/text.js';
import { MoreButton } from '../components/controls.js';
import { ErrorMessage, Loaded, StatusDot } from '../components/feedback.js';
import { MarkedExcerpt } from '../components/text.js';
import { query } from '../data/api.js';
import { useResource } from '../data/use-resource.js';
import { markedEventHref } from '../reports/marked-text.js';
import { groupByDay, groupByProject, type ListedSession, Projects } from './session-groups.js';

const SESSIONS_PER_PAGE = 100;
const REFRESH_MS = 2500;
/** The sidebar is narrow, so only this many characters are shown before a match. */
const EXCERPT_LEAD = 14;
const SESSION_IN_PATH = /^\/s\/([^/]+)/;

/** The two views of all sessions. Any other view is the folder of one project. */
const BY_DAY = 'days';
const BY_PROJECT = 'projects';
const VIEW_KEY = 'sessions-view';

/** Lists the root sessions, or else all sessions that hold the searched words. */
export function SessionList({ search, onNavigate }: { search?: string; onNavigate(): void }) {
  const [path] = useLocation();
  const [limit, setLimit] = useState(SESSIONS_PER_PAGE);
  const currentId = path.match(SESSION_IN_PATH)?.[1];
  const { all, shown } = useSessions(search, currentId);
  const waitingIds = useResource<string[]>('/asks', all.value).value ?? [];
  const projects = new Projects(all.value ?? []);
  const [view, setView] = useView(projects);

  function renderList(listed: ListedSession[]) {
    const isInView = (session: ListedSession) => !projects.has(view) || projects.of(session) === view;
    const sessions = listed.filter((session) => (search || !session.parent) && isInView(session));
    if (sessions.length === 0) {
      return <p className="quiet">{search ? 'No conversation holds those words.' : 'No sessions yet.'}</p>;
    }

    const page = sessions.slice(0, limit);
    const groups = view === BY_PROJECT ? groupByProject(page, projects) : groupByDay(page, new Date());
    // The list is flat, so that a link which moves to another group stays the same element and keeps the focus.
    const rows = [...groups].flatMap(([heading, members]) => [
      <h2 key={`heading ${heading}`}>{heading}</h2>,
      ...members.map((session) => (
        <SessionLink
          key={session.id}
          session={session}
          search={search}
          project={view === BY_PROJECT ? undefined : projects.nameOf(projects.of(session))}
          isCurrent={session.id === currentId}
          isWaiting={session.status === 'waiting' || waitingIds.includes(session.id)}
          onNavigate={onNavigate}
        />
      )),
    ]);
    const showMore = () => setLimit(limit + SESSIONS_PER_PAGE);
    return (
      <>
        {rows}
        {sessions.length > limit && <MoreButton onClick={showMore}>Show older sessions</MoreButton>}
      </>
    );
  }

  return (
    <>
      {projects.folders.length > 1 && <ViewPicker projects={projects} view={view} onChange={setView} />}
      <nav aria-label="Sessions">
        <ErrorMessage text={shown.value && shown.error} />
        <Loaded from={shown}>{renderList}</Loaded>
      </nav>
    </>
  );
}

/**
 * Loads the list again at intervals, and when the user goes to another session. A search reads every log, so it is
 * not repeated.
 */
function useSessions(search: string | undefined, currentId: string | undefined) {
  const all = useResource<ListedSession[]>('/sessions', currentId);
  const found = useResource<ListedSession[]>(search && `/sessions${query({ search, allWords: 'true' })}`);

  useEffect(() => {
    const timer = setInterval(() => {
      if (!document.hidden) all.reload();
    }, REFRESH_MS);
    return () => clearInterval(timer);
  });

  if (!search) return { all, shown: all };
  const ids = all.value && new Set(all.value.map(({ id }) => id));
  return { all, shown: { ...found, value: found.value?.filter(({ id }) => ids?.has(id) ?? true) } };
}

/** The view outlives a reload. It falls back to all sessions when there is nothing left to pick from. */
function useView(projects: Projects): [string, (view: string) => void] {
  const [view, setView] = useState(localStorage.getItem(VIEW_KEY) ?? BY_DAY);
  useEffect(() => localStorage.setItem(VIEW_KEY, view), [view]);
  const isOffered = projects.folders.length > 1 && (view === BY_PROJECT || projects.has(view));
  return [isOffered ? view : BY_DAY, setView];
}

function ViewPicker({ projects, view, onChange }: { projects: Projects; view: string; onChange(view: string): void }) {
  return (
    <select aria-label="Show" value={view} onChange={({ target }) => onChange(target.value)}>
      <option value={BY_DAY}>All projects, by date</option>
      <option value={BY_PROJECT}>All projects, by project</option>
      <optgroup label="Only one project">
        {projects.folders.map((folder) => (
          <option key={folder} value={folder} title={folder}>
            {projects.nameOf(folder)}
          </option>
        ))}
      </optgroup>
    </select>
  );
}

interface SessionLinkProps {
  session: ListedSession;
  search?: string;
  /** Absent where the heading names it. */
  project?: string;
  isCurrent: boolean;
  isWaiting: boolean;
  onNavigate(): void;
}

function SessionLink({ session, search = '', project, isCurrent, isWaiting, onNavigate }: SessionLinkProps) {
  const { id, title, status, match, updatedAt } = session;
  const facts = [project, sessionKind(session)].filter(Boolean).join(' · ');
  return (
    <Link
      href={match ? markedEventHref(id, match.seq, [match.excerpt.match, ...searchTerms(search)]) : `/s/${id}`}
      onClick={onNavigate}
      title={title}
      aria-current={isCurrent ? 'page' : undefined}
    >
      <StatusDot status={isWaiting ? 'waiting' : status} />
      <span className="title">{title || 'Untitled'}</span>
      {match && (
        <small className="excerpt">
          <MarkedExcerpt {...match.excerpt} before={match.excerpt.before.slice(-EXCERPT_LEAD).toWellFormed()} />
        </small>
      )}
      <small className="facts">
        <span>
          {isWaiting && <mark>Waits for you</mark>} {facts}
        </span>
        <time dateTime={updatedAt}>{timeAgo(updatedAt, Date.now())}</time>
      </small>
    </Link>
  );
}

function sessionKind({ parent, origin, foreign }: ListedSession): string | undefined {
  if (parent) return 'agent';
  return origin ? 'fork' : foreign;
}
