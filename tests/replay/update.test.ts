import { chmodSync, copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { definePlugin, defineTool, seams, z } from '../../src/index.js';
import { cast, delegating } from '../support/cast.js';
import { calling, status } from '../support/responses.js';
import { ROOT, rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';

const hook = (it) => definePlugin({ id: 'guard', setup: ({ add }) => add(seams.toolHooks, { name: 'guard', ...it }) });
const lookUp = (input) => defineTool({ name: 'look_up', description: 'Look up.', input, run: () => 'Found.' });

async function exportOf(it, options = {}, session = 'last') {
  const runtime = await it.boot();
  const file = join(scratch(), 'session.jsonl');
  writeFileSync(file, await runtime.export(session, options));
  return { runtime, file };
}

/** Imports a file into an empty store. */
async function opened(file) {
  const runtime = await (await rig()).boot();
  const { sessions } = await runtime.import(file);
  const logs = await Promise.all(sessions.map((session) => runtime.log(session)));
  const dataOf = (type) => logs.flat().flatMap((event) => (event.type === type ? [event.data] : []));
  return { runtime, root: sessions[0], logs, dataOf };
}

test.each([{ files: true }, { files: false }])(
  'an update of a tree with %j keeps the replies, the children and the blobs, and leaves the store alone',
  async (exportOptions) => {
    const it = await cast(
      {
        root: [calling('bash', { command: 'seq 50000' }), delegating('@a', { task: '@b', provider: 'fork' })],
        a: [calling('write', { path: 'a.txt', content: 'one\n' })],
        b: [calling('read', { path: 'notes.txt' })],
      },
      { 'notes.txt': 'Notes.\n' },
    );
    await it.run('@root');
    const { runtime, file } = await exportOf(it, exportOptions);
    const stored = readFileSync(file, 'utf8');
    const before = await opened(file);
    chmodSync(file, 0o644);

    // The new file adds an event to each log, and the hook makes new blobs.
    plant(it.cwd, { 'AGENTS.md': 'Use tabs.\n' });
    const plugins = [hook({ after: (_call, { text }) => ({ text: text.replace('49999', 'many') }) })];
    const options = { current: true, cwd: it.cwd, appendSystem: 'Be brief.', plugins };
    expect(await runtime.replay(file, { ...options, update: true })).toMatchObject({
      ok: true,
      requests: 7,
      accepted: { request: 1 },
    });

    expect(await runtime.replay(file, options)).toMatchObject({ ok: true, requests: 7 });
    expect(await runtime.replay(file)).toMatchObject({ ok: true, requests: 7 });
    expect(await runtime.export('last', exportOptions)).toBe(stored);
    expect([statSync(file).mode & 0o777, readdirSync(dirname(file))]).toEqual([0o644, ['session.jsonl']]);

    const after = await opened(file);
    expect(await after.runtime.verify()).toMatchObject({ ok: true, requests: { length: 7 } });
    expect(after.dataOf('assistant/message')).toEqual(before.dataOf('assistant/message'));
    expect(await after.runtime.tree(after.root)).toEqual(await before.runtime.tree(before.root));
    expect(Buffer.from((await after.runtime.request(after.root, 3)).body).toString()).toMatch(
      /Be brief.*Use tabs.*many/,
    );

    const eventAt = ({ session, seq }) =>
      after.logs.flat().find((event) => event.session === session && event.seq === seq);
    const authors = after.dataOf('files/changed').flatMap(({ cause }) => cause.authors);
    const senders = after.dataOf('inbox/added').flatMap(({ from }) => (from?.status ? [from] : []));
    expect(new Set(authors.map((author) => eventAt(author).type))).toEqual(new Set(['tool/started']));
    expect(new Set(senders.map((sender) => eventAt(sender).type))).toEqual(new Set(['turn/ended']));
    if (exportOptions.files) expect((await after.runtime.changes(after.root)).files).toMatchObject([{ path: 'a.txt' }]);

    const updated = statSync(file);
    expect(await runtime.replay(file, { ...options, update: true })).toMatchObject({ ok: true, accepted: null });
    expect(statSync(file).ino).toBe(updated.ino);
  },
);

test.each([
  ['a tool that is gone', { current: true }, /calls look_up, which is no longer offered/],
  ['a tool with other arguments', { tools: [lookUp(z.object({ id: z.number() }))] }, /no longer takes.*'id'/],
  ['a call that is now refused', { plugins: [hook({ before: () => 'No.' })] }, /was "ok".*plugin:guard.*"refused"/],
])('an update is refused for %s, and the file stays', async (_name, options, reason) => {
  const it = await rig([status(503), calling('look_up', { name: 'tea' })]);
  await it.run('Go.', { tools: [lookUp(z.object({ name: z.string() }))] });
  const { runtime, file } = await exportOf(it);
  const text = readFileSync(file, 'utf8');

  const error = await runtime.replay(file, { ...options, cwd: it.cwd, update: true }).catch((thrown) => thrown);
  expect(error.message).toMatch(/^The recorded replies no longer fit/);
  expect(error.message).toMatch(reason);
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test('an update is refused if the requests no longer fit the window, or are never the same twice', async () => {
  const it = await rig([calling('glob', { pattern: '*' })]);
  await it.run('Go.', { contextWindow: 8000 });
  const { runtime, file } = await exportOf(it);
  await expect(runtime.replay(file, { appendSystem: 'word '.repeat(20_000), update: true })).rejects.toThrow(
    /no longer fit. Request 1 .* context window/,
  );

  const notes = () => [{ key: 'dice', text: String(Math.random()) }];
  const dice = definePlugin({ id: 'dice', setup: ({ add }) => add(seams.context, { name: 'dice', notes }) });
  await expect(runtime.replay(file, { plugins: [dice], update: true })).rejects.toThrow(/each replay.*plugin:dice/);
});

test('the command shows what it accepts, and refuses a session of the store', async () => {
  const it = await rig();
  await it.run('Go.');
  const { file } = await exportOf(it);
  const { code, stdout } = await it.cli(['replay', file, '--update', '--append-system', 'Be brief.']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/\+Be brief.\nUPDATED.* at request 1 /)]);
  expect(await it.cli(['replay', 'last', '--update'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never a session of the store'),
  });
});

test('the golden exports of every codec take an update', async () => {
  const folder = scratch();
  const names = readdirSync(join(ROOT, 'fixtures/golden'));
  for (const name of names)
    copyFileSync(join(ROOT, 'fixtures/golden', name, 'export.jsonl'), join(folder, `${name}.jsonl`));

  const runtime = await (await rig()).boot();
  const { results } = await runtime.replay([folder], { appendSystem: 'Be brief.', update: true });
  expect(results.map(({ error, accepted }) => error ?? accepted.request)).toEqual(names.map(() => 1));
  expect((await runtime.replay([folder])).ok).toBe(true);
});

test.each(['session', 'fork'])('an update of a %s keeps track of which files its export lacks', async (kind) => {
  const write = (path) => [calling('write', { path, content: `${path}\n` }), { text: 'Written.' }];
  const it = await rig([...write('a.txt'), ...write('b.txt')]);
  await it.run('Go.');
  const { runtime, root } = await opened((await exportOf(it)).file);
  const session = kind === 'fork' ? (await runtime.fork(root)).session : root;
  await runtime.run('More.', { ...it.settings, resume: session });

  const file = join(scratch(), 'session.jsonl');
  writeFileSync(file, await runtime.export(session, { files: true }));
  plant(it.cwd, { 'AGENTS.md': 'Use tabs.\n' });
  expect(await runtime.replay(file, { current: true, cwd: it.cwd, update: true })).toMatchObject({ ok: true });

  const { end } = JSON.parse(readFileSync(file, 'utf8').trimEnd().split('\n').at(-1));
  const [log] = (await opened(file)).logs;
  expect(end.files.lacking.map(({ seq }) => log[seq - 1].data)).toMatchObject([{ changes: [{ path: 'a.txt' }] }]);
});
