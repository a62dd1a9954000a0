import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/platform/hash.js';
import { editableExport } from '../support/edited-export.js';
import { editingRig } from '../support/editing.js';
import { snapshot } from '../support/folders.js';
import { scratch } from '../support/scratch.js';

const ABSENT = { type: 'absent' };
const MIB = 2 ** 20;

/** A real export to edit, and a folder that holds the workspace, the folder of a fork, and one that is outside both. */
async function editingExports() {
  const it = await editingRig({ 'kept.txt': 'Kept.' });
  await it.turn('echo made > made.txt');
  const original = await it.runtime.export(it.id, { files: true });
  await it.runtime.rm(it.id);

  const top = scratch({ 'outside/file.txt': 'Mine.', 'work/kept.txt': 'Kept.', 'work/.git/config': '' });
  const [cwd, outside, worktree] = ['work', 'outside', 'fork'].map((name) => join(top, name));

  /** Imports the export in place of the last one. `edit` may give new changes for its one `files/changed`. */
  async function importEdited(edit) {
    for (const { id } of await it.runtime.sessions()) await it.runtime.rm(id);
    const edited = editableExport(original);
    const changes = edit(edited);
    if (Array.isArray(changes)) edited.dataOf('files/changed').changes = changes;
    writeFileSync(join(it.home, 'edited.jsonl'), edited.text());
    return it.runtime.import(join(it.home, 'edited.jsonl'));
  }

  function expectNothingEscaped() {
    expect(readdirSync(top).filter((name) => name !== 'fork')).toEqual(['outside', 'work']);
    expect(snapshot(outside)).toEqual({ 'file.txt': '644 Mine.' });
    expect(snapshot(join(cwd, '.git'))).toEqual({ config: '644 ' });
    expect(existsSync(join(worktree, '.git'))).toBe(false);
  }
  return { ...it, cwd, outside, worktree, importEdited, expectNothingEscaped };
}

/** An undo writes the `before` of a change, and a fork its `after`. */
const removed = (path, before) => ({ path, before, after: ABSENT });
const added = (path, after) => ({ path, before: ABSENT, after });
const link = (target) => ({ type: 'link', target });

function copyInstruction(length) {
  const instruction = Buffer.alloc(9);
  instruction.writeUInt32BE(length, 5);
  return instruction;
}

test('an export with a path that leaves the workspace, or with malformed content, is refused whole', async () => {
  const it = await editingExports();
  const expectRefused = (edit, reason) =>
    expect(it.importEdited(edit), reason).rejects.toMatchObject({
      code: 'bad_export',
      message: expect.stringMatching(new RegExp(`line \\d+: .*${reason}.*Nothing was imported`, 's')),
    });
  const withListing = (bytes) => (edited) => {
    edited.dataOf('files/baseline').listing = edited.addBlob(bytes);
  };
  const withState = (state) => (edited) => [removed('a', { ...edited.file('Text.'), ...state(edited) })];
  const withDelta = (base, delta) => withState(({ addBlob }) => ({ blobs: [addBlob(base), addBlob(delta)] }));

  const paths = ['../outside/new', 'a/../../outside/new', join(it.outside, 'new'), '', '.', 'a//b', 'a\0b'];
  for (const path of [...paths, '.git/config', 'a/.GIT/hooks/pre-commit', '.git']) {
    await expectRefused(({ file }) => [removed(path, file('Theirs.'))], 'must be a path inside the workspace');
    await expectRefused(withListing(gzipSync(JSON.stringify([[path, link('x')]]))), 'must be a path inside');
  }
  for (const target of ['', 'a\0b']) await expectRefused(() => [removed('a', link(target))], 'must be a path');
  await expectRefused(withListing('Not gzip.'), 'The list of files cannot be read');

  const states = [
    [() => ({ sha256: sha256('Other.') }), 'does not have the hash'],
    [() => ({ bytes: 1 }), 'does not have 1 bytes'],
    [() => ({ mode: 0o4755 }), 'mode'],
    [() => ({ blobs: [sha256('Absent.')] }), 'is missing'],
    [() => ({ gzip: true }), 'incorrect header check'],
    [({ addBlob }) => ({ gzip: true, blobs: [addBlob(gzipSync(Buffer.alloc(17 * 2 ** 20)))] }), 'larger than'],
    [() => ({ blobs: Array(9).fill(sha256('Text.')) }), 'blobs'],
    // A blob cannot name another, so the nearest thing to a loop is a blob that is a delta on itself.
    [() => ({ blobs: [sha256('Text.'), sha256('Text.')] }), 'unknown instruction'],
    [({ file }) => file(Buffer.alloc(16 * MIB + 1)), 'larger than any file that is kept'],
  ];
  for (const [state, reason] of states) await expectRefused(withState(state), reason);

  const hundredGigabytes = Buffer.concat(Array(100_000).fill(copyInstruction(MIB)));
  await expectRefused(withDelta(Buffer.alloc(MIB), hundredGigabytes), 'gives more than');
  await expectRefused(withDelta('Text.', copyInstruction(5).subarray(0, 7)), 'A delta is cut short');

  expect(await it.runtime.sessions()).toEqual([]);
  it.expectNothingEscaped();
});

