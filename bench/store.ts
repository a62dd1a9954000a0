// Measures the PostgreSQL store alone, in steps a second: npx tsx bench/store.ts [a built checkout to compare with]
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { EMPTY_SUMMARY } from '../src/projections/session/summary.js';
import { openPostgres } from '../src/providers/store/postgres/open.js';
import type { ClosableStore } from '../src/providers/store/sql-store.js';
import type { Batch, Lease } from '../src/seams/store.js';
import { NO_POSTGRES, POSTGRES_BIN, query, startCluster } from '../tests/support/postgres.js';
import { check, median, middle, skip } from './harness.js';

/** A worker is one store with its pool of connections. */
interface Load {
  workers: number;
  sessionsEach: number;
  /** What is added to each flush of the write-ahead log, to stand for a disk on the network or a standby. */
  flushDelayMs: number;
}

const LOADS: Load[] = [
  // With one session each, no two commits can share a statement.
  { workers: 16, sessionsEach: 1, flushDelayMs: 0 },
  { workers: 6, sessionsEach: 8, flushDelayMs: 0 },
  { workers: 6, sessionsEach: 8, flushDelayMs: 1 },
  { workers: 6, sessionsEach: 8, flushDelayMs: 3 },
];
const ROUNDS = 3;
const ROUND_MS = 1500;
/** The second is lower because that store, too, puts many sessions' commits in one statement. */
const MIN_GAIN = { overCheckout: 2, overNotifications: 1.2 };
const RESULT = JSON.stringify({ text: Array.from({ length: 500 }, (_, n) => n).join() });
const NOTIFYING_TRIGGER = `create or replace function tell() returns trigger language plpgsql as $$
    begin notify verbatim_events; return null; end $$;
  drop trigger if exists tell on verbatim.events;
  create trigger tell after insert on verbatim.events execute function tell()`;

type Opener = (url: string) => Promise<ClosableStore>;

if (!POSTGRES_BIN) skip(NO_POSTGRES);
const cluster = await startCluster('-c commit_siblings=0 -c max_connections=200');
process.once('exit', cluster.remove);

/** Opens another checkout's store. Without one, it opens today's and has each commit send a notification. */
async function otherOpener(checkout: string | undefined): Promise<Opener> {
  if (!checkout) return openWithNotifications;
  const files = ['postgres/open.ts', 'postgres.ts'].map((file) => resolve(checkout, 'src/providers/store', file));
  const file = files.find(existsSync) ?? skip(`${checkout} has no PostgreSQL store`);
  return (await import(pathToFileURL(file).href)).openPostgres;
}

async function openWithNotifications(url: string): Promise<ClosableStore> {
  const store = await openPostgres(url);
  await query(url, NOTIFYING_TRIGGER);
  return store;
}

function twoEvents(lease: Lease, after: number, data: string): Batch {
  const { session } = lease;
  const time = new Date().toISOString();
  const records = [after + 1, after + 2].map((seq) => {
    return { session, seq, time, type: 'x', source: 'core', hash: `${seq}`, data: seq % 2 ? data : '{}' };
  });
  return { lease, after, records, blobs: [], mail: [] };
}

/** Makes a session's two commits for each step until the time is up, and returns the number of steps. */
async function takeSteps(store: ClosableStore, lease: Lease, until: number): Promise<number> {
  const stopWatching = store.watch?.('mail', lease.session, () => {});
  let steps = 0;
  while (performance.now() < until) {
    // A reply changes the session's cost, and so its summary.
    const summary = { ...EMPTY_SUMMARY, root: lease.session, cwd: '/work', spent: { agents: 0, usd: steps } };
    await store.append([{ ...twoEvents(lease, steps * 4, '{}'), summary }]);
    await store.append([twoEvents(lease, steps * 4 + 2, RESULT)]);
    steps++;
  }
  stopWatching?.();
  return steps;
}

/** Opens a store for each worker, and gives a function that measures one round on them. */
async function openWorkers(open: Opener, { workers, sessionsEach, flushDelayMs }: Load) {
  const url = await cluster.database();
  await query(url, `alter database ${new URL(url).pathname.slice(1)} set commit_delay = ${flushDelayMs * 1000}`);
  const stores: ClosableStore[] = [];
  for (let n = 0; n < workers; n++) stores.push(await open(url));
  const storeOfSession = stores.flatMap((store) => Array<ClosableStore>(sessionsEach).fill(store));

  async function measure(round: number): Promise<number> {
    const sessions = await Promise.all(
      storeOfSession.map(async (store, n) => ({ store, lease: await store.acquire(`r${round}s${n}`) })),
    );
    const start = performance.now();
    const steps = await Promise.all(sessions.map(({ store, lease }) => takeSteps(store, lease, start + ROUND_MS)));
    return (steps.reduce((sum, count) => sum + count) * 1000) / (performance.now() - start);
  }
  return { measure, close: () => Promise.all(stores.map((store) => store.close())) };
}

async function compare(openOther: Opener, load: Load) {
  const sides = {
    today: await openWorkers(openPostgres, load),
    other: await openWorkers(openOther, load),
  };
  const pairs: { today: number; other: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const pair = { today: NaN, other: NaN };
    const order = round % 2 ? (['today', 'other'] as const) : (['other', 'today'] as const);
    for (const side of order) pair[side] = await sides[side].measure(round);
    pairs.push(pair);
  }
  await Promise.all([sides.today.close(), sides.other.close()]);

  return {
    ...load,
    today: median(pairs.map(({ today }) => today)),
    other: median(pairs.map(({ other }) => other)),
    ratio: Number(middle(pairs.map(({ today, other }) => today / other)).toFixed(2)),
  };
}

const checkout = process.argv[2];
const openOther = await otherOpener(checkout);
const rows = [];
for (const load of LOADS) rows.push(await compare(openOther, load));

console.log(`Steps a second. The other store is ${checkout ?? "today's, with a notification in each commit"}.`);
console.table(rows);
const gain = rows.at(-1)?.ratio ?? NaN;
const minGain = checkout ? MIN_GAIN.overCheckout : MIN_GAIN.overNotifications;
check(gain > minGain, `with the slowest flush, the store takes ${gain} times the steps of the other`);
