import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { png } from '../tests/support/images.js';
import { KEYS } from '../tests/support/rig.js';
import { sha256 } from './digest.mjs';
import { look } from './files.mjs';
import { modelFor } from './model.js';
import { workspaceMaker } from './workspaces.js';

const [PROCESSES, AT_ONCE] = [2, 4];
/** A kill that is due comes within this time. */
const STRETCH_MS = 200;
/** A process kills itself at these moments. */
const SELF_KILLS = ['commit', 'call', 'undo'];
const HANG_MS = 120_000;
/** These processes die before optimised code has paid for itself. */
const SHORT_LIVED = ['--no-opt', '--min-semi-space-size=16'];
const SETUP = JSON.stringify({ keys: KEYS, images: [1, 2].map((n) => png(n, 2).toString('base64')) });

/**
 * Runs the plans in processes that share one store, and kills those as planned. The next process takes over a dead
 * one's sessions. Gives, for each session, what its server saw and the files that it left.
 */
export async function drive(plans, kills, place, onProgress) {
  const [waiting, doomed, served] = [[...plans], [...kills], new Map()];
  const [children, models] = [new Set(), new Set()];
  const killed = { work: 0, commit: 0, call: 0, undo: 0, 'start-up': 0, repair: 0 };
  let [startUpMs, hasFailed] = [500, false];
  const makeWorkspace = workspaceMaker(place);

  async function serve(plan) {
    const cwd = makeWorkspace(plan);
    const model = await modelFor(plan, cwd);
    models.add(model);
    return { plan, cwd, model, isRetry: false, killTimes: [] };
  }

  async function retire({ plan, cwd, model, isRetry }) {
    const bodies = model.received.map(({ body }) => sha256(body));
    const rejections = model.received.flatMap(({ rejection, refusal }) => rejection ?? refusal ?? []);
    const lastFiles = plan.workspace && look(cwd).files;
    served.set(plan.id, { ...model.notes, bodies, rejections, lastFiles, wasKilled: isRetry });
    if (plan.workspace) rmSync(cwd, { recursive: true });
    models.delete(model);
    await model.close();
    onProgress?.(served.size);
  }

  /** One process, until it dies or nothing is left. `jobs` are its sessions, and `series` the kills to come. */
  async function live(jobs, series) {
    const began = Date.now();
    const child = fork(new URL('victim/victim.mjs', import.meta.url), [SETUP], { ...place, execArgv: SHORT_LIVED });
    children.add(child);
    const send = (message) => child.send(message, () => {});
    const hand = (job) => {
      const { plan, cwd, model, isRetry, killTimes } = job;
      send({ job: { ...plan, cwd, baseUrl: model.baseUrl, isRetry, killTimes } });
      job.wasSent = true;
    };
    const hang = setTimeout(() => child.kill('SIGTERM'), HANG_MS);
    let fate = series.shift();
    let timer;
    let killedAt;
    function kill() {
      killedAt ??= Date.now();
      child.kill('SIGKILL');
    }
    const killIn = (ms) => (timer = setTimeout(kill, fate.chance * ms));
    if (fate?.moment === 'start-up') killIn(startUpMs);

    const isAllDone = () => waiting.length === 0 && [...jobs.values()].every(({ wasDone }) => wasDone);

    async function onMessage({ isReady, done }) {
      hang.refresh();
      if (isReady) {
        startUpMs = Date.now() - began;
        if (fate?.moment === 'start-up') return kill();
        // The first commits after a kill are the repairs.
        if (fate) send({ doom: fate });
        for (const job of jobs.values()) hand(job);
      } else {
        const job = jobs.get(done);
        job.wasDone = true;
        // No call or undo is left to be killed in.
        if (['call', 'undo'].includes(fate?.moment) && isAllDone()) {
          fate = { ...fate, moment: 'commit' };
          send({ doom: fate });
        }
        // The last sessions are resumed again and again, until the kills are used up.
        if (waiting.length === 0 && (fate || doomed.length > 0)) hand(Object.assign(job, { isRetry: true }));
        else if (jobs.delete(done)) await retire(job);
      }
      while (jobs.size < AT_ONCE && waiting.length > 0) {
        const job = await serve(waiting.shift());
        jobs.set(job.plan.id, job);
        hand(job);
      }
      if (jobs.size === 0) return send({ end: true });
      if (fate || !(doomed[0]?.[0].due <= plans.length - waiting.length)) return;
      series.push(...doomed.shift());
      fate = series.shift();
      if (!SELF_KILLS.includes(fate.moment)) killIn(STRETCH_MS);
      else timer = setTimeout(() => send({ doom: fate }), Math.random() * STRETCH_MS);
    }

    let handled = Promise.resolve();
    child.on('message', (message) => (handled = handled.then(() => onMessage(message))));
    const [code, signal] = await once(child, 'close');
    await handled;
    for (const it of [hang, timer]) clearTimeout(it);
    children.delete(child);
    const lastWords = join(place.cwd, `died-${child.pid}`);
    if (existsSync(lastWords)) killedAt = Number(readFileSync(lastWords, 'latin1'));
    rmSync(lastWords, { force: true });
    for (const job of jobs.values()) {
      job.isRetry ||= job.wasSent;
      job.killTimes.push(killedAt);
    }
    if (fate && signal === 'SIGKILL') killed[fate.moment]++;
    else if (code !== 0) {
      const how = signal === 'SIGTERM' ? 'hung' : `ended with ${signal ?? code}`;
      throw new Error(`A process ${how} with the sessions ${[...jobs.keys()].join(', ')}.`);
    }
  }

  async function slot() {
    const [jobs, series] = [new Map(), []];
    do await live(jobs, series);
    while (!hasFailed && jobs.size + waiting.length > 0);
  }

  const slots = Array.from({ length: PROCESSES }, slot);
  try {
    await Promise.all(slots);
    return { served, killed };
  } finally {
    hasFailed = true;
    for (const child of children) child.kill('SIGKILL');
    await Promise.allSettled(slots);
    await Promise.all([...models].map((model) => model.close()));
  }
}
