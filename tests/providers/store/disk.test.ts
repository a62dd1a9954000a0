import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { smallDisk } from '../../support/disk.js';
import { GO_ON, KILL, shellRig } from '../../support/mishaps.js';

const FULL = /The disk that holds the store .* is full\..*Free some space/;
const READ_ONLY = /is on a read-only file system\. Make it writable, or set VERBATIM_HOME/;

async function onSmallDisk(test) {
  const it = await shellRig();
  const disk = await smallDisk(test, it.home);
  it.options.via = disk.via;
  return { ...it, disk };
}

async function expectReadable({ cli, model }) {
  const { length } = model.received;
  const [verified, rebuilt] = await Promise.all([cli('verify', '--all'), cli('request', 'last', `${length}`, '--raw')]);
  expect(verified.stdout).toContain(`OK: ${length} of ${length}`);
  expect((await cli('cost', '--json')).json()).toMatchObject({ total: { requests: expect.any(Number) }, problems: [] });
  expect(rebuilt.bytes).toEqual(model.received.at(-1).body);
}

test('a disk that is full before the store is made, while it is made, or at a later start', async (test) => {
  const it = await onSmallDisk(test);
  for (const room of [0, 2 ** 14, 2 ** 16]) {
    it.disk.fill(room);
    await it.expectStop(['run', ...it.flags, '$ true'], FULL);
    it.disk.free();
  }
  await it.ask('$ true');
  it.disk.fill();
  await it.expectStop(GO_ON, FULL);
  await expectReadable(it);
  it.disk.free();
  await it.expectWhole();
});

test('a disk that a command fills: the next request is not sent', async (test) => {
  const it = await onSmallDisk(test);
  expect(await it.ask(`$ ${it.disk.filling}`)).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
  expect(it.model.received).toHaveLength(1);
  await expectReadable(it);
  it.disk.free();
  await it.expectWhole();
  expect(it.messages().at(-2).content).toContain('its effects are unknown');
});

test('a disk that fills while the model answers: its call is not run', async (test) => {
  const it = await onSmallDisk(test);
  it.options.onRequest = () => it.disk.fill();
  expect(await it.ask('$ true')).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
  expect(readdirSync(it.cwd)).toEqual([]);
  it.options.onRequest = undefined;
  it.disk.free();
  await it.expectWhole();
});

test('a disk that fills as the session closes costs neither the answer nor a commit', async (test) => {
  const it = await onSmallDisk(test);
  const fill = `() => spawnSync('sh', ['-c', '${it.disk.filling}'])`;
  writeFileSync(
    join(it.disk.path, 'filler.mjs'),
    `import { spawnSync } from 'node:child_process';
    export default { id: 'filler', setup: ({ onDispose }) => onDispose(${fill}) };`,
  );
  writeFileSync(join(it.disk.path, 'config.yaml'), 'plugins: [{ insert: filler, from: ./filler.mjs }]');
  expect(await it.ask('$ true')).toMatchObject({ code: 0, stdout: 'Done.\n' });
  expect(readdirSync(it.disk.path), 'the checkpoint had no room').toContain('sessions.db-wal');
  writeFileSync(join(it.disk.path, 'config.yaml'), '');
  it.disk.free();
  await it.expectWhole();
});

// SWEEP=1 lets the disk run out at every page of a turn.
test.for(process.env.SWEEP ? Array.from({ length: 50 }, (_, n) => n) : [12])(
  'a disk with room for %i more pages',
  async (pages, test) => {
    const it = await onSmallDisk(test);
    await it.ask('Hi.');
    it.disk.fill(pages * 2 ** 14);
    const { code, stderr } = await it.cli('run', '--continue', '$ seq 20000');
    expect(stderr).toMatch(code === 0 ? /2 requests/ : FULL);
    it.disk.free();
    await it.expectWhole();
  },
);

test('a read-only home with no store, with one that was closed and with one that a kill left', async (test) => {
  const it = await onSmallDisk(test);
  it.disk.remount('ro');
  await it.expectStop(['run', ...it.flags, '$ true'], READ_ONLY);
  for (const prompt of [['Hi.'], ['--continue', KILL]]) {
    it.disk.remount('rw');
    await it.ask(...prompt);
    it.disk.remount('ro');
    await it.expectStop(GO_ON, READ_ONLY);
    await expectReadable(it);
  }
  for (const args of [
    ['fork', 'last'],
    ['rm', 'last'],
    ['tap', '--upstream', it.model.baseUrl, '--', 'true'],
  ])
    await it.expectStop(args, READ_ONLY);
  expect((await it.cli('replay', 'last')).code).toBe(0);
  it.disk.remount('rw');
  await it.expectWhole();
});

test('a store that its user may only read gets no journals that would keep it so', async (test) => {
  const it = await onSmallDisk(test);
  // In a further user namespace, root has no more rights than any owner.
  it.options.via = [...it.disk.via, 'unshare', '--user'];
  await it.ask('Hi.');
  chmodSync(join(it.disk.path, 'sessions.db'), 0o400);
  await it.expectStop(GO_ON, /you lack the rights to .*sessions\.db\. Make it writable/);
  await expectReadable(it);
  chmodSync(join(it.disk.path, 'sessions.db'), 0o600);
  await it.expectWhole();
});
