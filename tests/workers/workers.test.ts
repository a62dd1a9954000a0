import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openQueue } from '../../src/providers/store/postgres/queue.js';
import { bash, fleet } from '../support/fleet.js';
import { query } from '../support/postgres.js';
import { plant } from '../support/scratch.js';
import { cluster } from '../support/stores.js';

const GATED = bash('touch begun; until [ -e open ]; do sleep 0.05; done');
const begun = (it) => expect.poll(() => existsSync(join(it.cwd, 'begun'))).toBe(true);
const open = (it) => writeFileSync(join(it.cwd, 'open'), '');

test('a file of tasks is checked whole, run by a worker, and reported in order', async (test) => {
  const it = await fleet(test, (said, replies) =>
    replies === 0 ? bash('pwd') : { text: said.includes('One') ? 'First.' : 'Other.' },
  );
  plant(it.cwd, {
    'bad.jsonl': '{"prompt":"One"}\n\n{"prompt":"Two","maxStep":1}\n',
    'tasks.jsonl':
      '\ufeff{"prompt":"One"}\r\n\r\n{"prompt":"Two","maxSteps":1}\r\n{"prompt":"Three","model":"deepseek/deepseek-flash"}',
  });
  expect((await it.enqueue(...it.flags, '--file', 'bad.jsonl')).error.message).toMatch(/line 3.*maxStep.*Nothing was/);
  expect(await it.runtime.sessions()).toEqual([]);

  it.worker();
  const waited = await it.cli(['enqueue', ...it.flags, '--file', 'tasks.jsonl', '--wait', '--json']);
  const { sessions, results } = waited.json();
  expect([waited.code, results]).toMatchObject([
    1,
    [
      { session: sessions[0], status: 'completed', text: 'First.', usage: { requests: 2 } },
      { session: sessions[1], status: 'limit' },
      { session: sessions[2], status: 'failed', error: { code: 'missing_key' } },
    ],
  ]);
  expect(await it.cli(['enqueue', '--resume', sessions[0], '--wait'], { input: 'Again' })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\w+ completed.*\n {2}First\.\n$/),
  });
  expect((await it.enqueue('--resume', sessions[2], ...it.flags, '--wait', 'Retry')).results).toMatchObject([
    { status: 'completed', text: 'Other.' },
  ]);
  expect((await it.runtime.verify()).ok).toBe(true);
  for (const session of sessions) expect(await it.runtime.replay(session)).toMatchObject({ ok: true });
});

test('a follow-up reaches a running session, and SIGTERM finishes it and takes no other', async (test) => {
  const it = await fleet(test, (_, replies) => (replies === 0 ? GATED : { text: 'Done.' }));
  const worker = it.worker();
  const [session] = (await it.enqueue(...it.flags, 'One')).sessions;
  await begun(it);
  await it.enqueue('--resume', session, 'Two');
  await expect.poll(async () => JSON.stringify(await it.runtime.log(session))).toContain('Two');
  worker.child.kill('SIGTERM');
  await expect.poll(worker.said).toMatch(/Draining/);
  const [late] = (await it.enqueue(...it.flags, 'Late')).sessions;
  open(it);
  expect((await worker.done).code).toBe(0);
  expect([await it.endings(session), await it.endings(late)]).toEqual([['completed', 'completed'], []]);
});

test('a session that kills each of its workers is given up after 20 of them', async (test) => {
  let worker;
  const it = await fleet(test, () => () => worker.child.kill('SIGKILL'));
  const [session] = (await it.enqueue(...it.flags, 'Go.')).sessions;
  for (let n = 0; n < 20; n++) {
    worker = it.worker();
    await worker.done;
    // The queue would look at it again only after 10 s.
    await query(it.url, 'update verbatim_queue.job set start_after = now()');
  }
  worker = it.worker();
  await expect.poll(worker.said).toMatch(/failed: It was cut off 20 times in a row/);
  expect(await it.endings(session)).toEqual([...Array(20).fill('interrupted'), 'failed']);
  expect(it.model.received).toHaveLength(20);
});

