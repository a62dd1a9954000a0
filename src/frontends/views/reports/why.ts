import type { Excerpt } from '../../../events/text-search.js';
import type { Link } from '../../../projections/questions/causes.js';
import type { Match } from '../../../projections/questions/provenance.js';
import { type Line, type Span, styled } from '../layout.js';
import { oneLine } from '../text.js';

const MAX_MATCH_WIDTH = 200;
const MAX_LINK_WIDTH = 70;

/** The words for where a text was found, by the kind of match or else by the type of its event. */
const PLACES: Record<string, string> = {
  section: 'A section of the system prompt',
  tool: 'The description of a tool',
  reasoning: 'The model’s reasoning',
  call: 'A call that the model made',
  cut: 'The part of an output that was cut out',
  original: 'An output as it was before a hook changed it',
  response: 'The response to a failed request',
  record: 'A record',
  external: 'An external agent’s report',
  'inbox/added': 'Input',
  'context/added': 'A context message',
  'repair/noted': 'A note about the model’s fault',
  'aside/added': 'A message for a side request',
  'history/compacted': 'A summary',
  'tool/result': 'A tool’s result',
  'assistant/message': 'A reply',
  'assistant/stopped': 'A stopped reply',
  'assistant/recalled': 'A reply that the program brought along',
};

const LINKS: Record<Link['kind'], string> = {
  call: 'of the call',
  request: 'in answer to request',
  prompt: 'after the prompt',
  file: 'from the file',
  section: 'named',
  tool: 'named',
  summary: 'in place of',
  agent: 'from the agent',
  origin: 'from',
};

/**
 * Lays out the first `limit` matches. `session` is the one that was asked about, and `advice` says how to see the
 * other matches.
 */
export function whyLines(session: string, matches: Match[], limit: number, advice: string): Line[] {
  const namesSessions = matches.some((match) => match.session !== session);
  const paragraphs = matches.slice(0, limit).map((match) => matchLines(match, namesSessions));
  if (matches.length > limit) paragraphs.push([`… and ${matches.length - limit} more, ${advice}.`]);

  return paragraphs.flatMap((lines, index) => (index === 0 ? lines : ['', ...lines]));
}

/** Lays out one match: where it is, the text around it, what led to it, and which requests showed it. */
export function matchLines(match: Match, namesSession = false): Line[] {
  const { session, seq, source, excerpt } = match;
  const location = `${namesSession ? `session ${session}, ` : ''}event ${seq}, from ${oneLine(source)}`;

  return [
    [styled('bold', describePlace(match)), styled('dim', ` · ${location}`)],
    ['  │ ', ...excerptLine(excerpt)],
    ...originLines(match, namesSession),
  ];
}

/** Lays out what led to a match, and which requests showed it. */
export function originLines(match: Match, namesSession = false): Line[] {
  const { session, kind, seq, shownIn, chain } = match;
  const advice = kind === 'cut' ? ` "verbatim log ${session} --output ${seq}" has the whole output.` : '';

  return [
    ...chain.map((link) => linkLine(match, link)),
    styled(shownIn.length > 0 ? 'green' : 'yellow', `  ${describeExposure(match, namesSession)}${advice}`),
  ];
}

const collapseSpaces = (text: string) => text.replace(/\s+/g, ' ');

/** Puts an excerpt on one line, with the match highlighted. */
export const excerptLine = ({ before, match, after }: Excerpt): Span[] => [
  collapseSpaces(before).trimStart(),
  styled('inverse', oneLine(match, MAX_MATCH_WIDTH)),
  collapseSpaces(after),
];

/** Says what kind of place a text was found in, such as "A summary". */
export const describePlace = ({ kind, type }: Match): string => PLACES[kind] ?? PLACES[type] ?? type;

/** Returns the words that introduce one link in the chain that led to a match, such as "from the file". */
export function describeLink(match: Match, link: Link): string {
  const isRequestedResult = link.kind === 'request' && match.type === 'tool/result';
  return isRequestedResult ? `asked for ${LINKS[link.kind]}` : LINKS[link.kind];
}

/** Says which requests showed a match to the model, and which compaction removed it. */
export function describeExposure(match: Match, namesSession: boolean): string {
  const removal = match.removedBy ? ` The compaction at event ${match.removedBy} removed it.` : '';
  return describeRequests(match, namesSession) + removal;
}

function describeRequests({ kind, shownIn }: Match, namesSession: boolean): string {
  if (shownIn.length === 0) {
    if (kind === 'external') return 'Its own requests are not ours to rebuild.';
    return `Logged, but never shown to ${namesSession ? 'this agent’s' : 'the'} model.`;
  }

  const ranges = shownIn.map(([from, to]) => (from === to ? from : `${from} to ${to}`));
  const isPlural = shownIn.length > 1 || shownIn.some(([from, to]) => from !== to);
  return `Shown in request${isPlural ? 's' : ''} ${ranges.join(', ')}.`;
}

function linkLine(match: Match, link: Link): Line {
  const width = link.kind === 'file' ? Infinity : MAX_LINK_WIDTH;
  return [
    `  ← ${describeLink(match, link)} `,
    styled('cyan', oneLine(link.text, width)),
    styled('dim', linkedEvent(match, link)),
  ];
}

function linkedEvent(match: Match, link: Link): string {
  if (link.kind === 'agent') return ` · its event ${link.seq}`;
  return link.seq === match.seq ? '' : ` · event ${link.seq}`;
}
