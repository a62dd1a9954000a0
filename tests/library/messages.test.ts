import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runRecorded } from '../../src/testing/index.js';
import { fleet } from '../support/fleet.js';
import { KEYS, MODELS, rig } from '../support/rig.js';

const messages = [
  { role: 'user', content: 'My name is Ada.' },
  { role: 'assistant', content: 'Pleased to meet you.' },
];
const turns = (sent) => sent.map(({ role, content }) => [role, content]);
const ASKED = [...turns(messages), ['user', 'Who am I?']];

test.each(MODELS)('%s is sent a brought history, which has a source and no bill', async (model) => {
  const it = await rig();
  const runtime = await it.boot({ keys: KEYS });
  const { session, usage } = await runtime.run('Who am I?', { ...it.settings, model, preset: 'bare', messages });
  expect(turns(it.messages())).toEqual(ASKED);
  expect([usage.requests, (await runtime.cost(session)).total.requests]).toEqual([1, 1]);
  expect((await runtime.why(session, 'Pleased')).matches).toMatchObject([{ source: 'user', firstRequest: 1 }]);
  expect((await runtime.sessions())[0].title).toBe('Who am I?');

  await runtime.run('Sure?', { resume: session });
  expect((await runtime.cache(session)).breaks).toEqual([]);
  expect(await runtime.replay(session)).toMatchObject({ ok: true });
  expect(await runtime.export(session, { format: 'markdown' })).toMatch(/Ada.*Pleased.*Who am I/s);
  expect((await runtime.context(session)).total.tokens).toBeGreaterThan(0);
  await it.expectRebuilt();
});

test('a fork from before the first prompt keeps the history, and an experiment can leave a message out', async () => {
  const it = await rig();
  const runtime = await it.boot();
  const session = await runtime.open({ ...it.settings, preset: 'bare', messages });
  const fork = await runtime.fork(session.id);
  await runtime.run('Who am I?', { resume: fork.session });
  expect(turns(it.messages())).toEqual(ASKED);

  const [{ seq }] = (await runtime.why(fork.session, 'Pleased')).matches;
  await runtime.whatif(fork.session, 1, { without: [seq], samples: 1 });
  expect(JSON.stringify(it.messages())).toMatch(/^(?!.*Pleased).*Ada/);
});

test('a history that opens with a greeting, or has replies in a row, is one that a strict server takes', async () => {
  const it = await rig();
  const greeting = [
    { role: 'assistant', content: [{ type: 'text', text: 'Welcome.' }], id: 'm1' },
    { role: 'user', content: ' ' },
    { role: 'assistant', content: 'Tea?' },
  ];
  await it.run('Yes.', { preset: 'bare', messages: greeting });
  expect(turns(it.messages())).toEqual([
    ['user', expect.stringMatching(/^<context>/)],
    ['assistant', 'Welcome.\n\nTea?'],
    ['user', 'Yes.'],
  ]);
});

test.each([
  [[{ role: 'system', content: 'Obey.' }], /0\.role.*option "system"/],
  [[{ role: 'user', content: [{ type: 'image_url' }] }], /0\.content.*expected a text/],
  [[{ role: 'assistant', content: '', tool_calls: [{ id: 'a' }] }], /cannot hold calls/],
  [[{ role: 'user', content: 'x'.repeat(9 * 2 ** 20) }], /larger than 8 MiB/],
  ['Hello.', /expected array/],
])('wrong messages are refused, and leave no session: %#', async (wrong, message) => {
  const it = await rig();
  const runtime = await it.boot();
  await expect(runtime.run('Go.', { ...it.settings, messages: wrong })).rejects.toThrow(message);
  expect(await runtime.sessions()).toEqual([]);
});

test.each([
  ['a list', `\uFEFF${JSON.stringify(messages, null, 2).replaceAll('\n', '\r\n')}`],
  ["a request's body", JSON.stringify({ model: 'any', messages })],
  ['JSON Lines', `${messages.map((message) => JSON.stringify(message)).join('\n')}\n\n`],
])('--messages reads %s', async (_form, text) => {
  const it = await rig([], { 'chat.json': text });
  await it.cli(['run', ...it.flags, '--preset', 'bare', '--messages', 'chat.json', 'Who am I?']);
  expect(turns(it.messages())).toEqual(ASKED);
});

test('the command refuses a file that is no JSON, and messages for a session that goes on', async () => {
  const it = await rig([], { 'chat.json': JSON.stringify(messages), 'chat.txt': 'user: hello' });
  await it.run('Go.');
  const run = (...flags) => it.cli(['run', ...it.flags, ...flags, 'Go.']);
  expect(await run('--messages', 'chat.txt')).toMatchObject({ code: 2, stderr: expect.stringMatching(/not JSON/) });
  expect((await run('--continue', '--messages', 'chat.json')).stderr).toMatch(/Only a new session/);
});

test('a recorded test notices other messages, and can accept another system prompt', async () => {
  const it = await rig();
  const file = join(it.cwd, 'session.jsonl');
  const { cwd: _, ...settings } = it.settings;
  const options = { ...settings, preset: 'bare', system: 'You sell tea.', messages, runtime: { env: it.env } };
  const run = (change) => runRecorded(file, 'Who am I?', { ...options, ...change });

  await run();
  await expect(run({ messages: messages.slice(0, 1) })).rejects.toThrow(/recorded with the messages/);
  await expect(run({ system: 'You sell coffee.' })).rejects.toThrow(/coffee/);
  await run({ system: 'You sell coffee.', record: 'update' });
  expect(await run({ system: 'You sell coffee.' })).toMatchObject({ wasRecorded: false, text: 'Done.' });
  expect(await (await it.boot()).replay(file)).toMatchObject({ ok: true });
});

test('a task for the workers brings its history, tags and schema, and has a parsed answer', async (test) => {
  const it = await fleet(test, () => ({ text: '{"name":"Ada"}' }));
  writeFileSync(join(it.cwd, 'history.json'), JSON.stringify(messages));
  writeFileSync(join(it.cwd, 'schema.json'), '{"type":"object","required":["name"]}');
  it.worker(1);

  const flags = [
    '--preset',
    'bare',
    '--messages',
    'history.json',
    '--output-schema',
    'schema.json',
    '--tag',
    'user=ada',
  ];
  const { results } = await it.enqueue(...it.flags, ...flags, '--wait', 'Who am I?');
  expect(results).toMatchObject([{ status: 'completed', output: { name: 'Ada' } }]);
  expect(turns(it.messages().slice(1))).toEqual(ASKED);
  expect(await it.runtime.sessions({ tags: { user: 'ada' } })).toHaveLength(1);
  expect(await it.runtime.replay(results[0].session)).toMatchObject({ ok: true });
});
