import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { latch } from '../../support/cast.js';
import { smallDisk } from '../../support/disk.js';
import { fleet } from '../../support/fleet.js';
import { calling } from '../../support/responses.js';
import { cold, ROOT, rig } from '../../support/rig.js';
import { scratch } from '../../support/scratch.js';
import { query } from '../../support/sql.js';
import { STORES } from '../../support/stores.js';
import { commandJson, flood } from '../helpers.js';
import { castOn } from './helpers.js';

const modeOf = (path) => statSync(path).mode & 0o777;

describe.for(STORES)('on %s', (kind) => {
  test('a backup of a session in mid-turn is private, and verifies and resumes while the original runs', async (context) => {
    const held = latch();
    const it = await castOn(kind, context, { done: [flood('naïve 🦓')], running: [held.before()] });
    const done = await it.say('@done');
    await it.runtime.send(done, 'Later.');
    const running = it.cli(['run', ...it.flags, '--json', '@running']);
    await held.reached;

    const folder = scratch();
    const file = join(folder, "it's 100% ? a #backup.db");
    const backup = await commandJson(it, 'backup', file);
    expect(backup).toEqual({ file, bytes: statSync(file).size, sessions: 2 });
    expect([readdirSync(folder).length, modeOf(file)]).toEqual([1, 0o600]);

    const restored = await rig();
    copyFileSync(file, restored.store);
    expect((await commandJson(restored, 'verify', '--all')).ok).toBe(true);
    expect(await query(restored.store, 'pragma journal_mode')).toEqual([{ journal_mode: 'wal' }]);
    await cold(restored.store, async (archive, store) => {
      expect(await archive.log(done)).toEqual(await it.runtime.log(done));
      expect(await store.mailbox(done)).toHaveLength(1);
    });
    const [{ id, status }] = await commandJson(restored, 'sessions');
    expect(status).toBe('interrupted');
    expect((await restored.run('Go on.', { resume: id })).status).toBe('completed');

    held.open();
    expect((await running).json().status).toBe('completed');
  });

  test('every backup that is taken while sessions write verifies', async (context) => {
    let isDone = false;
    const it = await castOn(kind, context, (name, step) => (isDone ? undefined : flood(`${name}${step}`)));
    const runs = ['@a', '@b'].map((prompt) => it.cli(['run', ...it.flags, '--json', prompt]));
    const folder = scratch();
    for (const n of [1, 2, 3, 4]) {
      await expect.poll(() => it.model.received.length).toBeGreaterThan(2 * n);
      await it.runtime.backup(join(folder, `${n}.db`));
    }
    isDone = true;

    for (const run of await Promise.all(runs)) expect(run.json().status).toBe('completed');
    for (const n of [1, 2, 3, 4]) {
      const { problems, requests } = await cold(join(folder, `${n}.db`), (archive) => archive.verify());
      expect([problems, requests.length > 2 * n]).toEqual([[], true]);
    }
  });

  test('a full disk leaves nothing behind, and is named', async (context) => {
    const it = await castOn(kind, context, { big: [calling('bash', { command: 'seq 200000' })] });
    await it.say('@big');
    const folder = scratch();
    const disk = await smallDisk(context, folder);
    disk.fill(400_000);

    const { code, stderr } = await it.cli(['backup', join(folder, 'copy.db')], { via: disk.via });
    expect([code > 0, stderr]).toEqual([
      true,
      `verbatim: Cannot write the backup ${folder}/copy.db: the disk is full.\n`,
    ]);
    expect(readdirSync(disk.path)).toEqual(['filler']);
  });
});

