import { Link } from 'wouter';
import type { Totals } from '../../src/frontends/open-sessions/overview.js';
import { describeContextUse, type Presence } from '../../src/frontends/views/chat/live.js';
import { costCell } from '../../src/frontends/views/describe.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { StatusDot } from '../components/feedback.js';
import { Figures } from '../components/figures.js';

interface HeaderProps {
  title: string;
  presence: Presence;
  overview?: Totals;
}

/** Shows a session's title, where it runs, and its totals. */
export function SessionHeader({ title, presence, overview }: HeaderProps) {
  const { id, cwd, parent } = presence;
  const { dot, words } = describeStatus(presence);
  return (
    <header>
      <div className="about">
        <h1 title={title}>{title}</h1>
        <p className="quiet">
          <StatusDot status={dot} /> {words}
          {describeOwner(presence)} · {id} · {cwd}
          {parent && (
            <>
              {' '}
              · <Link href={`/s/${parent}`}>parent</Link>
            </>
          )}
        </p>
      </div>
      <Figures values={totals(overview)} />
    </header>
  );
}

/** Between turns a session is still at work while a child of it runs. */
function describeStatus({ status, canStop, asks }: Presence): { dot: string; words: string } {
  if (asks.length > 0 || status === 'waiting') return { dot: 'waiting', words: 'waiting for you' };
  if (canStop && status !== 'running') return { dot: 'running', words: 'working' };
  return { dot: status, words: status };
}

function describeOwner({ foreign, holder, parent }: Presence): string {
  if (foreign) return ` · from ${foreign}`;
  if (holder !== 'other') return '';
  return parent ? ' under its parent' : ' in another process';
}

function totals(overview?: Totals): Record<string, string> {
  if (!overview) return { Requests: '…', Context: '…', Cached: '…', Cost: '…' };
  return {
    Requests: formatCount(overview.usage.requests),
    Context: describeContextUse(overview),
    Cached: overview.cacheHitRate === null ? '–' : percent(overview.cacheHitRate),
    Cost: costCell(overview.totalUsd),
  };
}
