import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startScriptedModel } from '../../src/testing/scripted-model.js';
import { calling, opening, status } from '../support/responses.js';
import { BIN, ROOT, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';
import { execute } from '../support/sql.js';

test('the demo fixes the test, proves each request and says that its model is scripted', async () => {
  const { cli, events } = await rig();
  const { code, stdout } = await cli(['demo']);
  expect(stdout).toMatch(/scripted.*OK: 8 of 8 requests.*They equal.*└ \w+ +completed +2 .*Use a real model/s);
  expect(stdout).toMatch(
    /scripted to act on.*with result of read NOTES\.md, line 5; \d+ of \d+ without\n.*Silence it/s,
  );
  expect(code).toBe(0);
  expect((await events('tool/result')).map(({ data }) => data.outcome)).toEqual(['error', ...Array(5).fill('ok')]);

  await cli(['rm', 'last']);
  expect((await cli(['cost', '--json'])).json().total.requests).toBe(0);
});

describe('the commands that the demo prints', () => {
  /** Runs the first command that the demo shows, in a shell and in another folder. */
  function runFirstShown(stdout, env) {
    const [, command] = stdout.match(/^\$ (.*)$/m);
    const output = execFileSync('sh', ['-c', command], { cwd: scratch(), env, encoding: 'utf8' });
    return { command, output };
  }

  test('work outside the clone after npm start, and never use npx', async () => {
    const { env } = await rig();
    const stdout = execFileSync('npm', ['start', '--no-update-notifier'], { cwd: ROOT, env, encoding: 'utf8' });
    expect(stdout).not.toContain('npx');
    expect(runFirstShown(stdout, env).output).toMatch(/^OK: 8 of 8 requests/);
  });

  test('say only "verbatim" where that is this very program', async () => {
    const { cli, env } = await rig();
    const folder = scratch();
    symlinkSync(BIN, join(folder, 'verbatim'));
    const installed = { ...env, PATH: `${folder}:${env.PATH}` };
    const { stdout } = await cli(['demo'], { env: installed });
    expect(runFirstShown(stdout, installed)).toEqual({
      command: 'verbatim verify last',
      output: expect.stringMatching(/^OK: 8 of 8 requests/),
    });
  });
});

describe('a reading command', () => {
  test.each([
    ['a comment that looks like a change of the store', '# merge: store\nunknown: 1'],
    ['a row whose id begins like that of the store', 'plugins: [{ merge: store-stats }]\nunknown: 1'],
    ['broken YAML', 'model: ['],
  ])('is not kept out by a wrong config with %s', async (_what, config) => {
    const { cli, home } = await rig();
    writeFileSync(join(home, 'config.yaml'), config);
    expect((await cli(['sessions', '--json'])).json()).toEqual([]);
  });

  test.each([
    ['plainly', 'merge: store'],
    ['with an anchor', 'merge: &id store'],
    ['after a comment', 'merge: # The log.\n      store'],
  ])('finds a store that the config moves %s', async (_how, change) => {
    const { cli, flags, home } = await rig();
    const config = `plugins:\n  - ${change}\n    config: { path: ${join(home, 'moved.db')} }`;
    writeFileSync(join(home, 'config.yaml'), config);
    await cli(['run', ...flags, 'Go.']);
    expect((await cli(['sessions', '--json'])).json()).toHaveLength(1);
  });
});

test('a run prints its answer, and the reading commands show it in the promised shapes', async () => {
  const { cli, flags, model } = await rig([calling('bash', { command: 'echo hi' }), { text: 'It said hi.' }]);
  const ran = await cli(['run', ...flags, 'Say hi.']);
  expect(ran).toMatchObject({ code: 0, stdout: 'It said hi.\n', stderr: expect.stringContaining('bash echo hi') });

  const [session] = (await cli(['sessions', '--json'])).json();
  expect(session).toMatchObject({ id: expect.stringMatching(/^[0-9a-z]+$/), parent: null, depth: 0, title: 'Say hi.' });
  expect(new Date(session.updatedAt).toISOString()).toBe(session.updatedAt);
  expect((await cli(['sessions'])).stdout).toContain(session.id);

  const events = (await cli(['log', session.id.slice(0, 4), '--json'])).json();
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, n) => n + 1));
  expect(events.find(({ type }) => type === 'tool/result')).toMatchObject({ source: 'plugin:tool-bash' });
  expect((await cli(['log', 'last'])).stdout.trim().split('\n')).toHaveLength(events.length);

  expect((await cli(['request', 'last', '2', '--raw'])).bytes).toEqual(model.received[1].body);
  expect((await cli(['request', 'last', '2', '--response'])).stdout).toContain('It said hi.');
  expect((await cli(['verify', 'last', '--json'])).json()).toMatchObject({
    ok: true,
    requests: model.received.map(({ body }, index) => ({
      session: session.id,
      n: index + 1,
      sha256: createHash('sha256').update(body).digest('hex'),
      kind: 'rebuilt',
      ok: true,
    })),
  });
});

