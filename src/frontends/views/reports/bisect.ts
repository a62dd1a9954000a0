import { counted } from '../../../events/texts.js';
import type { Cause, Counts, Ending, Findings, Stage } from '../../../projections/questions/bisection.js';
import { type Line, styled } from '../layout.js';
import { oneLine } from '../text.js';
import { originLines } from './why.js';

const MAX_LABEL_WIDTH = 80;
const MAX_LINE_WIDTH = 200;
const MAX_QUOTED_LINES = 6;

const NO_CAUSE: Record<Ending, string> = {
  complete: 'No cause found.',
  rare: 'No cause found: the behaviour is too rare to search for. It must show in about one answer of five.',
  unconditional: 'No cause found: the behaviour goes on with the whole context taken out. It is the model’s own habit.',
  unclear: 'No cause found: no suspect held up when it was counted. The behaviour may have many small causes.',
  stopped: 'No cause found so far.',
};

const AFTER_CAUSES: Partial<Record<Ending, string>> = {
  complete: 'Beside the task and the tools, the behaviour needs nothing else.',
  unclear: 'The behaviour may need more than this. The search could not tell.',
  stopped: 'The search has not finished. The behaviour may need more than this.',
};

/** The warning that goes with a cause that is given. */
export const GIVEN =
  'This is the task or a tool, without which most behaviours end. It says that the model needs no other push.';

/** Says what a search is doing, once it has found so many groups of causes. */
export function describeStage(stage: Stage, found: number): string {
  if (stage === 'baseline') return 'Counting with nothing taken out';
  if (stage === 'counting') return 'Counting without a suspect';
  return found === 0 ? 'Narrowing down' : 'Looking for another cause';
}

export const describeCounts = ({ hits, samples }: Counts): string => `${hits} of ${samples}`;

/** Says where a cause stands, such as "line 3 of the result of read NOTES.md". */
export function describeCause({ label, lines }: Pick<Cause, 'label' | 'lines'>): string {
  const part = oneLine(label, MAX_LABEL_WIDTH);
  if (!lines) return part;

  const stretches = lines.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  const isOneLine = lines.length === 1 && lines[0]?.[0] === lines[0]?.[1];
  return `${part}, ${isOneLine ? 'line' : 'lines'} ${stretches.join(', ')}`;
}

/** Says how a search has ended. */
export function describeEnding({ ending, causes }: Findings): string {
  return (causes.length > 0 && AFTER_CAUSES[ending]) || NO_CAUSE[ending];
}

/** The causes that are taken out together, a list for each group. */
export function groupCauses(causes: readonly Cause[]): Cause[][] {
  const groups = new Set(causes.map(({ group }) => group));
  return [...groups].map((group) => causes.filter((cause) => cause.group === group));
}

/** Lays out each group of causes with its counts, and then how the search ended. */
export function findingsLines(findings: Findings): Line[] {
  const { baseline, causes } = findings;
  const groups = groupCauses(causes);
  if (groups.length === 0) {
    return [`The behaviour showed in ${describeCounts(baseline)} with nothing taken out.`, describeEnding(findings)];
  }

  const opening =
    groups.length > 1 ? [`The behaviour needs each of these ${counted(groups.length, 'cause')}.`, ''] : [];
  return [...opening, ...groups.flatMap((group) => [...groupLines(group, baseline), '']), describeEnding(findings)];
}

function groupLines(group: Cause[], baseline: Counts): Line[] {
  const [first] = group;
  if (!first) return [];

  const isOnePlace = group.length === 1;
  const subject = isOnePlace ? describeCause(first) : `these ${group.length} parts, of which any one suffices`;
  const heading = `${describeCounts(baseline)} with ${subject}; ${describeCounts(first)} without`;
  const causeLines = group.flatMap((cause) => [...(isOnePlace ? [] : [describeCause(cause)]), ...evidenceLines(cause)]);
  return [styled('bold', heading), ...causeLines];
}

/** The cause's text, and the chain that led to it. */
function evidenceLines({ excerpt, why, seq, source, isGiven }: Cause): Line[] {
  const lines = excerpt.split('\n').filter((line) => line.trim() !== '');
  const quoted = lines.slice(0, MAX_QUOTED_LINES).map((line): Line => ['  │ ', oneLine(line, MAX_LINE_WIDTH)]);
  return [
    ...quoted,
    ...(lines.length > MAX_QUOTED_LINES ? ['  │ …'] : []),
    styled('dim', `  event ${seq}, from ${oneLine(source)}`),
    ...(why ? originLines(why) : []),
    ...(isGiven ? [styled('yellow', `  ${GIVEN}`)] : []),
  ];
}
