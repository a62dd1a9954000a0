import type { ExperimentSummary } from '../../src/frontends/open-sessions/experiments/report.js';
import { StatusDot } from '../components/feedback.js';

const STATUSES = {
  running: { dot: 'running', name: 'Running' },
  elsewhere: { dot: 'running', name: 'Running in another process' },
  stopped: { dot: 'cancelled', name: 'Stopped' },
  done: { dot: 'completed', name: 'Done' },
};

export const isUnderWay = ({ status }: ExperimentSummary): boolean => status === 'running' || status === 'elsewhere';

export const countAnswers = (groups: { count: number }[]): number => groups.reduce((sum, { count }) => sum + count, 0);

export function Status({ status }: Pick<ExperimentSummary, 'status'>) {
  const { dot, name } = STATUSES[status];
  return (
    <span className="status">
      <span aria-hidden>
        <StatusDot status={dot} />
      </span>{' '}
      {name}
    </span>
  );
}
