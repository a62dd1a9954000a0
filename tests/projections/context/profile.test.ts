import { expect, test } from 'vitest';
import { totalInputTokens } from '../../../src/events/usage.js';
import { png } from '../../support/images.js';
import { delta, status, stream } from '../../support/responses.js';
import { KEYS, MODELS, rig } from '../../support/rig.js';
import { imported, PRICE, rowsOf, START, Transcript } from './transcript.js';

const config = { models: { 'compatible/scripted': { price: PRICE } } };
const calling = (name, input) => ({ calls: [{ name, arguments: input }] });
const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0);

/** About 1,000 tokens. */
const FILE = 'some words of text, '.repeat(200);

test('one read is named with its life and its cost, in rows that add up and lead to their events', async () => {
  const globs = Array.from({ length: 12 }, (_, index) => calling('glob', { pattern: `${index}*` }));
  const script = [...globs.slice(0, 2), calling('read', { path: './big.txt' }), ...globs.slice(2)];
  const it = await rig(script, { 'big.txt': FILE.repeat(8), 'AGENTS.md': 'Be kind. '.repeat(100) }, { cache: true });
  const runtime = await it.boot({ config });
  const { session, usage } = await runtime.run('Go.', it.settings);
  const events = await runtime.log(session);

  const inputUsd = usage.usd - (usage.output * PRICE.output) / 1e6;
  for (const by of ['source', 'tool', 'file', 'project']) {
    const { total, rows } = await runtime.context(session, { by });
    expect([total.tokens, sum(rows, 'tokens')]).toEqual(Array(2).fill(totalInputTokens(usage)));
    expect(sum(rows, 'cachedTokens')).toBe(usage.cacheRead);
    expect(sum(rows, 'usd')).toBeCloseTo(inputUsd, 9);
    expect(rows.map(({ usd }) => usd)).toEqual(rows.map(({ usd }) => usd).sort((a, b) => b - a));
  }

  const byFile = await runtime.context(session, { by: 'file' });
  const [read] = byFile.items;
  expect(read).toMatchObject({ kind: 'result', tool: 'read', file: 'big.txt', firstRequest: 4, requests: 11 });
  // The file is paid for once in full, and ten times at a tenth.
  const size = read.tokens / 11;
  expect(size / 8000).toBeCloseTo(1, 1);
  expect(read.usd / ((size * 20) / 1e6)).toBeCloseTo(1, 2);
  expect(byFile.rows[0]).toMatchObject({ key: 'big.txt', events: [{ session, seq: read.seq }, {}] });
  expect(events[read.seq - 1]).toMatchObject({ type: 'tool/result' });
  expect(Object.keys(rowsOf(byFile))).toEqual(expect.arrayContaining(['AGENTS.md', '(tool schemas)', '(prompts)']));
  expect(Object.keys(rowsOf(await runtime.context()))).toEqual(
    expect.arrayContaining(['user', 'model', 'plugin:tool-read', 'plugin:agents-md']),
  );

  const { stdout } = await it.cli(['context', 'last', '--series']);
  expect(stdout).toMatch(/^14 requests: [\d,]+ input tokens, \d+% from the cache, \$0\.\d+\.\n/);
  expect(stdout).toMatch(/\nOne read of big\.txt entered at request 4, and was paid for 10 more times: [\d,]+ tokens/);
  expect(stdout).toMatch(/\nresult of read big\.txt +[\d,]+ +×11 /);
  expect(stdout).toMatch(/LARGEST SOURCE\n(.*\n){13} +14 .*plugin:tool-read\n/);

  const last = (await it.cli(['context', 'last', '--request', 'last', '--by', 'tool', '--json'])).json();
  const lastReply = events.findLast(({ type }) => type === 'assistant/message');
  expect(last).toMatchObject({ request: { n: 14 }, total: { tokens: totalInputTokens(lastReply.data.usage) } });
  expect(last.rows[0].key).toBe('read');
  expect(rowsOf(await runtime.context(session, { request: 3, by: 'file' }))['big.txt']).toBeUndefined();
});

test('the rates lie along a request: read from the cache, written for an hour, written, and uncached', async () => {
  const log = new Transcript().prompt('Go.');
  for (const [index, name] of ['a', 'b', 'c'].entries())
    log.call({ uncached: 5000 + 1000 * index }, 'Read', { file_path: `/work/shop/${name}` }, FILE);
  log.reply({ read: 5000, written: 2000, hour: 1000, uncached: 1000 });
  const { runtime } = await imported([log]);

  const profile = await runtime.context('last', { request: 4, by: 'file' });
  expect(profile.rows.slice(0, 3)).toMatchObject([
    { key: 'a', tokens: 1000, cachedTokens: 0, usd: 0.02 },
    { key: 'b', tokens: 1000, cachedTokens: 0, usd: 0.0125 },
    { key: 'c', tokens: 1000, cachedTokens: 0, usd: 0.01 },
  ]);
  expect(profile.total).toEqual({ tokens: 8000, cachedTokens: 5000, usd: 0.0475, knownUsd: 0.0475 });
});

