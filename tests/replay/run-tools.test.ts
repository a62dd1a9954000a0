import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineTool, z } from '../../src/index.js';
import { compileMasks } from '../../src/replay/tools/masks.js';
import { cast, delegating } from '../support/cast.js';
import { calling } from '../support/responses.js';
import { ROOT, rig, startNode } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';
import { sandboxed } from '../support/worlds.js';

const bash = (command) => calling('bash', { command });
const tool = (run) => defineTool({ name: 'price', description: 'A price.', access: 'write', input: z.object({}), run });
const UNSANDBOXED = { runTools: true, sandbox: 'off' };

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), 'utf8')]);

function commitAll({ cwd, env }) {
  const git = (...words) => execFileSync('git', words, { cwd, env, stdio: 'ignore' });
  git('init');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start');
}

async function exportOf(runtime, options = {}) {
  const file = join(scratch(), 'session.jsonl');
  writeFileSync(file, await runtime.export('last', options));
  return file;
}

test('the real tools run in the sandbox, in a copy that is taken back, and a broken script fails', async (context) => {
  const moves = [];
  const it = await rig(moves, { 'total.sh': 'wc -l < prices.csv\n', 'prices.csv': 'tea,250\n', 'old.txt': 'Old.\n' });
  moves.push(
    calling('read', { path: join(it.cwd, 'prices.csv') }),
    calling('edit', { path: 'prices.csv', old_text: '250', new_text: '300' }),
    bash(`echo milk,90 >> ${it.cwd}/prices.csv; rm old.txt; pwd | tee where.txt`),
    bash('sh total.sh'),
  );
  await it.run('Go.', sandboxed(context));
  const before = filesIn(it.cwd);

  const { code, stdout, stderr } = await it.cli(['replay', 'last', '--run-tools']);
  expect([code, stderr, stdout]).toEqual([0, '', expect.stringContaining('It ran 4 calls, with the recorded results')]);
  expect(filesIn(it.cwd)).toEqual(before);
  expect(readdirSync(join(it.home, 'isolated'))).toEqual([]);

  const runtime = await it.boot();
  const checkout = scratch();
  cpSync(it.cwd, checkout, { recursive: true });
  plant(checkout, { 'total.sh': 'wc -c < prices.csv\n' });
  expect(
    await runtime.replay(await exportOf(runtime, { files: true }), { runTools: true, cwd: checkout }),
  ).toMatchObject({
    ok: false,
    calls: 3,
    divergence: {
      request: 4,
      call: { tool: 'bash' },
      source: 'plugin:tool-bash',
      diff: expect.stringContaining('-2\n+16'),
    },
  });
  expect(await runtime.sessions()).toHaveLength(1);
  expect(it.model.received).toHaveLength(5);
});

test('no grant, sandbox setting or hook of the log holds, and what was refused does not run', async (context) => {
  sandboxed(context);
  const outside = scratch();
  const it = await rig([bash(`touch ${outside}/refused`), calling('write', { path: `${outside}/out`, content: 'x' })]);
  const hooks = { mark: { on: 'before-step', run: `touch ${outside}/hook` } };
  const rights = { sandbox: 'off', writable: [outside], allow: ['write'], ask: ['bash'] };
  await it.run('Go.', rights, { config: { hooks } });
  expect(readdirSync(outside)).toEqual(['hook', 'out']);
  for (const name of ['hook', 'out']) rmSync(join(outside, name));

  const runtime = await it.boot();
  const options = { runTools: true, cwd: it.cwd };
  await runtime.replay('last', options);
  expect(readdirSync(outside)).toEqual([]);
  expect(await runtime.replay('last', { ...options, writable: [outside] })).toMatchObject({ ok: true, calls: 1 });
  expect(readdirSync(outside)).toEqual(['out']);
});

test("a command cannot write the user's folder, even where that is granted", async (context) => {
  sandboxed(context);
  const checkout = scratch({ 'keep.txt': 'Mine.' });
  const it = await rig([bash(`echo Theirs. > ${checkout}/keep.txt`)]);
  await it.run('Go.');
  plant(checkout, { 'keep.txt': 'Mine.' });

  const { ok } = await (await it.boot()).replay('last', { runTools: true, cwd: checkout, writable: [checkout] });
  expect([ok, readFileSync(join(checkout, 'keep.txt'), 'utf8')]).toEqual([false, 'Mine.']);
});

