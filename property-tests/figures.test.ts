import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCosts } from '../src/archive/spending.js';
import { listFamily } from '../src/core/log/catalog.js';
import { hasErrorCode } from '../src/events/errors.js';
import { createRuntime } from '../src/index.js';
import { withOwnPrice } from '../src/projections/selectors/request-figures.js';
import { configuredPrices, createArchive } from '../src/runtime/archive.js';
import { asEarlierRelease, branchedHomes, expectSameSums, withoutFigures } from '../tests/support/figures.js';
import { rig } from '../tests/support/rig.js';
import { scratch } from '../tests/support/scratch.js';
import { openStore, placesFor, STORES } from '../tests/support/stores.js';
import { HOUR, runs } from './arbitraries.js';

const OWN_PRICES = { models: { 'compatible/scripted': { price: { input: 3.7, cacheRead: 0.37, output: 11 } } } };

const change = fc.record({
  kind: fc.constantFrom('import', 'import', 'run', 'resume', 'fork', 'rm', 'rm'),
  choice: fc.nat(),
  isByEarlierRelease: fc.boolean(),
});

const question = fc.record({
  /** Picks a session, or with none the whole store. */
  session: fc.option(fc.nat(), { nil: undefined, freq: 2 }),
  /** Picks a response at whose time the period begins. */
  since: fc.option(fc.nat(), { nil: undefined, freq: 2 }),
  timeZone: fc.constantFrom(undefined, 'Asia/Kathmandu', 'America/Los_Angeles'),
  defaults: fc.constantFrom({}, OWN_PRICES),
});

const rounds = fc.array(fc.tuple(fc.array(change, { minLength: 1, maxLength: 5 }), question), {
  minLength: 2,
  maxLength: 5,
});

const pick = (list, choice) => list[choice % list.length];

async function makeChange({ runtime, homes, settings }, { kind, choice }) {
  const paths = [homes.claude, homes.codex, pick([...homes.files], choice >> 2)];
  if (kind === 'import') return runtime.import(pick(paths, choice)).catch(unlessKeptForFork);
  const sessions = await runtime.sessions();
  const own = sessions.filter(({ foreign }) => !foreign);

  if (kind === 'fork' && sessions.length > 0) return runtime.fork(pick(sessions, choice).id);
  if (kind === 'rm' && sessions.length > 0) return runtime.rm(pick(sessions, choice).id);
  // A new section breaks the cache.
  const resume = kind === 'resume' ? pick(own, choice)?.id : undefined;
  return runtime.run('Go.', { ...settings, resume, appendSystem: `Rule ${choice % 2}.` });
}

/** A removed session whose start a fork keeps cannot be imported again. */
function unlessKeptForFork(error) {
  if (!hasErrorCode(error, 'usage')) throw error;
}

/** Gives the number of copies that were left out. */
async function expectTableEqualsFolds({ store, homes }, { defaults, timeZone, ...choices }) {
  const fromTable = createArchive(() => store, { defaults });
  const fromFolds = createArchive(() => withoutFigures(store), { defaults });
  const session = choices.session === undefined ? undefined : pick(await fromTable.sessions(), choices.session)?.id;
  const since = choices.since === undefined ? undefined : new Date(pick(homes.billed, choices.since).time);

  const costs = await fromTable.cost(session, { since, timeZone, by: 'project' });
  expect(costs).toEqual(await fromFolds.cost(session, { since, timeZone, by: 'project' }));
  expect(await fromTable.cacheCauses(session, { since })).toEqual(await fromFolds.cacheCauses(session, { since }));

  // With a price of its own for each request, a question uses none of the ready sums.
  const prices = configuredPrices(defaults);
  const oneByOne = await readCosts(withoutFigures(store), store, prices, {
    sessions: session && (await listFamily(store, session)),
    since: since?.toISOString(),
    timeZone,
    reprice: (request) => withOwnPrice(request, prices),
  });
  expectSameSums(costs.rows, oneByOne.rows);
  return costs.sessions.reduce((sum, { copies = 0 }) => sum + copies, 0);
}

test.for(STORES)(
  'on %s, after any imports, turns, forks and removals, the table equals the folds',
  { timeout: HOUR },
  async (kind, context) => {
    const newPlace = await placesFor(kind, context);
    const it = await rig();
    const homes = branchedHomes();
    let copies = 0;

    await fc.assert(
      fc.asyncProperty(rounds, async (given) => {
        const place = await newPlace(scratch());
        const runtime = await createRuntime({ env: it.env, store: place });
        const store = await openStore(place);
        const world = { runtime, store, homes, settings: it.settings };
        try {
          for (const [changes, asked] of given) {
            for (const change of changes) {
              const make = () => makeChange(world, change);
              await (change.isByEarlierRelease ? asEarlierRelease(place, make) : make());
            }
            copies += await expectTableEqualsFolds(world, asked);
          }
        } finally {
          await Promise.all([runtime.dispose(), store.close()]);
        }
      }),
      runs(kind === 'SQLite' ? 12 : 4),
    );
    expect(copies).toBeGreaterThan(0);
  },
);
