import { appendFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editingRig } from '../support/editing.js';
import { snapshot } from '../support/folders.js';
import { bash, call, commitAll, GIT, recordedChanges, shell } from '../support/recorded-files.js';
import { plant, scratch } from '../support/scratch.js';
import { startSshd } from '../support/worlds.js';

const PLUGIN = "import './part.mjs'; export default { id: 'mine', setup() {} };";
const LINES = 'one\ntwo\nthree\nfour\n';

test('rm -rf src, git checkout . over uncommitted work, and sed -i over 1,000 files are each undone', async () => {
  const many = Array.from({ length: 1000 }, (_, n) => [`many/${n % 10}/${n}.txt`, `old ${n}\n`]);
  const it = await editingRig({ ...Object.fromEntries(many), 'src/a/b.ts': 'b', 'src/bin': '\0\x01', notes: 'old' });
  commitAll(it, 'chmod +x src/bin; ln -s a/b.ts src/link');
  shell(it, 'echo uncommitted >> notes; echo untracked > src/new.ts');
  const before = snapshot(it.cwd);
  const repository = snapshot(join(it.cwd, '.git'));

  for (const [command, count] of [
    ['rm -rf src', 4],
    ['sed -i.bak s/old/new/ many/*/*.txt && rm many/*/*.bak', 1000],
  ]) {
    await it.turn(command);
    expect((await it.runtime.undo(it.id)).restored).toHaveLength(count);
    expect(snapshot(it.cwd)).toEqual(before);
  }
  expect(snapshot(join(it.cwd, '.git'))).toEqual(repository);

  await it.turn('git checkout .');
  expect(it.read('notes')).toBe('old');
  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['notes'], conflicts: [] });
  expect(snapshot(it.cwd)).toEqual(before);
});

test('an undo says where a commit or a checkout has left git, and otherwise nothing of it', async () => {
  const it = await editingRig({ a: 'old' });
  commitAll(it);
  await it.turn('printf 1 > a');
  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['a'], warnings: [] });

  await it.turn(`git checkout -qb other; printf 2 > a; ${GIT} commit -qam second`);
  const [from, to] = shell(it, 'git rev-parse HEAD~ HEAD')
    .split('\n')
    .map((id) => id.slice(0, 12));
  const { warnings } = await it.runtime.undo(it.id);
  expect(warnings).toEqual([expect.stringContaining(`moved from ${from} to ${to} (checkout, commit)`)]);
  expect([it.read('a'), shell(it, 'git status --short --branch')]).toEqual(['old', '## other\n M a\n']);
});

test('each undo goes one turn further back, --to redoes, and the model is told', async () => {
  const it = await editingRig({ a: '0' });
  const first = await it.turn('printf 1 > a');
  await it.turn('touch temporary', 'rm temporary');
  const last = await it.turn('printf 2 > a', 'mkdir -p new/deep; touch new/deep/b');
  await it.turn(call('read', { path: 'a' }));

  const logged = (await it.events()).length;
  expect(await it.runtime.undo(it.id, { dryRun: true })).toMatchObject({ restored: ['a', 'new/deep/b'] });
  expect([it.read('a'), (await it.events()).length]).toEqual(['2', logged]);

  await it.runtime.undo(it.id);
  expect([it.read('a'), readdirSync(it.cwd)]).toEqual(['1', ['a']]);
  await it.runtime.undo(it.id);
  expect(it.read('a')).toBe('0');
  await expect(it.runtime.undo(it.id)).rejects.toMatchObject({ code: 'not_found' });
  expect((await it.runtime.changes(it.id)).files).toEqual([]);

  await it.runtime.undo(it.id, { to: last });
  expect(snapshot(it.cwd)).toEqual({ a: '644 2', 'new/deep/b': '644 ' });
  await it.runtime.undo(it.id, { to: first });
  await it.turn();
  expect(JSON.stringify(it.messages())).toMatch(/The user ran undo.*- \\"new\/deep\/b\\" is removed/);
  await it.expectRebuilt();
  expect(await it.runtime.replay(it.id)).toMatchObject({ ok: true });
});

