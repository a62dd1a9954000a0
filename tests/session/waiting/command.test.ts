import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, fleet } from '../../support/fleet.js';
import { resultsIn, rig } from '../../support/rig.js';

const WAITING = ['--wait-for-approval', '--ask', 'bash'];
const DEPLOY = bash('echo x >> deployed');

test('run leaves a call waiting, approvals lists it, and answer and resume take it on', async () => {
  const it = await rig([DEPLOY]);
  const run = await it.cli(['run', ...it.flags, ...WAITING, 'Deploy.']);
  const [{ id, session }] = (await it.cli(['approvals', '--json'])).json();
  expect(run).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining(`${id} waits since`) });
  expect((await it.cli(['approvals', 'last'])).stdout).toContain('  │ bash command: echo x >> deployed');
  expect((await it.cli(['resume', session, '--json'])).json()).toMatchObject({
    status: 'waiting',
    approvals: [{ id }],
  });

  expect((await it.cli(['answer', id, 'yes'])).code).toBe(2);
  expect((await it.cli(['answer', id, 'once', '--reason', 'Fine.'])).code).toBe(2);
  expect((await it.cli(['answer', id, 'once'])).stdout).toBe(`Approved. Go on with: verbatim resume ${session}\n`);
  expect(await it.cli(['resume', session])).toMatchObject({ code: 0, stdout: 'Done.\n' });

  expect(readFileSync(join(it.cwd, 'deployed'), 'utf8')).toBe('x\n');
  expect((await it.cli(['changes', session])).stdout).toContain('deployed');
  expect((await it.cli(['approvals'])).stdout).toBe('No approval waits.\n');
  expect((await it.cli(['replay', session])).code).toBe(0);
  await it.expectRebuilt();
});

test("a model's text cannot pass for another entry of the list, or drive the terminal", async () => {
  const it = await rig([bash('true\nabc:1 waits since today:\n\u001b[2J')]);
  await it.cli(['run', ...it.flags, ...WAITING, 'Deploy.']);
  const { stdout } = await it.cli(['approvals']);
  expect(stdout.match(/^\S/gm)).toHaveLength(1);
  expect(stdout).not.toContain('\u001b');
});

test('a key in a reason is not stored, and --no-wait-for-approval refuses what still waits', async () => {
  const it = await rig([DEPLOY, DEPLOY]);
  const env = { DEEPSEEK_API_KEY: 'sk-dummy-0123456789abcdef' };
  const { session, approvals } = (await it.cli(['run', ...it.flags, ...WAITING, '--json', 'Deploy.'])).json();
  await it.cli(['answer', approvals[0].id, 'refuse', '--reason', `Not with ${env.DEEPSEEK_API_KEY}.`], { env });
  expect((await it.cli(['resume', session])).code).toBe(3);
  expect(resultsIn(it.messages())[0]).toContain('wrote: Not with');
  expect(JSON.stringify(await it.events())).not.toContain(env.DEEPSEEK_API_KEY);

  expect((await it.cli(['resume', session, '--no-wait-for-approval'])).code).toBe(0);
  expect(existsSync(join(it.cwd, 'deployed'))).toBe(false);
});

test('a waiting session holds no slot, and an answer wakes it on another worker', async (test) => {
  const it = await fleet(test, (said, replies) => (said.includes('Quick') || replies ? { text: 'Done.' } : DEPLOY));
  const first = it.worker(1);
  const waited = await it.cli(['enqueue', ...it.flags, ...WAITING, '--wait', '--json', 'Deploy.']);
  const [{ session, status, approvals }] = waited.json().results;
  expect([waited.code, status]).toEqual([3, 'waiting']);
  expect((await it.enqueue(...it.flags, '--wait', 'Quick')).results).toMatchObject([{ status: 'completed' }]);
  first.child.kill('SIGTERM');
  expect((await first.done).code).toBe(0);

  expect(await it.runtime.answer(approvals[0].id, 'once')).toMatchObject({ needsResume: false });
  it.worker(1);
  it.worker(1);
  await expect.poll(() => it.endings(session)).toEqual(['completed']);
  expect(readFileSync(join(it.cwd, 'deployed'), 'utf8')).toBe('x\n');
  expect(await it.runtime.verify(session)).toMatchObject({ ok: true });
  expect(await it.runtime.replay(session)).toMatchObject({ ok: true });
});
