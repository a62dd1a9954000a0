import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { totalInputTokens } from '../src/events/usage.js';
import { createRuntime } from '../src/index.js';
import { createItem } from '../src/projections/context/item.js';
import { GROUPINGS } from '../src/projections/context/profile.js';
import { ItemStack } from '../src/projections/context/shares/item-stack.js';
import { generateHomes, totalsOf } from '../tests/support/homes/generate.js';
import { KEYS } from '../tests/support/rig.js';
import { scratch } from '../tests/support/scratch.js';
import { HOUR, runs, scenario } from './arbitraries.js';
import { play } from './play.js';

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** What a server may say of a request's cache, and of its charge. */
const report = fc.record(
  { cachedTokens: fc.nat(1000), cacheWriteTokens: fc.nat(3000), usd: fc.integer({ min: 0, max: 9 }) },
  { requiredKeys: [] },
);

/** The billed input of some outcomes, worked out from their events alone. */
function billedInput(events) {
  const bills = events.filter(({ type, data }) => data.usage && type !== 'external/ended').map(({ data }) => data);
  const costs = bills.map(({ usage, price, usd }) => {
    if (usd === 0) return 0;
    if (!price) return null;
    const { input, cacheRead = input, cacheWrite = input, output } = price;
    const listed = usage.uncachedInput * input + usage.cacheRead * cacheRead + usage.cacheWrite * cacheWrite;
    return usd === undefined ? listed / 1e6 : (usd * listed) / (listed + usage.output * output);
  });
  return {
    tokens: sum(bills.map(({ usage }) => totalInputTokens(usage))),
    cachedTokens: sum(bills.map(({ usage }) => usage.cacheRead)),
    usd: costs.includes(null) ? null : sum(costs),
    knownUsd: sum(costs),
  };
}

function expectToAddUp({ total, rows }, billed) {
  const column = (field) => rows.map((row) => row[field]);
  expect([sum(column('tokens')), total.tokens]).toEqual([billed.tokens, billed.tokens]);
  expect([sum(column('cachedTokens')), total.cachedTokens]).toEqual([billed.cachedTokens, billed.cachedTokens]);
  expect([column('usd').includes(null), total.usd === null]).toEqual(Array(2).fill(billed.usd === null));
  expect(sum(column('knownUsd'))).toBeCloseTo(billed.knownUsd, 8);
  expect(total.knownUsd).toBeCloseTo(billed.knownUsd, 8);
  for (const { tokens, cachedTokens, knownUsd } of rows)
    expect(Number.isInteger(tokens) && tokens >= cachedTokens && cachedTokens >= 0 && knownUsd >= 0).toBe(true);
}

test(
  'the rows of any session, fork, request and store add up to the billed input',
  async () => {
    const [folder, cwd] = [scratch(), scratch()];
    const seen = new Set();
    let n = 0;

    async function check(runtime, choice) {
      const events = await runtime.log('last');
      const origin = events[0].session;
      const first = events.find(({ type }) => type === 'request/sent').seq;
      const at = first + (choice % (events.length - first + 1));
      const { session } = await runtime.fork(origin, { at });
      await runtime.run('Another way.', { resume: session });
      const forkEvents = (await runtime.log(session)).slice(at);

      for (const by of GROUPINGS)
        expectToAddUp(await runtime.context(undefined, { by }), billedInput([...events, ...forkEvents]));
      expectToAddUp(await runtime.context(session), billedInput(forkEvents));

      const profile = await runtime.context(origin, { series: true });
      expectToAddUp(profile, billedInput(events));
      const outcomes = events.filter(({ data }) => data.usage);
      const stacked = profile.series.points.map(({ stack }) => sum(stack));
      expect(stacked).toEqual(outcomes.map(({ data }) => totalInputTokens(data.usage)));

      const outcome = outcomes[choice % outcomes.length];
      if (outcome)
        expectToAddUp(await runtime.context(origin, { request: outcome.data.request }), billedInput([outcome]));

      for (const { type } of events) seen.add(type);
      for (const { isImage } of profile.items) seen.add(isImage && 'image');
      seen.add(profile.total.usd > 0 && 'price');
    }

    await fc.assert(
      fc.asyncProperty(scenario, fc.array(report, { minLength: 1 }), fc.nat(), async (given, reports, choice) => {
        const store = join(folder, `${n++}.db`);
        const moves = given.moves.map((move, index) =>
          typeof move.answer === 'string'
            ? move
            : { ...move, answer: { ...move.answer, ...reports[index % reports.length] } },
        );
        async function afterwards() {
          const runtime = await createRuntime({ env: { HOME: cwd, VERBATIM_SANDBOX: 'off' }, keys: KEYS, store });
          await check(runtime, choice).finally(() => runtime.dispose());
        }
        await play({ ...given, moves }, { path: store, cwd, afterwards });
      }),
      runs(20),
    );
    expect([...seen]).toEqual(expect.arrayContaining(['history/compacted', 'request/failed', 'image', 'price']));
  },
  HOUR,
);

test(
  'the rows of imported homes count each response once, whatever was forked or copied',
  () =>
    fc.assert(
      fc.asyncProperty(fc.nat(), async (seed) => {
        const home = scratch();
        const homes = generateHomes(home, { megabytes: 2, maxTurns: 3, seed });
        await using runtime = await createRuntime({ env: { HOME: home }, store: join(home, 'sessions.db') });
        await runtime.import(homes.claude);
        await runtime.import(homes.codex);

        for (const [since, billed] of [
          [undefined, homes.billed],
          [new Date(homes.lastWeekStart), homes.lastWeek],
        ]) {
          const { rows } = await runtime.context(undefined, { since });
          expect(sum(rows.map(({ tokens }) => tokens))).toBe(totalInputTokens(totalsOf(billed)));
        }
      }),
      runs(2),
    ),
  HOUR,
);

const stackAction = fc.oneof(
  fc.record({ push: fc.nat(100) }),
  fc.record({ push: fc.nat(100) }),
  fc.record({ pay: fc.nat(300) }),
  fc.record({ truncate: fc.nat(6) }),
  fc.record({ resize: fc.constantFrom(0.0001, 0.5, 3) }),
  fc.record({ settle: fc.constant(true) }),
);

test('the stack gives each item what it would get if every payment visited every item', () =>
  fc.assert(
    fc.property(fc.array(stackAction, { maxLength: 40, size: 'max' }), (actions) => {
      const stack = new ItemStack();
      const all = [];
      let shown = [];
      for (const { push, pay, truncate, resize, settle } of actions) {
        if (push !== undefined) {
          const item = Object.assign(createItem({ sourceKey: 'user' }, 0), { tokens: push });
          all.push({ item, size: push, paid: 0 });
          shown.push(all.at(-1));
          stack.push(item);
        }
        if (truncate !== undefined) {
          stack.truncate(truncate);
          shown = shown.slice(0, truncate);
        }
        if (resize) stack.resize(resize);
        if (settle) stack.settle();
        stack.payForPrefix(pay ?? 0, { cachedTokens: 1, uncachedTokens: 0, knownUsd: 0 });

        let left = pay ?? 0;
        for (const each of shown) {
          each.size *= resize ?? 1;
          each.paid += Math.min(left, each.size);
          left = Math.max(0, left - each.size);
        }
      }
      stack.settle();
      for (const { item, paid } of all) expect(item.spend.cachedTokens).toBeCloseTo(paid, 6);
    }),
    runs(500),
  ));
