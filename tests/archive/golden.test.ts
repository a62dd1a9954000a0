import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readListing } from '../../src/core/files/read-content.js';
import { vocabulary } from '../../src/events/vocabulary.js';
import { sha256 } from '../../src/platform/hash.js';
import { expectGoldenStore } from '../support/golden.js';
import { recordedChanges } from '../support/recorded-files.js';
import { BIN, cold, ROOT, rig, startNode } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { execute, query } from '../support/sql.js';

const [GOLDEN, STORES] = [join(ROOT, 'fixtures/golden'), join(ROOT, 'fixtures/stores')];

test.each(readdirSync(GOLDEN))(
  'the golden session %s opens, rebuilds to the bytes received, and goes on',
  async (name) => {
    const it = await rig();
    await execute(it.store, readFileSync(join(GOLDEN, name, 'store.sql'), 'utf8'));
    const received = readFileSync(join(GOLDEN, name, 'received.jsonl'), 'utf8')
      .trimEnd()
      .split('\n');
    await cold(it.store, async (archive) => {
      expect(await archive.verify()).toMatchObject({ ok: true, requests: received.map(() => ({ ok: true })) });
      for (const [index, body] of received.entries())
        expect(Buffer.from((await archive.request('last', index + 1)).body).toString()).toBe(body);
    });
    expect((await it.cli(['replay', 'last', '--json'])).json()).toMatchObject({ ok: true, requests: received.length });
    expect((await it.run('Go on.', { resume: 'last' })).status).toBe('completed');
  },
);

test('a session from before there were repairs gets them when it is resumed, and still replays', async () => {
  const it = await rig([{}]);
  await execute(it.store, readFileSync(join(GOLDEN, 'chat-1/store.sql'), 'utf8'));
  expect(await it.run('Go on.', { resume: 'last' })).toMatchObject({ status: 'completed', text: 'Done.' });
  expect(await it.events('repair/noted')).toHaveLength(1);
  expect(await (await it.boot()).replay('last')).toMatchObject({ ok: true });
});

test.each(readdirSync(GOLDEN))('the golden export %s imports and verifies', async (name) => {
  const { cli } = await rig();
  expect((await cli(['import', join(GOLDEN, name, 'export.jsonl')])).code).toBe(0);
  const { stdout } = await cli(['request', 'last', '1', '--raw']);
  expect(readFileSync(join(GOLDEN, name, 'received.jsonl'), 'utf8').split('\n')[0]).toBe(stdout);
  expect((await cli(['verify', '--all'])).code).toBe(0);
});

async function withStore(name) {
  const it = await rig();
  copyFileSync(join(STORES, name, 'sessions.db'), it.store);
  return it;
}

test.each(readdirSync(STORES))('the golden store %s opens whole, verifies, replays and goes on', async (name) => {
  await expectGoldenStore(await withStore(name), join(STORES, name));
});

test('a kill while a golden store gets the tables of figures loses nothing', async () => {
  const it = await withStore('format-1');
  // This kills the command between two of the tables.
  const killer = `const { Database } = require(${JSON.stringify(join(ROOT, 'node_modules/sqlite3'))});
    const { prepare } = Database.prototype;
    Database.prototype.prepare = function (sql, ...rest) {
      if (sql.startsWith('create table "figure_keys"')) process.kill(process.pid, 'SIGKILL');
      return prepare.call(this, sql, ...rest);
    };`;
  plant(it.home, { 'killer.cjs': killer });
  const { child, done } = startNode(['-r', join(it.home, 'killer.cjs'), BIN, 'cost'], it);
  await done;

  expect(child.signalCode).toBe('SIGKILL');
  expect(await query(it.store, "select name from sqlite_master where name like 'figure%'")).toEqual([]);
  await expectGoldenStore(it, join(STORES, 'format-1'));
});

test('the golden store format-1-repairs gives back its recorded files', async () => {
  const it = await withStore('format-1-repairs');
  const runtime = await it.boot();
  const [{ id }] = await runtime.sessions({ search: 'Change files.' });
  const upTo = (last) => Array.from({ length: last }, (_, n) => `${n + 1}\n`).join('');

  expect(await recordedChanges(it, id)).toEqual([
    ['bash', 'link', null, '-> numbers.txt'],
    ['bash', 'numbers.txt', upTo(1000), upTo(1001)],
    ['bash', 'old.txt', 'Old.\n', null],
    ['bash', 'program', null, 'a\0b (executable)'],
    ['outside', 'outside.txt', null, 'From outside.\n'],
    ['bash', 'numbers.txt', upTo(1001), upTo(1002)],
    ['undo', 'numbers.txt', upTo(1002), upTo(1001)],
  ]);
  const [first] = await it.events('files/changed', id);
  expect(first.data.changes[1].after.blobs, 'a whole file and a delta').toHaveLength(2);
  expect(first.data.changes[1].after.gzip).toBe(true);

  const [{ seq }] = await it.events('tool/started', id);
  const by = { session: id, seq, tool: 'bash' };
  expect(await runtime.changes(id)).toEqual({
    files: [
      { path: 'link', status: 'added', ...by, added: 1, removed: 0 },
      {
        path: 'numbers.txt',
        status: 'modified',
        ...by,
        seq: (await it.events('tool/started', id))[1].seq,
        added: 1,
        removed: 0,
      },
      { path: 'old.txt', status: 'deleted', ...by, added: 0, removed: 1 },
      { path: 'program', status: 'added', ...by, added: 0, removed: 0, binary: true },
    ],
    skipped: [],
    warnings: [],
  });
  const [baseline] = await it.events('files/baseline', id);
  const listing = await cold(it.store, (_archive, store) => readListing(store, baseline.data));
  expect(listing.get('old.txt')).toEqual({ type: 'file', mode: 0o644, bytes: 5, sha256: sha256('Old.\n') });
});

test('the golden stores hold every event type, and a row of every table', async () => {
  const types = new Set();
  for (const name of readdirSync(STORES)) {
    const { store } = await withStore(name);
    for (const { type } of await query(store, 'select type from events')) types.add(type);
    for (const table of await query(store, "select name from sqlite_master where type = 'table'"))
      expect(await query(store, `select 1 from ${table.name}`), table.name).not.toEqual([]);
  }
  expect([...Object.keys(vocabulary), 'plugin:golden/counted'].filter((type) => !types.has(type))).toEqual([]);
});
