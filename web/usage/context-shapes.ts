import type { ContextPoint, ContextSeries } from '../../src/projections/context/series.js';
import { axisTop, sum } from './amounts.js';

/** A longer session has several requests in a column. */
const MAX_COLUMNS = 500;
/** Marks that would lie closer than one in this many parts of the width are drawn as one. */
const MAX_MARKS = 120;

/** What the context chart draws. Each `x` is the index of a point, and each height a number of tokens. */
export interface ContextShapes {
  top: number;
  /** An SVG path for each source. Each reaches down to the foot, so the last must be drawn first. */
  outlines: string[];
  /** The places of the marks, from 0 to 1. */
  breaks: number[];
  compactions: number[];
}

/** Works out the shapes of a chart. The work that a browser then has does not grow with the session. */
export function toShapes({ points, sources, breaks, compactions }: ContextSeries): ContextShapes {
  const columns = toColumns(points);
  const top = axisTop(Math.max(...columns.map(({ point }) => point.tokens)));

  const outlines = sources.map((_, band) => {
    const stairs = columns.map(({ point, end }) => `V${top - sum(point.stack.slice(0, band + 1))}H${end}`);
    return `M0 ${top}${stairs.join('')}V${top}Z`;
  });

  const broken = new Set(breaks.map(({ request }) => request));
  const breakXs = points.flatMap(({ request }, index) => (broken.has(request) ? index + 0.5 : []));
  const compactionXs = compactions.map(
    ({ afterRequest }) => points.findLastIndex(({ request }) => request <= afterRequest) + 1,
  );
  return { top, outlines, breaks: thinOut(breakXs, points.length), compactions: thinOut(compactionXs, points.length) };
}

/** A column shows the largest of its requests, so that no peak is lost. */
function toColumns(points: ContextPoint[]): { point: ContextPoint; end: number }[] {
  const width = Math.ceil(points.length / MAX_COLUMNS);
  return Array.from({ length: Math.ceil(points.length / width) }, (_, column) => {
    const end = Math.min(points.length, (column + 1) * width);
    const point = points.slice(column * width, end).reduce((a, b) => (b.tokens > a.tokens ? b : a));
    return { point, end };
  });
}

function thinOut(xs: number[], width: number): number[] {
  const places = xs.map((x) => x / width);
  return [...new Map(places.map((place) => [Math.round(place * MAX_MARKS), place])).values()];
}
