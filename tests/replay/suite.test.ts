import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';

async function exported(options = {}) {
  const it = await rig();
  const { session } = await it.run('Go.', options);
  const runtime = await it.boot();
  return { ...it, runtime, session, text: await runtime.export(session) };
}

test('a folder gives a line for each file and a summary, and a broken file hides no other', async () => {
  const { cli, text, session, cwd } = await exported({ appendSystem: 'Be brief.' });
  plant(cwd, {
    'all/a.jsonl': text.slice(0, -200),
    'all/deep/b.JSONL': text,
    'all/notes.md': 'Not an export.',
    'all/node_modules/c.jsonl': 'Not ours.',
  });

  const { code, stdout } = await cli(['replay', 'all', 'all/a.jsonl', session, 'nosuch', '--junit', 'out/report.xml']);
  expect([code, stdout.split('\n')]).toEqual([
    1,
    [
      expect.stringMatching(/^ERROR all\/a.jsonl: .*cut short/),
      'OK all/deep/b.JSONL: 1 request',
      `OK ${session}: 1 request`,
      expect.stringMatching(/^ERROR nosuch: There is no session/),
      '',
      'FAILED: of 4 replays, 2 passed, 2 ended in an error.',
      '',
    ],
  ]);
  expect(readFileSync(join(cwd, 'out/report.xml'), 'utf8')).toContain('tests="4" failures="0" errors="2"');

  const changed = await cli(['replay', 'all/deep', '--append-system', 'Be long.', '--json']);
  expect([changed.code, changed.json()]).toMatchObject([
    1,
    { ok: false, results: [{ name: 'all/deep/b.JSONL', ok: false, divergence: { session, request: 1 } }] },
  ]);
});

test('an empty folder and an empty list are no pass', async () => {
  const { runtime, session } = await exported();
  const folder = join(scratch(), 'empty');
  mkdirSync(folder);
  expect(await runtime.replay([folder, session])).toMatchObject({
    ok: false,
    results: [{ ok: false, error: { code: 'not_found' } }, { ok: true }],
  });
  await expect(runtime.replay([])).rejects.toMatchObject({ code: 'usage' });
});

test('a file that git or an editor has saved again still replays and updates', async () => {
  const { runtime, text } = await exported();
  const folder = scratch({
    'crlf.jsonl': text.replaceAll('\n', '\r\n'),
    'bom.jsonl': `\uFEFF${text}`,
    'trimmed.jsonl': text.trimEnd(),
    'blank-lines.jsonl': text.replaceAll('\n', ' \n\n'),
  });
  for (const options of [{}, { appendSystem: 'New.', update: true }, { appendSystem: 'New.' }]) {
    expect(await runtime.replay([folder], options)).toMatchObject({ ok: true, results: { length: 4 } });
  }
});

test('the JUnit report holds only what XML allows, whatever the diff holds', async () => {
  const { runtime, session } = await exported();
  const junit = join(scratch(), 'report.xml');
  await runtime.replay(session, { appendSystem: ']]></failure> & "\x00\x1b\uffff" 😀', junit });
  expect(readFileSync(junit, 'utf8')).toContain(']]&#62;&#60;/failure&#62; &#38; "\\u0000\\u001b\\uffff" 😀</failure>');

  await expect(runtime.replay('./gone.jsonl', { junit })).rejects.toMatchObject({ code: 'not_found' });
  expect(readFileSync(junit, 'utf8')).toContain('<error type="not_found"');
});

test.each([
  [{ junit: 'session.jsonl' }, '--junit takes the file to write'],
  [{ mask: ['times'] }, '--mask needs --run-tools'],
  [{ runTools: true, mask: ['('] }, 'Unterminated group'],
])('the options %j are refused before anything is replayed', async (options, message) => {
  const runtime = await (await rig()).boot();
  await expect(runtime.replay(['last'], options)).rejects.toThrow(message);
});