test('an undo writes through no link, whether the log makes it or finds it', async () => {
  const it = await editingExports();
  const { cwd, outside } = it;
  symlinkSync(outside, join(cwd, 'door'));
  symlinkSync('.git', join(cwd, 'git'));
  symlinkSync(join(outside, 'file.txt'), join(cwd, 'alias'));
  async function undoEdited(edit) {
    await it.importEdited(edit);
    const result = await it.runtime.undo(it.id, { cwd, force: true });
    it.expectNothingEscaped();
    return result;
  }

  const below = (folder) => (edited) => [removed(`${folder}/file.txt`, edited.file('Theirs.'))];
  expect((await undoEdited(below('door'))).conflicts).toEqual(['door/file.txt']);
  expect((await undoEdited(below('git'))).conflicts).toEqual(['git/file.txt']);
  expect((await undoEdited((edited) => [removed('made', link(outside)), ...below('made')(edited)])).conflicts).toEqual([
    'made/file.txt',
  ]);
  expect((await undoEdited(({ file }) => [added('door/file.txt', file('Mine.'))])).restored).toEqual([]);
  expect((await undoEdited(below('.g\u200cit'))).skipped).toMatchObject([{ reason: 'is protected' }]);
  expect((await undoEdited(below('.verbatim'))).skipped).toMatchObject([{ reason: 'is protected' }]);

  // The link itself is replaced, and not the file that it leads to.
  expect((await undoEdited(({ file }) => [removed('alias', file('Theirs.'))])).restored).toEqual(['alias']);
  expect(snapshot(cwd).alias).toBe('755 Theirs.');
});

test('a fork writes no file below a link, in either order', async () => {
  const it = await editingExports();
  const { cwd, worktree, outside } = it;
  for (const order of ['slice', 'reverse']) {
    await it.importEdited(({ file }) =>
      [added('door', link(outside)), added('door/file.txt', file('Theirs.'))][order](),
    );
    await expect(it.runtime.fork(it.id, { cwd, worktree })).rejects.toThrow(/No file was written: door/);
    expect(existsSync(worktree)).toBe(false);
    it.expectNothingEscaped();
  }

  // Nor does it fetch a file from behind a link in the present workspace.
  symlinkSync(outside, join(cwd, 'door'));
  await it.importEdited(() => [added('door/file.txt', { type: 'unkept', reason: 'too-large' })]);
  await expect(it.runtime.fork(it.id, { cwd, worktree })).rejects.toThrow('as they were: door/file.txt');
});

test('a workspace that the log names is not written, nor is an undo finished that the log says was cut off', async () => {
  const it = await editingExports();
  const { cwd, worktree, outside } = it;
  await it.importEdited((edited) => {
    edited.dataOf('session/configured').settings.cwd = outside;
    edited.dataOf('files/baseline').workspace = outside;
    const last = edited.events.at(-1);
    const data = { cause: { type: 'undo', to: 1 }, changes: [added('planted', edited.file('Theirs.'))] };
    edited.events.push({ ...last, seq: last.seq + 1, type: 'files/changed', source: 'core', data });
  });

  const refusal = { code: 'usage', message: expect.stringContaining(`not trusted to choose the folder ${outside}`) };
  await expect(it.runtime.undo(it.id, { force: true })).rejects.toMatchObject(refusal);
  await expect(it.runtime.fork(it.id, { worktree })).rejects.toMatchObject(refusal);
  const { session: fork } = await it.runtime.fork(it.id);
  await expect(it.runtime.undo(fork, { force: true })).rejects.toMatchObject(refusal);
  await it.runtime.run('Go on.', { ...it.settings, cwd: undefined, resume: it.id });
  it.expectNothingEscaped();

  // In a folder that the user names, the same log does its work.
  await it.runtime.undo(it.id, { cwd });
  expect(snapshot(cwd).planted).toBe('755 Theirs.');
  it.expectNothingEscaped();
});