test('no file, folder, link or journal is ever overwritten', async () => {
  const it = await rig();
  await it.run('One.');
  const folder = scratch({ 'file.db': 'mine', 'folder/a': '', 'old.db-wal': 'stale' });
  symlinkSync(join(folder, 'nowhere'), join(folder, 'link.db'));
  const runtime = await it.boot();

  for (const name of ['file.db', 'folder', 'link.db', 'old.db']) {
    await expect(runtime.backup(join(folder, name))).rejects.toThrow('already exists');
  }
  await expect(runtime.backup(it.store)).rejects.toThrow('already exists');
  await expect(runtime.backup(join(folder, 'no/such.db'))).rejects.toThrow('its folder does not exist');
  for (const name of ['', '-']) await expect(runtime.backup(name)).rejects.toMatchObject({ code: 'usage' });
  expect(readdirSync(folder).sort()).toEqual(['file.db', 'folder', 'link.db', 'old.db-wal']);
  expect(readFileSync(join(folder, 'file.db'), 'utf8')).toBe('mine');
});

test('a file that appears during the copy stays as it is', async () => {
  const it = await rig();
  await it.run('One.');
  const folder = scratch();
  const file = join(folder, 'copy.db');

  await cold(it.store, async (archive, store) => {
    const copyTo = store.copyTo.bind(store);
    store.copyTo = (draft) => {
      expect([modeOf(draft), statSync(draft).size]).toEqual([0o600, 0]);
      writeFileSync(file, 'first');
      return copyTo(draft);
    };
    await expect(archive.backup(file)).rejects.toThrow('already exists');
  });
  expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['copy.db'], 'first']);
});

test('a kill leaves nothing under the name, and the next backup removes the draft', async () => {
  const it = await rig();
  await it.run('One.');
  const folder = scratch();
  const file = join(folder, 'copy.db');
  const preload = scratch({
    'kill.cjs': "require('node:fs/promises').link = () => process.kill(process.pid, 'SIGKILL');",
  });

  await it.cli(['backup', file], { env: { NODE_OPTIONS: `--require ${preload}/kill.cjs` } });
  expect([existsSync(file), readdirSync(folder).map((name) => modeOf(join(folder, name)))]).toEqual([false, [0o700]]);
  expect((await it.cli(['backup', file])).stdout).toContain(`Wrote 1 session to ${file}`);
  expect(readdirSync(folder)).toEqual(['copy.db']);
});

test('a store of the first release is saved whole, and can then be pruned', async () => {
  const it = await rig();
  copyFileSync(join(ROOT, 'fixtures/stores/format-1/sessions.db'), it.store);
  const file = join(scratch(), 'copy.db');
  const runtime = await it.boot();
  const verified = await runtime.verify();
  const { sessions } = await runtime.backup(file);
  expect(await cold(file, (archive) => archive.verify())).toEqual(verified);

  const { removed } = await runtime.prune({ olderThan: '0h' });
  expect(removed.length).toBeGreaterThan(0);
  expect([(await runtime.sessions()).length, (await runtime.verify()).ok]).toEqual([sessions - removed.length, true]);
});

test('both commands work through a pooler', async (context) => {
  const it = await fleet(context, () => ({ text: 'Done.' }), {}, { isPooled: true });
  const { session } = await it.run('One.');
  expect(await commandJson(it, 'backup', join(scratch(), 'copy.db'))).toMatchObject({ sessions: 1 });
  const { removed, warning } = await commandJson(it, 'prune', '--older-than', '0h');
  expect([removed, warning]).toEqual([[session], undefined]);
});

test('a store in memory can be saved', async () => {
  const it = await rig();
  const runtime = await it.boot({ store: ':memory:' });
  await runtime.run('One.', it.settings);
  await runtime.backup(it.store);
  await it.expectRebuilt();
});

test('a store on a read-only disk can be saved', async (context) => {
  const it = await rig();
  const disk = await smallDisk(context, it.home);
  await it.cli(['run', ...it.flags, 'One.'], { via: disk.via });
  disk.remount('ro');

  const file = join(scratch(), 'copy.db');
  expect((await it.cli(['backup', file], { via: disk.via })).stderr).toBe('');
  expect(await cold(file, (archive) => archive.verify())).toMatchObject({ ok: true, requests: [{}] });
});
