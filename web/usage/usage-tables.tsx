import { useState } from 'react';
import type { UsagePicture } from '../../src/archive/pictures/pictures.js';
import { totalInputTokens } from '../../src/events/usage.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { oneLine } from '../../src/frontends/views/text.js';
import type { Group } from '../../src/projections/selectors/cost-report.js';
import { Choice, Panel, type ShareRow, ShareTable } from './parts.js';
import { Place, sessionHref } from './place.js';
import {
  costOf,
  type Filtering,
  largestFirst,
  MEASURES,
  type Measure,
  projectName,
  tagOf,
  type UsageRow,
} from './spending.js';

const MAX_TITLE_WIDTH = 100;
const COLUMNS = ['Requests', 'Cached', 'Tokens', 'Cost'];

interface TableProps {
  rows: UsageRow[];
  measure: Measure;
}

/** Lists the projects or the models. Pressing one narrows the page to it. */
export function GroupTable({
  by,
  rows,
  measure,
  filter,
  onFilter,
}: { by: 'project' | 'model' } & TableProps & Filtering) {
  const groups = largestFirst(rows, by, measure);
  const heading = by === 'project' ? 'Project' : 'Model';

  function toRow(group: Group): ShareRow {
    const isPicked = filter[by] === group.id;
    const name = by === 'project' ? projectName(group.id) : oneLine(group.id);
    return {
      ...numbersOf(group, groups, measure),
      name: (
        <button
          type="button"
          aria-pressed={isPicked}
          onClick={() => onFilter({ [by]: isPicked ? undefined : group.id })}
        >
          {name}
        </button>
      ),
      note: name !== group.id && oneLine(group.id),
    };
  }

  return (
    <Panel title={`${heading}s`}>
      <ShareTable columns={[heading, ...COLUMNS]} items={groups} toRow={toRow} length={5} />
    </Panel>
  );
}

/** Lists the values of one tag, if any session has tags. Pressing a value narrows the page to it. */
export function TagTable({ rows, measure, filter, onFilter }: TableProps & Filtering) {
  const [chosen, setChosen] = useState(filter.tag?.replace(/=.*/s, ''));
  const names = [...new Set(rows.flatMap(({ tags = {} }) => Object.keys(tags)))].sort();
  const name = names.find((one) => one === chosen) ?? names[0];
  if (!name) return null;

  const groups = largestFirst(rows, (row) => tagOf(row, name), measure);

  function toRow(group: Group): ShareRow {
    const isPicked = filter.tag === group.id;
    const value = group.id.slice(group.id.indexOf('=') + 1);
    return {
      ...numbersOf(group, groups, measure),
      name: (
        <button
          type="button"
          aria-pressed={isPicked}
          onClick={() => onFilter({ tag: isPicked ? undefined : group.id })}
        >
          {oneLine(value) || '(none)'}
        </button>
      ),
    };
  }

  const options = names.map((one): [string, string] => [one, one]);
  const tools = names.length > 1 && <Choice label="Tag" value={name} onChange={setChosen} options={options} />;
  return (
    <Panel title="Tags" tools={tools}>
      <ShareTable columns={[name, ...COLUMNS]} items={groups} toRow={toRow} length={5} />
    </Panel>
  );
}

/** Lists the sessions, the dearest first. Each leads to its chart, which opens at `day`. */
export function SessionTable({
  rows,
  measure,
  labels,
  day,
}: TableProps & { labels: UsagePicture['sessions']; day?: string }) {
  const sessions = largestFirst(rows, 'session', measure);

  function toRow(session: Group): ShareRow {
    const { title = '', project = '' } = labels[session.id] ?? {};
    const href = `${sessionHref(session.id)}/context${day ? `?day=${day}` : ''}`;
    return {
      ...numbersOf(session, sessions, measure),
      name: <Place href={href}>{oneLine(title, MAX_TITLE_WIDTH) || 'Untitled'}</Place>,
      note: [projectName(project), session.id].filter(Boolean).join(' · '),
    };
  }

  return (
    <Panel title="Sessions" tools={<small>{formatCount(sessions.length)} in all</small>}>
      {sessions.length === 0 && <p className="quiet">Nothing was billed for what you have picked.</p>}
      {sessions.length > 0 && <ShareTable columns={['Session', ...COLUMNS]} items={sessions} toRow={toRow} />}
    </Panel>
  );
}

function numbersOf(group: Group, [largest = group]: Group[], measure: Measure) {
  const { usage } = group;
  const cached = percent(usage.cacheRead / (totalInputTokens(usage) || 1));
  return {
    key: group.id,
    share: measure.of(group) / measure.of(largest),
    cells: [formatCount(usage.requests), cached, MEASURES.tokens.describe(group), costOf(group)],
  };
}
