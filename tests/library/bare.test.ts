import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defineTool, z } from '../../src/index.js';
import { lacking } from '../support/needs.js';
import { ROOT, resultsIn, rig, startNode } from '../support/rig.js';
import { scratch } from '../support/scratch.js';
import { HAS_SANDBOX } from '../support/worlds.js';

const add = defineTool({
  name: 'add',
  description: 'Add two numbers.',
  input: z.object({ a: z.number(), b: z.number() }),
  run: ({ a, b }) => String(a + b),
});
const save = defineTool({
  name: 'save',
  description: 'Save a note.',
  input: z.object({ file: z.string() }),
  async run({ file }, { world }) {
    await world.write(file, Buffer.from('note'));
    return 'Saved.';
  },
});
const calling = (name, input) => ({ calls: [{ name, arguments: input }] });
const SANDBOXED = { preset: 'bare', sandbox: 'workspace-write' };

test('the model gets the prompt and nothing else', async () => {
  const it = await rig([], { 'AGENTS.md': 'Always rhyme.' });
  const { code } = await it.cli(['run', ...it.flags, '--preset', 'bare', 'Hello.']);
  expect(code).toBe(0);
  expect(it.messages()).toEqual([{ role: 'user', content: 'Hello.' }]);
  expect(it.model.received[0].request.tools).toBeUndefined();
  await it.expectRebuilt();
  expect((await it.cli(['replay', 'last', '--current'])).code).toBe(0);
});

test('with no bash or sandbox on the machine, only a tool that uses the world fails', async () => {
  const it = await rig([calling('add', { a: 2, b: 3 }), calling('save', { file: 'note.txt' })]);
  const { status } = await it.run('Go.', { ...SANDBOXED, tools: [add, save] }, { env: { PATH: scratch() } });
  expect(status).toBe('completed');
  expect(resultsIn(it.messages())).toEqual(['5', expect.stringMatching(/sandbox/i)]);
  expect(existsSync(join(it.cwd, 'note.txt'))).toBe(false);
});

test('the sandbox starts with the first use of the world, and confines it', async (test) => {
  if (!HAS_SANDBOX) lacking(test, 'bubblewrap does not work here.');
  const hadSandbox = [];
  const it = await rig((_request, index) => {
    hadSandbox.push(existsSync(join(it.home, 'sandbox')));
    const files = ['note.txt', join(it.home, 'config.yaml')];
    if (index === 0) return calling('add', { a: 1, b: 1 });
    return index < 3 ? calling('save', { file: files[index - 1] }) : { text: 'Done.' };
  });
  await it.run('Go.', { ...SANDBOXED, tools: [add, save] });
  expect(hadSandbox).toEqual([false, false, true, true]);
  expect(readFileSync(join(it.cwd, 'note.txt'), 'utf8')).toBe('note');
  expect(existsSync(join(it.home, 'config.yaml'))).toBe(false);
});

test('a store in memory answers questions, is private to its runtime, and writes no file', async () => {
  const it = await rig([calling('add', { a: 2, b: 3 })]);
  const runtime = await it.boot({ store: ':memory:', keys: { deepseek: 'dummy' } });
  // The server is asked for its list of models, which a runtime otherwise keeps in a file.
  const options = { ...it.settings, ...SANDBOXED, model: 'deepseek/unlisted', tools: [add] };
  const { session } = await runtime.run('What is 2 + 3?', options);

  expect(await runtime.verify()).toMatchObject({ ok: true, requests: { length: 2 } });
  expect(await runtime.replay(session)).toMatchObject({ ok: true });
  expect((await runtime.why(session, '2 + 3')).matches).toMatchObject([{ source: 'user', firstRequest: 1 }]);
  expect((await runtime.cache(session)).breaks).toEqual([]);
  expect((await runtime.cost()).total.requests).toBe(2);
  expect(await (await it.boot({ store: ':memory:' })).sessions()).toEqual([]);

  await runtime.dispose();
  const command = await it.cli(['run', ...it.flags, '--preset', 'bare', 'Hi.'], {
    env: { VERBATIM_STORE: ':memory:' },
  });
  expect(command.stdout).toBe('Done.\n');
  expect([...readdirSync(it.home), ...readdirSync(it.cwd)]).toEqual([]);
  expect(existsSync(':memory:')).toBe(false);
});

test('`system` takes the place of the coding prompt, and a replay can try another', async () => {
  const it = await rig();
  await it.cli(['run', ...it.flags, '--system', 'You sell tea.', '--append-system', 'Be brief.', 'Hello.']);
  expect(it.messages()[0]).toEqual({ role: 'system', content: 'You sell tea.\n\nBe brief.' });
  expect((await it.cli(['why', 'last', 'sell tea', '--json'])).json().matches).toMatchObject([{ source: 'user' }]);

  const replay = async (...flags) => (await it.cli(['replay', 'last', '--json', ...flags])).json();
  expect([(await replay()).ok, (await replay('--current')).ok]).toEqual([true, true]);
  expect((await replay('--system', 'You sell coffee.')).divergence.diff).toMatch(/coffee/);
});

test("the manual's first example runs as it is written, and its process ends", async () => {
  const it = await rig([{ text: 'Oolong.' }]);
  const [, code] = readFileSync(join(ROOT, 'docs/library.md'), 'utf8').match(/```js\n(.*?)```/s);
  const env = { ...it.env, VERBATIM_SANDBOX: '', OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: it.model.baseUrl };
  const { stdout, stderr } = await startNode(['--input-type=module', '--eval', code], { cwd: ROOT, env }).done;
  expect({ stdout, stderr }).toEqual({ stdout: 'Oolong.\n', stderr: '' });
});

test.each([
  [{ order: 7, isPaid: true }, '{"order":7,"isPaid":true}'],
  [[1, 2], '[1,2]'],
  [0, '0'],
  [undefined, '(no output)'],
  [{ text: 'Paid.', isError: true }, 'Error: Paid.'],
  [{ cents: 7n }, expect.stringMatching(/^Error: The tool ran, but its result cannot be written as JSON/)],
])("a tool's result reaches the model: %#", async (value, shown) => {
  const it = await rig([{ calls: [{ name: 'pay', arguments: {} }] }]);
  const pay = defineTool({ name: 'pay', description: 'Pay.', input: z.object({}), run: () => value });
  await it.run('Pay.', { preset: 'bare', tools: [pay] });
  expect(it.messages().at(-1).content).toEqual(shown);
});

test("a call in another SDK's shape is told what is wrong", async () => {
  const it = await rig();
  const runtime = await it.boot();
  await expect(runtime.run({ prompt: 'Go.' })).rejects.toThrow('The prompt must be a text.');
  await expect(runtime.run('Go.', { ...it.settings, tools: { add: {} } })).rejects.toThrow('"tools" must be a list.');
});
