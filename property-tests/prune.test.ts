import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRuntime } from '../src/index.js';
import { mark } from '../tests/archive/keeping/helpers.js';
import { cast, delegating } from '../tests/support/cast.js';
import { calling } from '../tests/support/responses.js';
import { cold } from '../tests/support/rig.js';
import { scratch } from '../tests/support/scratch.js';
import { openStore, placesFor, STORES } from '../tests/support/stores.js';
import { HOUR, runs } from './arbitraries.js';

/** Every session has the same long output, and versions of one file that build on each other. */
const PARTS = {
  writer: [calling('bash', { command: 'seq 20000; seq 2000 >> numbers.txt' })],
  parent: [delegating('@writer')],
};

const change = fc.record({
  kind: fc.constantFrom('write', 'delegate', 'resume', 'fork', 'fork', 'fork', 'rm'),
  choice: fc.nat(),
});
const history = fc.record({
  old: fc.array(change, { minLength: 4, maxLength: 8 }),
  young: fc.array(change, { maxLength: 2 }),
  /** One of these comes before each of the prune's transactions. */
  meanwhile: fc.array(change, { maxLength: 2 }),
});

async function makeChange({ runtime, settings }, { kind, choice }) {
  const sessions = await runtime.sessions();
  const id = sessions[choice % sessions.length]?.id;
  if (id && kind === 'fork') return runtime.fork(id);
  if (id && kind === 'rm') return runtime.rm(id);
  const resume = kind === 'resume' ? id : undefined;
  return runtime.run(kind === 'delegate' ? '@parent' : '@writer', { ...settings, resume });
}

/** Prunes with a transaction for each tree, by making every log seem very long. */
function pruneTreeByTree(world, olderThan, meanwhile) {
  const changes = [...meanwhile];
  return cold(world.place, (archive, store) => {
    const trimListed = store.trimListed.bind(store);
    store.head = async () => ({ seq: 2 ** 30, hash: '' });
    store.trimListed = async (...args) => {
      if (changes.length > 0) await makeChange(world, changes.pop());
      return trimListed(...args);
    };
    return archive.prune({ olderThan });
  });
}

/** Gives the number of sessions that were removed. */
async function expectSafePrune(world, { old, young, meanwhile }) {
  const { runtime } = world;
  for (const change of old) await makeChange(world, change);
  const olderThan = await mark();
  for (const change of young) await makeChange(world, change);

  const planned = await runtime.prune({ olderThan, dryRun: true });
  const { removed } = await pruneTreeByTree(world, olderThan, meanwhile);
  if (meanwhile.length === 0) expect(removed.sort()).toEqual(planned.removed.sort());
  expect(planned.removed).toEqual(expect.arrayContaining(removed));

  expect((await runtime.verify()).problems).toEqual([]);
  for (const { id, parent } of await runtime.sessions()) {
    expect(removed).not.toContain(parent);
    // This reads every event and every blob, and checks each against its hash.
    await runtime.export(id, { files: true });
  }

  await runtime.prune({ olderThan: await mark() });
  return removed.length;
}

test.for(STORES)(
  'on %s, a prune among any forks, children and removals leaves the rest whole, and a last one leaves nothing',
  { timeout: HOUR },
  async (kind, context) => {
    const newPlace = await placesFor(kind, context);
    const it = await cast(PARTS);
    let removed = 0;

    await fc.assert(
      fc.asyncProperty(history, async (given) => {
        const place = await newPlace(scratch());
        const runtime = await createRuntime({ env: it.env, store: place });
        const store = await openStore(place);
        try {
          const settings = { ...it.settings, cwd: scratch() };
          removed += await expectSafePrune({ runtime, place, settings }, given);
          expect(await store.beginnings()).toEqual([]);
        } finally {
          await Promise.all([runtime.dispose(), store.close()]);
        }
      }),
      runs(kind === 'SQLite' ? 10 : 3),
    );
    expect(removed).toBeGreaterThan(0);
  },
);