test('a tool of the user is found out by its result, or by a file that is wrong, missing or extra', async () => {
  const writing = (files, text = 'Saved.') =>
    tool(async (_input, { world }) => {
      for (const [path, content] of Object.entries(files)) await world.write(path, Buffer.from(content));
      return text;
    });
  const it = await rig([calling('price', {})]);
  await it.run('Go.', { tools: [writing({ 'a.txt': '300\n' })] });
  const runtime = await it.boot();
  const differenceWith = async (today) =>
    (await runtime.replay('last', { ...UNSANDBOXED, cwd: it.cwd, tools: [today] })).divergence;

  expect(await differenceWith(writing({ 'a.txt': '300\n' }))).toBe(null);
  expect((await differenceWith(writing({ 'a.txt': '300\n' }, 'Lost.'))).diff).toContain('-Saved.\n+Lost.');
  expect((await differenceWith(tool(() => Promise.reject(new Error('Broken.'))))).diff).toContain('+Error: Broken.');
  expect(await differenceWith(writing({ 'a.txt': '3\n' }))).toMatchObject({
    path: 'a.txt',
    diff: expect.stringContaining('-300\n+3'),
  });
  expect(await differenceWith(writing({}))).toMatchObject({ path: 'a.txt', changes: [{ kind: 'removed' }] });
  expect(await differenceWith(writing({ 'a.txt': '300\n', 'b.txt': '' }))).toMatchObject({
    path: 'b.txt',
    changes: [{ kind: 'added' }],
  });
  expect((await runtime.replay('last', { ...UNSANDBOXED, cwd: it.cwd })).divergence.call.tool).toBe('price');
});

test('masks hide times, paths and patterns in results and files, and a tool can be skipped', async () => {
  const it = await rig([bash('date +%FT%T.%NZ | tee stamp; mktemp -u; echo "run $RANDOM$RANDOM"')]);
  await it.run('Go.');
  const runtime = await it.boot();
  const passes = async (options) => (await runtime.replay('last', { ...UNSANDBOXED, cwd: it.cwd, ...options })).ok;

  expect(await passes({ mask: ['paths', 'run \\d+'] })).toBe(false);
  expect(await passes({ mask: ['times', /RUN \d+/i] })).toBe(false);
  expect(await passes({ mask: ['paths', /RUN \d+/i, 'times'] })).toBe(true);
  expect(await passes({ skipTool: ['bash'] })).toBe(true);
});

test.each([
  ['Wed Dec 30 09:10:11 UTC 2026', '[masked]'],
  ['Wed, 30 Dec 2026 09:10:11 GMT', '[masked]'],
  ['at 2026-12-30 09:10:11,120+01:00.', 'at [masked].'],
  ['-rw-r--r-- 1 me 12 Jan  3 09:10 a.txt', '-rw-r--r-- 1 me 12 [masked] a.txt'],
  ['3 passed in 0.12s, real 0m1.250s, 15 ms', '3 passed in [masked], real [masked], [masked]'],
  ['1798622000123', '[masked]'],
  ['see /tmp/tmp.X1/a.txt:3', 'see [masked]:3'],
  ['src/a.ts:12:30 has 3 errors of 10/20, </b> https://a.example/b', undefined],
])('the named masks turn %s into %s', (text, masked = text) => {
  expect(compileMasks(['times', 'paths'])(text)).toBe(masked);
});

test("children's calls and the user's edits come in their order, and no child is started", async () => {
  const it = await cast({
    root: [bash('echo root >> log'), delegating('@a'), bash('cat log')],
    a: [bash('echo child >> log')],
    b: [delegating({ task: '@c', isolated: true }), bash('cat log merged')],
    c: [bash('echo isolated > merged')],
  });
  await it.run('@root');
  plant(it.cwd, { log: 'user\n' });
  await it.run('@b', { continue: true });
  const asked = it.model.received.length;

  const notices = [];
  const onNotice = (text) => notices.push(text);
  expect(await (await it.boot()).replay('last', { ...UNSANDBOXED, cwd: it.cwd, onNotice })).toMatchObject({
    divergence: null,
    calls: 4,
  });
  expect(notices).toEqual([expect.stringContaining('were not run again: delegate, bash in an isolated child.')]);
  expect(it.model.received).toHaveLength(asked);
});

test('a program of code mode runs again, with the calls that it makes', async () => {
  const code = "await tools.bash({ command: 'cp a.txt b.txt' }); return 'Copied.';";
  const it = await rig([calling('run_code', { code })], { 'a.txt': 'A' });
  await it.run('Go.', { preset: 'code' });
  const runtime = await it.boot();
  expect(await runtime.replay('last', { ...UNSANDBOXED, cwd: it.cwd })).toMatchObject({ ok: true, calls: 1 });
  plant(it.cwd, { 'a.txt': 'B' });
  expect((await runtime.replay('last', { ...UNSANDBOXED, cwd: it.cwd })).divergence).toMatchObject({ path: 'b.txt' });
});

