import { useContext, useMemo } from 'react';
import { useLocation } from 'wouter';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { explainBreak } from '../../src/frontends/views/reports/cache.js';
import { oneLine } from '../../src/frontends/views/text.js';
import type { ContextPoint, ContextSeries } from '../../src/projections/context/series.js';
import { axisCount, cssShare, money, shortCount } from './amounts.js';
import { type ContextShapes, toShapes } from './context-shapes.js';
import { bandClass, Legend, Plot } from './parts.js';
import { IsInApp, Place, sessionHref } from './place.js';
import { useCursor } from './use-cursor.js';

const MAX_TICKS = 7;
const TIME = new Intl.DateTimeFormat('en', { dateStyle: 'medium', timeStyle: 'short' });

interface ChartProps {
  chart: ContextSeries;
  session: string;
  /** The cursor starts on the first request since this ISO time, or else on the last. */
  startTime?: string;
}

/** Draws the context of each request, stacked by source, with the breaks of the cache and the compactions. */
export function ContextChart({ chart, session, startTime }: ChartProps) {
  const { points, sources } = chart;
  const shapes = useMemo(() => toShapes(chart), [chart]);
  const isInApp = useContext(IsInApp);
  const [, navigate] = useLocation();
  const requestHref = (index: number) => `${sessionHref(session)}/request/${points[index]?.request}`;

  const firstSince = startTime ? points.findIndex(({ time }) => time >= startTime) : -1;
  const cursor = useCursor({
    count: points.length,
    start: firstSince < 0 ? points.length - 1 : firstSince,
    onEnter: (index) => isInApp && navigate(requestHref(index)),
  });
  const point = points[cursor.index];
  if (!point) return null;

  const summary = describePoint(point, chart);
  const legend = sources.map((key, band) => ({
    key,
    name: oneLine(key.replace(/^plugin:/, '')),
    amount: shortCount(point.stack[band] ?? 0),
  }));
  return (
    <>
      <Plot heights={[shapes.top, shapes.top / 2, 0].map(axisCount)} ticks={ticksOf(points)}>
        {/* biome-ignore lint/a11y/useAriaPropsSupportedByRole: the cursor's props make this a slider. */}
        <div
          {...cursor.props}
          className="area"
          aria-label="Requests"
          aria-valuetext={`Request ${point.request}: ${summary}`}
        >
          <Shapes shapes={shapes} sources={sources} width={points.length} />
          <i className="cursor" style={{ left: cssShare((cursor.index + 0.5) / points.length) }} />
        </div>
      </Plot>
      <p className="usage-readout tall">
        <b>
          <Place href={requestHref(cursor.index)}>Request {point.request}</Place>
        </b>{' '}
        <time dateTime={point.time}>{TIME.format(new Date(point.time))}</time>
        <small>Pick a request with a click or ← →{isInApp && '. Enter opens it'}</small>
        <span>{summary}</span>
      </p>
      <Legend bands={legend} />
    </>
  );
}

/** Says what the marks in the chart mean. */
export function MarkLegend() {
  return (
    <small className="usage-marks">
      <i className="mark-break" /> Cache break <i className="mark-compaction" /> Compaction
    </small>
  );
}

function Shapes({ shapes, sources, width }: { shapes: ContextShapes; sources: string[]; width: number }) {
  const bands = sources.map((key, band) => (
    <path key={key} className={bandClass(key, band)} d={shapes.outlines[band]} />
  ));
  const marks = (className: string, places: number[]) =>
    places.map((place) => <i key={place} className={className} style={{ left: cssShare(place) }} />);

  return (
    <>
      <svg viewBox={`0 0 ${width} ${shapes.top}`} preserveAspectRatio="none" aria-hidden="true">
        {bands.toReversed()}
      </svg>
      {marks('mark-compaction', shapes.compactions)}
      {marks('mark-break', shapes.breaks)}
    </>
  );
}

function describePoint({ request, tokens, cachedTokens, usd }: ContextPoint, { breaks }: ContextSeries): string {
  const price = usd === null ? 'price unknown' : money(usd);
  const bill = `${formatCount(tokens)} tokens, ${percent(cachedTokens / (tokens || 1))} from the cache, ${price}.`;
  const cacheBreak = breaks.find((candidate) => candidate.request === request);
  return cacheBreak ? `${bill} The cache broke: ${explainBreak(cacheBreak).what}.` : bill;
}

function ticksOf(points: ContextPoint[]) {
  const stride = Math.ceil(points.length / MAX_TICKS);
  return points.flatMap(({ request }, index) =>
    index % stride === 0 ? { at: (index + 0.5) / points.length, label: formatCount(request) } : [],
  );
}