test("the user's later edit is merged, or is a conflict, and even --force keeps it in the log", async () => {
  const it = await editingRig({ merged: LINES, contested: LINES });
  await it.turn('sed -i.bak s/two/TWO/ merged contested; rm *.bak');
  plant(it.cwd, { merged: 'one\nTWO\nmine\nfour\n', contested: 'one\nMINE\nthree\nfour\n' });
  const edited = snapshot(it.cwd);

  const refused = await it.cli(['undo', 'last', '--json'], { cwd: it.home });
  expect([refused.code, refused.json()]).toMatchObject([1, { restored: [], conflicts: ['contested'] }]);
  expect(snapshot(it.cwd)).toEqual(edited);

  const forced = await it.cli(['undo', 'last', '--force']);
  expect(forced.stdout).toContain('  contested, over an edit from outside\n  merged\nRestored 2 files');
  expect(forced.stderr).toContain('Not undone: commits');
  expect([it.read('merged'), it.read('contested')]).toEqual(['one\ntwo\nmine\nfour\n', LINES]);

  await it.runtime.undo(it.id, { to: Number(forced.stderr.match(/--to (\d+)/)[1]) });
  expect(snapshot(it.cwd)).toEqual(edited);
});

test('an open session is undone while it is idle, and records nothing twice', async () => {
  const it = await editingRig({ a: LINES });
  const session = await it.open();
  let attempt;
  it.moves.push('echo five >> a', () => {
    attempt = it.runtime.undo(session.id).catch((error) => error.code);
    return bash('sleep 0.3');
  });
  await session.run('Go.');
  expect(await attempt).toBe('session_in_use');
  await expect((await it.boot()).undo(session.id)).rejects.toMatchObject({ code: 'session_in_use' });

  writeFileSync(join(it.cwd, 'a'), `zero\n${LINES}five\n`);
  expect(await it.runtime.undo(session.id)).toMatchObject({ restored: ['a'] });
  expect(it.read('a')).toBe(`zero\n${LINES}`);
  it.moves.push('true');
  await session.run('Again.');
  expect((await recordedChanges(it)).map(([cause]) => cause)).toEqual(['bash', 'outside', 'undo']);
});

test('a call that a kill cut off is undone, and so is the work of a child', async () => {
  const it = await editingRig({ 'src/a': 'a' });
  await it.turn(call('delegate', { task: 'Write.' }), 'echo child > b');
  const [child] = (await it.runtime.tree(it.id)).children;
  await it.killedTurn('rm -rf src');
  expect((await it.runtime.changes(it.id)).warnings).toEqual([expect.stringContaining('was cut off')]);

  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['src/a'] });
  expect((await it.runtime.changes(child.id)).files).toMatchObject([{ path: 'b', session: child.id, tool: 'bash' }]);
  await expect(it.runtime.undo(child.id)).rejects.toThrow(`in the workspace of session ${it.id}`);
  await it.runtime.undo(it.id);
  expect(snapshot(it.cwd)).toEqual({ 'src/a': '644 a' });
});

test('what a killed call changed belongs to its own turn, and not to the one that resumes the session', async () => {
  const it = await editingRig({ a: 'a' });
  await it.turn('true');
  await it.killedTurn('rm a');
  await it.turn('touch b');
  expect((await it.runtime.prompts(it.id)).map(({ files }) => files)).toEqual([[], ['a'], ['b']]);

  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['b'] });
  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ['a'] });
});

test("an isolated child's merged work is a change of its parent's, and is undone as one", async () => {
  const it = await editingRig({ a: LINES });
  await it.turn(call('delegate', { task: 'Write.', isolated: true }), 'echo five >> a');
  expect((await it.runtime.changes(it.id)).files).toMatchObject([{ path: 'a', tool: 'delegate', added: 1 }]);
  await it.runtime.undo(it.id);
  expect(it.read('a')).toBe(LINES);
});

