// How a process kills itself at a moment that no timer outside it could hit.
import { AsyncLocalStorage } from 'node:async_hooks';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setImmediate } from 'node:timers/promises';

/** A kill in a call comes within this time of another call's end. */
const CALL_MS = 60;

let doom;

/** With `isFinishing`, the kill is meant for the first step that a cut-off undo still has to take. */
export function setDoom({ moment, chance, isFinishing }) {
  doom = { moment, chance, stepsLeft: isFinishing ? 0 : Infinity };
}

function die() {
  fs.writeFileSync(`died-${process.pid}`, String(Date.now()));
  process.kill(process.pid, 'SIGKILL');
}

function beforeUndoStep() {
  if (doom?.moment === 'undo' && doom.stepsLeft-- === 0) die();
}

const undoing = new AsyncLocalStorage();

/** Runs a task whose renames and removals are the steps of an undo. */
export function asUndo(task) {
  const state = { isRunning: true };
  return undoing.run(state, task).finally(() => (state.isRunning = false));
}

for (const name of ['renameSync', 'rmSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const isStep = name === 'renameSync' || !String(path).endsWith('.tmp');
    if (undoing.getStore()?.isRunning && isStep) beforeUndoStep();
    return real(path, ...rest);
  };
}
syncBuiltinESMExports();

function beforeCommit(records) {
  const changed = records.flatMap(({ type, data }) => (type === 'files/changed' ? JSON.parse(data) : []));
  const undo = changed.find(({ cause, changes }) => cause.type === 'undo' && changes.length > 1);
  // An undo has a step for each file, and one for each of its two commits.
  if (undo) doom.stepsLeft = Math.floor(doom.chance * (undo.changes.length + 2));
  if (undo || records.some(({ type }) => type === 'files/applied')) beforeUndoStep();

  if (doom.moment !== 'call' || !changed.some(({ cause }) => cause.type === 'agent')) return;
  // Either a call's changes are on the disk and not in the log, or the calls that follow it are hit.
  if (doom.chance < 0.5) die();
  else setTimeout(die, (doom.chance - 0.5) * 2 * CALL_MS);
}

export function watchCommits(store) {
  const append = store.append.bind(store);
  store.append = async (batches) => {
    if (doom) beforeCommit(batches.flatMap(({ records }) => records));
    let isOver = false;
    const commit = append(batches).finally(() => (isOver = true));
    commit.catch(() => {});
    if (['commit', 'repair'].includes(doom?.moment)) {
      // A commit is one or many statements on another thread, and this stops at some point among them.
      for (let ticks = Math.floor(doom.chance ** 2 * 40); ticks >= 0 && !isOver; ticks--) await setImmediate();
      if (!isOver) die();
      doom.chance *= 0.8;
    }
    return commit;
  };
}
