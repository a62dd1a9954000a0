import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { bash, fleet } from '../../../support/fleet.js';
import { countConnections, query } from '../../../support/postgres.js';
import { rig } from '../../../support/rig.js';
import { plant, scratch } from '../../../support/scratch.js';
import { cluster } from '../../../support/stores.js';

const OTHER_SESSIONS = 20_000;

async function onEmptyDatabase(test, script) {
  const url = await (await cluster(test)).database();
  const it = await rig(script);
  it.env.VERBATIM_STORE = url;
  return { ...it, url };
}

/** Copies a session's head, summary and first event many times, under other ids and with an earlier time. */
function copyManyTimes(url, session) {
  const id = 'left(md5(cast(n as text)), 12)';
  const copies = `generate_series(1, ${OTHER_SESSIONS}) as n`;
  return query(
    url,
    `set search_path = verbatim;
    insert into events select ${id}, seq, time, type, source, hash, data
      from events, ${copies} where session = '${session}' and seq = 1;
    insert into heads select ${id}, 1, hash, '2020-' || n, fence, owner, expires, removed, seat
      from heads, ${copies} where session = '${session}';
    insert into sessions select ${id}, ${id}, parent, summary from sessions, ${copies} where id = '${session}';
    analyze`,
  );
}

/** How many rows and index entries of the store the server has read. A connection reports its share as it ends. */
async function rowsRead(url) {
  await expect.poll(() => countConnections(url)).toBe(0);
  const [{ count }] = await query(
    url,
    `select (select sum(seq_tup_read) from pg_stat_user_tables where schemaname = 'verbatim')
      + (select sum(idx_tup_read) from pg_stat_user_indexes where schemaname = 'verbatim') as count`,
  );
  return Number(count);
}

test('among 20,000 sessions, no way to open one reads the list', async (test) => {
  const delegate = { calls: [{ name: 'delegate', arguments: { task: 'Report.' } }] };
  const it = await onEmptyDatabase(test, ({ messages }) =>
    JSON.stringify(messages.at(-1)).includes('Delegate.') ? delegate : { text: 'Done.' },
  );
  const { session } = await it.run('One.');
  await copyManyTimes(it.url, session);
  // The one session of this workspace is older than all the others. Its path and its title are awkward for JSON.
  const quiet = join(scratch({ 'a "b" \\ é/file': '' }), 'a "b" \\ é');
  const old = await it.run('Old \0 \ud800.', { cwd: quiet });
  await query(it.url, `update verbatim.heads set time = '2019' where session = '${old.session}'`);

  async function expectNoScan(name, use) {
    const before = await rowsRead(it.url);
    await use();
    expect.soft((await rowsRead(it.url)) - before, name).toBeLessThan(OTHER_SESSIONS / 10);
  }
  const run = async (args, options) => (await it.cli(['run', '--json', ...args], options)).json();

  for (const args of [['--resume', session], ['--resume', session.slice(0, 8)], ['--resume', 'last'], ['--continue']]) {
    await expectNoScan(args.join(' '), async () => expect(await run([...args, 'More.'])).toMatchObject({ session }));
  }
  await expectNoScan('--continue in a quiet workspace', async () => {
    expect(await run(['--continue', 'More.'], { cwd: quiet })).toMatchObject({ session: old.session });
  });
  await expectNoScan('sessions that do not exist', async () => {
    expect((await run(['--continue', 'More.'], { cwd: scratch() })).error.code).toBe('not_found');
    expect((await run(['--resume', 'zzzzzz', 'More.'])).error.code).toBe('not_found');
  });
  await expectNoScan('a new session with a child, under limits', async () => {
    const result = await run([...it.flags, '--max-agents', '3', '--max-running', '2', 'Delegate.']);
    expect(result.status).toBe('completed');
    expect(await query(it.url, `select 1 from verbatim.sessions where parent = '${result.session}'`)).toHaveLength(1);
  });
  await expectNoScan('a worker and enqueue --wait', async () => {
    const worker = it.start(['worker']);
    const { stdout } = await it.cli(['enqueue', ...it.flags, '--wait', 'Go.']);
    expect(stdout).toContain('completed');
    worker.child.kill('SIGTERM');
    await worker.done;
  });

  const before = await rowsRead(it.url);
  await it.cli(['sessions', '--json']);
  expect((await rowsRead(it.url)) - before, 'the whole list does count').toBeGreaterThan(OTHER_SESSIONS);
});

test('a worker that runs 30 sessions at once has at most 5 connections', async (test) => {
  const it = await onEmptyDatabase(test, ({ messages }) => (messages.length < 8 ? bash('true') : { text: 'Done.' }));
  plant(it.cwd, { 'tasks.jsonl': '{"prompt":"Go."}\n'.repeat(30) });
  await it.cli(['enqueue', ...it.flags, '--file', 'tasks.jsonl']);
  await expect.poll(() => countConnections(it.url)).toBe(0);

  const worker = it.start(['worker', '--concurrency', '30']);
  const countEnded = async () =>
    (await query(it.url, "select 1 from verbatim.events where type = 'turn/ended'")).length;
  const counts = [];
  while ((await countEnded()) < 30) {
    expect(worker.child.exitCode).toBeNull();
    counts.push(await countConnections(it.url));
    await setTimeout(50);
  }
  expect(Math.max(...counts)).toBe(5);
});

test("a step's commits send no notification, but mail does, for the workers of the first release", async (test) => {
  const it = await fleet(test, (_, replies) => (replies === 0 ? bash('true') : { text: 'Done.' }));
  const listener = new pg.Client(it.url);
  const heard = [];
  listener.on('notification', ({ channel, payload }) => heard.push([channel, payload]));
  await listener.connect();
  onTestFinished(() => listener.end());
  await listener.query('listen verbatim_events; listen verbatim_mail');

  const { session } = await it.runtime.run('Go.', it.settings);
  await it.runtime.send(session, 'Mail.', { kind: 'context' });
  // Notifications come in the order of their commits.
  await expect.poll(() => heard).toEqual([['verbatim_mail', session]]);
});
