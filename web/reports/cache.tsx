import { useState } from 'react';
import { Link } from 'wouter';
import type { Break } from '../../src/codecs/cache/breaks.js';
import { counted } from '../../src/events/texts.js';
import { totalInputTokens } from '../../src/events/usage.js';
import type { Overview, Totals } from '../../src/frontends/open-sessions/overview.js';
import { costCell } from '../../src/frontends/views/describe.js';
import { formatCount } from '../../src/frontends/views/layout.js';
import { describeHourCache, describeLoss, explainBreak } from '../../src/frontends/views/reports/cache.js';
import { describeWaste } from '../../src/frontends/views/reports/cost.js';
import type { PricedReport } from '../../src/projections/questions/cost.js';
import { MoreButton } from '../components/controls.js';
import { Empty, Loaded } from '../components/feedback.js';
import { Figures } from '../components/figures.js';
import { SourceBadge } from '../components/source.js';
import type { LiveSession } from '../data/use-live-session.js';
import { useResource } from '../data/use-resource.js';
import { CacheChart } from './cache-chart.js';

const BREAKS_PER_PAGE = 50;

/** The cache and cost view of a session: its totals, a chart of its requests, and each break of the cache. */
export function Cache({ session: { apiPath, href }, overview }: { session: LiveSession; overview?: Totals }) {
  const resource = useResource<PricedReport>(`${apiPath}/cache`, overview?.seq);
  const spending = useResource<Overview>(`${apiPath}/overview`, overview?.seq).value;
  return (
    <Loaded from={resource}>
      {(report) =>
        report.requests.length === 0 ? (
          <Empty title="No request of its own yet">Each one will be a bar here, with what it cost.</Empty>
        ) : (
          <div className="page">
            {spending && <Spending overview={spending} />}
            <Inherited firstRequest={report.requests[0]?.n} />
            <CacheChart report={report} href={href} />
            {report.hourCache && <p>{describeHourCache(report.hourCache)}</p>}
            <BreakList breaks={report.breaks} href={href} />
          </div>
        )
      }
    </Loaded>
  );
}

/** A fork numbers its requests on from its origin's. */
function Inherited({ firstRequest = 1 }: { firstRequest?: number }) {
  if (firstRequest === 1) return null;
  return (
    <p className="quiet">
      This fork inherits {counted(firstRequest - 1, 'request')}. What is inherited counts for its origin, and is left
      out here.
    </p>
  );
}

function Spending({ overview }: { overview: Overview }) {
  const { usage, agents, totalUsd, savedUsd } = overview;
  const values = {
    'Tokens in': formatCount(totalInputTokens(usage)),
    'Tokens out': formatCount(usage.output),
    'Its own cost': costCell(usage.usd),
    ...(agents > 0 && { 'With its agents': costCell(totalUsd) }),
    'Saved by caching': costCell(savedUsd),
    'Wasted by breaks': describeWaste(overview),
  };

  return (
    <>
      <Figures values={values} />
      {usage.usd === null && (
        <p className="quiet">
          No price is known for this model. Set one under <code>models</code> in config.yaml.
        </p>
      )}
    </>
  );
}

function BreakList({ breaks, href }: { breaks: Break[]; href: string }) {
  const [limit, setLimit] = useState(BREAKS_PER_PAGE);
  return (
    <>
      <h2>{breaks.length > 0 ? counted(breaks.length, 'break') : 'Nothing broke the cache'}</h2>
      {breaks.slice(0, limit).map((cacheBreak) => (
        <BreakSection key={cacheBreak.request} cacheBreak={cacheBreak} href={href} />
      ))}
      {breaks.length > limit && <MoreButton onClick={() => setLimit(limit + BREAKS_PER_PAGE)}>Show more</MoreButton>}
    </>
  );
}

function BreakSection({ cacheBreak, href }: { cacheBreak: Break; href: string }) {
  const { request, seq, source, advice } = cacheBreak;
  const { what, where } = explainBreak(cacheBreak);
  return (
    <section className="break">
      <h3>
        Request {request}: {what}
      </h3>
      <p>
        It lost {describeLoss(cacheBreak)}. {where}
      </p>
      <p className="quiet">{advice}</p>
      <p className="row">
        <Link href={`${href}/request/${request}/diff`}>What changed</Link>
        <Link href={`${href}/event/${seq}`}>Event {seq}</Link>
        <SourceBadge source={source} />
      </p>
    </section>
  );
}