test('in a file of tasks, a null sandbox is the default again, and keys are masked in every line', async (test) => {
  const it = await fleet(test, () => ({ text: 'Done.' }));
  const [session] = (await it.enqueue(...it.flags, '--sandbox', 'read-only', 'One')).sessions;
  await it.cli(['cancel', session]);
  const key = 'sk-dummy-0123456789';
  const input = [{ resume: session, sandbox: null }, {}]
    .map((own) => JSON.stringify({ prompt: key, ...own }))
    .join('\n');
  plant(it.cwd, { 'tasks.jsonl': input });
  const args = ['enqueue', ...it.flags, '--json', '--file', 'tasks.jsonl'];
  const { sessions } = (await it.cli(args, { env: { DEEPSEEK_API_KEY: key } })).json();
  const last = async (id) => (await it.runtime.log(id)).slice(-2).map(({ data }) => data);
  expect(await Promise.all(sessions.map(last))).toMatchObject(
    Array(2).fill([{ settings: { sandbox: 'off' } }, { content: [{ text: '[masked credential]' }] }]),
  );
});

test('a wake-up holds no worker, and rings on whichever is there', async (test) => {
  const schedule = { calls: [{ name: 'schedule', arguments: { message: 'Look again', seconds: 4 } }] };
  const it = await fleet(test, (_, replies) => (replies === 0 ? schedule : { text: 'Done.' }));
  plant(it.home, { 'config.yaml': 'bundles: [schedule]' });
  const first = it.worker();
  const [session] = (await it.enqueue(...it.flags, '--wait', 'Go.')).sessions;
  first.child.kill('SIGTERM');
  expect((await first.done).code).toBe(0);
  it.worker();
  await expect.poll(() => it.endings(session)).toEqual(['completed', 'completed']);
  expect(JSON.stringify(it.messages())).toMatch(/is due.*Look again/);
});

test("a follow-up's settings never reach an earlier prompt, and the same settings are no change", async (test) => {
  const it = await fleet(test, () => ({ text: 'Done.' }));
  const [session] = (await it.enqueue(...it.flags, '--plan', 'One')).sessions;
  expect((await it.enqueue('--resume', session, '--no-plan', 'Two')).error.message).toMatch(/has earlier work/);
  expect(await it.enqueue('--resume', session, ...it.flags, 'Two')).toEqual({ sessions: [session] });
  await it.cli(['cancel', session]);
  const lines = [{ deny: ['write'] }, { maxSteps: 9 }].map((own) =>
    JSON.stringify({ prompt: 'A', resume: session, ...own }),
  );
  plant(it.cwd, { 'two.jsonl': lines.join('\n'), 'odd.jsonl': '{"prompt":"A","continue":"maybe"}' });
  expect((await it.enqueue('--file', 'two.jsonl')).error.message).toMatch(/line 2.*earlier work.*Nothing was/);
  expect((await it.enqueue('--file', 'odd.jsonl')).error.message).toMatch(/line 1.*continue/);
});

test('a worker that is locked out says so', async (test) => {
  const it = await fleet(test, () => ({ text: 'Done.' }));
  const worker = it.worker();
  await expect.poll(worker.said).toMatch(/Ready/);
  const others = "pg_stat_activity where usename = 'tester' and pid <> pg_backend_pid()";
  await query(it.url, `alter role tester password 'other'; commit; select pg_terminate_backend(pid) from ${others}`);
  await expect.poll(worker.said).toMatch(/No work can be taken.*password authentication failed/);
});

test('workers and enqueuers that start together on an empty database all get their queue', async (test) => {
  const server = await cluster(test);
  for (let round = 0; round < 25; round++) {
    const url = await server.database();
    // Spread out, so that one creates the queue while the next asks for it.
    const opening = [0, 10, 20, 30, 40, 50].map((ms) =>
      setTimeout(ms).then(() => openQueue(url, { isWorker: ms > 0 })),
    );
    const outcomes = await Promise.allSettled(opening.map(async (queue) => (await queue).close()));
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual([]);
  }
});