test('--json gives the result, and --events gives the log as it is committed', async () => {
  const { cli, flags, events } = await rig();
  expect((await cli(['run', ...flags, '--json', 'One.'])).json()).toEqual({
    session: expect.any(String),
    status: 'completed',
    text: 'Done.',
    usage: { requests: 1, uncachedInput: expect.any(Number), cacheRead: 0, cacheWrite: 0, output: 5, usd: null },
  });
  const { stdout } = await cli(['run', ...flags, '--events', 'Two.']);
  expect(stdout.trim().split('\n').map(JSON.parse)).toEqual(await events());
});

test.each([[['--version']], [['-V']], [['run', '--version']]])('%j prints the version alone', async (words) => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await (await rig()).cli(words)).toMatchObject({ code: 0, stdout: `${version}\n`, stderr: '' });
});

test('the prompt can come from standard input', async () => {
  const { cli, flags, messages } = await rig();
  await cli(['run', ...flags], { input: '\ufeffFirst line\nsecond' });
  expect(messages().at(-1).content).toBe('First line\nsecond');
});

test('--continue takes the latest session of this workspace, with its settings until they are given again', async () => {
  const { cli, flags, model, messages } = await rig();
  await cli(['run', ...flags, '--max-output-tokens', '77', '--append-system', 'Be brief.', 'Here.']);
  await cli(['run', ...flags, 'Elsewhere.'], { cwd: scratch() });
  await cli(['run', '--continue', 'Again.']);
  expect(
    messages()
      .slice(-3)
      .map(({ content }) => content),
  ).toEqual(['Here.', 'Done.', 'Again.']);
  expect(messages()[0].content).toMatch(/\n\nBe brief\.$/);
  expect(model.received.at(-1).request.max_tokens).toBe(77);
  await cli(['run', '--resume', 'last', '--max-output-tokens', 'none', 'Once more.']);
  expect(model.received.at(-1).request).not.toHaveProperty('max_tokens');
});

test.each([
  [['--max-steps', '2'], () => calling('bash', { command: 'true' }), 'max_steps', 2],
  [['--timeout', '2'], () => opening(), 'timeout', 1],
  [['--context-window', '100'], () => ({}), 'context_overflow', 0],
])('%j ends the turn as a limit', async (limit, script, code, requests) => {
  const { cli, flags, model } = await rig(script);
  const ran = await cli(['run', ...flags, ...limit, '--json', 'Go.']);
  expect(ran.json()).toMatchObject({ status: 'limit', error: { code } });
  expect([ran.code, model.received.length]).toEqual([1, requests]);
});

test('text from a model or a tool cannot drive the terminal', async () => {
  const hostile = '\x1b]0;owned\x07\x1b[2J\x9b1m\u202e';
  const { cli, flags } = await rig([
    { ...calling('bash', { command: `false '${hostile}'` }), text: hostile },
    { text: hostile },
  ]);
  const outputs = [await cli(['run', ...flags, hostile])];
  for (const args of [['sessions'], ['log', 'last'], ['log', 'last', '--json'], ['request', 'last', '2']])
    outputs.push(await cli(args));
  for (const { stdout, stderr } of outputs) {
    expect(stdout).toContain('owned');
    for (const character of '\x1b\x07\x9b\u202e') expect(stdout + stderr).not.toContain(character);
  }
  expect(outputs[3].json()[2].data.content[0].text).toBe(hostile);
});

test('the store is readable by its owner alone', async () => {
  const { cli, flags, home } = await rig();
  const VERBATIM_HOME = join(home, 'new');
  await cli(['run', ...flags, 'Go.'], { env: { VERBATIM_HOME } });
  const modes = [VERBATIM_HOME, join(VERBATIM_HOME, 'sessions.db')].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
});

