import { useState } from 'react';
import type { ProfilePicture } from '../../src/archive/pictures/pictures.js';
import { formatCount, percent } from '../../src/frontends/views/layout.js';
import { describeItem } from '../../src/frontends/views/reports/context.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { isMessage } from '../../src/projections/context/item.js';
import type { Paid } from '../../src/projections/context/paid.js';
import type { ContextItem, ContextRow, Grouping } from '../../src/projections/context/profile.js';
import { cost, shortCount } from './amounts.js';
import { Choice, Panel, type ShareRow, ShareTable } from './parts.js';
import { describeEventPlace, eventHref, Place } from './place.js';

const HEADINGS: Record<Grouping, string> = { source: 'Source', tool: 'Tool', file: 'File', project: 'Project' };

/** Shows the rows of a profile. Each leads to the event that holds its dearest item. */
export function RowsPanel({ profile, firstBy = 'source' }: { profile: ProfilePicture; firstBy?: Grouping }) {
  const { rowsBy, total, isEstimate } = profile;
  const [by, setBy] = useState(firstBy in rowsBy ? firstBy : 'source');
  const options = (Object.keys(rowsBy) as Grouping[]).map((key): [Grouping, string] => [key, HEADINGS[key]]);
  const rows = rowsBy[by] ?? [];

  function toRow(row: ContextRow): ShareRow {
    const { key, events, tokens, cachedTokens, usd, knownUsd } = row;
    return {
      key,
      name: events[0] ? <Place href={eventHref(events[0])}>{oneLine(key)}</Place> : oneLine(key),
      share: shareOf(row, total),
      cells: [
        percent(shareOf(row, total)),
        percent(cachedTokens / (tokens || 1)),
        shortCount(tokens),
        cost(usd, knownUsd),
      ],
    };
  }

  return (
    <Panel title="Where the input went" tools={<Choice label="Rows" options={options} value={by} onChange={setBy} />}>
      <ShareTable key={by} columns={[HEADINGS[by], 'Share', 'Cached', 'Tokens', 'Cost']} items={rows} toRow={toRow} />
      {isEstimate && (
        <p className="quiet">
          Imported sessions are estimated from their transcripts. The totals are as billed, and what a transcript lacks
          has its own row.
        </p>
      )}
    </Panel>
  );
}

/** Shows the single things that cost the most. Over many sessions only messages count, or one prompt would fill the list. */
export function DearestPanel({ profile, session }: { profile: ProfilePicture; session?: string }) {
  const items = profile.items.filter((item) => item.tokens > 0 && (session || isMessage(item)));

  function toRow(item: ContextItem): ShareRow {
    const { tokens, requests, usd, knownUsd } = item;
    return {
      key: String(items.indexOf(item)),
      name: <Place href={eventHref(item)}>{describeItem(item)}</Place>,
      note: `${shortCount(tokens / requests)} tokens · ${describeEventPlace(item, session)}`,
      share: shareOf(item, items[0] ?? item),
      cells: [`×${formatCount(requests)}`, cost(usd, knownUsd)],
    };
  }

  return (
    <Panel title="The dearest things">
      <ShareTable columns={['Thing', 'Paid', 'Cost']} items={items} toRow={toRow} length={6} />
    </Panel>
  );
}

/** A share is of the cost, or of the tokens where a price is missing. */
function shareOf(part: Paid, whole: Paid): number {
  return Math.min(1, whole.usd ? part.knownUsd / whole.usd : part.tokens / (whole.tokens || 1));
}
