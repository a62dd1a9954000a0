import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { definePlugin, defineTool, seams, z } from '../../src/index.js';
import { call, calling } from '../support/responses.js';
import { cold, resultsIn, rig, useTools } from '../support/rig.js';

const tool = (name, run, more = {}) => defineTool({ name, description: name, input: z.object({}), run, ...more });
const hook = (fields) =>
  definePlugin({ id: 'guard', setup: ({ add }) => add(seams.toolHooks, { name: 'guard', ...fields }) });

test('one schema gives what the model sees, the validation and the parsed input', async () => {
  const input = z.object({
    n: z
      .int()
      .describe('How many')
      .refine(async (n) => n > 0),
    unit: z.string().default('m'),
  });
  const tools = [tool('measure', ({ n, unit }) => `${n} ${unit}`, { input })];
  const inputs = [{ n: 2 }, { n: 2, unit: null }, { n: 'two' }, {}, '[1]', 'n=2'];
  const { results, model } = await useTools(
    inputs.map((given) => ['measure', given]),
    {},
    { session: { tools } },
  );
  expect(model.received[0].request.tools.find((it) => it.function.name === 'measure').function.parameters).toEqual({
    type: 'object',
    properties: { n: { type: 'integer', description: 'How many' }, unit: { type: 'string', default: 'm' } },
    required: ['n'],
  });
  expect(results).toEqual([
    '2 m',
    '2 m',
    ...Array(2).fill(expect.stringMatching(/^Error: Invalid arguments for measure: n: .*expected number/)),
    ...Array(2).fill(expect.stringContaining('not a JSON object')),
  ]);
});

test('a tool that cannot be offered is refused when it is defined', () => {
  expect(() => tool('two words', String)).toThrow('two words');
  expect(() => tool('text', String, { input: z.string() })).toThrow('object');
});

test('an unknown tool, a throw and a wrong return value go back to the model as errors', async () => {
  const tools = [tool('boom', () => Promise.reject(new Error('no luck'))), tool('mute', () => ({ text: 7 }))];
  const { results } = await useTools(
    [
      ['no such.tool', {}],
      ['boom', ''],
      ['mute', {}],
    ],
    {},
    { session: { tools } },
  );
  expect(results).toEqual([
    expect.stringMatching(/^Error: There is no tool named "no such.tool". The tools are: .*bash, boom/),
    'Error: no luck',
    expect.stringContaining('neither a string'),
  ]);
});

test('parallel calls overlap, others run alone, and results are stored as they finish but shown in order', async () => {
  const trace = [];
  const traced = (name, parallel, ready = () => true) =>
    tool(
      name,
      async () => {
        trace.push(`+${name}`);
        do await setImmediate();
        while (!ready());
        trace.push(`-${name}`);
        return name;
      },
      { parallel },
    );
  const tools = [traced('slow', true, () => trace.includes('-fast')), traced('fast', true), traced('alone', false)];
  const it = await rig([{ calls: ['slow', 'fast', 'alone', 'fast'].map((name) => call(name, {})) }]);
  await it.run('Go.', { tools });
  expect(trace.join(' ')).toBe('+slow +fast -fast -slow +alone -alone +fast -fast');
  expect((await it.events('tool/result')).map(({ data }) => data.content[0].text)).toEqual([
    'fast',
    'slow',
    'alone',
    'fast',
  ]);
  expect(resultsIn(it.messages())).toEqual(['slow', 'fast', 'alone', 'fast']);
});

test('no cut and no stray surrogate leaves half a character', async () => {
  const edges = [1996, 1997, 1998, 1999].map((length) => `${'x'.repeat(length)}${'😀'.repeat(9000)}x`);
  const outputs = [...edges, '\ud83d'];
  const tools = [
    tool('emit', ({ n }) => outputs[n], { input: z.object({ n: z.int() }) }),
    tool('fail', () => Promise.reject(new Error('\ude00!'))),
  ];
  const it = await rig([{ calls: [...outputs.map((_, n) => call('emit', { n })), call('fail', {})] }]);
  await it.run(`${'x'.repeat(79)}😀\ud83d`, { tools });
  const results = resultsIn(it.messages());
  for (const cut of results.slice(0, 4)) expect(cut).toMatch(/^x+(😀)*\n\[\d+ bytes left out.*\]\n(😀)+x$/u);
  expect(results.slice(4)).toEqual(['\ufffd', 'Error: \ufffd!']);
  expect((await cold(it.store, (archive) => archive.sessions()))[0].title).toBe(`${'x'.repeat(79)}😀`);
  // JSON spells only a lone surrogate as an escape.
  for (const text of [JSON.stringify(await it.events()), ...it.model.received.map(({ body }) => String(body))])
    expect(text).not.toMatch(/\\ud[89a-f]/i);
  await it.expectRebuilt();
});

test.each([
  ['gives a reason', () => 'not on Fridays'],
  ['throws', () => Promise.reject(new Error('not on Fridays'))],
])('a hook that %s keeps the tool from running', async (_what, before) => {
  const it = await rig([calling('bash', { command: 'touch ran' })]);
  await it.run('Go.', { plugins: [hook({ before })] });
  expect(resultsIn(it.messages())).toEqual(['Error: This call was refused: not on Fridays']);
  expect(existsSync(join(it.cwd, 'ran'))).toBe(false);
  expect(await it.events('tool/result')).toMatchObject([{ source: 'plugin:guard', data: { outcome: 'refused' } }]);
});

test("a hook's change is what the model sees, and the log keeps the original", async () => {
  const it = await rig([calling('bash', { command: 'echo quiet' })]);
  await it.run('Go.', { plugins: [hook({ after: (_call, { text }) => ({ text: text.toUpperCase() }) })] });
  expect(resultsIn(it.messages())).toEqual(['QUIET\n']);
  const [{ data }] = await it.events('tool/result');
  expect(String(await cold(it.store, (_, store) => store.blob(data.original.sha256)))).toBe('quiet\n');
});

test("a plugin's own events stay out of the request, and the log opens without the plugin", async () => {
  const it = await rig([calling('note', {})]);
  await it.run('Go.', { tools: [tool('note', (_, { log }) => log('seen', { secretWord: 1 }) ?? 'ok')] });
  expect(await it.events('plugin:tool-note/seen')).toMatchObject([{ data: { secretWord: 1 } }]);
  expect(it.model.received[1].body.includes('secretWord')).toBe(false);
  await it.expectRebuilt();
});

test('a tool that ignores a cancel is logged as interrupted, and its late result is dropped', async () => {
  let finish;
  const it = await rig([calling('deaf', {})]);
  const tools = [tool('deaf', () => new Promise((resolve) => (finish = resolve)))];
  const session = await (await it.boot()).open({ ...it.settings, tools });
  const turn = session.run('Go.');
  await expect.poll(() => finish).toBeDefined();
  session.cancel();
  expect((await turn).status).toBe('cancelled');
  finish('too late');
  await session.run('Again.');
  expect(resultsIn(it.messages())).toEqual([expect.stringContaining('effects are unknown')]);
});
