import { groupingTag } from '../../../events/tags.js';
import { counted } from '../../../events/texts.js';
import { totalInputTokens } from '../../../events/usage.js';
import type { CostReport, Group, LabelledCostReport, Spending } from '../../../projections/selectors/cost-report.js';
import { costCell, describeSince, dollars, sumCell } from '../describe.js';
import { bar, formatCount, headerRow, type Line, numberCell, percent, styled, table } from '../layout.js';
import { oneLine } from '../text.js';

const SPENDING_COLUMNS = [' REQUESTS', ' BILLED IN', ' CACHED', ' OUT', ' COST', ' SAVED', ' WASTED'];

const LABEL_WIDTH = 28;

/** What was asked, as far as the layout says it. */
interface CostQuestion {
  since?: Date;
  by?: string;
  as?: string;
  timeZone?: string;
  /** How many of the newest sessions to list. The default is all. */
  listed?: number;
}

/** Lays out the cost report: tables by session, project or tag, by model and by day, and then the totals. */
export function costLines(report: LabelledCostReport, question: CostQuestion = {}): Line[] {
  const { since, as } = question;
  if (report.days.length === 0) {
    return [`No request has been billed${describeSince(since)}.`, ...copiesLines(report)];
  }
  return [
    ...spendingTables(report, question),
    '',
    totalsLine(report),
    ...(as ? [styled('yellow', oneLine(`All amounts are what the same tokens would cost at ${as}.`))] : []),
    ...copiesLines(report),
    ...missingPriceLines(report),
  ];
}

/** Says how much money breaks of the cache wasted. A `~` marks an estimate. */
export function describeWaste({ wastedUsd, isWasteEstimated }: Omit<Spending, 'usage'>): string {
  const mark = isWasteEstimated && wastedUsd !== null ? '~' : '';
  return `${mark}${costCell(wastedUsd)}`;
}

function spendingTables(report: LabelledCostReport, { by, timeZone = 'UTC', listed }: CostQuestion): Line[] {
  const tagName = groupingTag(by) ?? 'tag';
  const { knownUsd, sessions, projects, tags, models, days } = report;
  const shareCell = (part: Spending) =>
    knownUsd > 0 && part.usage.usd !== null ? bar(part.knownUsd / knownUsd, 'cyan') : '';
  const groupRows = (name: string, groups: Group[]) => [
    headerRow(name, ...SPENDING_COLUMNS, ''),
    ...groups.map((group) => [oneLine(group.id), ...spendingCells(group), shareCell(group)]),
  ];
  const namedProjects = projects?.map((project) => ({ ...project, id: project.id || '(unknown)' }));
  const modelsAndDays = [...groupRows('MODEL', models), [], ...groupRows(`DAY (${timeZone})`, days)];

  const tagValues = tags?.map((value) => ({ ...value, id: value.id || '(none)' }));
  if (tagValues) return table([...groupRows(tagName.toUpperCase(), tagValues), [], ...modelsAndDays]);
  if (namedProjects) return table([...groupRows('PROJECT', namedProjects), [], ...modelsAndDays]);
  return [...sessionLines(sessions, listed), '', ...table(modelsAndDays)];
}

function sessionLines(sessions: LabelledCostReport['sessions'], listed = Infinity): Line[] {
  const lines = table(sessionRows(sessions.slice(-listed)));
  if (sessions.length <= listed) return lines;

  const part = `These are the newest ${listed} of ${counted(sessions.length, 'session')}.`;
  return [...lines, styled('dim', `${part} The sums below cover all, and --csv lists all.`)];
}

function sessionRows(sessions: LabelledCostReport['sessions']): Line[][] {
  const contextCell = (tokens: number | null) => (tokens === null ? '–' : `${formatCount(tokens)} tokens`);
  return [
    headerRow('SESSION', 'PROJECT', 'TITLE', ...SPENDING_COLUMNS, 'CONTEXT NOW'),
    ...sessions.map((session) => [
      oneLine(session.id),
      oneLine(session.project.split('/').at(-1) ?? '', LABEL_WIDTH),
      oneLine(session.title, LABEL_WIDTH),
      ...spendingCells(session),
      contextCell(session.contextTokens),
    ]),
  ];
}

function copiesLines({ sessions }: LabelledCostReport): Line[] {
  const copies = sessions.reduce((sum, session) => sum + (session.copies ?? 0), 0);
  if (copies === 0) return [];
  return [styled('dim', `Left out: ${counted(copies, 'request')} that another session holds too, and is billed for.`)];
}

function spendingCells(spending: Spending): Line[] {
  const { usage, knownUsd, savedUsd } = spending;
  return [
    numberCell(formatCount(usage.requests)),
    numberCell(formatCount(totalInputTokens(usage))),
    numberCell(percent(usage.cacheRead / (totalInputTokens(usage) || 1))),
    numberCell(formatCount(usage.output)),
    numberCell(sumCell(usage.usd, knownUsd)),
    numberCell(costCell(savedUsd)),
    numberCell(describeWaste(spending)),
  ];
}

function totalsLine(report: CostReport): Line {
  const { total, knownUsd, savedUsd, wastedTokens, isWasteEstimated } = report;
  const pricedPart = total.usd === null && knownUsd > 0 ? `; those with a price cost ${dollars(knownUsd)}` : '';
  const wasted = `${describeWaste(report)} (${isWasteEstimated ? '~' : ''}${formatCount(wastedTokens)} tokens)`;

  return [
    styled('bold', `Total: ${costCell(total.usd)}`),
    ` for ${counted(total.requests, 'request')}${pricedPart}.`,
    ` Saved by caching: ${costCell(savedUsd)}. Wasted by breaks: ${wasted}.`,
    styled('dim', isWasteEstimated ? ' ~ marks an estimate.' : ''),
  ];
}

function missingPriceLines({ models }: CostReport): Line[] {
  const unpriced = models.filter(({ usage }) => usage.usd === null).map(({ id }) => id);
  if (unpriced.length === 0) return [];

  const problem = `Some requests to ${unpriced.join(', ')} were logged with no price or no token count.`;
  const remedy =
    'A price under "models" in config.yaml applies to past requests too, but not to a special speed or tier.';
  return [styled('yellow', oneLine(`${problem} ${remedy}`))];
}
