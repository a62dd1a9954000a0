import { Link, Redirect } from 'wouter';
import type { Totals } from '../../src/frontends/open-sessions/overview.js';
import { lastSeq } from '../../src/frontends/views/chat/live.js';
import { Chat } from '../chat/chat.js';
import { Tabs } from '../components/controls.js';
import { Empty, ErrorBoundary, ErrorMessage, Loading } from '../components/feedback.js';
import { useTitle } from '../components/use-title.js';
import { useAction } from '../data/use-action.js';
import { type LiveSession, useLiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { Experiments } from '../experiments/experiments.js';
import { Changes } from '../files/changes.js';
import { Undo } from '../files/undo.js';
import { AgentTree } from '../reports/agent-tree.js';
import { Cache } from '../reports/cache.js';
import { Context } from '../reports/context.js';
import { Search } from '../reports/search.js';
import { Trajectory, type TrajectoryAddress } from '../trajectory/trajectory.js';
import { SessionActions } from './session-actions.js';
import { SessionHeader } from './session-header.js';

/** The page of one session. The props are the parts of its address, `/s/<id>/<view>/<n>/<tab>`. */
export function Session({ id, view = 'chat', n, tab }: { id: string } & Partial<TrajectoryAddress>) {
  const session = useLiveSession(id);
  // An error above the tabs is old news once the model has answered again.
  const action = useAction(session.events.findLast(({ type }) => type === 'assistant/message')?.seq);
  const { apiPath, href, presence, isConnected, error } = session;

  // The totals of a long log take a moment, so they are asked for only once the page is there.
  const overview = useResource<Totals>(presence && `${apiPath}/totals`, `${lastSeq(session)} ${presence?.canStop}`);
  const title = presence?.title || 'Untitled';
  useTitle(presence?.asks.length ? `● ${title}` : title);

  if (error) return <CannotOpen error={error} />;
  if (!presence) return <Loading />;

  // "last" or a prefix may name another session tomorrow, so the address gets the full id.
  if (presence.id !== id) {
    return <Redirect replace to={location.pathname.replace(href, `/s/${presence.id}`) + location.search} />;
  }

  const currentTab = tabForView(view);
  return (
    <div className="session">
      <SessionHeader title={title} presence={presence} overview={overview.value} />
      <div className="bar">
        <ViewTabs session={session} current={currentTab} agents={overview.value?.agents} />
        <SessionActions apiPath={apiPath} href={href} presence={presence} action={action} />
      </div>
      {!isConnected && (
        <p className="note" role="status">
          The connection is lost. Trying again… If the server was restarted, open its new address.
        </p>
      )}
      <ErrorMessage text={action.error ?? presence.fault ?? (isConnected ? overview.error : undefined)} />
      <ErrorBoundary key={currentTab}>
        <View session={session} overview={overview.value} address={{ view, n, tab }} />
      </ErrorBoundary>
    </div>
  );
}

function CannotOpen({ error }: { error: string }) {
  return (
    <Empty title="This session cannot be opened">
      {error}
      <br />
      <Link href="/">Start a session</Link>
    </Empty>
  );
}

/** The views that have no tab of their own. */
const PARENT_TABS = new Map([
  ['request', 'trajectory'],
  ['event', 'trajectory'],
  ['whatif', 'experiments'],
  ['bisect', 'experiments'],
]);

const tabForView = (view: string) => PARENT_TABS.get(view) ?? view;

function ViewTabs({ session, current, agents }: { session: LiveSession; current: string; agents?: number }) {
  const names = {
    chat: session.presence?.asks.length ? 'Chat ●' : 'Chat',
    changes: 'Changes',
    trajectory: 'Trajectory',
    experiments: 'Experiments',
    context: 'Context',
    cache: 'Cache and cost',
    tree: agents ? `Agents (${agents})` : 'Agents',
    search: 'Search',
  };
  const tabs = Object.entries(names).map(([view, name]) => ({
    name,
    href: view === 'chat' ? session.href : `${session.href}/${view}`,
    isCurrent: view === current,
  }));
  return <Tabs label="Views" tabs={tabs} />;
}

interface ViewProps {
  session: LiveSession;
  overview?: Totals;
  address: TrajectoryAddress;
}

function View({ session, overview, address }: ViewProps) {
  switch (tabForView(address.view)) {
    case 'chat':
      return <Chat session={session} overview={overview} />;
    case 'changes':
      return <Changes session={session} />;
    case 'undo':
      return <Undo session={session} seq={Number(address.n) || undefined} />;
    case 'trajectory':
      return <Trajectory session={session} address={address} />;
    case 'experiments':
      return <Experiments session={session} address={address} />;
    case 'context':
      return <Context session={session} />;
    case 'cache':
      return <Cache session={session} overview={overview} />;
    case 'tree':
      return <AgentTree session={session} />;
    case 'search':
      return <Search session={session} />;
    default:
      return <Empty title="There is no such view" />;
  }
}
