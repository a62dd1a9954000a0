import type { SessionPicture } from '../../src/archive/pictures/pictures.js';
import { counted } from '../../src/events/texts.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import type { Grouping } from '../../src/projections/context/profile.js';
import { Figures } from '../components/figures.js';
import { cost, shortCount } from './amounts.js';
import { ContextChart, MarkLegend } from './context-chart.js';
import { AdvicePanel, MarksPanel } from './findings.js';
import { Panel, Problems } from './parts.js';
import { DearestPanel, RowsPanel } from './profile-panels.js';

/** Shows a session's context over time, and what its input was spent on. */
export function ContextView({
  picture,
  by,
  startTime,
}: {
  picture: SessionPicture;
  by?: Grouping;
  startTime?: string;
}) {
  const { session, descendants, chart, profile } = picture;
  const { total } = profile;
  const values = {
    'Cost of the input': cost(total.usd, total.knownUsd),
    'Billed requests': formatCount(profile.requests),
    'Tokens in': shortCount(total.tokens),
    'From the cache': percent(total.cachedTokens / (total.tokens || 1)),
    'Largest context': shortCount(chart.points.reduce((most, { tokens }) => Math.max(most, tokens), 0)),
  };

  return (
    <>
      <Figures values={values} />
      {descendants > 0 && (
        <p className="quiet">
          The sums include its {counted(descendants, 'agent')}. The chart is of this session alone.
        </p>
      )}
      <Problems problems={profile.problems} />
      <div className="usage-pair uneven">
        <Panel title="Context over time" tools={<MarkLegend />}>
          {chart.points.length === 0 && <p className="quiet">The provider has counted no request of this session.</p>}
          {chart.points.length > 0 && <ContextChart chart={chart} session={session} startTime={startTime} />}
        </Panel>
        <DearestPanel profile={profile} session={session} />
      </div>
      <RowsPanel profile={profile} firstBy={by} />
      <div className="usage-pair">
        <AdvicePanel advice={profile.advice} session={session} />
        <MarksPanel chart={chart} session={session} />
      </div>
    </>
  );
}

/** Says whether there is anything to draw. */
export const hasInput = ({ chart, profile }: SessionPicture): boolean => chart.points.length + profile.requests > 0;
