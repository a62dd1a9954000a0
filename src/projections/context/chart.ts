import type { ContextPoint, ContextSeries } from './series.js';

/** A chart has few enough bands to tell their colours apart. */
const MAX_SOURCES = 8;
const OTHER_SOURCES = '(other sources)';

/**
 * Cuts a series down to what a chart shows: the steps since some ISO time, stacked by the largest sources and one band
 * for the rest. A side request has a context of its own, and is drawn only in a session that has no steps.
 */
export function toChart(series: ContextSeries, since = ''): ContextSeries {
  const inPeriod = series.points.filter(({ time }) => time >= since);
  const steps = inPeriod.filter(({ isStep }) => isStep);
  const points = steps.length > 0 ? steps : inPeriod;
  const firstRequest = points[0]?.request ?? Infinity;

  const { named, others } = chooseColumns(series.sources, points);
  const restack = ({ stack }: ContextPoint) => {
    const bands = named.map((column) => stack[column] ?? 0);
    return others.length > 0 ? [...bands, sum(others.map((column) => stack[column] ?? 0))] : bands;
  };
  const names = named.map((column) => series.sources[column] ?? '');

  return {
    sources: others.length > 0 ? [...names, OTHER_SOURCES] : names,
    points: points.map((point) => ({ ...point, stack: restack(point) })),
    breaks: series.breaks.filter(({ request }) => request >= firstRequest),
    compactions: series.compactions.filter(({ time }) => time >= since),
  };
}

/** The named sources keep the order in which they first appear, so that what every request has lies at the bottom. */
function chooseColumns(sources: string[], points: ContextPoint[]): { named: number[]; others: number[] } {
  const largestFirst = sources
    .map((_, column) => ({ column, tokens: sum(points.map(({ stack }) => stack[column] ?? 0)) }))
    .filter(({ tokens }) => tokens > 0)
    .sort((a, b) => b.tokens - a.tokens)
    .map(({ column }) => column);
  return { named: largestFirst.slice(0, MAX_SOURCES).sort((a, b) => a - b), others: largestFirst.slice(MAX_SOURCES) };
}

const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
