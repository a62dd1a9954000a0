import { Option } from 'commander';
import type { Costs } from '../../../../archive/spending.js';
import { groupingTag, tagValue } from '../../../../events/tags.js';
import type { CostOptions } from '../../../../runtime/methods/spending-methods.js';
import { costLines } from '../../../views/reports/cost.js';
import { oneLine } from '../../../views/text.js';
import { JSON_FLAG, type JsonFlag, SESSION } from '../../arguments.js';
import type { CommandDefinition } from '../../command.js';
import { reportProblems } from '../../output/problems.js';
import { print, printJson, show } from '../../output/terminal.js';
import { type PeriodFlags, parseSince, readPeriod, SINCE_HELP, TIME_ZONE_FLAG } from '../../since.js';
import { groupingParser, TagOption } from '../../tag-flag.js';
import { withPricedArchive } from '../../with-archive.js';

export const costCommand: CommandDefinition = {
  name: 'cost',
  description: 'show what was spent, by session, model and day',
  declare: (command) =>
    command
      .argument('[session]', `${SESSION} (default: all)`)
      .option(...JSON_FLAG)
      .option('--since <when>', SINCE_HELP, parseSince)
      .addOption(new TagOption('only the sessions with this tag'))
      .option('--by <what>', 'sum by project or by tag:<name>, in place of by session', groupingParser('project'))
      .option('--as <model>', 'price the same tokens at this <provider>/<id>')
      .option(...TIME_ZONE_FLAG)
      .addOption(new Option('--csv', 'print a row for each day, session and model').conflicts('json')),
  action: showCost,
};

interface CostFlags extends JsonFlag, PeriodFlags, Omit<CostOptions, 'since'> {
  csv?: boolean;
}

type CostRow = Costs['rows'][number];
type Columns = Record<string, (row: CostRow) => string | number | null>;

/** A year of work has thousands. */
const LISTED_SESSIONS = 100;

/** A spreadsheet would run a text that begins like this as a formula. */
const FORMULA_START = /^[=+\-@]/;

const CSV_COLUMNS: Columns = {
  day: (row) => row.day,
  session: (row) => row.session,
  model: (row) => row.model,
  requests: (row) => row.usage.requests,
  uncachedInput: (row) => row.usage.uncachedInput,
  cacheRead: (row) => row.usage.cacheRead,
  cacheWrite: (row) => row.usage.cacheWrite,
  output: (row) => row.usage.output,
  usd: (row) => row.usage.usd,
  savedUsd: (row) => row.savedUsd,
  wastedTokens: (row) => row.wastedTokens,
  wastedUsd: (row) => row.wastedUsd,
  isWasteEstimated: (row) => Number(row.isWasteEstimated),
};

function showCost(session: string | undefined, flags: CostFlags): Promise<number> {
  const { json, csv, tags, by, as } = flags;
  const isWholeStoreTable = !session && !json && !csv && !by;
  const options = { ...readPeriod(flags), tags, by, as, listed: isWholeStoreTable ? LISTED_SESSIONS : undefined };

  return withPricedArchive(async (archive) => {
    const costs = await archive.cost(session, options);
    if (json) printJson(costs);
    else if (csv) print(toCsv(costs, groupingTag(by)));
    else show(costLines(costs, options));
    return reportProblems(costs.problems);
  });
}

function toCsv({ rows, sessions, projects }: Costs, tag: string | undefined): string {
  const sessionsById = new Map(sessions.map((session) => [session.id, session]));
  const columns = { ...CSV_COLUMNS };
  if (projects) columns.project = (row) => sessionsById.get(row.session)?.project ?? '';
  if (tag) columns[`tag:${tag}`] = (row) => tagValue(sessionsById.get(row.session)?.tags, tag);

  const records = rows.map((row) => Object.values(columns).map((column) => csvCell(column(row))));
  return [Object.keys(columns), ...records].map((cells) => cells.join(',')).join('\n');
}

/** An unknown amount is a word, because a spreadsheet would add an empty cell up as zero. */
function csvCell(value: string | number | null): string {
  if (typeof value === 'number') return Number.isInteger(value) ? String(value) : value.toFixed(8);

  const text = oneLine(value ?? 'unknown');
  const inert = FORMULA_START.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}
