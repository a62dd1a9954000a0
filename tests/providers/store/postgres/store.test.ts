import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sqlStore } from '../../../../src/providers/store/plugin.js';
import { openPostgres } from '../../../../src/providers/store/postgres/open.js';
import { contracts } from '../../../../src/testing/index.js';
import { freePort } from '../../../support/ports.js';
import { PASSWORD, query } from '../../../support/postgres.js';
import { BIN, resultsIn, rig, startNode } from '../../../support/rig.js';
import { plant } from '../../../support/scratch.js';
import { cluster } from '../../../support/stores.js';

async function opened(url) {
  const store = await openPostgres(url);
  onTestFinished(() => store.close());
  return store;
}
const batch = (lease, after, more = {}) => {
  const record = { session: lease.session, seq: after + 1, time: 't', type: 'x', source: 'core', data: '{}' };
  return { lease, after, records: [{ ...record, hash: `${lease.fence} ${after}` }], blobs: [], mail: [], ...more };
};
const bash = (command) => ({ calls: [{ name: 'bash', arguments: { command } }] });

test('it passes the contract of a store', async (test) => {
  const { database } = await cluster(test);
  const suite = contracts.store(async () => ({ plugin: sqlStore, config: { path: 'unused', url: await database() } }));
  for (const [name, check] of Object.entries(suite)) await expect(check(), name).resolves.toBeUndefined();
});

test('of writers that race, one makes the tables, one gets a lease, and no limit is passed', async (test) => {
  const url = await (await cluster(test)).database();
  const stores = await Promise.all(Array.from({ length: 6 }, () => opened(url)));
  const won = async (attempt) => (await Promise.allSettled(stores.map(attempt))).filter(({ value }) => value).length;
  expect(await won((store) => store.acquire('new'))).toBe(1);
  const leases = await Promise.all(stores.map((store, n) => store.acquire(`s${n}`)));
  expect(await won((store, n) => store.occupy(leases[n], 'root', 2))).toBe(2);
  const guard = { root: 'root', check: (members) => expect(members.length).toBeLessThan(4) };
  const joining = (store, n) => store.append([batch(leases[n], 0, { guard, summary: { root: 'root' } })]);
  expect(await won((store, n) => joining(store, n).then(() => true))).toBe(3);
});

test("a lease runs on the database's clock", async (test) => {
  const url = await (await cluster(test)).database();
  const store = await opened(url);
  const first = await store.acquire('a');
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  await expect(store.acquire('a')).rejects.toMatchObject({ code: 'session_in_use' });
  await query(url, 'update verbatim.heads set expires = expires - 31000');
  await store.acquire('a');
  await expect(store.append([batch(first, 0)])).rejects.toMatchObject({ code: 'lease_lost' });
});

test('a watcher hears of events and mail, and a writer goes on, across a crash of the server', async (test) => {
  const server = await cluster(test);
  const url = await server.database();
  const [writer, reader, heard] = [await opened(url), await opened(url), new Set()];
  const lease = await writer.acquire('a');
  for (const what of ['events', 'mail']) reader.watch(what, 'a', () => heard.add(what));
  async function expectHeard(...all) {
    await expect.poll(() => [...heard]).toEqual(expect.arrayContaining(all));
    heard.clear();
  }
  await expectHeard('events', 'mail');
  server.crash();
  const appending = writer.append([batch(lease, 0)]);
  await new Promise((resolve) => setTimeout(resolve, 300));
  server.start();
  await appending;
  await expectHeard('events');
  await writer.append([batch(lease, 1)]);
  await expectHeard('events');
  await writer.post('a', { id: 'm', body: '{}' });
  await expectHeard('mail');
});

