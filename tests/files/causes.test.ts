import { once } from 'node:events';
import { open, writeFile } from 'node:fs/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LONG_WORK } from '../../src/core/files/recorder/causes.js';
import { WatchedTree } from '../../src/core/files/recorder/watched-tree.js';
import * as changeFile from '../../src/tools/files/change-file.js';
import { editingRig } from '../support/editing.js';
import { mcpProgram, toolNamed } from '../support/mcp.js';
import { bash, call, commitAll, recordedChanges, shell } from '../support/recorded-files.js';
import { rig } from '../support/rig.js';

const DONE = { text: 'Done.' };

function setLongWork(ms) {
  const usual = LONG_WORK.ms;
  LONG_WORK.ms = ms;
  onTestFinished(() => void Object.assign(LONG_WORK, { ms: usual }));
}

test("a save is the user's while a file tool writes another file, and while an approval waits", async () => {
  const it = await rig([call('write', { path: 'link', content: 'new' }), bash('printf x > c')], { a: 'old' });
  shell(it, 'ln -s a link');
  const { replaceFile } = changeFile;
  vi.spyOn(changeFile, 'replaceFile').mockImplementationOnce((...args) => {
    shell(it, 'printf 1 > mine');
    return replaceFile(...args);
  });
  function onApproval() {
    shell(it, 'printf 2 > mine');
    return 'once';
  }
  await it.run('Go.', { ask: ['bash'], onApproval });

  expect(await recordedChanges(it)).toEqual([
    ['write', 'a', 'old', 'new'],
    ['outside', 'mine', null, '1'],
    ['outside', 'mine', '1', '2'],
    ['bash', 'c', null, 'x'],
  ]);
});

test('a save while only a job runs is named by changes and undo, and comes back with redo', async () => {
  setLongWork(Infinity);
  const it = await editingRig({ mine: 'old', a: 'old' });
  await it.turn(bash('exec sleep 60', { background: true }), 'printf new > a', () => {
    shell(it, 'printf saved > mine');
    return DONE;
  });

  const warnings = [expect.stringMatching(/^If you saved a file .*: "mine"\.$/)];
  expect(await it.runtime.changes(it.id)).toMatchObject({ warnings });
  const undone = await it.runtime.undo(it.id);
  expect(undone).toMatchObject({ restored: ['a', 'mine'], warnings });
  expect(await it.runtime.undo(it.id, { to: undone.redo })).toMatchObject({ warnings: [] });
  expect(it.read('mine')).toBe('saved');
});

test("a long command's changes are uncertain, and a file tool's never are", async () => {
  setLongWork(10);
  const it = await editingRig();
  await it.turn('sleep 0.05; touch a', call('write', { path: 'b', content: '' }));
  const { warnings } = await it.runtime.undo(it.id, { dryRun: true });
  expect(warnings).toEqual([expect.stringMatching(/: "a"\.$/)]);
});

test('an MCP server is the author of whatever it writes, whichever path it is given', async () => {
  const it = await editingRig({}, { mcpServers: { s: mcpProgram({ tools: [toolNamed('scaffold')] }) } });
  await it.turn(call('mcp__s__scaffold', { path: it.cwd, files: ['a', 'b'] }));
  expect(await recordedChanges(it)).toEqual([
    ['mcp__s__scaffold', 'a', null, 'a'],
    ['mcp__s__scaffold', 'b', null, 'b'],
  ]);
});

test('an ignored file is not the work of a killed command that removed its rule', async () => {
  const it = await editingRig({ '.gitignore': '.env', '.env': 'mine' });
  commitAll(it);
  await it.turn('true');
  await it.killedTurn('rm .gitignore; touch new');
  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['.gitignore', 'new'] });
  expect(it.read('.env')).toBe('mine');
});

test("a file tool's temporary file is not recorded when other work ends in the middle of the write", async () => {
  const it = await editingRig({ a: 'old' });
  await it.turn('true');
  const changedPaths = async () => (await recordedChanges(it, it.id)).map(([, path]) => path);

  const file = await open(`${it.cwd}/a`);
  await file.close();
  const sync = vi.spyOn(Object.getPrototypeOf(file), 'datasync').mockImplementationOnce(async () => {
    await writeFile(`${it.home}/go`, '');
    await vi.waitUntil(async () => (await changedPaths()).includes('b'), { timeout: 20_000 });
  });
  onTestFinished(() => sync.mockRestore());

  const job = bash(`until [ -e ${it.home}/go ]; do sleep 0.02; done; touch b`, { background: true });
  await it.turn(job, call('write', { path: 'a', content: 'new' }));
  expect(await changedPaths()).toEqual(['b', 'a']);

  await it.turn(call('write', { path: '.a.original.tmp', content: 'only its name is like that' }));
  expect(await changedPaths()).toEqual(['b', 'a', '.a.original.tmp']);
});

test('a session that closes during its first look at the workspace does not say that there are too many files', async () => {
  const it = await editingRig({ a: 'old' });
  const { list } = WatchedTree.prototype;
  const listing = vi.spyOn(WatchedTree.prototype, 'list').mockImplementationOnce(async function (maxPaths, signal) {
    await once(signal, 'abort');
    return list.call(this, maxPaths, signal);
  });
  onTestFinished(() => listing.mockRestore());

  const session = await it.open();
  it.moves.push('printf new > a');
  const turn = session.run('Go.');
  await expect.poll(() => it.events('tool/started')).toHaveLength(1);
  await expect.poll(() => listing.mock.calls).toHaveLength(1);
  session.cancel();
  await turn;
  await session.close();
  expect(await it.events('files/baseline')).toEqual([]);
  expect(await it.events('session/warned')).toEqual([]);
});