test.each(['the next undo', 'the next turn'])('an undo that a kill cut off is finished by %s', async (next) => {
  const it = await editingRig({ a: 'old', b: 'old', c: 'old' });
  await it.turn('touch earlier');
  await it.turn('for file in a b c; do printf new > $file; done');
  expect(await it.killedUndo(2)).toBe(true);
  expect(['a', 'b'].map(it.read)).toEqual(['old', 'new']);
  appendFileSync(join(it.cwd, 'c'), ' and mine');

  if (next === 'the next turn') await it.turn('true');
  else expect(await it.runtime.undo(it.id)).toMatchObject({ finished: true, skipped: [{ path: 'c' }] });
  expect(snapshot(it.cwd)).toEqual({ a: '644 old', b: '644 old', c: '644 new and mine', earlier: '644 ' });
});

test('a cut-off undo leaves no temporary file beside a file that the user has changed since', async () => {
  const it = await editingRig({ 'src/a': 'old' });
  await it.turn('printf new > src/a');
  expect(await it.killedUndo(1)).toBe(true);
  expect(readdirSync(join(it.cwd, 'src'))).toHaveLength(2);
  appendFileSync(join(it.cwd, 'src/a'), ' and mine');

  expect(await it.runtime.undo(it.id)).toMatchObject({ finished: true, skipped: [{ path: 'src/a' }] });
  expect(snapshot(it.cwd)).toEqual({ 'src/a': '644 new and mine' });
});

test('what the log could not keep, and what is protected, is reported and left alone', async () => {
  const key = 'sk-0123456789abcdefghijklmnop';
  const it = await editingRig({ a: LINES, large: 'small', 'plugin.mjs': PLUGIN, 'part.mjs': '' });
  await it.turn(
    'head -c 17000000 /dev/zero > large; mkdir .verbatim; touch .verbatim/x b; echo five >> a',
    'echo >> part.mjs; mkdir .claude; echo {} > .claude/settings.json',
  );
  plant(it.home, { 'config.yaml': `plugins: [{ insert: mine, from: ${join(it.cwd, 'plugin.mjs')} }]` });
  writeFileSync(join(it.cwd, 'a'), `${key}\n${LINES}five\n`);

  const runtime = await it.boot({ keys: { deepseek: key } });
  expect(await runtime.undo(it.id, { force: true })).toMatchObject({
    restored: ['b'],
    skipped: [
      { path: '.claude/settings.json', reason: 'is protected' },
      { path: '.verbatim/x', reason: 'is protected' },
      { path: 'a', reason: 'holds a configured key' },
      { path: 'large', reason: 'is larger than 16 MiB' },
      { path: 'part.mjs', reason: 'is protected' },
    ],
  });
  expect(it.read('a')).toContain(key);
});

test('a folder that has become a link is not written through, even with force', async () => {
  const outside = scratch();
  const it = await editingRig({ 'src/a': 'a' });
  await it.turn('rm -r src');
  shell(it, `ln -s ${outside} src`);
  expect(await it.runtime.undo(it.id, { force: true })).toMatchObject({ restored: [], conflicts: ['src/a'] });
  expect(readdirSync(outside)).toEqual([]);
});

test('an imported log does not choose the folder that is written or read', async () => {
  const it = await editingRig({ '.bashrc': 'planted' });
  await it.turn('rm .bashrc');
  const [home, elsewhere] = [scratch(), scratch()];
  writeFileSync(join(home, 'export.jsonl'), await it.runtime.export(it.id));
  await it.runtime.rm(it.id, { purge: true });
  await it.runtime.import(join(home, 'export.jsonl'));
  const { session: fork } = await it.runtime.fork(it.id);

  const refusal = { code: 'usage', message: expect.stringContaining('was imported') };
  await expect(it.runtime.undo(it.id)).rejects.toMatchObject(refusal);
  await expect(it.runtime.undo(fork, { force: true })).rejects.toMatchObject(refusal);
  await expect(it.runtime.fork(it.id, { worktree: elsewhere })).rejects.toMatchObject(refusal);
  const inOwnHome = await it.cli(['undo', it.id, '--json'], { env: { HOME: it.cwd } });
  expect(inOwnHome.json().error).toMatchObject(refusal);
  // Once the folder is named, all that is missing is the content, which an export holds only on request.
  await expect(it.runtime.undo(it.id, { cwd: elsewhere })).rejects.toThrow('lacks the content');
  expect(existsSync(join(it.cwd, '.bashrc'))).toBe(false);
});