test('the commands and the web app work on it, and a session moves there and back', async (test) => {
  const url = await (await cluster(test)).database();
  const it = await rig([bash('seq 100000'), { text: 'Counted.' }, bash('env; echo "$SAID"')]);
  const there = (...args) => it.cli(args, { env: { VERBATIM_STORE: url, SAID: `<${PASSWORD}>` } });
  const { session } = (await it.cli(['run', ...it.flags, '--json', 'Count é.'])).json();
  await it.cli(['export', session, '-o', 'out.jsonl']);
  expect((await there('import', 'out.jsonl', '--json')).json().changed).toEqual([session]);
  for (const args of [
    ...['log', 'cache', 'cost', 'tree', 'verify', 'replay'].map((name) => [name, session.slice(0, 4)]),
    ...[['sessions'], ['sessions', '--search', 'É'], ['why', 'last', '99999'], ['diff', 'last', '1', '2']],
    ['request', 'last', '2'],
  ]) {
    const [own, moved] = [await it.cli([...args, '--json']), await there(...args, '--json')];
    expect([args, moved.code, moved.json()]).toEqual([args, 0, own.json()]);
  }

  expect((await there('run', '--continue', ...it.flags, 'Show the variables.')).code).toBe(0);
  expect(resultsIn(it.messages()).at(-1)).not.toMatch(/VERBATIM_STORE|word1/);
  expect((await there('config')).stdout).toMatch(/postgres:\/\/\[masked credential\]@127/);
  const web = it.start(['web', '--no-open', '--port', '0'], { env: { VERBATIM_STORE: url } });
  const link = new URL(String(await new Promise((heard) => web.child.stdout.once('data', heard))).match(/http\S+/)[0]);
  const token = link.href.match(/token=([\w-]+)/)[1];
  const listed = await fetch(`${link.origin}/api/sessions`, { headers: { authorization: `Bearer ${token}` } });
  expect(await listed.text()).toContain(session);

  expect((await there('export', session, '-o', 'back.jsonl')).code).toBe(0);
  expect((await it.cli(['import', 'back.jsonl'])).code).toBe(0);
  await it.expectRebuilt();
  expect(JSON.stringify(await it.events())).not.toContain('word1');
  const fork = (await there('fork', session, '--json')).json().session;
  expect((await there('rm', session)).code).toBe(0);
  expect((await there('verify', fork)).code).toBe(0);
  expect((await there('rm', session, '--purge')).code).toBe(0);
  expect(await query(url, 'select 1 from verbatim.events union select 1 from verbatim.blobs')).toEqual([]);
});

test('the config can name it, and no SQLite file is made', async (test) => {
  const [url, it] = [await (await cluster(test)).database(), await rig()];
  plant(it.home, { 'config.yaml': `plugins: [{ merge: store, config: { url: "${url}" } }]` });
  const { session } = await it.run('Go.');
  expect((await it.cli(['sessions', '--json'])).json()).toMatchObject([{ id: session }]);
  expect(existsSync(it.store)).toBe(false);
});

test('a wrong URL, password or database is named, and the password is not shown', async (test) => {
  const [{ database }, it] = [await cluster(test), await rig()];
  const [url, taken, newer] = [await database(), await database(), await database()];
  await query(taken, 'create schema verbatim; create table verbatim.theirs ()');
  await opened(newer);
  await query(newer, 'update verbatim.verbatim_format set format = 99');
  for (const [VERBATIM_STORE, cause] of [
    [url.replace('word1', 'word2'), /postgres:\/\/127\.0\.0\.1:\d+\/store1: password authentication failed/],
    [`${url}x`, /database "store1x" does not exist/],
    [url.replace(/:\d+\//, `:${await freePort()}/`), /ECONNREFUSED/],
    [decodeURIComponent(url), /%2F/],
    [url.replace('dummy%2F', '1/'), /%2F/],
    [url.replace('postgres', 'mysql'), /not of the form postgres:/],
    [await database("encoding 'LATIN1' template template0"), /encoding LATIN1/],
    [`${url}&password=word3`, /not of the form/],
    [url.replace(/:dummy.*?@/, '@'), /PGPASSWORD/],
    [taken, /another program's tables/],
    [newer, /format 99/],
  ])
    for (const command of ['sessions', 'worker']) {
      const { code, stdout, stderr } = await it.cli([command], { env: { VERBATIM_STORE } });
      expect([code, stderr]).toEqual([2, expect.stringMatching(cause)]);
      expect(stdout + stderr).not.toMatch(/word\d|dummy/);
    }
});

test('neither pg nor the queue is loaded with SQLite', async () => {
  const it = await rig();
  plant(it.home, { 'spy.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join()))" });
  for (const args of [['run', ...it.flags, 'Go.'], ['sessions'], ['worker']]) {
    const { stderr } = await startNode(['-r', join(it.home, 'spy.cjs'), BIN, ...args], it).done;
    expect(stderr).toMatch(/node_modules\/sqlite3/);
    expect(stderr).not.toMatch(/node_modules\/pg/);
  }
  expect(await it.cli(['enqueue', 'Go.'])).toMatchObject({ code: 2, stderr: expect.stringMatching(/VERBATIM_STORE/) });
});
