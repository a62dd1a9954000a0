import { useState } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { Empty, ErrorBoundary } from '../components/feedback.js';
import { isLockedOut } from '../data/api.js';
import { useSnapshot } from '../data/use-snapshot.js';
import { NewSession } from '../session/new-session.js';
import { Session } from '../session/session.js';
import { Plugins } from '../settings/plugins.js';
import { Settings } from '../settings/settings.js';
import { Usage } from '../usage/usage.js';
import { Sidebar } from './sidebar.js';
import { useShortcuts } from './use-shortcuts.js';

/** The whole app: the sidebar, and the page that the address names. */
export function Shell() {
  const [path] = useLocation();
  const needsToken = useSnapshot(isLockedOut);
  // On a narrow screen the sidebar is a drawer. It is open for one path only, so going anywhere shuts it.
  const [drawerPath, setDrawerPath] = useState<string>();
  const isDrawerOpen = drawerPath === path;
  useShortcuts(setDrawerPath);

  if (needsToken) {
    return (
      <Empty title="This page needs its token">
        Open the address that <code>verbatim web</code> has printed. Each launch has a new one.
      </Empty>
    );
  }

  return (
    <div className={`shell ${isDrawerOpen ? 'drawer' : ''}`}>
      <button type="button" className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip the list of sessions
      </button>
      <button
        type="button"
        className="menu"
        aria-label="Sessions"
        aria-expanded={isDrawerOpen}
        onClick={() => setDrawerPath(isDrawerOpen ? undefined : path)}
      >
        ☰
      </button>
      <Sidebar onNavigate={() => setDrawerPath(undefined)} />
      <main tabIndex={-1}>
        <Pages path={path} />
      </main>
    </div>
  );
}

function Pages({ path }: { path: string }) {
  // The key is the path up to `/s/<id>`: each session starts with fresh state, which its views then share.
  const pageKey = path.split('/', 3).join();
  return (
    <ErrorBoundary key={pageKey}>
      <Switch>
        <Route path="/" component={NewSession} />
        <Route path="/usage" component={Usage} />
        <Route path="/settings" component={Settings} />
        <Route path="/plugins" component={Plugins} />
        <Route<{ id: string }> path="/s/:id/:view?/:n?/:tab?">{(params) => <Session {...params} />}</Route>
        <Empty title="There is no such page">
          <Link href="/">Start a session</Link>
        </Empty>
      </Switch>
    </ErrorBoundary>
  );
}