test.each([
  [MODELS[0], 'system', 'schema'],
  [MODELS[1], 'schema', 'system'],
])('%s caches its %s before its %s', async (model, first, second) => {
  const it = await rig([{ text: 'Done.', cachedTokens: 100 }]);
  const runtime = await it.boot({ keys: KEYS });
  await runtime.run('Go.', { ...it.settings, model });
  const { items } = await runtime.context('last');
  const cachedIn = (wanted) =>
    sum(
      items.filter(({ kind }) => kind === wanted),
      'cachedTokens',
    );
  expect([cachedIn(first) > 90, cachedIn(second)]).toEqual([true, 0]);
});

test('a charge that the server names is shared out, and an unknown price is never zero', async () => {
  const it = await rig([{ text: 'Done.', usd: 3 }, { text: 'Done.' }, stream(delta({ content: 'Done.' }, 'stop'))]);
  const runtime = await it.boot({ config });
  const { usage, session } = await runtime.run('One.', it.settings);
  const input = totalInputTokens(usage) * PRICE.input;
  const charged = (await runtime.context()).total.usd;
  expect(charged).toBeCloseTo((3 * input) / (input + usage.output * PRICE.output), 9);

  await runtime.run('Two.', { ...it.settings, resume: session, model: 'compatible/unpriced' });
  const { total, rows } = await runtime.context();
  expect([total.usd, ...new Set(rows.map(({ usd }) => usd))]).toEqual([null, null]);
  expect(total.knownUsd).toBeCloseTo(charged, 9);
  expect((await it.cli(['context'])).stdout).toMatch(/price unknown\. Those with a price cost \$2\.\d\d\./);

  await runtime.run('A server that counts nothing.', it.settings);
  expect((await runtime.context('last')).rows).toMatchObject([{ key: 'unlogged:requests with no count', usd: null }]);
});

test('with an unknown price, the largest rows come first and keep the cost that is known', async () => {
  const priced = new Transcript('priced', '/work/small').prompt('Go.').reply({ uncached: 1000 });
  const unpriced = new Transcript('unpriced', '/work/large').prompt('Go.').reply({ uncached: 9000 });
  unpriced.records[1].message.model = 'claude-unknown';
  const it = await imported([priced, unpriced]);

  const { stdout } = await it.cli(['context', '--by', 'project']);
  expect(stdout).toMatch(/\/work\/large .* unknown +90%.*\n\/work\/small .* \$0\.0100 +10%/);
  expect((await it.cli(['context'])).stdout).toMatch(/^unlogged:system .* ≥ \$0\.0\d+ /m);
});

test('a request that was refused is estimated, and wrong options are named', async () => {
  const it = await rig([status(400)]);
  const runtime = await it.boot({ config });
  await runtime.run(FILE.repeat(10), { ...it.settings, attach: [png(750, 100)] });

  expect(await runtime.context('last')).toMatchObject({ total: { tokens: 0, usd: 0 }, rows: [] });
  const refused = await runtime.context('last', { request: 1 });
  expect(refused).toMatchObject({ request: { isCounted: false }, total: { usd: null } });
  expect(refused.rows[0]).toMatchObject({ key: 'user', tokens: expect.closeTo(10_116, -1) });

  await expect(runtime.context('last', { request: 2 })).rejects.toThrow(/has no request 2; it has made 1\./);
  await expect(runtime.context('last', { request: 0 })).rejects.toThrow(/whole number above 0/);
  await expect(runtime.context(undefined, { request: 1 })).rejects.toThrow(/Name the session/);
  await expect(runtime.context('last', { request: 1, since: new Date() })).rejects.toThrow(/not both/);
  await expect(runtime.context('last', { by: 'day' })).rejects.toThrow(/one of source, tool, file, project/);
  await expect(runtime.context(undefined, { since: new Date('x') })).rejects.toThrow(/not a valid date/);
});

test('a child is in its parent’s profile, and a fork pays only for its own requests', async () => {
  const script = [calling('read', { path: 'a' }), calling('delegate', { task: 'Look.' })];
  const it = await rig(script, { a: FILE }, { cache: true });
  const runtime = await it.boot({ config });
  const parent = await runtime.run('Go.', it.settings);
  const { session } = await runtime.fork(parent.session);
  const fork = await runtime.run('Again.', { ...it.settings, resume: session });

  const tokensOf = async (id) => (await runtime.context(id)).total.tokens;
  const billed = [parent, fork].map(({ usage }) => totalInputTokens(usage));
  expect([await tokensOf(parent.session), await tokensOf(session)]).toEqual(billed);
  expect(await tokensOf(undefined)).toBe(billed[0] + billed[1]);
  expect((await runtime.context(session)).items[0]).toMatchObject({ file: 'a', firstRequest: 2, requests: 1 });
  expect(await runtime.context(session, { request: 1 })).toMatchObject({ request: { isCounted: true }, requests: 1 });
});

