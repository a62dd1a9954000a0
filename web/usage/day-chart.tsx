import { useMemo } from 'react';
import { counted } from '../../src/events/texts.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { groupBy, type Spending, sumSpending } from '../../src/projections/selectors/cost-report.js';
import { axisTop, cssShare } from './amounts.js';
import { axisDay, type DaySpan, describeSpan, isWithin, splitSpan, type Unit } from './days.js';
import { bandClass, Legend, Plot } from './parts.js';
import { type Filtering, largestFirst, type Measure, projectName, type UsageRow } from './spending.js';
import { useCursor } from './use-cursor.js';

const MAX_BANDS = 6;
const MAX_TICKS = 7;
const OTHERS = '(others)';

/** What is charted, and how. */
interface Charted {
  rows: UsageRow[];
  span: DaySpan;
  measure: Measure;
  stackedBy: 'model' | 'project';
}

interface Bar extends DaySpan {
  total: Spending;
  /** One for each band. */
  parts: Spending[];
}

/** Draws a stacked bar for each day. A long period has weeks or months, and picking one of those zooms to its days. */
export function DayChart({ rows, span, measure, stackedBy, filter, onFilter }: Charted & Filtering) {
  const { from, to } = span;
  const { unit, bands, bars } = useMemo(
    () => stackBars({ rows, span: { from, to }, measure, stackedBy }),
    [rows, from, to, measure, stackedBy],
  );

  function pick(index: number): void {
    const bar = bars[index];
    if (unit !== 'day') onFilter({ from: bar?.from, to: bar?.to, day: undefined });
    else onFilter({ day: bar?.from === filter.day ? undefined : bar?.from });
  }

  const start = bars.findLastIndex((bar) => (filter.day ? isWithin(filter.day, bar) : bar.total.usage.requests > 0));
  const cursor = useCursor({ count: bars.length, start, onEnter: pick, onClick: pick });
  const current = bars[cursor.index];
  if (!current) return null;

  const top = axisTop(Math.max(...bars.map(({ total }) => measure.of(total))));
  const summary = `${measure.describe(current.total)} in ${counted(current.total.usage.requests, 'request')}`;
  const legend = current.parts.map((part, index) => {
    const key = bands[index] ?? '';
    return { key, name: stackedBy === 'project' ? projectName(key) : oneLine(key), amount: measure.describe(part) };
  });

  return (
    <>
      <Plot heights={[top, top / 2, 0].map(measure.forAxis)} ticks={ticksOf(bars, unit)}>
        {/* biome-ignore lint/a11y/useAriaPropsSupportedByRole: the cursor's props make this a slider. */}
        <div
          {...cursor.props}
          className="area bars"
          aria-label="Days"
          aria-valuetext={`${describeSpan(current)}: ${summary}`}
        >
          {bars.map((bar) => (
            <div key={bar.from} data-current={bar === current} data-faded={!!filter.day && !isWithin(filter.day, bar)}>
              <Stack bands={bands} shares={bar.parts.map((part) => measure.of(part) / top)} />
            </div>
          ))}
        </div>
      </Plot>
      <p className="usage-readout">
        <b>{describeSpan(current)}</b> <span>{summary}</span>
        <small>Pick a {unit} with a click, or with ← → and Enter</small>
      </p>
      <Legend bands={legend} />
    </>
  );
}

function Stack({ bands, shares }: { bands: string[]; shares: number[] }) {
  return bands.map((band, index) => (
    <i key={band} className={bandClass(band, index)} style={{ height: cssShare(shares[index] ?? 0) }} />
  ));
}

function stackBars({ rows, span, measure, stackedBy }: Charted): { unit: Unit; bands: string[]; bars: Bar[] } {
  const keys = largestFirst(rows, stackedBy, measure).map(({ id }) => id);
  const bands = keys.length > MAX_BANDS ? [...keys.slice(0, MAX_BANDS), OTHERS] : keys;
  const bandOf = (row: UsageRow) => (bands.includes(row[stackedBy]) ? row[stackedBy] : OTHERS);

  const { unit, parts } = splitSpan(span);
  const bars = parts.map((days) => {
    const ofBar = rows.filter(({ day }) => isWithin(day, days));
    return { ...days, total: sumSpending(ofBar), parts: [...groupBy(ofBar, bandOf, bands).values()].map(sumSpending) };
  });
  return { unit, bands, bars };
}

function ticksOf(bars: Bar[], unit: Unit) {
  const stride = Math.ceil(bars.length / MAX_TICKS);
  return bars
    .map(({ from }, index) => ({ at: (index + 0.5) / bars.length, label: axisDay(from, unit) }))
    .filter((_, index) => index % stride === 0);
}
