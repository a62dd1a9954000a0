import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cast, delegating, inBackground, latch, nodesOf, statusesOf } from '../support/cast.js';
import { bash, fleet } from '../support/fleet.js';
import { rig } from '../support/rig.js';

const GATED = bash('touch begun; until [ -e open ]; do sleep 0.05; done');
const begun = (it) => expect.poll(() => existsSync(join(it.cwd, 'begun'))).toBe(true);

test('a cancel stops a session that is running, waiting, or left by a dead worker, for good', async (test) => {
  const it = await fleet(test, (said) => (said.includes('Quick') ? { text: 'Done.' } : GATED));
  const first = it.worker(1);
  const ids = [];
  for (const prompt of ['Running', 'Waiting', 'Orphan']) ids.push(...(await it.enqueue(...it.flags, prompt)).sessions);
  await begun(it);
  await it.enqueue('--resume', ids[0], 'Never shown');
  const cancel = async (id) => (await it.cli(['cancel', id, '--json'])).json().isDone;
  expect([await cancel(ids[1]), await cancel(ids[0])]).toEqual([true, false]);
  await expect.poll(async () => (await it.runtime.log(ids[2])).map(({ type }) => type)).toContain('tool/started');
  first.child.kill('SIGKILL');
  await first.done;
  expect(await cancel(ids[2])).toBe(true);
  it.worker(1);
  expect((await it.enqueue('--resume', ids[2], '--wait', 'Quick')).results).toMatchObject([{ status: 'completed' }]);
  expect(await Promise.all(ids.map(it.endings))).toEqual([
    ['cancelled'],
    ['cancelled'],
    ['interrupted', 'cancelled', 'completed'],
  ]);
  expect(it.model.received).toHaveLength(3);
  for (const id of ids) expect(await it.runtime.replay(id)).toMatchObject({ ok: true });
});

test('a cancel reaches another process on SQLite too', async () => {
  const it = await rig([GATED]);
  const running = it.cli(['run', ...it.flags, 'Go.']);
  await begun(it);
  await it.cli(['cancel', 'last']);
  expect((await running).code).toBe(130);
  expect((await it.cli(['run', '--continue', 'Go on.'])).code).toBe(0);
});

test.for(['before', 'after'])('a process that dies %s a cancel leaves no descendant to start again', async (when) => {
  const [one, two] = [latch(), latch()];
  const it = await cast({
    r: [delegating('@a'), inBackground('@c'), delegating('@b')],
    b: [delegating('@d')],
    c: [one.before()],
    d: [two.before()],
  });
  const run = it.start(['run', ...it.flags, '@r'], { detached: true });
  await Promise.all([one.reached, two.reached]);
  const asked = it.model.received.length;
  const cancel = async () => (await it.cli(['cancel', 'last', '--json'])).json().isDone;
  run.child.kill('SIGSTOP');
  if (when === 'after') expect(await cancel()).toBe(false);
  run.child.kill('SIGKILL');
  await run.done;
  if (when === 'before') expect(await cancel()).toBe(true);
  else await it.cli(['resume', 'last']);
  const tree = await it.tree();
  expect(statusesOf(tree)).toEqual(['@r cancelled', '@a completed', '@c cancelled', '@b cancelled', '@d cancelled']);

  for (const { id } of nodesOf(tree)) await it.cli(['resume', id]);
  expect(it.model.received).toHaveLength(asked);
  for (const args of [
    ['run', '--continue', '@later'],
    ['verify', 'last'],
    ['replay', 'last'],
  ])
    expect((await it.cli(args)).code).toBe(0);
  expect(it.model.received).toHaveLength(asked + 1);
});

test('a cancel ends a turn that was left waiting for an approval', async () => {
  const it = await rig([bash('touch ran')]);
  const runtime = await it.boot();
  const asked = latch();
  const session = await runtime.open({ ...it.settings, ask: ['bash'], onApproval: asked.before() });
  void session.run('Go.');
  await asked.reached;
  await session.close();
  await it.cli(['cancel', 'last']);
  expect((await it.events('turn/ended')).map(({ data }) => data.status)).toEqual(['cancelled']);
  expect((await it.cli(['run', '--continue', 'Go on.'])).code).toBe(0);
  expect(existsSync(join(it.cwd, 'ran'))).toBe(false);
});

test('a cancel stops a child that works on after its parent’s turn has ended', async () => {
  const working = latch();
  const it = await cast({ r: [inBackground('@a')], a: [working.before()] });
  const runtime = await it.boot();
  const session = await runtime.open(it.settings);
  await Promise.all([session.run('@r'), working.reached]);

  await it.cli(['cancel', session.id]);
  await expect.poll(async () => statusesOf(await it.tree())).toContain('@a cancelled');
});