describe('an error is one line with the right exit code', () => {
  function expectLine({ code, stdout, stderr }, exitCode, pattern) {
    expect(stderr).toMatch(/^verbatim: .*\n$/);
    expect(stderr).toMatch(pattern);
    expect({ code, stdout }).toEqual({ code: exitCode, stdout: '' });
  }

  test.each([
    [['run', '--model', 'deepseek/deepseek-flash', '--base-url', 'URL', 'Hi'], 2, /DEEPSEEK_API_KEY/],
    [['run', '--model', 'flash', 'Hi'], 2, /<provider>\/<id>/],
    [['run', '--model', 'nobody/x', 'Hi'], 2, /no model provider "nobody".*compatible/],
    [['run', '--model', 'compatible/x', 'Hi'], 2, /--base-url/],
    [['run', '--model', 'compatible/x', '--base-url', 'http://me:hunter2@127.0.0.1/v1', 'Hi'], 2, /password/],
    [['run', 'FLAGS', '--deny', 'bash(', 'Hi'], 2, /expected a rule such as/],
    [['run', 'FLAGS', '--writable', 'missing', 'Hi'], 2, /missing does not exist/],
    [['run', 'FLAGS', '--cwd', 'missing', 'Hi'], 2, /workspace missing/],
    [['run', 'FLAGS', '--max-steps', '1.5', 'Hi'], 2, /--max-steps.*whole number/],
    [['run', 'FLAGS', ' '], 2, /prompt is empty/],
    [['run', '--resume', 'zzz', 'Hi'], 1, /no session "zzz"/],
    [['run', '--continue', 'Hi'], 1, /no session in/],
    [['log', "%' or 1"], 1, /no session/],
    [['request', 'last', '0'], 2, /above 0/],
    [['verify'], 2, /--all/],
    [['frobnicate'], 2, /unknown command/],
  ])('%j', async (words, exitCode, pattern) => {
    const { cli, flags, model } = await rig();
    const args = words.flatMap((word) => ({ FLAGS: flags, URL: model.baseUrl })[word] ?? word);
    expectLine(await cli(args), exitCode, pattern);
    expect((await cli([...args, '--json'])).json()).toEqual({
      error: { code: expect.any(String), message: expect.stringMatching(pattern) },
    });
    expect((await cli(['sessions', '--json'])).json()).toEqual([]);
  });

  test('a prompt that is too large, or not UTF-8', async () => {
    const { cli, flags } = await rig();
    expectLine(await cli(['run', ...flags], { input: Buffer.alloc(9 << 20, 'a') }), 2, /8 MiB/);
    expectLine(await cli(['run', ...flags], { input: Buffer.from('caf\xe9', 'latin1') }), 2, /not UTF-8/);
  });

  test('an unreachable server', async () => {
    const { cli } = await rig();
    const gone = await startScriptedModel(() => ({}));
    await gone.close();
    expectLine(await cli(['run', '--model', 'compatible/x', '--base-url', gone.baseUrl, 'Hi']), 1, /Cannot reach http/);
  });

  test('a 401, which is not retried and does not show the key', async () => {
    const key = 'sk-dummy-0123456789';
    const { cli, flags, model } = await rig([status(401, { message: `Wrong key\n${key}` })]);
    const ran = await cli(['run', ...flags, 'Hi'], { env: { VERBATIM_API_KEY: key } });
    expectLine(ran, 1, /401.*check VERBATIM_API_KEY/);
    expect(ran.stderr).not.toContain(key);
    expect(model.received.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`]);
  });

  test('an ambiguous prefix, and a request that was never made', async () => {
    const { cli, run } = await rig();
    for (const id of ['abc1', 'abc2']) await run('Hi', {}, { ambient: { id: () => id } });
    expectLine(await cli(['log', 'abc']), 2, /2 sessions begin with "abc"/);
    expectLine(await cli(['request', 'abc1', '2']), 1, /no request 2; it has made 1/);
  });

  test.each([
    ['a text file', (store) => writeFileSync(store, 'my notes\n'.repeat(200)), /not a Verbatim store/],
    ["another program's database", (store) => execute(store, 'create table events (x)'), /not a Verbatim store/],
    [
      'a newer format',
      (store) => execute(store, 'pragma application_id = 0x56524254; pragma user_version = 99'),
      /format 99.*Upgrade/,
    ],
  ])('%s in place of the store, which is left as it was', async (_what, make, pattern) => {
    const { cli, flags, store } = await rig();
    await make(store);
    const before = readFileSync(store);
    for (const args of [['run', ...flags, 'Hi'], ['sessions']]) expectLine(await cli(args), 2, pattern);
    expect(readFileSync(store).equals(before)).toBe(true);
  });
});
