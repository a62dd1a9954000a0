import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { calling, delta, stream } from '../support/responses.js';
import { KEYS, rig } from '../support/rig.js';
import { scratch } from '../support/scratch.js';

const price = { input: 10, cacheRead: 1, output: 20 };
const config = { models: { 'compatible/scripted': { price } } };
const usage = (input, cached = 0) => ({
  prompt_tokens: input,
  completion_tokens: 50,
  prompt_tokens_details: { cached_tokens: cached },
});
const billed = (...counts) => stream({ ...delta({ content: 'Done.' }, 'stop'), usage: usage(...counts) }, '[DONE]');
const cost = async ({ cli }, ...args) => (await cli(['cost', ...args, '--json'])).json();

test('two ways to report a cache hit give one usage, and the context is not the sum', async () => {
  const anthropic = stream(
    {
      type: 'message_start',
      message: { usage: { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 1 } },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Done.' } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 50 } },
    { type: 'message_stop' },
  );
  const it = await rig([billed(1000, 900), anthropic]);
  await it.run('One.');
  await it.run('Two.', { continue: true, model: 'anthropic/scripted' }, { keys: KEYS });
  const { models, sessions } = await cost(it, 'last');
  const one = { requests: 1, uncachedInput: 100, cacheRead: 900, cacheWrite: 0, output: 50, usd: null };
  expect(models.map(({ usage }) => usage)).toEqual([one, one]);
  expect(sessions).toMatchObject([{ contextTokens: 1000, usage: { cacheRead: 1800 } }]);
  expect((await it.cli(['cost'])).stdout).toMatch(/BILLED IN.*CONTEXT NOW\n.* 2,000 .* 1,000 tokens\n/);
});

test('it sums by day and since a time, with what the cache saved and what a break wasted', async () => {
  const it = await rig([billed(1000), billed(2000, 1000), billed(3000)]);
  const on = (day) => ({ config, ambient: { now: () => Date.parse(`2026-03-0${day}T12:00Z`) } });
  await it.run('One.', {}, on(1));
  await it.run('Two.', { continue: true }, on(1));
  await it.run('Three.', { continue: true, appendSystem: 'X.' }, on(2));
  expect(await cost(it)).toMatchObject({
    total: { requests: 3, uncachedInput: 5000, cacheRead: 1000, output: 150, usd: 0.054 },
    ...{ savedUsd: 0.009, wastedTokens: 2000, wastedUsd: 0.018 },
    days: [
      { id: '2026-03-01', usage: { usd: 0.023 } },
      { id: '2026-03-02', usage: { usd: 0.031 } },
    ],
  });
  expect((await cost(it, '--since', '2026-03-02')).total.usd).toBe(0.031);
  expect((await cost(it, '--since', '2026-03-02T14:01+02:00')).total.requests).toBe(0);
  expect((await cost(it, '--since', '2026-02-30')).error.code).toBe('usage');
  expect((await cost(it, '--since', '999y')).total).toEqual((await cost(it)).total);
});

test('a billed request counts once: through a failure, forks, an import and the removal of an origin', async () => {
  const failed = stream({ ...delta({ content: 'Hel' }), usage: usage(1) }, { error: { type: 'overloaded_error' } });
  const it = await rig([failed, billed(10), billed(100), billed(1000)]);
  const runtime = await it.boot({ config });
  const { session } = await runtime.run('One.', it.settings);
  const forks = [(await runtime.fork(session)).session, (await runtime.fork(session)).session];
  for (const resume of forks) await runtime.run('Two.', { resume });
  const input = async (...args) => (await cost(it, ...args)).total.uncachedInput;
  expect([await input(), await input(session), await input(forks[0])]).toEqual([1111, 11, 100]);
  expect((await cost(it)).total.requests).toBe(3);
  await it.cli(['export', forks[1], '-o', 'fork.jsonl']);
  await it.cli(['import', 'fork.jsonl']);
  await runtime.rm(session);
  expect(await input()).toBe(1111);
});

test('an unknown price is unknown in every form, until the config gives one', async () => {
  const it = await rig([billed(1000), billed(1000)]);
  await it.run('One.', {}, { config });
  await it.run('Two.', { model: 'compatible/other' });
  expect(await cost(it)).toMatchObject({ total: { usd: null }, knownUsd: 0.011 });
  const { stdout } = await it.cli(['cost']);
  expect(stdout).toContain('Total: unknown for 2 requests; those with a price cost $0.0110.');
  expect(stdout).toMatch(/^\d{4}-\d\d-\d\d .* ≥ \$0\.0110 /m);
  expect(stdout).toContain('Some requests to compatible/other were logged with no price');
  expect((await it.cli(['cost', '--csv'])).stdout).toContain('"compatible/other",1,1000,0,0,50,"unknown"');
  const dearer = { price: { input: 100, output: 0 } };
  writeFileSync(
    join(it.home, 'config.yaml'),
    JSON.stringify({ models: { 'compatible/other': dearer, 'compatible/scripted': dearer } }),
  );
  expect((await cost(it)).total.usd).toBe(0.111);
});

test('no cell of the CSV is a formula, or breaks out of its row', async () => {
  const it = await rig([billed(1)]);
  await it.run('Go.', { model: '-x/=1+1","@A1\t=2' }, { config: { providers: { '-x': {} } } });
  const [, row, ...rest] = (await it.cli(['cost', '--csv'])).stdout.split('\n');
  expect(row).toContain(`,"'-x/=1+1"",""@A1 =2",1,`);
  expect(rest).toEqual(['']);
});

test('waste that rests on a prediction is marked, and an empty period is named', async () => {
  const it = await rig([billed(1000), billed(2000)]);
  await it.run('One.', {}, { config });
  await it.run('Two.', { continue: true, appendSystem: 'X.' }, { config });
  expect(await cost(it)).toMatchObject({ isWasteEstimated: true });
  expect((await it.cli(['cost'])).stdout).toMatch(/Wasted by breaks: ~\$/);
  expect((await it.cli(['cost', '--since', '2999-01-01'])).stdout).toContain('No request has been billed since 2999');
});

test('days and the start of a period follow a time zone when asked, also within one session', async () => {
  const it = await rig([billed(1), billed(10), billed(100)]);
  const at = (time) => ({ config, ambient: { now: () => Date.parse(`2026-03-01T${time}Z`) } });
  // Kathmandu is 5:45 ahead of UTC.
  await it.run('One.', {}, at('18:14:59'));
  await it.run('Two.', { continue: true }, at('18:15:00'));
  await it.run('Three.', {}, at('23:00:00'));
  const inputs = ({ days }) => days.map(({ id, usage }) => [id, usage.uncachedInput]);

  const runtime = await it.boot();
  expect(inputs(await runtime.cost())).toEqual([['2026-03-01', 111]]);
  expect(inputs(await runtime.cost(undefined, { timeZone: 'Asia/Kathmandu' }))).toEqual([
    ['2026-03-01', 1],
    ['2026-03-02', 110],
  ]);
  await expect(runtime.cost(undefined, { timeZone: 'Mars' })).rejects.toThrow('There is no time zone "Mars".');

  const args = ['cost', '--since', '2026-03-02', '--time-zone', 'local'];
  const { stdout } = await it.cli(args, { env: { TZ: 'Asia/Kathmandu' } });
  expect(stdout).toMatch(/DAY \(Asia\/Kat.?mandu\).*\n2026-03-02 +2 +110 /);
});

test('sessions have their titles and projects, and a child counts for the project of its parent', async () => {
  const it = await rig([calling('delegate', { task: 'Help.' }), billed(1000), billed(1), billed(9000)]);
  const other = scratch();
  await it.run('Fix the parser.', {}, { config });
  await it.run('Write the docs.', { cwd: other }, { config });

  const { sessions, projects } = await cost(it, '--by', 'project');
  expect(sessions.map(({ title, project }) => [title, project])).toEqual([
    ['Fix the parser.', it.cwd],
    ['Help.', it.cwd],
    ['Write the docs.', other],
  ]);
  expect(projects.map(({ id, usage }) => [id, usage.requests])).toEqual([
    [other, 1],
    [it.cwd, 3],
  ]);
  expect((await it.cli(['cost'])).stdout).toMatch(`${sessions[2].id}  ${basename(other)}  Write the docs.`);
  expect((await it.cli(['cost', '--by', 'project', '--csv'])).stdout).toContain(`,"${other}"\n`);
});

test('the same tokens are priced at another model, each request at the rates for its size', async () => {
  const it = await rig([billed(1000, 400), billed(300_000)]);
  await it.run('One.', {}, { config });
  await it.run('Two.', {}, { config });
  const runtime = await it.boot({ config: { models: { 'work/cheap': { price: { input: 1, output: 2 } } } } });
  const usdAs = async (as) => (await runtime.cost(undefined, { as })).sessions.map(({ usage }) => usage.usd);

  expect(await usdAs('work/cheap')).toEqual([0.0011, 0.3001]);
  // Gemini 2.5 Pro costs $1.25, $0.125 cached and $10 out, and past 200,000 tokens $2.50 and $15 out.
  expect(await usdAs('gemini/gemini-2.5-pro')).toEqual([0.0013, 0.75075]);
  await expect(usdAs('work/unknown')).rejects.toThrow('No price is known for work/unknown.');
  await expect(usdAs('cheap')).rejects.toThrow('Give <provider>/<id>');
  expect((await it.cli(['cost', '--as', 'gemini/gemini-2.5-pro'])).stdout).toMatch(
    /Total: \$0\.75.*\n.*would cost at gemini/,
  );
  expect((await runtime.cost()).total.usd).toBe(3.0084);
});

test('the breaks of a period are added up by cause', async () => {
  const it = await rig([billed(1000, 1), billed(2000), billed(3000), billed(5000, 1), billed(6000)]);
  const on = (day) => ({ config, ambient: { now: () => Date.parse(`2026-03-0${day}T12:00Z`) } });
  const { session: small } = await it.run('Small.', {}, on(1));
  await it.run('Two.', { continue: true, appendSystem: 'X.' }, on(1));
  await it.run('Three.', { continue: true, appendSystem: 'Y.' }, on(2));
  const { session: large } = await it.run('Large.', {}, on(3));
  await it.run('Two.', { continue: true, appendSystem: 'X.' }, on(3));

  const { causes } = (await it.cli(['cache', '--since', '2026-03-02', '--json'])).json();
  expect(causes).toMatchObject([
    { cause: 'system', breaks: 2, lostTokens: 7000, usd: 0.063, worstSession: large, worstTitle: 'Large.' },
  ]);
  const runtime = await it.boot();
  expect((await runtime.cacheCauses(small)).causes).toMatchObject([{ breaks: 2, lostTokens: 3000 }]);
  expect((await it.cli(['cache', '--since', '2026-03-02'])).stdout).toContain('2 breaks: the system prompt changed.');
  expect(await it.cli(['cache'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--since') });

  // There, the second of March begins at 10:00 UTC on the first.
  const { stdout } = await it.cli(['cache', '--since', '2026-03-02', '--time-zone', 'Pacific/Kiritimati']);
  expect(stdout).toMatch(/\n3 breaks since 2026-03-01T10:00Z lost [^~]*$/);
});

test.each(['cost', 'context', 'cache'])('%s refuses a time zone that does not exist', async (command) => {
  const it = await rig();
  const { code, stderr } = await it.cli([command, '--since', '7d', '--time-zone', 'Mars']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('There is no time zone "Mars"')]);
});