test('a workspace that has moved is named with cwd, and a session that has moved leaves the old one alone', async () => {
  const it = await editingRig();
  await it.turn('touch a');
  const moved = join(scratch(), 'moved');
  mkdirSync(moved);
  plant(moved, { a: '' });
  expect(await it.runtime.undo(it.id, { cwd: moved, dryRun: true })).toMatchObject({ restored: ['a'] });

  await it.runtime.run('Look.', { resume: it.id, cwd: moved });
  await expect(it.runtime.undo(it.id)).rejects.toMatchObject({ code: 'not_found' });
  await expect(it.runtime.undo(it.id, { to: 2 })).rejects.toThrow('came to this workspace');
});

test("over SSH the file tools' changes are undone, in an open and in a closed session", async (test) => {
  const it = await editingRig({ 'kept/a': LINES }, (await startSshd(test)).options);
  await it.turn(call('edit', { path: 'kept/a', old_text: 'two', new_text: 'TWO' }));
  const session = await it.open();
  it.moves.push(call('write', { path: "new/it's", content: 'x' }));
  await session.run('Go.');
  expect(await it.runtime.undo(it.id)).toMatchObject({ restored: ["new/it's"], warnings: [expect.any(String)] });
  await session.close();

  shell(it, 'mv kept moved; ln -s moved kept');
  expect(await it.runtime.undo(it.id, { force: true })).toMatchObject({ conflicts: ['kept/a'] });
  shell(it, 'rm kept; mv moved kept; echo mine >> kept/a; chmod 600 kept/a');
  await it.runtime.undo(it.id);
  expect([snapshot(it.cwd), readdirSync(it.cwd)]).toEqual([{ 'kept/a': `600 ${LINES}mine\n` }, ['kept']]);
});

test('a prompt can be gone back to in the files, the conversation or both', async () => {
  const it = await editingRig();
  await it.turn('printf 1 > a');
  await it.turn('printf 2 > a; touch b');
  const prompts = await it.runtime.prompts(it.id);
  expect(prompts).toMatchObject([
    { text: 'Go on.', files: ['a'] },
    { text: 'Go on.', files: ['a', 'b'] },
  ]);

  const talk = await it.runtime.rewind(it.id, prompts[1].seq, { what: 'conversation' });
  expect([await it.runtime.prompts(talk.session), it.read('a')]).toEqual([[prompts[0]], '2']);

  plant(it.cwd, { a: 'mine' });
  const refused = await it.runtime.rewind(it.id, prompts[1].seq);
  expect(refused).toMatchObject({ session: it.id, undo: { conflicts: ['a'] } });
  const both = await it.runtime.rewind(it.id, prompts[1].seq, { force: true });
  await it.runtime.run('Another way.', { resume: both.session });
  expect(it.messages().filter(({ content }) => JSON.stringify(content).includes('Go on.'))).toHaveLength(1);
  expect(snapshot(it.cwd)).toEqual({ a: '644 1' });

  expect(await it.runtime.rewind(it.id, prompts[0].seq, { what: 'files' })).toMatchObject({ session: it.id });
  expect(snapshot(it.cwd)).toEqual({});
});

test('the command names the workspace if that is not the current folder', async () => {
  const it = await editingRig({ notes: 'old' });
  await it.turn('echo new > notes');
  await it.runtime.dispose();

  const elsewhere = `The files are in ${it.cwd}, not in this folder.`;
  expect((await it.cli(['undo', 'last', '--dry-run'])).stderr).not.toContain('The files are in');
  expect((await it.cli(['undo', 'last'], { cwd: scratch() })).stderr).toContain(elsewhere);
});
