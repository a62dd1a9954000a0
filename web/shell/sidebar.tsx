import { type KeyboardEvent, useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { moveFocus } from '../components/move-focus.js';
import { useIsNarrow } from '../components/use-is-narrow.js';
import { SessionList } from './session-list.js';
import { SEARCH_ID, SHORTCUT_NAMES } from './use-shortcuts.js';

/** A search starts once the user has stopped typing for this long. */
const TYPING_PAUSE_MS = 250;

/** The list of sessions, with its search field and the links to the other pages. */
export function Sidebar({ onNavigate }: { onNavigate(): void }) {
  const [path] = useLocation();
  const isNarrow = useIsNarrow();
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed.trim()) || undefined;

  const linkTo = (href: string) => ({
    href,
    onClick: onNavigate,
    'aria-current': path === href ? ('page' as const) : undefined,
  });

  return (
    <aside className="sidebar" onKeyDown={moveInList}>
      <header>
        <img src="/icon.svg" alt="" width={20} height={20} />
        <strong>Verbatim</strong>
        <Link {...linkTo('/')} className="button" title={`New session (${SHORTCUT_NAMES.new})`}>
          New
        </Link>
      </header>
      <input
        id={SEARCH_ID}
        type="search"
        aria-label="Search all sessions"
        placeholder={isNarrow ? 'Search' : `Search (${SHORTCUT_NAMES.search})`}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <SessionList search={search} onNavigate={onNavigate} />
      <footer>
        <Link {...linkTo('/usage')}>Usage</Link>
        <Link {...linkTo('/plugins')}>Plugins</Link>
        <Link {...linkTo('/settings')}>Settings</Link>
      </footer>
    </aside>
  );
}

/** The arrow keys lead from the search field through the sessions. */
const moveInList = (event: KeyboardEvent<HTMLElement>) => moveFocus(event, `#${SEARCH_ID}, nav > a`);

function useDebounced(text: string): string {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return debounced;
}
