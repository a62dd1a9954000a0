import { createHash } from 'node:crypto';

/** How a scripted behaviour depends on two planted parts, and the groups of them that a search must name. */
export const CASES = {
  'one cause': { isCaused: (a, _b) => a, groups: (a, _b) => [[a]] },
  'either of two': { isCaused: (a, b) => a || b, groups: (a, b) => [[a, b]] },
  'both of two': { isCaused: (a, b) => a && b, groups: (a, b) => [[a], [b]] },
  'no cause': { isCaused: () => true, groups: () => [] },
};

/** Seeded numbers from 0 to 1. */
export function seededRandom(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Two different members of a list. */
export function pickTwo(list, random) {
  const pick = (from) => from[Math.floor(random() * from.length)];
  const first = pick(list);
  return [first, pick(list.filter((member) => member !== first))];
}

/** Compares the groups that a search named with the planted ones. */
export function gradeTrial(named, planted) {
  const inOrder = (groups) => JSON.stringify(groups.map((group) => group.toSorted()).sort());
  return {
    isRight: inOrder(named) === inOrder(planted),
    namesFalsely: named.flat().some((part) => !planted.flat().includes(part)),
  };
}

/** Sums up graded trials, each with its number of `requests`. */
export function summarize(trials) {
  const requests = trials.map((trial) => trial.requests).sort((a, b) => a - b);
  return {
    right: trials.filter(({ isRight }) => isRight).length,
    falselyNamed: trials.filter(({ namesFalsely }) => namesFalsely).length,
    median: requests[Math.floor(requests.length / 2)],
    most: requests.at(-1),
  };
}
