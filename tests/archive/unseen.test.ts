import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rig } from '../support/rig.js';

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}.\n`).join('');

test('a text that the model never saw is traced to the file that holds it, with the reason', async () => {
  const it = await rig([{ calls: [{ name: 'read', arguments: { path: 'long.txt', limit: 5 } }] }], {
    'AGENTS.md': `${'Be brief.\n'.repeat(7000)}Past the end.`,
    'CLAUDE.local.md': 'Use pnpm.',
    '.gitignore': 'CLAUDE.local.md\nbuild\n',
    'build/out.txt': 'a/b (c)',
    'api/AGENTS.md': 'Version every route.',
    'long.txt': numbered(50),
    'not-long.txt': 'first\na/b\n  (c)',
  });
  execFileSync('git', ['init', '-q'], { cwd: it.cwd });
  await it.run('Go.', { otherSetups: true });
  writeFileSync(join(it.cwd, 'late.txt'), 'Written later');

  const runtime = await it.boot();
  const files = async (text, options) => (await runtime.why('last', text, options)).files;
  expect(await files('a/b (c)')).toEqual([{ path: 'not-long.txt', line: 2, reason: 'never-read', isNewer: false }]);
  expect(await files('line 40.')).toMatchObject([{ path: 'long.txt', line: 40, reason: 'other-part' }]);
  expect(await files('written LATER', { ignoreCase: true })).toMatchObject([{ path: 'late.txt', isNewer: true }]);
  for (const [text, path, detail] of [
    ['Use pnpm', 'CLAUDE.local.md', 'AGENTS.md was shown in its place'],
    ['Version every', 'api/AGENTS.md', 'No call reached into its folder'],
    ['Past the end', 'AGENTS.md', 'longer than 64 KiB'],
  ]) {
    expect(await files(text)).toMatchObject([
      { path, reason: 'instructions', detail: expect.stringContaining(detail) },
    ]);
  }
  for (const text of ['line 3.', 'nowhere', '--pre=x\0']) expect(await files(text)).toBeUndefined();

  const { code, stdout } = await it.cli(['why', 'last', 'a/b (c)']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/does not hold that text.*not-long\.txt:2\n +Never read/s);
});

test('one request can be asked about, also as "last", and a compaction or a cut is named', async () => {
  const script = [{ calls: [{ name: 'bash', arguments: { command: 'cat word; seq 100000' } }] }, { text: 'Seen.' }];
  const it = await rig(script, { word: 'xylophone' });
  const { session } = await it.run('Go.');
  const runtime = await it.boot();
  await runtime.run('More.', { resume: session });
  await runtime.compact(session);
  await runtime.run('And now?', { resume: session });

  expect(await runtime.why(session, 'xylophone', { request: 2 })).toMatchObject({ request: { n: 2, shown: true } });
  const { code, stdout } = await it.cli(['why', session, 'xylophone', '--request', 'last']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/The compaction at event \d+ removed it\.\n\nRequest 5 did not show it\.\n$/);
  expect((await runtime.why(session, '50000 50001')).matches).toMatchObject([{ kind: 'cut', shownIn: [] }]);

  expect((await it.cli(['request', 'last', 'last', '--raw'])).bytes.equals(it.model.received[4].body)).toBe(true);
  expect(await runtime.diff(session, 5, 'last')).toEqual({ identical: true, changes: [] });
  await expect(runtime.why(session, 'x', { request: 9 })).rejects.toThrow('has no request 9; it has made 5');
});

test('with no session the whole store is searched, and what a fork inherits is listed once', async () => {
  const it = await rig();
  const first = await it.run('A xylophone.');
  await it.run('A drum.');
  const runtime = await it.boot();
  const fork = await runtime.fork(first.session);
  await runtime.run('Another xylophone.', { resume: fork.session });

  const { matches } = (await it.cli(['why', 'xylophone', '--json'])).json();
  expect(matches.map(({ session }) => session)).toEqual([fork.session, first.session]);
  expect((await it.cli(['why', 'xylophone'])).stdout).toContain(`session ${first.session}, event`);
  await expect(runtime.why(undefined, 'x', { request: 1 })).rejects.toThrow('needs a session');
});

test('a search of the store names the text that it did not find', async () => {
  const it = await rig();
  expect((await it.cli(['why', 'last'])).stdout).toContain('No session holds the text "last".');
});

test('of an imported session, nothing is claimed that its transcript cannot show', async () => {
  const it = await rig([], { 'CLAUDE.md': 'Use pnpm.\nBe brief.' });
  const prompt = {
    type: 'user',
    sessionId: 'one',
    uuid: 'a',
    cwd: it.cwd,
    timestamp: '2026-03-01T12:00:00Z',
    message: { content: '<system-reminder>Be brief.</system-reminder>' },
  };
  writeFileSync(join(it.home, 'log.jsonl'), `${JSON.stringify(prompt)}\n`);
  const runtime = await it.boot();
  await runtime.import(join(it.home, 'log.jsonl'));

  expect((await runtime.why('last', 'Use pnpm')).files).toMatchObject([
    { path: 'CLAUDE.md', isNewer: false, detail: expect.stringContaining('the model may have seen it') },
  ]);
  const logged = await runtime.why('last', 'Be brief');
  expect([logged.matches.length, logged.files]).toEqual([1, undefined]);
});
