import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runRecorded } from '../../src/testing/index.js';
import { EVERYTHING } from '../support/mcp.js';
import { calling, status } from '../support/responses.js';
import { ROOT, rig, startNode } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';

const RUNNERS = {
  vitest: { module: 'vitest', args: [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run'] },
  'node:test': { module: 'node:test', args: ['--test'] },
};

const testFile = (module, baseUrl) => `
  import assert from 'node:assert/strict';
  import { test } from '${module}';
  import { runRecorded } from 'verbatim-agent/testing';

  test('the agent writes the price', { timeout: 60_000 }, async () => {
    const { text, calls } = await runRecorded(new URL('recordings/price.jsonl', import.meta.url), 'Set the price.', {
      model: 'compatible/scripted',
      baseUrl: '${baseUrl}',
      cwd: new URL('shop', import.meta.url),
      sandbox: 'off',
      runTools: true,
    });
    assert.deepEqual([text, calls], ['Done.', [{ name: 'write', input: { path: 'price', content: '300' } }]]);
  });
`;

test.each(Object.keys(RUNNERS))('in %s, a test records once and then replays', { timeout: 120_000 }, async (name) => {
  const { module, args } = RUNNERS[name];
  const it = await rig([calling('write', { path: 'price', content: '300' })]);
  const project = scratch({ 'shop/AGENTS.md': 'Use cents.\n', 'agent.test.mjs': testFile(module, it.model.baseUrl) });
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/verbatim-agent'));
  symlinkSync(join(ROOT, 'node_modules/vitest'), join(project, 'node_modules/vitest'));
  async function run(env = {}) {
    const { code, stdout, stderr } = await startNode(args, { cwd: project, env: { ...it.env, ...env } }).done;
    return { code, output: stdout + stderr };
  }

  expect(await run()).toMatchObject({ code: 0 });
  expect(await run({ CI: 'true' })).toMatchObject({ code: 0 });
  plant(project, { 'shop/AGENTS.md': 'Use dollars.\n' });
  expect(await run()).toEqual({ code: 1, output: expect.stringMatching(/\+Use dollars.*VERBATIM_RECORD=update/s) });

  expect(it.model.received).toHaveLength(2);
  const recording = readFileSync(join(project, 'recordings/price.jsonl'), 'utf8');
  expect([project, it.home].filter((path) => recording.includes(path))).toEqual([]);
  expect([join(project, 'shop/price'), it.store].filter(existsSync)).toEqual([]);
});

async function inProcess(moves) {
  const it = await rig(moves);
  const file = join(scratch(), 'test.jsonl');
  const { model, baseUrl } = it.settings;
  const run = ({ env, prompts = 'Go.', ...options } = {}) =>
    runRecorded(file, prompts, { model, baseUrl, runtime: { env: { ...it.env, ...env } }, ...options });
  return { ...it, file, run };
}

test('CI records nothing, and a run that fails leaves no recording', async () => {
  const { run, file, model } = await inProcess([status(401)]);
  await expect(run({ env: { CI: '1' } })).rejects.toThrow(/no recording.*VERBATIM_RECORD=missing/s);
  await expect(run({ env: { VERBATIM_RECORD: 'yes' } })).rejects.toThrow('one of missing, never, update, all');
  expect(model.received).toHaveLength(0);

  await expect(run()).rejects.toThrow('was not recorded');
  expect(existsSync(file)).toBe(false);
});

test('an update keeps the replies, and another prompt or setting needs a new recording', async () => {
  const { run, model } = await inProcess([{ text: 'One.' }, { text: 'Two.' }, { text: 'Three.' }]);
  expect(await run({ appendSystem: 'Be brief.' })).toMatchObject({ text: 'One.', wasRecorded: true });
  await expect(run()).rejects.toThrow('-Be brief.');
  expect(await run({ env: { VERBATIM_RECORD: 'update' } })).toMatchObject({ text: 'One.', wasRecorded: false });
  expect(await run()).toMatchObject({ text: 'One.' });

  await expect(run({ prompts: 'Stop.', record: 'update' })).rejects.toThrow(/\["Go."\].*\["Stop."\].*RECORD=all/s);
  await expect(run({ temperature: 0 })).rejects.toThrow('temperature unset');
  await expect(run({ model: 'compatible/other' })).rejects.toThrow('the model "compatible/scripted"');
  expect(model.received).toHaveLength(1);
  expect(await run({ prompts: ['Go.', 'More.'], record: 'all' })).toMatchObject({ text: 'Three.', wasRecorded: true });
});

test('neither the key nor another secret of the environment reaches the file', async () => {
  const env = { VERBATIM_API_KEY: 'dummy-key-12345', SHOP_TOKEN: 'dummy-token-67890' };
  const { run, file } = await inProcess([calling('bash', { command: `env; echo ${Object.values(env).join(' ')}` })]);
  await run({ env });
  const recording = readFileSync(file, 'utf8');
  expect(Object.values(env).filter((secret) => recording.includes(secret))).toEqual([]);
  expect(recording).toContain('[masked credential] [masked credential]');
  expect(await run({ env: { CI: 'true' } })).toMatchObject({ wasRecorded: false });
});

test("a test's MCP server is started again by its replay, and by no replay that knows it only from the log", async () => {
  const { run, file, boot, cwd } = await inProcess([calling('mcp__all__echo', { message: 'Hi.' })]);
  const mcpServers = { all: { command: process.execPath, args: [EVERYTHING, 'stdio'] } };
  const { events } = await run({ mcpServers, sandbox: 'off', runTools: true });
  expect(events.find(({ type }) => type === 'tool/result').data.content).toEqual([{ type: 'text', text: 'Echo: Hi.' }]);

  const { divergence } = await (await boot()).replay(file, { runTools: true, sandbox: 'off', cwd });
  expect(divergence.diff).toMatch(/-Echo: Hi.\n\+Error/);
});
