import { ADVICE, type Break } from '../../../codecs/cache/breaks.js';
import type { HourCache } from '../../../codecs/cache/hour-cache.js';
import { counted } from '../../../events/texts.js';
import { addUsd } from '../../../events/usage.js';
import type { CacheReport, CacheUse } from '../../../projections/questions/cache.js';
import type { BreakCause } from '../../../projections/selectors/break-report.js';
import { describeCost, describeSince, dollars } from '../describe.js';
import { bar, formatCount, headerRow, type Line, numberCell, percent, styled, table } from '../layout.js';
import { oneLine } from '../text.js';

/** A longer table keeps only its ends and the rows around each break. */
const MAX_ROWS = 30;
const ROWS_AT_EACH_END = 3;

const CAUSES: Record<Break['cause'], string> = {
  model: 'the model changed',
  compaction: 'a compaction rewrote the history',
  tools: 'the tools changed',
  system: 'the system prompt changed',
  config: 'the options changed',
  history: 'an earlier message changed',
  expired: 'the cache had expired',
  unexplained: 'the provider missed for no reason that the log shows',
};

/** Lays out the cache report: a table of requests, a paragraph for each break, and the totals. */
export function cacheLines(report: CacheReport, showsAllRows = false): Line[] {
  if (report.requests.length === 0) return ['The session has made no request.'];

  const header = headerRow(' REQUEST', ' INPUT', ' PREDICTED', ' REPORTED', 'CACHED', ' ', '');
  return [
    ...table([header, ...requestRows(report, showsAllRows)]),
    ...report.breaks.flatMap(breakLines),
    '',
    totalsLine(report),
    ...(report.hourCache ? [describeHourCache(report.hourCache)] : []),
  ];
}

/** Lays out the causes of breaks in a period: a paragraph for each, and the totals. */
export function causeLines(causes: (BreakCause & { worstTitle: string })[], since: Date): Line[] {
  const period = describeSince(since);
  if (causes.length === 0) return [`Nothing has broken the cache${period}.`];

  const paragraphs = causes.flatMap((sum): Line[] => [
    [styled('red', `${counted(sum.breaks, 'break')}: ${CAUSES[sum.cause]}.`), ` Lost: ${describeLoss(sum)}.`],
    `  ${oneLine(`From ${sum.source}. Most was lost in ${sum.worstSession} ${sum.worstTitle}`)}`,
    styled('yellow', `  ${ADVICE[sum.cause]}`),
    '',
  ]);
  const count = causes.reduce((total, { breaks }) => total + breaks, 0);
  const totals = `${counted(count, 'break')}${period} lost ${describeTotalLoss(causes)}.`;
  const legend = causes.some(({ isEstimate }) => isEstimate) ? ' ~ marks an estimate.' : '';
  return [...paragraphs, [totals, styled('dim', legend)]];
}

type Loss = Pick<Break, 'lostTokens' | 'isEstimate' | 'usd'>;

function describeTotalLoss(losses: Loss[]): string {
  return describeLoss({
    lostTokens: losses.reduce((total, { lostTokens }) => total + lostTokens, 0),
    isEstimate: losses.some(({ isEstimate }) => isEstimate),
    usd: losses.map(({ usd }) => usd).reduce(addUsd, 0),
  });
}

/** Says how many tokens and how much money a break lost. A `~` marks an estimate. */
export function describeLoss({ lostTokens, isEstimate, usd }: Loss) {
  const tokensMark = isEstimate ? '~' : '';
  const costMark = usd === null ? '' : tokensMark;
  return `${tokensMark}${formatCount(lostTokens)} tokens, ${costMark}${describeCost(usd)}`;
}

