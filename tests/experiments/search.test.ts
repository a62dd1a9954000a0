import { expect, test } from 'vitest';
import { summarize } from '../support/planted-causes.js';
import { itemOf, PARTS, search, trial } from '../support/simulated-search.js';

const trials = (count, run) => Promise.all(Array.from({ length: count }, (_, seed) => run(seed)));

test('at 90% against 10%, one cause among 200 parts is found with a median of at most 60 requests', async () => {
  const { right, falselyNamed, median } = summarize(await trials(100, (seed) => trial('one cause', [0.9, 0.1], seed)));
  expect(right).toBeGreaterThanOrEqual(95);
  expect(falselyNamed).toBeLessThanOrEqual(5);
  expect(median).toBeLessThanOrEqual(60);
});

test('with no noise, one cause takes at most 25 requests wherever it stands', async () => {
  const atEachPlace = await trials(200, (at) => trial('one cause', [1, 0], at, (items) => [items[at], items[at]]));
  const { right, most } = summarize(atEachPlace);
  expect(right).toBe(200);
  expect(most).toBeLessThanOrEqual(25);
});

test.each([
  ['either of two', [0.9, 0.1]],
  ['both of two', [0.9, 0.1]],
  ['no cause', [0.9, 0.9]],
  ['no cause', [0.5, 0.5]],
  ['no cause', [0.1, 0.1]],
  ['one cause', [0.6, 0.05]],
  ['one cause', [1, 0.3]],
])('%s, at rates of %j, is told right in nine trials of ten', async (name, rates) => {
  const { right, falselyNamed } = summarize(await trials(30, (seed) => trial(name, rates, seed)));
  expect(right).toBeGreaterThanOrEqual(27);
  expect(falselyNamed).toBeLessThanOrEqual(1);
});

test('the counts are of answers that played no part in choosing the cause', async () => {
  const { asked, baseline, causes } = await trial('one cause', [0.9, 0.1], 1);
  const countsOf = (stage) => {
    const answers = asked.filter((question) => question.stage === stage);
    return { hits: answers.filter(({ isHit }) => isHit).length, samples: answers.length };
  };
  expect(baseline).toEqual(countsOf('baseline'));
  expect(causes.map(({ counts }) => counts)).toEqual([countsOf('counting')]);
});

test('the first narrowing keeps a beginning of the request, which a cache can serve', async () => {
  const items = PARTS.map((part) => itemOf(part));
  const { asked } = await search(items, (isIn) => isIn(items[120]));
  const narrowing = asked.filter(({ stage }) => stage === 'narrowing').slice(0, 8);
  expect(narrowing).toHaveLength(8);
  for (const { removed } of narrowing) expect(removed).toEqual(items.slice(items.length - removed.length));
});

test('the task is named only if the behaviour needs nothing else', async () => {
  const items = [itemOf('rules'), itemOf('notes'), itemOf('task', { isGiven: true })];
  const [, notes, task] = items;
  const withNotes = await search(items, (isIn) => isIn(task) && isIn(notes));
  expect(withNotes).toMatchObject({ ending: 'complete', causes: [{ items: [notes] }] });
  expect(await search(items, (isIn) => isIn(task))).toMatchObject({ ending: 'complete', causes: [{ items: [task] }] });
});

test('a part of which many lines each suffice is named whole, and too many such parts are no cause', async () => {
  const lines = Array.from({ length: 30 }, (_, line) => itemOf('file', { line }));
  const others = PARTS.slice(0, 20).map((part) => itemOf(part));
  const inOnePart = await search([...lines, ...others], (isIn) => lines.slice(5, 25).some(isIn));
  expect(inOnePart.causes.map(({ items }) => items)).toEqual([lines]);
  expect(await search(others, (isIn) => others.some(isIn))).toMatchObject({ ending: 'unclear', causes: [] });
});

test('a behaviour that never or always occurs has no cause, and the search says which', async () => {
  const items = PARTS.map((part) => itemOf(part));
  expect(await search(items, () => false)).toMatchObject({ ending: 'rare', baseline: { hits: 0, samples: 20 } });
  expect(await search(items, () => true)).toMatchObject({ ending: 'unconditional', causes: [] });
});
