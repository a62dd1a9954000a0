import { useEffect } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { Empty, ErrorBoundary } from '../components/feedback.js';
import { isLockedOut } from '../data/token.js';
import { useSnapshot } from '../data/use-snapshot.js';
import { NewSession } from '../session/new-session.js';
import { Session } from '../session/session.js';
import { Plugins } from '../settings/plugins.js';
import { Settings } from '../settings/settings.js';
import { Usage } from '../usage/usage.js';
import { keepFocus } from './keep-focus.js';
import { keepScroll } from './keep-scroll.js';
import { Sidebar } from './sidebar.js';
import { TokenPage } from './token-page.js';
import { useDrawer } from './use-drawer.js';
import { useShortcuts } from './use-shortcuts.js';

/** The whole app: the sidebar, and the page that the address names. */
export function Shell() {
  const [path] = useLocation();
  const needsToken = useSnapshot(isLockedOut);
  const drawer = useDrawer(path);
  useShortcuts(drawer);
  useEffect(() => keepFocus(document.body), []);
  useEffect(() => keepScroll(document.body), []);

  if (needsToken) return <TokenPage />;
  return (
    <div className={`shell ${drawer.isOpen ? 'drawer' : ''} ${path.startsWith('/s/') ? '' : 'with-top-bar'}`}>
      <button type="button" className="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip the list of sessions
      </button>
      <button
        type="button"
        className="menu"
        ref={drawer.buttonRef}
        aria-label="Sessions"
        aria-expanded={drawer.isOpen}
        onClick={drawer.isOpen ? drawer.close : drawer.open}
      >
        ☰
      </button>
      <Sidebar onNavigate={drawer.close} />
      {drawer.isOpen && (
        <button type="button" className="scrim" aria-label="Close the list" tabIndex={-1} onClick={drawer.close} />
      )}
      <main tabIndex={-1} inert={drawer.isOpen}>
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
