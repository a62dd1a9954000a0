import type { UsagePicture } from '../../src/archive/pictures/pictures.js';
import { type Tags, tagValue } from '../../src/events/tags.js';
import { totalInputTokens } from '../../src/events/usage.js';
import { oneLine } from '../../src/frontends/views/text.js';
import { type Group, type Spending, sumBy } from '../../src/projections/selectors/cost-report.js';
import { axisCount, cost, shortCount } from './amounts.js';
import { isWithin } from './days.js';

/** What one session spent on one model in one day. */
export type UsageRow = UsagePicture['rows'][number] & { project: string; tags?: Tags };

/** The members of a filter. `from` and `to` are the days that the chart is zoomed to. A `tag` is `name=value`. */
export const FILTER_KEYS = ['from', 'to', 'day', 'project', 'model', 'tag'] as const;

/** The part of a period that the user has picked. */
export type Filter = Partial<Record<(typeof FILTER_KEYS)[number], string>>;

/** A filter, and the way to change some of its members. */
export interface Filtering {
  filter: Filter;
  onFilter(change: Filter): void;
}

/** What the bars measure. */
export interface Measure {
  of(spending: Spending): number;
  describe(spending: Spending): string;
  forAxis(amount: number): string;
}

const allTokens = ({ usage }: Spending) => totalInputTokens(usage) + usage.output;

/** Writes what something cost, as far as that is known. */
export const costOf = ({ usage, knownUsd }: Spending): string => cost(usage.usd, knownUsd);

export const MEASURES = {
  cost: { of: ({ knownUsd }) => knownUsd, describe: costOf, forAxis: (usd) => `$${axisCount(usd)}` },
  tokens: { of: allTokens, describe: (spending) => shortCount(allTokens(spending)), forAxis: axisCount },
} satisfies Record<string, Measure>;

const NO_PROJECT = '(no project)';

/** Gives each row its project and its tags. */
export const withProjects = ({ rows, sessions }: UsagePicture): UsageRow[] =>
  rows.map((row) => ({
    ...row,
    project: sessions[row.session]?.project || NO_PROJECT,
    tags: sessions[row.session]?.tags,
  }));

/** The rows that a filter lets through. */
export function applyFilter(rows: UsageRow[], { from, to, day, project, model, tag }: Filter): UsageRow[] {
  const fits = (wanted: string | undefined, value: string) => wanted === undefined || wanted === value;
  const isInSpan = (row: UsageRow) => !from || !to || isWithin(row.day, { from, to });
  const hasTag = (row: UsageRow) => !tag || tagOf(row, tag.replace(/=.*/s, '')) === tag;
  return rows.filter(
    (row) => isInSpan(row) && fits(day, row.day) && fits(project, row.project) && fits(model, row.model) && hasTag(row),
  );
}

/** A row's tag of this name, as `name=value`. The value is empty if the row's session lacks the tag. */
export const tagOf = (row: UsageRow, name: string): string => `${name}=${tagValue(row.tags, name)}`;

/** Sums rows by one of their members or by another key, the largest first. */
export function largestFirst(
  rows: UsageRow[],
  by: 'session' | 'project' | 'model' | ((row: UsageRow) => string),
  measure: Measure,
): Group[] {
  return sumBy(rows, typeof by === 'string' ? (row) => row[by] : by).sort(
    (a, b) => measure.of(b) - measure.of(a) || allTokens(b) - allTokens(a),
  );
}

/** The last part of a folder's path. */
export const projectName = (folder: string): string => oneLine(folder.split(/[\\/]/).findLast(Boolean) ?? folder);
