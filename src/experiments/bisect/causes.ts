import { traceText } from '../../archive/search/search.js';
import type { RequestPart } from '../../codecs/request-parts.js';
import { withPluginCodecs } from '../../core/log/plugin-codecs.js';
import type { Cause } from '../../projections/questions/bisection.js';
import type { Match } from '../../projections/questions/provenance.js';
import type { PreparedRequest } from '../prepare.js';
import { type RequestLine, type Selection, selectLines } from './lines.js';
import type { Finding } from './search/search.js';

const MAX_EXCERPT_CHARACTERS = 2000;
const MAX_TRACED_CHARACTERS = 200;

/** What a part puts before a call's arguments, and the log does not. */
const CALL_PREFIX = /^→ \S+ /;

/** Gives a cause for each part of each finding, with its text and where that came from. */
export async function describeCauses(prepared: PreparedRequest, findings: Finding<RequestLine>[]): Promise<Cause[]> {
  const causes: Cause[] = [];
  for (const [index, { items, counts }] of findings.entries()) {
    for (const { part: id, lines } of selectLines(items)) {
      const part = prepared.parts.find((candidate) => candidate.id === id);
      if (!part) continue;

      const { seq, source } = part;
      const label = labelOf(part, lines);
      const excerpt = excerptOf(part, lines);
      const isGiven = items.some((item) => item.part === id && item.isGiven);
      const why = await traceExcerpt(prepared, part, excerpt);
      causes.push({ group: index + 1, part: id, seq, source, label, lines, excerpt, ...counts, isGiven, why });
    }
  }
  return causes;
}

/** Another program may pack several things into one part, such as an instruction file into its first message. */
function labelOf({ label, passages = [] }: RequestPart, stretches: Selection['lines']): string {
  const passage = passages.find(({ lines: [start, end] }) =>
    stretches?.every(([first, last]) => start <= first && last <= end),
  );
  return passage?.label ?? label;
}

function excerptOf({ text }: RequestPart, stretches: Selection['lines']): string {
  const lines = text.split('\n');
  const selected = stretches ? stretches.flatMap(([first, last]) => lines.slice(first - 1, last)) : lines;
  return shorten(selected.join('\n'), MAX_EXCERPT_CHARACTERS);
}

/** Asks `why` about the excerpt's first line, and takes the match that lies in the part. */
async function traceExcerpt(prepared: PreparedRequest, part: RequestPart, excerpt: string): Promise<Match | null> {
  const [firstLine = ''] = excerpt.trim().split('\n');
  const text = shorten(firstLine.replace(CALL_PREFIX, ''), MAX_TRACED_CHARACTERS);
  if (text.trim() === '') return null;

  const { services, target, original } = prepared;
  const logs = withPluginCodecs(services.store, async () => target.setup.pluginCodecs);
  const matches = await traceText(logs, [original.sent.session], text);
  return matches.find((match) => liesIn(match, part)) ?? null;
}

/** `why` names a section or a tool by the first header that had it, which may not be the request's own. */
function liesIn(match: Match, { kind, seq, label }: RequestPart): boolean {
  if (kind !== 'section' && kind !== 'tool') return match.seq === seq && match.kind !== 'reasoning';
  return match.kind === kind && label.endsWith(` ${match.chain[0]?.text}`);
}

/** It does not leave half of a surrogate pair at the end. */
function shorten(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Cs}$/u, '');
}
