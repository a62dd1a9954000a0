import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRuntime, definePlugin, seams } from '../src/index.js';
import { KEYS } from '../tests/support/rig.js';
import { scratch } from '../tests/support/scratch.js';
import { HOUR, runs, scenario } from './arbitraries.js';
import { play } from './play.js';
import { anyTree, playTree } from './play-tree.js';

/** Its note is one more event in each log, so that all later events move. */
const noting = definePlugin({
  id: 'noting',
  setup: ({ add }) => add(seams.context, { name: 'noting', notes: () => [{ key: 'new', text: 'New.' }] }),
});

async function withRuntime(home, store, use) {
  const runtime = await createRuntime({ env: { HOME: home, VERBATIM_SANDBOX: 'off' }, keys: KEYS, store });
  return use(runtime).finally(() => runtime.dispose());
}

async function repliesAndCost(runtime, session) {
  const replies = (await runtime.log(session)).filter(({ type }) => type === 'assistant/message');
  return { replies: replies.map(({ data }) => data), cost: (await runtime.cost(session)).total };
}

/** Gives whether the file was rewritten. In a small window, one more note can move a compaction, which is refused. */
async function expectUpdateOrRefusal(cwd, path) {
  const file = join(cwd, 'export.jsonl');
  const { outcome, before } = await withRuntime(cwd, path, async (runtime) => {
    writeFileSync(file, await runtime.export('last'));
    const [outcome] = (await runtime.replay([file], { cwd, plugins: [noting], update: true })).results;
    return { outcome, before: await repliesAndCost(runtime, 'last') };
  });
  if (outcome.error) {
    expect(outcome.error.message).toMatch(/^The recorded replies no longer fit/);
    return false;
  }

  await withRuntime(cwd, join(cwd, 'other.db'), async (runtime) => {
    const [root] = (await runtime.import(file)).sessions;
    expect(await runtime.verify()).toMatchObject({ ok: true });
    expect(await runtime.replay(root)).toMatchObject({ ok: true });
    expect(await repliesAndCost(runtime, root)).toEqual(before);
  });
  return outcome.accepted !== null;
}

test.for([
  ['session', scenario, play],
  ['tree', anyTree, playTree],
])('an update of any %s keeps its replies and costs, and verifies and replays', { timeout: HOUR }, async (row) => {
  const [, arbitrary, playIt] = row;
  const folder = scratch();
  const rewritten = [];
  await fc.assert(
    fc.asyncProperty(arbitrary, async (given) => {
      const cwd = mkdtempSync(join(folder, 'case-'));
      const path = join(cwd, 'sessions.db');
      await playIt(given, { path, cwd });
      rewritten.push(await expectUpdateOrRefusal(cwd, path));
    }),
    runs(10),
  );
  expect(rewritten.filter(Boolean).length).toBeGreaterThan(rewritten.length / 2);
});