test('an experiment pays for what its probes really showed', async () => {
  const it = await rig([calling('read', { path: 'a' })], { a: FILE });
  const runtime = await it.boot({ config });
  const { session } = await runtime.run('Go.', it.settings);
  const [read] = (await runtime.context(session)).items.filter(({ isRead }) => isRead);
  const experiment = await runtime.whatif(session, 2, { without: [read.seq], samples: 2 });

  const probes = await runtime.context(experiment.session, { by: 'file' });
  expect(probes).toMatchObject({ requests: 2, total: { tokens: totalInputTokens(experiment.usage) } });
  expect(rowsOf(probes).a.tokens).toBeLessThan(read.tokens / 5);
  expect((await runtime.context()).total.tokens).toBe(totalInputTokens((await runtime.cost()).total));
});

test('an import says that it is estimated, and what its transcript lacks has rows of its own', async () => {
  const reminder = `<system-reminder>\nContents of /work/shop/CLAUDE.md (project instructions):\n\n${FILE}\n</system-reminder>`;
  const log = new Transcript().prompt(reminder).prompt('Go.');
  log.call({ uncached: 20_000 }, 'Read', { file_path: '/work/shop/a.png' }, [{ type: 'image' }]);
  log.call({ uncached: 21_500 }, 'mcp__shop__list', {}, FILE).reply({ uncached: 22_500 });
  const it = await imported([log]);

  const profile = await it.runtime.context('last');
  expect(profile).toMatchObject({ isEstimate: true, total: { tokens: 64_000 } });
  expect(rowsOf(profile)).toMatchObject({
    'unlogged:system prompt and tool schemas': { tokens: expect.closeTo(3 * 18_950, -3) },
    'unlogged:other text and images': { tokens: expect.closeTo(2 * 1470, -2) },
    'instructions:CLAUDE.md': { tokens: expect.closeTo(3 * 1020, -2) },
    'mcp:shop': { tokens: expect.closeTo(990, -2) },
  });
  expect((await it.cli(['context'])).stdout).toContain('estimated from their transcripts');
});

test('a period pays only for its own requests, and files of two projects stay apart', async () => {
  const logs = ['shop', 'sign'].map((name) => {
    const log = new Transcript(name, `/work/${name}`).prompt('Go.');
    log.call({ uncached: 5000 }, 'Read', { file_path: `/work/${name}/a` }, FILE).reply({ uncached: 6000 });
    return name === 'shop' ? log.pause(600).prompt('More.').reply({ uncached: 6020 }) : log;
  });
  const { runtime } = await imported(logs);

  expect((await runtime.context(undefined, { by: 'project' })).rows).toMatchObject([
    { key: '/work/shop', tokens: 17_020, usd: 0.1702 },
    { key: '/work/sign', tokens: 11_000, usd: 0.11 },
  ]);
  expect(rowsOf(await runtime.context(undefined, { by: 'file' }))).toMatchObject({
    '/work/shop/a': { tokens: 2000 },
    '/work/sign/a': { tokens: 1000 },
  });
  const later = await runtime.context(undefined, { by: 'file', since: new Date(START + 3_600_000) });
  expect(later).toMatchObject({ requests: 1, total: { tokens: 6020 } });
  expect(rowsOf(later).a.tokens).toBe(1000);
});

test('what a program drops without a trace shrinks the history, and not the system prompt', async () => {
  const log = new Transcript().prompt('Go.').reply({ uncached: 5000 });
  // Each round halves the history, so that its scale has to be reset several times.
  for (let round = 0; round < 50; round++)
    log.prompt(FILE).reply({ uncached: 7000 }).prompt('Less.').reply({ uncached: 6000 });
  const { runtime } = await imported([log]);

  const { total, items } = await runtime.context('last');
  expect(total.tokens).toBe(5000 + 50 * 13_000);
  expect(items[0]).toMatchObject({ kind: 'unlogged', requests: 101, tokens: 101 * 4991 });
});

test('the series stacks each request by source, and marks compactions and breaks', async () => {
  const log = new Transcript().prompt('Go.');
  log.call({ written: 5000 }, 'Read', { file_path: 'a' }, FILE).reply({ read: 5000, written: 1000 });
  log.summary('A summary.').prompt('More.').reply({ written: 5020 });
  const { runtime } = await imported([log]);

  const { series, items } = await runtime.context('last', { series: true });
  const column = (source) => series.points.map(({ stack }) => stack[series.sources.indexOf(source)] > 0);
  expect(series.points.map(({ stack }) => stack.reduce((a, b) => a + b))).toEqual([5000, 6000, 5020]);
  expect(column('result:Read')).toEqual([false, true, false]);
  expect(column('summary')).toEqual([false, false, true]);
  expect(series).toMatchObject({ compactions: [{ afterRequest: 2 }], breaks: [{ request: 3, cause: 'compaction' }] });
  expect(items.find(({ isRead }) => isRead)).toMatchObject({ requests: 1 });
});
