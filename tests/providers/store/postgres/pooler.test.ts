import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sqlStore } from '../../../../src/providers/store/plugin.js';
import { openQueue } from '../../../../src/providers/store/postgres/queue.js';
import { contracts } from '../../../../src/testing/index.js';
import { bash, fleet } from '../../../support/fleet.js';
import { pooler } from '../../../support/pgbouncer.js';
import { query } from '../../../support/postgres.js';
import { ROOT } from '../../../support/rig.js';
import { cluster } from '../../../support/stores.js';

const GATED = bash('echo began >> begun; until [ -e open ]; do sleep 0.05; done');
/** A fleet behind PgBouncer, whose model makes one call and then answers. */
const pooledFleet = (test, call) =>
  fleet(test, (_, replies) => (replies === 0 ? call : { text: 'Done.' }), {}, { isPooled: true });
const begun = (it) => expect.poll(() => existsSync(join(it.cwd, 'begun'))).toBe(true);
const open = (it) => writeFileSync(join(it.cwd, 'open'), '');

/** Follows a session as the web app does, in a process of its own. Gives a function for all that has come so far. */
async function followOnTheWeb(it, session) {
  const web = it.start(['web', '--no-open', '--port', '0']);
  const printed = await new Promise((heard) => web.child.stdout.once('data', heard));
  const link = new URL(String(printed).match(/http\S+/)[0]);
  const headers = { authorization: `Bearer ${link.href.match(/token=([\w-]+)/)[1]}` };
  const { body } = await fetch(`${link.origin}/api/sessions/${session}/stream`, { headers });

  const received = [];
  const collector = new WritableStream({ write: (text) => void received.push(text) });
  body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(collector)
    .catch(() => {});
  return () => received.join('');
}

test('the store passes its contract through PgBouncer', async (test) => {
  const server = await cluster(test);
  const { through } = await pooler(test, server);
  const config = async () => ({ path: 'unused', url: through(await server.database()) });
  const suite = contracts.store(async () => ({ plugin: sqlStore, config: await config() }));
  for (const [name, check] of Object.entries(suite)) await expect(check(), name).resolves.toBeUndefined();
});

test('a worker, its mail and a live feed go on across a restart of PgBouncer, and leave nothing on a connection', async (test) => {
  const it = await pooledFleet(test, GATED);
  it.worker();
  const [session] = (await it.enqueue(...it.flags, 'One')).sessions;
  const feed = await followOnTheWeb(it, session);
  await begun(it);
  await it.enqueue('--resume', session, 'Before the restart');
  await expect.poll(feed).toContain('Before the restart');

  await it.pool.kill();
  open(it);
  const sending = it.runtime.send(session, 'During the restart', { kind: 'context' });
  await it.pool.start();
  await sending;
  const { results } = await it.enqueue('--resume', session, '--wait', 'After the restart');

  expect(results).toMatchObject([{ status: 'completed', text: 'Done.' }]);
  await expect.poll(feed).toContain('After the restart');
  expect(feed()).toContain('During the restart');
  expect(await it.endings(session)).not.toContain('interrupted');
  expect(await it.runtime.verify()).toMatchObject({ ok: true });

  // Clients that overlap each get another of the server's connections.
  const leftOver = `select pg_sleep(0.2), array(
    select name from pg_settings where source = 'session' and name <> 'application_name'
    union all select name from pg_prepared_statements
    union all select pg_listening_channels()
    union all select locktype from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as names`;
  const found = await Promise.all(Array.from({ length: 15 }, () => query(it.env.VERBATIM_STORE, leftOver)));
  expect(found.flatMap(([{ names }]) => names)).toEqual([]);
});

test('through PgBouncer, a worker takes over the session of one that was killed', async (test) => {
  const it = await pooledFleet(test, GATED);
  const first = it.worker();
  const [session] = (await it.enqueue(...it.flags, 'One')).sessions;
  await begun(it);
  it.worker();
  first.child.kill('SIGKILL');

  await expect.poll(() => it.endings(session)).toEqual(['interrupted', 'completed']);
  expect(readFileSync(join(it.cwd, 'begun'), 'utf8')).toBe('began\n');
  expect(await it.runtime.verify()).toMatchObject({ ok: true });
});

test('through PgBouncer, sessions are searched, costed, imported, forked and purged', async (test) => {
  const it = await pooledFleet(test, bash('seq 100000'));
  const { session } = await it.runtime.run('Count.', it.settings);
  await it.runtime.import(join(ROOT, 'fixtures/imports/pi'));

  expect(await it.runtime.sessions({ search: 'seq 100000' })).toMatchObject([{ id: session }]);
  await it.runtime.cost();
  expect(await query(it.url, 'select session from verbatim.figure_totals')).toContainEqual({ session });
  await it.runtime.fork(session);
  expect((await it.cli(['rm', session, '--purge'])).code).toBe(0);
  expect(await query(it.url, 'select 1 from verbatim.blobs')).toEqual([]);
});

test('more processes than PgBouncer has connections can create the queue at once', async (test) => {
  const server = await cluster(test);
  const url = (await pooler(test, server)).through(await server.database());
  const queues = await Promise.all(Array.from({ length: 30 }, () => openQueue(url)));
  onTestFinished(() => Promise.all(queues.map((queue) => queue.close())));

  await queues[0].scheduleNow('a');
  expect(await queues[29].take(2)).toMatchObject([{ session: 'a' }]);
});
