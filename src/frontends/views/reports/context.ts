import { counted } from '../../../events/texts.js';
import { isMessage } from '../../../projections/context/item.js';
import { addPaid, NOTHING_PAID, type Paid } from '../../../projections/context/paid.js';
import type { ContextItem, ContextProfile } from '../../../projections/context/profile.js';
import type { ContextSeries } from '../../../projections/context/series.js';
import { costCell, describeCost, describeSince, dollars, sumCell } from '../describe.js';
import { bar, formatCount, headerRow, type Line, numberCell, percent, styled, table } from '../layout.js';
import { oneLine } from '../text.js';
import { adviceLines } from './context-advice.js';

/** A profile, with what the archive may add to it. */
interface ShownProfile extends ContextProfile {
  request?: { n: number; isCounted: boolean };
  series?: ContextSeries;
}

interface ContextDisplay {
  since?: Date;
  showsAllRows?: boolean;
}

const MAX_ROWS = 15;
const MAX_ITEMS = 8;
const MAX_POINTS = 30;
const MAX_KEY_WIDTH = 60;
const MAX_PATH_WIDTH = 35;

const ESTIMATE_NOTE =
  'Imported sessions are estimated from their transcripts. The totals are as billed, and what a transcript lacks has its own row.';

/** Lays a profile out: the total, the dearest read, the rows, the dearest messages, and the advice. */
export function contextLines(profile: ShownProfile, { since, showsAllRows = false }: ContextDisplay = {}): Line[] {
  const period = describeSince(since);
  if (profile.rows.length === 0) return [`No input has been billed${period}.`];

  const blocks = [
    [totalLine(profile, period), ...dearestReadLines(profile)],
    rowTable(profile, showsAllRows),
    itemTable(profile),
    profile.series ? seriesTable(profile.series, showsAllRows) : [],
    adviceLines(profile.advice, showsAllRows),
    profile.isEstimate ? [styled('dim', ESTIMATE_NOTE)] : [],
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

/** Lays one request out for a narrow terminal: how much of the window it fills, and with what. */
export function windowLines({ rows, total }: ContextProfile, contextWindow: number | null): Line[] {
  const tokens = formatCount(total.tokens);
  const heading = contextWindow
    ? `The last request had ${tokens} tokens, ${percent(total.tokens / contextWindow)} of a window of ${formatCount(contextWindow)}.`
    : `The last request had ${tokens} tokens. The size of the window is not known.`;

  const cells = (key: Line, row: Paid): Line[] => {
    const share = row.tokens / (total.tokens || 1);
    return [['  ', key].flat(), numberCell(formatCount(row.tokens)), numberCell(percent(share)), bar(share, 'cyan')];
  };
  const largest = rows.toSorted((a, b) => b.tokens - a.tokens);
  const shown = largest.slice(0, MAX_ROWS).map((row) => cells(keepEnd(row.key, MAX_PATH_WIDTH), row));
  const rest = largest.slice(MAX_ROWS);
  if (rest.length > 0)
    shown.push(cells(styled('dim', `${rest.length} more`), rest.reduce<Paid>(addPaid, NOTHING_PAID)));
  return [styled('bold', heading), ...table(shown)];
}

/** Names an item as people would, such as `read src/app.ts` or `schema of bash`. */
export function describeItem({ kind, name, tool, file, source, isImage }: ContextItem): string {
  const path = keepEnd(file ?? '', MAX_PATH_WIDTH);
  const descriptions: Record<ContextItem['kind'], string> = {
    system: `system prompt${name ? `: ${name}` : ''}`,
    schema: `schema of ${tool}`,
    instructions: `instructions ${path}`,
    note: `note: ${name ?? source}`,
    prompt: 'prompt',
    summary: 'summary',
    reasoning: 'reasoning',
    reply: 'reply',
    call: `call of ${tool} ${path}`,
    result: `result of ${tool} ${path}`,
    unlogged: `not in the log: ${name}`,
  };
  return oneLine(`${isImage ? 'image in ' : ''}${descriptions[kind]}`, MAX_KEY_WIDTH);
}

const tokensEachTime = ({ tokens, requests }: ContextItem) => formatCount(Math.round(tokens / requests));
const cachedShare = ({ tokens, cachedTokens }: Paid) => percent(cachedTokens / (tokens || 1));

function totalLine({ total, requests, request }: ShownProfile, period: string): Line {
  const tokens = formatCount(total.tokens);
  if (request?.isCounted === false) {
    return [styled('bold', `Request ${request.n} holds about ${tokens} tokens.`), ' The provider has not counted it.'];
  }

  const subject = request ? `Request ${request.n}` : `${counted(requests, 'request')}${period}`;
  const pricedPart =
    total.usd === null && total.knownUsd > 0 ? ` Those with a price cost ${dollars(total.knownUsd)}.` : '';
  const bill = `${tokens} input tokens, ${cachedShare(total)} from the cache, ${describeCost(total.usd)}.`;
  return [styled('bold', `${subject}: ${bill}`), pricedPart];
}

/** Tells the story of the one read that cost the most, if it was paid for more than once. */
function dearestReadLines({ items }: ContextProfile): Line[] {
  const read = items.find(({ isRead, requests }) => isRead && requests > 1);
  if (!read) return [];

  const laterRequests = read.requests - (read.isFirstRequestLeftOut ? 0 : 1);
  const story = `entered at request ${read.firstRequest}, and was paid for ${formatCount(laterRequests)} more ${laterRequests === 1 ? 'time' : 'times'}`;
  return [
    [
      styled('yellow', `One read of ${oneLine(read.file ?? '')} ${story}:`),
      ` ${tokensEachTime(read)} tokens each time, ${read.usd === null ? 'price unknown' : `${dollars(read.usd)} in all`}.`,
    ],
  ];
}

function rowTable({ by, rows, total }: ContextProfile, showsAllRows: boolean): Line[] {
  const shareOf = (row: Paid) => (total.usd ? row.knownUsd / total.usd : row.tokens / (total.tokens || 1));
  const cells = (key: Line, row: Paid): Line[] => [
    key,
    numberCell(formatCount(row.tokens)),
    numberCell(cachedShare(row)),
    numberCell(sumCell(row.usd, row.knownUsd)),
    numberCell(percent(shareOf(row))),
    bar(shareOf(row), 'cyan'),
  ];

  // Where some price is unknown the shares are of the tokens, and the largest rows may be those with no price.
  const ordered = rows.toSorted((a, b) => shareOf(b) - shareOf(a));
  const shown = showsAllRows || rows.length <= MAX_ROWS + 1 ? ordered : ordered.slice(0, MAX_ROWS);
  const rest = ordered.slice(shown.length);
  const restKey = styled('dim', `${rest.length} more (--all shows them)`);
  return table([
    headerRow(by.toUpperCase(), ' TOKENS', ' CACHED', ' COST', ' SHARE'),
    ...shown.map((row) => cells(keepEnd(row.key), row)),
    ...(rest.length > 0 ? [cells(restKey, rest.reduce<Paid>(addPaid, NOTHING_PAID))] : []),
  ]);
}

/** The end of a long path says more than its start. */
function keepEnd(key: string, width = MAX_KEY_WIDTH): string {
  const characters = [...oneLine(key)];
  return characters.length > width ? `…${characters.slice(1 - width).join('')}` : characters.join('');
}

function itemTable({ items }: ContextProfile): Line[] {
  const shown = items.filter((item) => isMessage(item) && item.tokens > 0).slice(0, MAX_ITEMS);
  if (shown.length === 0) return [];

  return table([
    headerRow('DEAREST MESSAGES', ' TOKENS', ' PAID', ' COST', ' SINCE REQUEST', 'EVENT'),
    ...shown.map((item) => [
      describeItem(item),
      numberCell(tokensEachTime(item)),
      numberCell(`×${formatCount(item.requests)}`),
      numberCell(costCell(item.usd)),
      numberCell(String(item.firstRequest ?? '–')),
      styled('dim', `${item.session} ${item.seq}`),
    ]),
  ]);
}

/** A long series keeps evenly spaced requests, its last, and those at which the cache broke. */
function seriesTable({ points, sources, breaks }: ContextSeries, showsAllRows: boolean): Line[] {
  const causes = new Map(breaks.map(({ request, cause }) => [request, cause]));
  const stride = showsAllRows ? 1 : Math.ceil(points.length / MAX_POINTS);
  const shown = points.filter(
    ({ request }, index) => index % stride === 0 || index === points.length - 1 || causes.has(request),
  );
  const largest = points.reduce((most, { tokens }) => Math.max(most, tokens), 0);

  return table([
    headerRow(' REQUEST', ' TOKENS', '', 'LARGEST SOURCE'),
    ...shown.map(({ request, tokens, stack }) => [
      numberCell(String(request)),
      numberCell(formatCount(tokens)),
      bar(tokens / largest),
      keepEnd(sources[stack.indexOf(Math.max(...stack))] ?? ''),
      causes.has(request) ? styled('red', `◀ ${causes.get(request)}`) : '',
    ]),
  ]);
}
