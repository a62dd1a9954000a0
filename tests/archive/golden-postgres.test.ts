import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { expectGoldenStore } from '../support/golden.js';
import { pooler } from '../support/pgbouncer.js';
import { countConnections, query } from '../support/postgres.js';
import { ROOT, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { cluster } from '../support/stores.js';

const STORES = join(ROOT, 'fixtures/postgres-stores');
const FIRST_RELEASE = 'format-1';

async function withStore(test, name) {
  const server = await cluster(test);
  const url = await server.database();
  await query(url, readFileSync(join(STORES, name, 'store.sql'), 'utf8'));
  const it = await rig();
  it.env.VERBATIM_STORE = url;
  return { ...it, server, url };
}

/** Runs a statement in a transaction that stays open. Gives the function that undoes it. */
async function holdOpen(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`begin; ${statement}`);
  return () => client.query('rollback');
}

/** The store's rows, and the names and functions of its schema. */
function snapshot(url) {
  const tables = ['events', 'heads', 'blobs', 'blob_refs', 'mailbox', 'sessions', 'verbatim_format'];
  const parts = [
    ...tables.map((table) => `select cast(line as text) from verbatim.${table} as line`),
    "select relname from pg_class where relnamespace = cast('verbatim' as regnamespace)",
    "select prosrc from pg_proc where pronamespace = cast('verbatim' as regnamespace)",
  ];
  return query(url, `${parts.join(' union all ')} order by 1`);
}

test.for(readdirSync(STORES))('the golden store %s opens whole, verifies, replays and goes on', async (name, test) => {
  const it = await withStore(test, name);
  await expectGoldenStore(it, join(STORES, name));
  // The release that wrote the store would refuse a higher format.
  expect(await query(it.url, 'select format from verbatim.verbatim_format')).toEqual([{ format: 1 }]);
});

test('through PgBouncer, a worker runs the task that the first release enqueued', async (test) => {
  const it = await withStore(test, FIRST_RELEASE);
  plant(it.home, { 'config.yaml': `providers: { local: { baseUrl: "${it.model.baseUrl}" } }` });
  // The jobs' times are those of the day of the recording.
  await query(it.url, "update verbatim_queue.job set start_after = now(), keep_until = now() + interval '1 day'");
  it.env.VERBATIM_STORE = (await pooler(test, it.server)).through(it.url);
  it.start(['worker'], { env: { LOCAL_API_KEY: 'dummy' } });

  const runtime = await it.boot();
  await expect.poll(() => runtime.sessions({ search: 'waits for a worker' })).toMatchObject([{ status: 'completed' }]);
  expect(it.model.received).toHaveLength(1);
});

test("a new task is not put where the first release's workers look", async (test) => {
  const it = await withStore(test, FIRST_RELEASE);
  const [session] = (await it.cli(['enqueue', ...it.flags, '--json', 'Go.'])).json().sessions;
  const queues = await query(
    it.url,
    `select distinct name from verbatim_queue.job where data ->> 'session' = '${session}'`,
  );
  expect(queues).toEqual([{ name: expect.not.stringMatching(/^sessions$/) }]);
});

// Each statement blocks the command when part of its work is done.
test.for([
  ['its indexes', 'sessions', 'lock table verbatim.sessions in row exclusive mode'],
  ['the tables of figures', 'cost', 'create table verbatim.figure_keys ()'],
])('a kill while the store gets %s loses nothing', async ([_what, command, obstacle], test) => {
  const it = await withStore(test, FIRST_RELEASE);
  if (command === 'cost') await it.cli(['sessions']);
  const before = await snapshot(it.url);

  const giveWay = await holdOpen(it.url, obstacle);
  const { child, done } = it.start([command]);
  await expect.poll(() => countConnections(it.url, { isWaiting: true })).toBe(1);
  child.kill('SIGKILL');
  await done;
  await giveWay();
  await expect.poll(() => countConnections(it.url)).toBe(0);
  expect(await snapshot(it.url)).toEqual(before);

  expect((await it.cli([command])).code).toBe(0);
  expect((await snapshot(it.url)).length).toBeGreaterThan(before.length);
  await expectGoldenStore(it, join(STORES, FIRST_RELEASE));
});

test("a role that does not own the first release's store can read it, and is told what to do before it writes", async (test) => {
  const it = await withStore(test, FIRST_RELEASE);
  const password = new URL(it.url).password;
  await query(
    it.url,
    `create role guest login password '${decodeURIComponent(password)}';
    grant usage on schema verbatim to guest; grant select on all tables in schema verbatim to guest`,
  );
  const asGuest = (...args) => it.cli(args, { env: { VERBATIM_STORE: it.url.replace('tester', 'guest') } });
  expect((await asGuest('verify', '--all')).code).toBe(0);

  await query(it.url, 'grant all on all tables in schema verbatim to guest');
  expect(await asGuest('run', ...it.flags, 'Go.')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Run "verbatim sessions" once as the role that owns its tables'),
  });
  await it.cli(['sessions']);
  expect((await asGuest('run', ...it.flags, 'Go.')).code).toBe(0);
});
