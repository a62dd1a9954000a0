import { diffArrays } from 'diff';
import { isObject } from '../../../events/json.js';

/** One place in which a request's JSON differs from the recorded one. */
export interface Difference {
  /** Such as `messages[2].content[0].text`. */
  path: string;
  /** The lines that only the recording has there. */
  recorded: string[];
  /** The lines that only the new request has there. */
  sent: string[];
}

/** Gives a text as it is compared, with what is expected to change taken out. */
export type Mask = (text: string) => string;

/** Past this many edits, a list counts as replaced whole. */
const MAX_EDITS = 2000;

/** Lists where two JSON values differ, in the order of the first. The order of an object's keys does not count. */
export function findDifferences(recorded: unknown, sent: unknown, mask: Mask, path = ''): Difference[] {
  if (Array.isArray(recorded) && Array.isArray(sent)) return compareLists(recorded, sent, mask, path);
  if (isObject(recorded) && isObject(sent)) {
    const keys = new Set([...Object.keys(recorded), ...Object.keys(sent)]);
    return [...keys].flatMap((key) => findDifferences(recorded[key], sent[key], mask, path ? `${path}.${key}` : key));
  }

  const areTexts = typeof recorded === 'string' && typeof sent === 'string';
  const linesOf = (value: unknown) => (value === undefined ? [] : mask(asText(value, areTexts)).split('\n'));
  const [before, after] = [recorded, sent].map(linesOf) as [string[], string[]];
  return findReplacements(before, after).map(({ removed, added }) => ({
    path,
    recorded: removed.flatMap((index) => before[index] ?? []),
    sent: added.flatMap((index) => after[index] ?? []),
  }));
}

const asText = (value: unknown, isText: boolean) => (isText ? String(value) : JSON.stringify(value));

/** Items are first matched by their content, so that one added message does not make all later ones differ. */
function compareLists(recorded: unknown[], sent: unknown[], mask: Mask, path: string): Difference[] {
  const keysOf = (list: unknown[]) => list.map((item) => JSON.stringify(item));

  return findReplacements(keysOf(recorded), keysOf(sent)).flatMap(({ removed, added }) => {
    const longer = removed.length > added.length ? removed : added;
    return longer.flatMap((position, rank) => {
      const before = recorded[removed[rank] ?? -1];
      const after = sent[added[rank] ?? -1];
      return findDifferences(before, after, mask, `${path}[${position}]`);
    });
  });
}

/** The positions of items that went from one list, and of those that took their place in the other. */
interface Replacement {
  removed: number[];
  added: number[];
}

function findReplacements(before: string[], after: string[]): Replacement[] {
  const runs = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!runs) return [{ removed: [...before.keys()], added: [...after.keys()] }];

  const replacements: Replacement[] = [];
  const inBefore = [...before.keys()];
  const inAfter = [...after.keys()];
  let current: Replacement = { removed: [], added: [] };
  for (const { removed, added, count } of runs) {
    if (removed) current.removed = inBefore.splice(0, count);
    else if (added) current.added = inAfter.splice(0, count);
    else {
      inBefore.splice(0, count);
      inAfter.splice(0, count);
      replacements.push(current);
      current = { removed: [], added: [] };
    }
  }
  return [...replacements, current].filter(({ removed, added }) => removed.length + added.length > 0);
}
