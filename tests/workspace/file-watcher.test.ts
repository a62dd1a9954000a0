import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { FileWatcher, isTouched } from '../../src/workspace/file-watcher.js';
import { plant, scratch } from '../support/scratch.js';

// No test may use up the machine's watches or mount a network's disk, so those two answers are made up.
vi.mock('node:fs', { spy: true });
afterEach(() => vi.resetAllMocks());

async function watching(files = {}, Watcher = FileWatcher) {
  const [outer, markerFolder] = [scratch(), scratch()];
  const root = join(outer, 'root');
  fs.mkdirSync(root);
  plant(root, files);
  const watcher = new Watcher(root, { markerFolder, skips: (folder) => folder.endsWith('/skipped') });
  onTestFinished(() => watcher.close());

  const named = (paths) => [...paths].map((path) => relative(root, path) || '.').sort();
  async function changes() {
    const { touched, present } = await watcher.changes();
    return { touched: named(touched), present: named(present) };
  }
  return { root, markerFolder, watcher, changes, at: (name) => join(root, name), first: await changes() };
}

describe.runIf(process.platform === 'linux')('a file watcher', () => {
  test('gives the whole tree once, then only what has changed, and leaves no marker', async () => {
    const { first, changes, root, at, markerFolder } = await watching({ 'a/b': '', 'a/c': '', 'skipped/d': '' });
    expect(first).toEqual({ touched: ['.'], present: ['a', 'a/b', 'a/c', 'skipped'] });
    expect(await changes()).toEqual({ touched: [], present: [] });

    plant(root, { 'a/b': 'new', 'e/f/g': '', 'skipped/h': '' });
    fs.rmSync(at('a/c'));
    expect(await changes()).toEqual({ touched: ['a/b', 'a/c', 'e'], present: ['a/b', 'e', 'e/f', 'e/f/g'] });
    expect([fs.readdirSync(root), fs.readdirSync(markerFolder)]).toEqual([['a', 'e', 'skipped'], []]);
  });

  test('gives the changes that it has noticed without waiting, and the others at the next call', async () => {
    const { watcher, changes, root, at } = await watching();
    plant(root, { early: '' });
    await expect.poll(async () => (await watcher.noticedChanges()).present).toEqual([at('early')]);

    plant(root, { late: '' });
    expect((await watcher.noticedChanges()).present).toEqual([]);
    expect((await changes()).present).toContain('late');
  });

  test('needs no marker to see a change that was made a moment ago, in any phase of the loop', async () => {
    const root = scratch();
    const watcher = new FileWatcher(root, { skips: () => false });
    onTestFinished(() => watcher.close());
    await watcher.changes();
    const phases = [() => new Promise(setImmediate), () => new Promise(setTimeout), () => fs.promises.stat(root)];
    for (let count = 0; count < 60; count++) {
      await phases[count % 3]();
      fs.writeFileSync(join(root, `${count}`), '');
      expect((await watcher.changes()).present).toEqual([join(root, `${count}`)]);
    }
  });

  test('follows a root that is removed and made again', async () => {
    const { changes, root } = await watching({ a: '' });
    fs.rmSync(root, { recursive: true });
    plant(root, { b: '' });
    expect(await changes()).toEqual({ touched: ['.'], present: ['b'] });
    plant(root, { c: '' });
    expect(await changes()).toEqual({ touched: ['c'], present: ['c'] });
  });

  test('scans when the kernel’s queue has overflowed, even with another watcher’s events', async () => {
    const [busy, quiet] = [await watching({ a: '', b: '' }), await watching()];
    const capacity = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
    // The kernel merges an event only with the one before.
    for (let count = 0; count <= capacity; count++) fs.utimesSync(busy.at(count % 2 ? 'a' : 'b'), count, count);
    plant(quiet.root, { lost: '' });
    // The queue is empty again before the marker is written, so the marker alone would not show the loss.
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    expect(await quiet.changes()).toEqual({ touched: ['.'], present: ['lost'] });
    expect(await quiet.changes()).toEqual({ touched: [], present: [] });
  });

  test('goes back to events after a scan of more folders than a burst may have events', async () => {
    // A fresh module reads the length of the kernel's queue again, and is told that it is short.
    vi.resetModules();
    const fresh = await import('../../src/workspace/file-watcher.js');
    vi.mocked(fs.readFileSync).mockReturnValueOnce('40\n');
    const { changes, root, at } = await watching({}, fresh.FileWatcher);
    for (let count = 0; count < 50; count++) fs.mkdirSync(at(`${count}`));
    expect((await changes()).touched).toEqual(['.']);
    await changes();
    fs.chmodSync(root, 0o700);
    expect((await changes()).touched).toEqual(['.']);
    expect((await changes()).touched).toEqual([]);
  });

  test('scans when the marker cannot be written', async () => {
    const { changes, markerFolder } = await watching({ a: '' });
    fs.rmSync(markerFolder, { recursive: true });
    expect(await changes()).toEqual({ touched: ['.'], present: ['a'] });
  });

  test('scans from then on when the system has no more watches', async () => {
    const { changes, root } = await watching();
    vi.mocked(fs.watch).mockImplementationOnce(() => {
      throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC' });
    });
    plant(root, { 'a/b': '' });
    await changes();
    plant(root, { 'a/c': '' });
    expect(await changes()).toEqual({ touched: ['.'], present: ['a', 'a/b', 'a/c'] });
  });

  test('scans a folder on a network’s file system each time, and only that', async () => {
    const NFS = 0x6969;
    const { changes, root } = await watching({ a: '' });
    vi.mocked(fs.statfsSync).mockReturnValue({ type: NFS });
    plant(root, { 'mount/b/c': '' });
    await changes();
    expect(await changes()).toEqual({ touched: ['mount'], present: ['mount', 'mount/b', 'mount/b/c'] });
  });

  test('keeps a list of the tree exact through random writes, moves and removals', async () => {
    const path = fc.array(fc.constantFrom('a', 'b', 'root'), { minLength: 1, maxLength: 3 }).map((it) => it.join('/'));
    const change = fc.tuple(fc.constantFrom('write', 'write', 'move', 'move', 'remove'), path, path);
    const { root, at, watcher } = await watching();
    const apply = {
      write: (name) => plant(root, { [name]: '' }),
      move: (from, to) => fs.renameSync(at(from), at(to)),
      remove: (name) => fs.rmSync(at(name), { recursive: true }),
    };

    let known = [];
    for (const round of fc.sample(fc.array(change, { maxLength: 6 }), { seed: 1, numRuns: 400 })) {
      // Many of the changes are impossible, such as a write below a file.
      await Promise.allSettled(round.map(async ([kind, from, to]) => apply[kind](from, to)));
      const { touched, present } = await watcher.changes();
      known = [...known.filter((it) => !isTouched(it, touched)), ...present];
      expect(known.toSorted()).toEqual(fs.readdirSync(root, { recursive: true }).map(at).sort());
    }
  });
});
