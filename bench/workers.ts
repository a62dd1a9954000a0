// Runs sessions on 1, 2 and 4 workers, with a PostgreSQL of its own and a scripted model that takes its time.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { NO_POSTGRES, POSTGRES_BIN, startCluster } from '../tests/support/postgres.js';
import { BIN, check, emptyHome, serve, skip } from './harness.js';

const WORKER_COUNTS = [1, 2, 4];
const CONCURRENCY = 50;
const STEPS = 15;
const MODEL_MS = 2000;
const MIN_GAIN = 2;

if (!POSTGRES_BIN) skip(NO_POSTGRES);
const cluster = await startCluster('');
process.once('exit', cluster.remove);

/** When each request of the present run reached the model. */
let arrivals: number[] = [];
const flags = await serve(async (request) => {
  const step = (await text(request)).split('"role":"tool"').length;
  arrivals.push(performance.now());
  await setTimeout(MODEL_MS);
  return step < STEPS ? [{ name: 'bash', input: { command: `seq -s , ${step} ${step + 499}` } }] : 'Done.';
});

/** Fills every slot of so many workers with a task, each in a workspace of its own, and waits until all are done. */
async function runTasks(workerCount: number): Promise<void> {
  const home = emptyHome();
  const options = { cwd: home, env: { HOME: home, PATH: process.env.PATH, VERBATIM_STORE: await cluster.database() } };
  const tasks = Array.from({ length: workerCount * CONCURRENCY }, () => ({ prompt: 'Go.', cwd: emptyHome() }));
  writeFileSync(join(home, 'tasks.jsonl'), tasks.map((task) => `${JSON.stringify(task)}\n`).join(''));

  const workers = Array.from({ length: workerCount }, () =>
    spawn(process.execPath, [BIN, 'worker', '--concurrency', `${CONCURRENCY}`], { ...options, stdio: 'ignore' }),
  );
  try {
    await promisify(execFile)(process.execPath, [BIN, 'enqueue', ...flags, '--file', 'tasks.jsonl', '--wait'], options);
  } finally {
    await Promise.all(workers.map((worker) => worker.kill() && once(worker, 'exit')));
  }
}

/** The middle half leaves out the start and the end, when not every session is running. */
function rateOfMiddleHalf(times: number[]): number {
  const quarter = Math.floor(times.length / 4);
  const seconds = ((times[3 * quarter] ?? NaN) - (times[quarter] ?? NaN)) / 1000;
  return Math.round((2 * quarter) / seconds);
}

const rows = [];
for (const workers of WORKER_COUNTS) {
  arrivals = [];
  await runTasks(workers);
  const sessions = workers * CONCURRENCY;
  rows.push({ workers, sessions, perSecond: rateOfMiddleHalf(arrivals), ceiling: (sessions * 1000) / MODEL_MS });
}
console.table(rows);

const gain = (rows.at(-1)?.perSecond ?? NaN) / (rows[0]?.perSecond ?? NaN);
check(gain > MIN_GAIN, `4 workers take ${gain.toFixed(1)} times the steps a second of one`);