/** Says whether Claude's one-hour cache paid, or whether it would have. */
export function describeHourCache({ isUsed, afterPauses, savedUsd, extraUsd, netUsd }: HourCache): string {
  const pauses = `${counted(afterPauses.length, 'pause')} of 5 to 60 minutes`;
  if (savedUsd === null || extraUsd === null || netUsd === null) {
    return `Without a price, it is not known whether the one-hour cache pays. It matters for ${pauses}.`;
  }

  const balance = `${dollars(savedUsd)} saved over ${pauses}, against ${dollars(extraUsd)} more for writes`;
  if (isUsed) return `The one-hour cache ${netUsd > 0 ? 'paid' : 'did not pay'}: ${balance}.`;
  if (netUsd > 0) return `The one-hour cache would have paid: ${balance}. In Verbatim, give --cache-lifetime 1h.`;
  return `The one-hour cache would not have paid: ${balance}.`;
}

/** Says what happened at a break, and where in the request. */
export function explainBreak({ cause, position, detail }: Pick<Break, 'cause' | 'position' | 'detail'>): {
  what: string;
  where: string;
} {
  const what = detail ? `${CAUSES[cause]} ${oneLine(detail)}` : CAUSES[cause];
  if (!position) return { what, where: '' };

  const places = {
    system: `section ${position.name}`,
    tools: `tool ${position.name}`,
    history: `the message of event ${position.seq}`,
  };
  const where = oneLine(`The first change is in ${places[position.part]}, at character ${position.character}.`);
  return { what, where };
}

function requestRows({ requests, breaks }: CacheReport, showsAllRows: boolean): Line[][] {
  const causes = new Map(breaks.map(({ request, cause }) => [request, cause]));
  const isAtAnEnd = (n: number) => n <= ROWS_AT_EACH_END || n > requests.length - ROWS_AT_EACH_END;
  const isNearBreak = (n: number) => causes.has(n - 1) || causes.has(n) || causes.has(n + 1);
  const isShown = (n: number) => showsAllRows || requests.length <= MAX_ROWS || isAtAnEnd(n) || isNearBreak(n);

  const rows: Line[][] = [];
  for (const request of requests) {
    if (isShown(request.n)) rows.push(requestRow(request, causes.get(request.n)));
    else if (isShown(request.n - 1)) rows.push([numberCell('…', 'dim')]);
  }
  return rows;
}

function requestRow({ n, purpose, inputTokens, predictedCached, reportedCached }: CacheUse, cause?: string): Line[] {
  const tokensCell = (tokens: number | null) => numberCell(tokens === null ? '–' : formatCount(tokens));
  const share = (reportedCached ?? 0) / (inputTokens || 1);
  const shareCells =
    inputTokens === null ? [styled('dim', 'not counted'), ''] : [bar(share), numberCell(percent(share))];
  const unusualPurpose = purpose === 'step' ? '' : oneLine(purpose);

  return [
    numberCell(String(n)),
    tokensCell(inputTokens),
    numberCell(`~${formatCount(predictedCached)}`),
    tokensCell(reportedCached),
    ...shareCells,
    cause ? styled('red', `◀ ${cause}`) : styled('dim', unusualPurpose),
  ];
}

function breakLines(cacheBreak: Break): Line[] {
  const { request, seq, source, advice } = cacheBreak;
  const { what, where } = explainBreak(cacheBreak);
  return [
    '',
    [styled('red', `Request ${request}: ${what}.`), ` It lost ${describeLoss(cacheBreak)}.`],
    `  ${oneLine(`Event ${seq}, from ${source}. ${where}`)}`,
    styled('yellow', `  ${advice}`),
  ];
}

function totalsLine({ requests, breaks }: CacheReport): Line {
  const input = requests.reduce((total, { inputTokens }) => total + (inputTokens ?? 0), 0);
  const cached = requests.reduce((total, { reportedCached }) => total + (reportedCached ?? 0), 0);
  const loss = describeTotalLoss(breaks);

  return [
    input > 0 ? `${percent(cached / input)} of the input was reported as cached. ` : '',
    breaks.length > 0 ? `${counted(breaks.length, 'break')} lost ${loss}.` : 'Nothing broke the cache.',
    styled('dim', ' ~ marks an estimate.'),
  ];
}
