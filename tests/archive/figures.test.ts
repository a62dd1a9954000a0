import { expect, test, vi } from 'vitest';
import { Overviews } from '../../src/frontends/open-sessions/overview.js';
import { createArchive } from '../../src/runtime/archive.js';
import { branchedHomes, expectSameSums, hasFigures } from '../support/figures.js';
import { totalsOf } from '../support/homes/generate.js';
import { calling } from '../support/responses.js';
import { cold, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';
import { execute, query } from '../support/sql.js';
import { openStore, placesFor, STORES } from '../support/stores.js';

/** The ids of the sessions whose events a question reads. */
function logsReadBy(place, ask) {
  return cold(place, async (archive, store) => {
    const read = vi.spyOn(store, 'read');
    await ask(archive);
    return [...new Set(read.mock.calls.map(([session]) => session))];
  });
}

test('a copied response counts once in either order of import, and still counts when its first holder is removed', async () => {
  const homes = branchedHomes();
  const reports = [];
  for (const files of [[...homes.files], [...homes.files].reverse()]) {
    const runtime = await (await rig()).boot();
    for (const file of files) {
      await runtime.import(file);
      await runtime.cost();
    }
    const costs = await runtime.cost(undefined, { by: 'project' });
    reports.push(costs);
    expectSameSums(costs.total, totalsOf(homes.billed));
    for (const { id, usage } of costs.projects)
      expectSameSums(usage, totalsOf(homes.billed.filter(({ project }) => project === id)));

    const branch = costs.sessions.find(({ copies }) => copies);
    expect((await runtime.cost(branch.id)).sessions[0]).toEqual(branch);
    const others = (await runtime.sessions()).filter(({ id, parent }) => id !== branch.id && !parent);
    for (const { id } of others) await runtime.rm(id);
    const [alone] = (await runtime.cost(branch.id)).sessions;
    expect([alone.usage.requests, alone.copies]).toEqual([branch.usage.requests + branch.copies, undefined]);
  }
  expect(reports[1]).toEqual(reports[0]);
});

test('a turn writes no figures, a question reads only the logs that have grown, and lost tables are made again', async () => {
  const it = await rig();
  const { session: first } = await it.run('One.');
  const { session: second } = await it.run('Two.');
  await cold(it.store, (archive) => archive.tree(first));
  expect(await hasFigures(it.store)).toBe(false);

  const cost = (archive) => archive.cost();
  expect((await logsReadBy(it.store, cost)).sort()).toEqual([first, second].sort());
  expect(await logsReadBy(it.store, cost)).toEqual([]);
  expect(await logsReadBy(it.store, (archive) => archive.cacheCauses())).toEqual([]);
  await it.run('Three.', { resume: second });
  expect(await logsReadBy(it.store, cost)).toEqual([second]);

  const before = await cold(it.store, cost);
  expect(before.total.requests).toBe(3);
  await execute(it.store, 'drop table figure_requests');
  expect(await cold(it.store, cost)).toEqual(before);
  await execute(it.store, 'update figure_totals set version = 0');
  expect(await logsReadBy(it.store, cost)).toHaveLength(2);
  expect(await query(it.store, 'pragma user_version')).toEqual([{ user_version: 1 }]);

  await cold(it.store, (archive) => archive.rm(first));
  for (const table of ['figure_totals', 'figure_requests'])
    expect(await query(it.store, `select session from ${table}`)).toEqual([{ session: second }]);
});

test('copies in logs with no response ids count once, and the figures quote no reply', async () => {
  const time = '2026-03-01T12:00:00.000Z';
  const content = [{ type: 'text', text: 'A private answer.' }];
  const reply = {
    role: 'assistant',
    model: 'claude-haiku-4-5',
    content,
    usage: { input_tokens: 300, output_tokens: 7 },
  };
  const log = (sessionId) =>
    [
      { type: 'user', uuid: 'u', parentUuid: null, message: { role: 'user', content: 'Go.' } },
      { type: 'assistant', uuid: 'a', parentUuid: 'u', message: reply },
    ]
      .map((record) => `${JSON.stringify({ ...record, sessionId, cwd: '/work', timestamp: time })}\n`)
      .join('');
  const it = await rig();
  const runtime = await it.boot();
  const { sessions } = await runtime.import(scratch({ 'one.jsonl': log('one'), 'two.jsonl': log('two') }));

  expect(sessions).toHaveLength(2);
  expect((await runtime.cost()).total).toMatchObject({ requests: 1, uncachedInput: 300 });
  const stored = await query(it.store, 'select * from figure_requests join figure_totals using (session)');
  expect(stored).toHaveLength(2);
  expect(JSON.stringify(stored)).not.toContain('private');
});

test('a store that refuses the figures gives the same answer', async () => {
  const it = await rig();
  await it.run('One.');
  await cold(it.store, (archive) => archive.cost());
  await it.run('Two.', { continue: true });
  await execute(it.store, "create trigger refuse before insert on figure_totals begin select raise(fail, 'no'); end");
  expect((await cold(it.store, (archive) => archive.cost())).total.requests).toBe(2);
});

test.for(STORES)('on %s, questions that race for an empty table all get the true totals', async (kind, context) => {
  const place = await (await placesFor(kind, context))(scratch());
  const homes = branchedHomes();
  const runtime = await (await rig()).boot({ store: place });
  await runtime.import(homes.claude);

  const stores = await Promise.all([1, 2, 3].map(() => openStore(place)));
  context.onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  await Promise.all([runtime.import(homes.codex), ...stores.map((store) => createArchive(() => store).cost())]);
  for (const store of stores) expectSameSums((await createArchive(() => store).cost()).total, totalsOf(homes.billed));

  const [{ id }] = await runtime.sessions();
  await runtime.rm(id, { purge: true });
  expect(await stores[0].figures.requests(id)).toBeUndefined();
});

test("a UI reads a long session's totals from the figures that it saved, and they equal those of the fold", async () => {
  const STEPS = 130;
  const it = await rig((_request, index) =>
    index < STEPS ? calling('glob', { pattern: `${index}` }) : { text: 'Done.' },
  );
  const config = { models: { 'compatible/scripted': { price: { input: 1, output: 2 }, contextWindow: 90_000 } } };
  const runtime = await it.boot({ config });
  const { session } = await runtime.run('Go.', it.settings);
  const { session: fork } = await runtime.fork(session);

  await cold(it.store, async (archive, store) => {
    const newOverviews = () => new Overviews({ store, configLoader: { defaults: config } });
    const live = newOverviews();
    for (const id of [session, fork]) {
      const folded = await live.read(id);
      const read = vi.spyOn(store, 'read');
      expect(await newOverviews().read(id)).toEqual(folded);
      expect(folded).toMatchObject({ settings: { model: 'compatible/scripted' }, contextWindow: 90_000 });
      expect(read.mock.settledResults.flatMap(({ value }) => value).length).toBeLessThan(3);
      read.mockRestore();
    }

    await runtime.run('More.', { resume: session, appendSystem: 'New.' });
    const { total, wastedTokens } = await archive.cost(session);
    expect([total.requests, wastedTokens > 0]).toEqual([STEPS + 2, true]);
    expect(await live.read(session)).toMatchObject({ usage: total, wastedTokens });
  });
});

test("a long session's totals need only its bills, also in a fork and after another turn", async () => {
  const STEPS = 130;
  const it = await rig((_request, index) =>
    index < STEPS ? calling('glob', { pattern: `${index}` }) : { text: 'Done.' },
  );
  const config = { models: { 'compatible/scripted': { price: { input: 1, output: 2 }, contextWindow: 90_000 } } };
  const runtime = await it.boot({ config });
  const { session } = await runtime.run('Go.', it.settings);
  const { session: fork } = await runtime.fork(session);

  await cold(it.store, async (_archive, store) => {
    // Without a table of figures, nothing that one reader has found can reach another.
    vi.spyOn(store.figures, 'outdated').mockResolvedValue([session, fork]);
    const newOverviews = () => new Overviews({ store, configLoader: { defaults: config } });
    const live = newOverviews();
    const picked = vi.spyOn(store, 'readMatching');

    for (const id of [session, fork, session, fork]) {
      const totals = await live.totals(id);
      const { wastedTokens, wastedUsd, isWasteEstimated, ...folded } = await newOverviews().read(id);
      expect(totals).toEqual(folded);
      await runtime.run('More.', { resume: id });
    }
    const types = picked.mock.settledResults.flatMap(({ value }) => value.map(({ type }) => type));
    expect([types.includes('assistant/message'), types.includes('tool/result')]).toEqual([true, false]);
    expect(await live.totals(session)).toMatchObject({ usage: { requests: STEPS + 3 }, contextWindow: 90_000 });
  });
});
