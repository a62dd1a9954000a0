import type { LiveSession } from '../data/use-live-session.js';
import type { TrajectoryAddress } from '../trajectory/trajectory.js';
import { ExperimentList } from './experiment-list.js';
import { ExperimentPage } from './results/experiment-page.js';
import { ProbePage } from './results/probe-page.js';
import { Setup } from './setup/setup.js';

/** The Experiments tab: the list, one experiment, one of its probes, or the form for a new one on request `n`. */
export function Experiments({ session, address }: { session: LiveSession; address: TrajectoryAddress }) {
  const { view, n, tab } = address;
  if (!n) return <ExperimentList session={session} />;
  if (view === 'whatif' || view === 'bisect') return <Setup key={n} session={session} kind={view} n={n} />;
  if (tab) return <ProbePage session={session} id={n} n={tab} />;
  return <ExperimentPage key={n} session={session} id={n} />;
}
