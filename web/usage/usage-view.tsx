import { useMemo, useState } from 'react';
import type { UsagePicture } from '../../src/archive/pictures/pictures.js';
import { totalInputTokens } from '../../src/events/usage.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { sumSpending } from '../../src/projections/selectors/cost-report.js';
import { Figures } from '../components/figures.js';
import { cost, shortCount } from './amounts.js';
import { DayChart } from './day-chart.js';
import { type DaySpan, describeSpan } from './days.js';
import { Choice, Panel, Problems } from './parts.js';
import {
  applyFilter,
  costOf,
  type Filter,
  type Filtering,
  MEASURES,
  projectName,
  type UsageRow,
  withProjects,
} from './spending.js';
import { GroupTable, SessionTable, TagTable } from './usage-tables.js';

/** Shows what a period cost: by day, project, model, tag and session. Each but the last narrows the others. */
export function UsageView({ usage, today, filter, onFilter }: { usage: UsagePicture; today?: string } & Filtering) {
  const allRows = useMemo(() => withProjects(usage), [usage]);
  const hasPrices = allRows.some(({ knownUsd }) => knownUsd > 0);
  const [pickedMeasure, setMeasure] = useState<keyof typeof MEASURES>('cost');
  const [stackedBy, setStackedBy] = useState<'model' | 'project'>('model');
  const measure = MEASURES[hasPrices ? pickedMeasure : 'tokens'];

  const { from, to, project, model, tag } = filter;
  const charted = useMemo(
    () => applyFilter(allRows, { from, to, project, model, tag }),
    [allRows, from, to, project, model, tag],
  );
  const rows = applyFilter(charted, filter);
  const span = from && to ? { from, to } : wholeSpan(usage, today);
  const shared = { measure, filter, onFilter };

  const tools = (
    <>
      <Choice
        label="Colours"
        value={stackedBy}
        onChange={setStackedBy}
        options={[
          ['model', 'By model'],
          ['project', 'By project'],
        ]}
      />
      {hasPrices && (
        <Choice
          label="Measure"
          value={pickedMeasure}
          onChange={setMeasure}
          options={[
            ['cost', 'Cost'],
            ['tokens', 'Tokens'],
          ]}
        />
      )}
    </>
  );

  return (
    <>
      <Totals rows={rows} />
      <Problems problems={usage.problems} />
      <MissingPrices rows={rows} />
      <Panel title={measure === MEASURES.cost ? 'Cost over time' : 'Tokens over time'} tools={tools}>
        <DayChart {...shared} rows={charted} span={span} stackedBy={stackedBy} />
      </Panel>
      <Picked span={span} timeZone={usage.timeZone} filter={filter} onFilter={onFilter} />
      <div className="usage-pair">
        <GroupTable {...shared} by="project" rows={applyFilter(allRows, { ...filter, project: undefined })} />
        <GroupTable {...shared} by="model" rows={applyFilter(allRows, { ...filter, model: undefined })} />
      </div>
      <TagTable {...shared} rows={applyFilter(allRows, { ...filter, tag: undefined })} />
      <SessionTable rows={rows} labels={usage.sessions} measure={measure} day={filter.day ?? from} />
    </>
  );
}

/** The rows are in order of day. One may lie after today, if another machine's clock wrote it. */
function wholeSpan({ firstDay, rows }: UsagePicture, today = ''): DaySpan {
  const lastDay = rows.at(-1)?.day ?? today;
  return { from: firstDay ?? rows[0]?.day ?? today, to: lastDay > today ? lastDay : today };
}

function Totals({ rows }: { rows: UsageRow[] }) {
  const total = sumSpending(rows);
  const input = totalInputTokens(total.usage);
  const sumOfKnown = (amountOf: (row: UsageRow) => number | null) =>
    rows.reduce((sum, row) => sum + (amountOf(row) ?? 0), 0);
  const wasted = cost(
    total.wastedUsd,
    sumOfKnown(({ wastedUsd }) => wastedUsd),
  );

  const values = {
    Cost: costOf(total),
    Requests: formatCount(total.usage.requests),
    'Tokens in': shortCount(input),
    'Tokens out': shortCount(total.usage.output),
    'From the cache': percent(total.usage.cacheRead / (input || 1)),
    'Saved by caching': cost(
      total.savedUsd,
      sumOfKnown(({ savedUsd }) => savedUsd),
    ),
    'Wasted by breaks': total.isWasteEstimated && total.wastedUsd ? `~${wasted}` : wasted,
  };
  return <Figures values={values} />;
}

function MissingPrices({ rows }: { rows: UsageRow[] }) {
  const models = new Set(rows.filter(({ usage }) => usage.usd === null).map(({ model }) => oneLine(model)));
  if (models.size === 0) return null;
  return (
    <p className="note">
      No price or no token count is known for some requests to {[...models].join(', ')}, so the costs leave those out. A
      price can be set under <code>models</code> in config.yaml.
    </p>
  );
}

/** Says what the tables cover, with a button to take back each pick. */
function Picked({ span, timeZone, filter, onFilter }: { span: DaySpan; timeZone: string } & Filtering) {
  const { from, day, project, model, tag } = filter;
  const picks: [name: string | undefined, undo: Filter][] = [
    [from && describeSpan(span), { from: undefined, to: undefined, day: undefined }],
    [day && describeSpan({ from: day, to: day }), { day: undefined }],
    [project && projectName(project), { project: undefined }],
    [model && oneLine(model), { model: undefined }],
    [tag && oneLine(tag), { tag: undefined }],
  ];
  const made = picks.filter(([name]) => name);

  return (
    <div className="usage-picks" tabIndex={-1}>
      {made.length > 0 ? 'Only' : `${describeSpan(span)}.`}
      {made.map(([name, undo]) => (
        <button
          key={Object.keys(undo).join()}
          type="button"
          aria-label={`Show more than ${name}`}
          onClick={({ currentTarget }) => {
            // The button is about to go, and the focus would go with it.
            currentTarget.parentElement?.focus();
            onFilter(undo);
          }}
        >
          <span>{name}</span> ✕
        </button>
      ))}
      <small>Days are in {timeZone}</small>
    </div>
  );
}
