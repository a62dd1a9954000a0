import type { RequestPart } from '../../codecs/request-parts.js';
import type { Edit } from '../../events/vocabulary.js';
import type { Item } from './search/question.js';

/** A line of a request that a search can take out. Blank lines go along with their neighbours. */
export interface RequestLine extends Item {
  /** The number of the line in its part, from 1. */
  number: number;
  /** Its place among the part's lines that are not blank, from 0, and how many those are. */
  position: number;
  count: number;
}

/** Some lines of one part. They are null if they are all of it. */
export interface Selection {
  part: string;
  lines: [first: number, last: number][] | null;
}

/** The lines of a request, in the order in which the model reads them. */
export function listLines(parts: readonly RequestPart[]): RequestLine[] {
  const task = findTask(parts);
  return parts.flatMap((part) => {
    const numbers = numbersOfLinesWithText(part.text);
    const count = numbers.length;
    const isGiven = part.kind === 'tool' || task.includes(part);
    const common = { part: part.id, count, weight: 1 / count, isGiven, carriedBy: part.reply };
    return numbers.map((number, position) => ({ ...common, number, position }));
  });
}

/** The first prompt usually sets the task, and the last says what to do now. A subagent's prompts are not the user's. */
function findTask(parts: readonly RequestPart[]): (RequestPart | undefined)[] {
  const prompts = parts.filter(({ label }) => label === 'user');
  const typed = prompts.filter(({ source }) => source === 'user');
  const chosen = typed.length > 0 ? typed : prompts;
  return [chosen[0], chosen.at(-1)];
}

/** A part with no text, such as an image, counts as one line. */
function numbersOfLinesWithText(text: string): number[] {
  const numbers = text.split('\n').flatMap((line, index) => (line.trim() === '' ? [] : [index + 1]));
  return numbers.length > 0 ? numbers : [1];
}

/** Groups lines by their part, and joins neighbours into stretches. */
export function selectLines(lines: readonly RequestLine[]): Selection[] {
  const linesByPart = new Map<string, RequestLine[]>();
  for (const line of lines) {
    const ofPart = linesByPart.get(line.part) ?? [];
    ofPart.push(line);
    linesByPart.set(line.part, ofPart);
  }
  return [...linesByPart].map(([part, ofPart]) => {
    const isWhole = ofPart.length === ofPart[0]?.count;
    return { part, lines: isWhole ? null : joinNeighbours(ofPart) };
  });
}

function joinNeighbours(lines: readonly RequestLine[]): [number, number][] {
  const stretches: [number, number][] = [];
  let previous: RequestLine | undefined;
  for (const line of lines.toSorted((a, b) => a.number - b.number)) {
    const stretch = stretches.at(-1);
    if (stretch && previous?.position === line.position - 1) stretch[1] = line.number;
    else stretches.push([line.number, line.number]);
    previous = line;
  }
  return stretches;
}

/** The edits that take these lines out. */
export function removalsOf(lines: readonly RequestLine[]): Edit[] {
  return selectLines(lines).flatMap(({ part, lines: stretches }): Edit[] =>
    stretches ? stretches.map((stretch) => ({ part, lines: stretch })) : [{ part }],
  );
}
