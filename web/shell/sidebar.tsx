import { useEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { SessionList } from './session-list.js';

const SEARCH_ID = 'find';
/** A search starts once the user has stopped typing for this long. */
const TYPING_PAUSE_MS = 250;
const THEMES = ['auto', 'light', 'dark'];

/** Puts the cursor into the field that searches all sessions. */
export function focusSearch(): void {
  document.getElementById(SEARCH_ID)?.focus();
}

/** The list of sessions, with its search field and the links to the other pages. */
export function Sidebar({ onNavigate }: { onNavigate(): void }) {
  const [path] = useLocation();
  const [typed, setTyped] = useState('');
  const search = useDebounced(typed.trim()) || undefined;

  const linkTo = (href: string) => ({
    href,
    onClick: onNavigate,
    'aria-current': path === href ? ('page' as const) : undefined,
  });

  return (
    <aside className="sidebar">
      <header>
        <img src="/icon.svg" alt="" width={20} height={20} />
        <strong>Verbatim</strong>
        <Link {...linkTo('/')} className="button" title="New session (n)">
          New
        </Link>
      </header>
      <input
        id={SEARCH_ID}
        type="search"
        aria-label="Search all sessions"
        placeholder="Search all sessions  /"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <SessionList search={search} onNavigate={onNavigate} />
      <footer>
        <Link {...linkTo('/usage')}>Usage</Link>
        <Link {...linkTo('/plugins')}>Plugins</Link>
        <Link {...linkTo('/settings')}>Settings</Link>
        <ThemePicker />
      </footer>
    </aside>
  );
}

function ThemePicker() {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'auto');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);

  return (
    <select aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      {THEMES.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

function useDebounced(text: string): string {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return debounced;
}
