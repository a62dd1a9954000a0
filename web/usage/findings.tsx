import type { ReactNode } from 'react';
import type { CacheCauses } from '../../src/archive/spending.js';
import { ADVICE } from '../../src/codecs/cache/breaks.js';
import { counted } from '../../src/events/texts.js';
import { describeLoss, explainBreak } from '../../src/frontends/views/reports/cache.js';
import { describeAdvice } from '../../src/frontends/views/reports/context-advice.js';
import { oneLine } from '../../src/frontends/views/text.js';
import type { Advice } from '../../src/projections/context/advice.js';
import type { ContextSeries } from '../../src/projections/context/series.js';
import { cost } from './amounts.js';
import { Panel, useShortened } from './parts.js';
import { describeEventPlace, eventHref, Place, sessionHref } from './place.js';

const SHOWN_FINDINGS = 4;
const MAX_TITLE_WIDTH = 60;

/** Something that cost money, in a sentence. */
interface Finding {
  key: string;
  /** Missing where the finding has no price of its own. */
  usd?: number | null;
  text: string;
  remedy?: string;
  places: ReactNode;
}

/** Shows what could have been saved, the largest saving first. */
export function AdvicePanel({ advice, session }: { advice: Advice[]; session?: string }) {
  const findings = advice.map((piece): Finding => {
    const { finding, remedy } = describeAdvice(piece);
    const [event] = 'events' in piece ? piece.events : [];
    const places = event && <Place href={eventHref(event)}>See {describeEventPlace(event, session)}</Place>;
    return { key: finding, usd: piece.usd, text: finding, remedy, places };
  });
  return <Findings title="What you could save" findings={findings} ifNone="The logs show nothing to save." />;
}

/** Shows the breaks of the cache in a period, by their cause. */
export function CausesPanel({ causes }: { causes: CacheCauses['causes'] }) {
  const findings = causes.map((sum): Finding => {
    const { cause, source, breaks, worstSession, worstTitle } = sum;
    const { what } = explainBreak({ cause, position: null });
    const from = source.startsWith('plugin:') ? ` (${oneLine(source)})` : '';
    const worst = oneLine(worstTitle, MAX_TITLE_WIDTH) || worstSession;
    return {
      key: `${cause} ${source}`,
      usd: sum.usd,
      text: `${counted(breaks, 'break')}: ${what}${from}. Lost: ${describeLoss(sum)}.`,
      remedy: ADVICE[cause],
      places: (
        <span>
          Most was lost in <Place href={`${sessionHref(worstSession)}/cache`}>{worst}</Place>
        </span>
      ),
    };
  });
  return <Findings title="What broke the cache" findings={findings} ifNone="Nothing broke the cache." />;
}

/** Lists the marks of a session's chart, in order of time. */
export function MarksPanel({ chart, session }: { chart: ContextSeries; session: string }) {
  const href = sessionHref(session);
  const breaks = chart.breaks.map((cacheBreak) => {
    const { request, seq, usd, advice } = cacheBreak;
    const text = `Request ${request}: ${explainBreak(cacheBreak).what}. It lost ${describeLoss(cacheBreak)}.`;
    const places = (
      <>
        <Place href={`${href}/request/${request}/diff`}>Changes in request {request}</Place>
        <Place href={eventHref({ session, seq })}>Event {seq}</Place>
      </>
    );
    return { request, key: `break ${request}`, usd, text, remedy: advice, places };
  });
  const compactions = chart.compactions.map(({ seq, afterRequest }) => ({
    request: afterRequest + 0.5,
    key: `compaction ${seq}`,
    text: `After request ${afterRequest}, a summary took the place of the older history.`,
    places: <Place href={eventHref({ session, seq })}>Compaction at event {seq}</Place>,
  }));

  const findings = [...breaks, ...compactions].sort((a, b) => a.request - b.request);
  return (
    <Findings
      title="Breaks and compactions"
      findings={findings}
      ifNone="Nothing broke the cache, and nothing was compacted."
    />
  );
}

/** A remedy is given once, with the first finding that has it. */
function Findings({ title, findings, ifNone }: { title: string; findings: Finding[]; ifNone: string }) {
  const { shown, moreButton } = useShortened(findings, SHOWN_FINDINGS);
  const firstWith = (remedy: string) => shown.find((finding) => finding.remedy === remedy)?.key;

  return (
    <Panel title={title}>
      {findings.length === 0 && <p className="quiet">{ifNone}</p>}
      <ul className="usage-findings">
        {shown.map(({ key, usd, text, remedy, places }) => (
          <li key={key}>
            <div>
              <p>{text}</p>
              {remedy && firstWith(remedy) === key && <p className="quiet">{remedy}</p>}
              {places && <p className="places">{places}</p>}
            </div>
            {usd !== undefined && <b>{cost(usd)}</b>}
          </li>
        ))}
      </ul>
      {moreButton}
    </Panel>
  );
}
