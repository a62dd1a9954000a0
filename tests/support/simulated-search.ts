import { Search } from '../../src/experiments/bisect/search/search.js';
import { CASES, gradeTrial, pickTwo, seededRandom } from './planted-causes.js';

export const PARTS = Array.from({ length: 200 }, (_, index) => `part ${index}`);
export const itemOf = (part, more = {}) => ({ part, weight: 1, isGiven: false, ...more });

/** Runs a search in which `occurs` is told which items are in. */
export async function search(items, occurs) {
  const asked = [];
  const running = new Search(items, async (removed, stage) => {
    const isHit = occurs((item) => !removed.includes(item));
    asked.push({ removed, stage, isHit });
    return isHit;
  });
  const ending = await running.run();
  return { ending, asked, baseline: running.baseline, causes: running.causes };
}

/** One search among 200 parts of one line, with no server: the answers come straight from the seeded noise. */
export async function trial(name, [withCause, withoutCause], seed, choose = pickTwo) {
  const random = seededRandom(`${name} ${seed}`);
  const items = PARTS.map((part) => itemOf(part));
  const [a, b] = choose(items, random);
  const { isCaused, groups } = CASES[name];

  const found = await search(items, (isIn) => random() < (isCaused(isIn(a), isIn(b)) ? withCause : withoutCause));
  const named = found.causes.map((cause) => cause.items.map(({ part }) => part));
  return { ...found, ...gradeTrial(named, groups(a.part, b.part)), requests: found.asked.length };
}
