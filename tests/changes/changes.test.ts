import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editingRig } from '../support/editing.js';
import { gitApply, snapshot } from '../support/folders.js';
import { call, commitAll, shell } from '../support/recorded-files.js';
import { ROOT, rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';

const numbers = (count) => Array.from({ length: count }, (_, n) => `${n + 1}\n`).join('');

test('a patch applies to the files of the start, with those that the user has made since, or says why not', async () => {
  const it = await editingRig({ tracked: '1\n2\n3\n' });
  commitAll(it);
  plant(it.cwd, { untracked: 'a\nb\nc\nd\ne\n' });
  const start = scratch({ tracked: '1\n2\n3\n', untracked: 'a\nb\nc\nd\ne\n' });
  await it.turn('true');
  plant(it.cwd, { tracked: 'mine\n2\n3\n', untracked: 'mine\nb\nc\nd\ne\n', made: 'mine\n', gone: 'x\n', old: 'y\n' });
  await it.turn('echo agent | tee -a tracked untracked made; rm gone; mv old new');

  const { patch, warnings } = await it.runtime.patch(it.id);
  gitApply(start, patch);
  expect(snapshot(start)).toEqual({
    tracked: '644 1\n2\n3\nagent\n',
    untracked: '644 a\nb\nc\nd\ne\nagent\n',
    made: '644 mine\nagent\n',
    new: '644 y\n',
  });
  expect(warnings).toEqual([
    expect.stringContaining('adds all of "made"'),
    expect.stringContaining('may not apply to "untracked"'),
  ]);
});

test('the net change leaves out edits from outside, and names the last call', async () => {
  const it = await editingRig({ a: numbers(9), gone: 'x\n', mine: 'x\n', shared: 'a\nb\nc\n' });
  commitAll(it);
  const first = await it.turn(call('edit', { path: 'a', old_text: '2\n', new_text: 'two\n' }), 'rm gone');
  shell(it, 'sed -i.bak s/5/five/ a; rm a.bak; echo y >> mine; echo x > made; printf "A\nb\nC\n" > shared');
  await it.turn(
    'echo ten >> a; echo y >> made; printf "A!\nb\nC\n" > shared',
    call('write', { path: 'new', content: 'n\n' }),
  );

  const { files, skipped } = await it.runtime.changes(it.id, { diff: true });
  expect(skipped).toEqual([]);
  expect(files).toMatchObject([
    { path: 'a', status: 'modified', tool: 'bash', added: 2, removed: 1 },
    { path: 'gone', status: 'deleted', added: 0, removed: 1 },
    { path: 'made', status: 'modified', added: 1, removed: 0 },
    { path: 'new', status: 'added', tool: 'write', added: 1, removed: 0 },
    { path: 'shared', mixed: true, diff: '@@ -1,3 +1,3 @@\n-a\n+A!\n b\n c\n' },
  ]);
  expect(files[0].diff).not.toContain('five');
  expect((await it.events())[files[3].seq - 1].type).toBe('tool/started');

  const paths = async (range) => (await it.runtime.changes(it.id, range)).files.map(({ path }) => path);
  expect(await paths({ to: first })).toEqual(['a', 'gone']);
  expect(await paths({ from: first })).toEqual(['a', 'made', 'new', 'shared']);
  await expect(paths({ to: 9999 })).rejects.toThrow('has no event 9999');
  await expect(paths({ from: first, to: 2 })).rejects.toMatchObject({ code: 'usage' });
});

test('git applies the patch, also in reverse, whatever the files and their names are like', async () => {
  const odd = ['with space', 'é😀', 'quo"te\\', 'new\nline', 'tab\t', '-dash', 'trailing '];
  const it = await editingRig({
    ...Object.fromEntries(odd.map((name) => [`odd/${name}`, 'a\n'])),
    ...{ crlf: 'a\r\nb\r\n', unended: 'a', latin: Buffer.from('é\n', 'latin1'), long: numbers(40) },
    ...{
      binary: Buffer.from([0, 1, 255]),
      script: 's\n',
      'old name': 'moved\n',
      empty: '',
      'folder/a': 'a',
      kind: 'k',
    },
  });
  shell(it, 'ln -s crlf link; ln -s crlf unlinked');
  const copy = scratch();
  cpSync(it.cwd, copy, { recursive: true, verbatimSymlinks: true });
  const before = snapshot(copy);

  await it.turn(String.raw`
    for file in odd/* latin unended; do printf '\351 more' >> "$file"; done
    printf 'a\r\nB\r\n' > crlf; sed -i.bak '2d; 9s/9/x/; 30d' long; rm long.bak
    head -c 5000 /dev/urandom >> binary; printf '\0' > 'new binary'; chmod +x script; mv 'old name' 'new "name"'
    rm -r empty folder kind link unlinked; touch 'new empty' folder; ln -s a kind; ln -s long link; echo file > unlinked`);

  const { bytes } = await it.cli(['changes', 'last', '--patch']);
  expect(bytes.toString()).toContain('rename from old name\n');
  gitApply(copy, bytes);
  expect(snapshot(copy)).toEqual(snapshot(it.cwd));
  gitApply(copy, bytes, '--reverse', '--exclude=kind', '--exclude=unlinked');
  expect(snapshot(copy)).toEqual({ ...before, kind: '-> a', unlinked: '644 file\n' });
});

test('run ends with a total, and changes shows a coloured diff that cannot drive the terminal', async () => {
  const it = await editingRig({ a: 'one\r\ntwo\r\n', b: 'moved' });
  it.moves.push(String.raw`printf 'one\r\n\033]0;title\007\r\nthree\r\n' > a; mv b $'c\n\033[2J'; chmod +x a`);
  const changed = await it.cli(['run', ...it.flags, 'Go.']);
  expect(changed.stdout).toBe('Done.\n');
  expect(changed.stderr).toMatch(/\n3 files changed, \+2 −1\n$/);
  expect((await it.cli(['run', '--continue', 'Again.'])).stderr).not.toContain('changed');

  const { stdout } = await it.cli(['changes', 'last'], { env: { FORCE_COLOR: '1' } });
  expect(stdout).toContain('── a, modified, 644 → 755');
  expect(stdout).toContain('\x1b[31m-two\x1b[39m\n\x1b[32m+\\u001b]0;title\\u0007\x1b[39m\n');
  expect(stdout).toContain('── "c\\n\\u001b[2J", renamed from b');
});

async function expectNoHistory(runtime, session, cause) {
  const error = { code: 'unavailable', message: expect.stringMatching(`has no file history: .*${cause}`) };
  await expect(runtime.changes(session)).rejects.toMatchObject(error);
  await expect(runtime.undo(session)).rejects.toMatchObject(error);
  await expect(runtime.fork(session, { worktree: scratch() })).rejects.toMatchObject(error);
}

test('a session with recording off has no file history, and gains one only from when it is turned on', async () => {
  const it = await editingRig({}, { recordFiles: false });
  const unrecorded = await it.turn('touch a');
  await expectNoHistory(it.runtime, it.id, 'recording off');

  it.moves.push('touch b');
  await it.runtime.run('Again.', { resume: it.id, recordFiles: true });
  expect(await it.runtime.changes(it.id)).toMatchObject({ files: [{ path: 'b' }], warnings: [expect.any(String)] });
  await expect(it.runtime.undo(it.id, { to: 2 })).rejects.toThrow('no file history at event 2');
  await it.runtime.undo(it.id, { to: unrecorded });
  expect(snapshot(it.cwd)).toEqual({ a: '644 ' });
});

test("the sessions of the first release, and another program's, say that they have no file history", async () => {
  const it = await rig();
  cpSync(join(ROOT, 'fixtures/stores/format-1/sessions.db'), it.store);
  const runtime = await it.boot();
  const sessions = await runtime.sessions();
  expect(sessions.some(({ foreign }) => foreign)).toBe(true);
  for (const { id, foreign } of sessions.filter(({ parent }) => !parent)) {
    await expectNoHistory(runtime, id, foreign ? 'another program' : 'did not record');
  }
});