test('an export without files takes the old content from git, and says so if nothing has it', async () => {
  const it = await rig([bash('echo two >> a.txt; git status --short')], { 'a.txt': 'one\n' });
  commitAll(it);
  await it.run('Go.');
  const runtime = await it.boot();
  const file = await exportOf(runtime);

  expect(await runtime.replay(file, { ...UNSANDBOXED, cwd: it.cwd })).toMatchObject({ divergence: null, calls: 1 });
  rmSync(join(it.cwd, '.git'), { recursive: true });
  await expect(runtime.replay(file, { ...UNSANDBOXED, cwd: it.cwd })).rejects.toThrow(/a\.txt.*--files/);
});

test("a project's config comes from the user's folder, and never from the log", async () => {
  const marker = join(scratch(), 'ran');
  const config = `hooks: { mark: { on: before-step, run: touch ${marker} } }`;
  const it = await rig([bash('rm .verbatim/config.yaml'), bash('true')], { '.verbatim/config.yaml': config });
  await it.run('Go.');

  const notices = [];
  const options = { ...UNSANDBOXED, cwd: it.cwd, trustProject: true, onNotice: (text) => notices.push(text) };
  await (await it.boot()).replay('last', options);
  expect([existsSync(marker), notices]).toEqual([
    false,
    [expect.stringMatching(/config.yaml is not taken.*protected/)],
  ]);
});

test("a log starts no hook of another program's setup where the user's config turns those off", async () => {
  const marker = join(scratch(), 'ran');
  const it = await rig([bash('true')]);
  await it.run('Go.', { otherSetups: true });
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] };
  plant(it.home, { '.claude/settings.json': JSON.stringify({ hooks }) });

  const options = { ...UNSANDBOXED, cwd: it.cwd };
  const careful = await it.boot({ config: { otherSetups: false } });
  expect(await careful.replay('last', options)).toMatchObject({ ok: true, calls: 1 });
  expect(existsSync(marker)).toBe(false);

  await (await it.boot()).replay('last', options);
  expect(existsSync(marker)).toBe(true);
});

test('an update takes the new text of a result, and no other outcome', async () => {
  const it = await rig([calling('price', {})]);
  await it.run('Go.', { tools: [tool(() => '250')] });
  const runtime = await it.boot();
  const file = await exportOf(runtime);
  const replay = (run, update) => runtime.replay(file, { ...UNSANDBOXED, cwd: it.cwd, tools: [tool(run)], update });

  await expect(replay(() => Promise.reject(new Error('Broken.')), true)).rejects.toThrow('no longer fit');
  expect(await replay(() => '250 cents', true)).toMatchObject({ ok: true, accepted: { call: { tool: 'price' } } });
  expect([(await replay(() => '250 cents')).ok, (await replay(() => '250')).ok]).toEqual([true, false]);
});

test('the example passes from the command and from its test, and takes an update', async (context) => {
  sandboxed(context);
  const { cli, env } = await rig();
  const example = join(ROOT, 'examples/regression');
  expect(await startNode(['--test'], { cwd: example, env }).done).toMatchObject({ code: 0 });

  const cwd = scratch();
  cpSync(example, cwd, { recursive: true });
  plant(cwd, { 'stock.csv': 'tea,12\ncoffee,0\nmilk,4\n' });
  const replay = (...flags) => cli(['replay', '.', '--current', '--run-tools', ...flags], { cwd });
  expect(await replay()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\+milk,4.*DIVERGED.* call of read/s),
  });
  expect(await replay('--update')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 updated') });
  expect(await replay()).toMatchObject({ code: 0, stdout: expect.stringContaining('3 requests, 3 calls') });
});

test('a shell keeps its state from call to call, and a workspace below the top of a repository has the rest', async () => {
  const it = await rig([bash('cd ..; name=tea'), bash('echo $name | tee shop/name; git ls-files')], {
    'shop/a': '',
    b: '',
  });
  commitAll(it);
  const cwd = join(it.cwd, 'shop');
  await it.run('Go.', { preset: 'minimal', cwd });
  expect(it.messages().at(-1).content).toContain('tea\nb\nshop/a');
  expect(await (await it.boot()).replay('last', { ...UNSANDBOXED, cwd })).toMatchObject({ divergence: null, calls: 2 });
});
