import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  at,
  claudeLog,
  codexCount,
  codexMessage,
  codexRecord,
  codexStart,
  importing,
  jsonLines,
} from '../support/foreign-logs.js';
import { ROOT } from '../support/rig.js';
import { plant } from '../support/scratch.js';

/** The uncached input of each reply in a session. */
async function inputsIn({ runtime }, session) {
  const replies = (await runtime.log(session)).filter(({ type }) => type === 'assistant/message');
  return replies.map(({ data }) => [data.content[0]?.text, data.usage?.uncachedInput]);
}

describe('Codex', () => {
  const [ask, say] = [(text) => codexMessage('user', text), (text) => codexMessage('assistant', text)];
  const complete = codexRecord('event_msg', { type: 'task_complete' });
  const numbered = (records, first = 0) => records.map((record, index) => ({ ...record, ordinal: first + index }));

  test.each([
    [
      'come before their replies',
      [ask('1?'), codexCount(100, 100), say('One.'), ask('2?'), codexCount(200, 300), say('Two.')],
      [
        ['One.', 100],
        ['Two.', 200],
      ],
    ],
    [
      'are alone, repeated, or only totals',
      [codexCount(100, 100), codexCount(100, 100), codexCount(undefined, 300)],
      [
        [undefined, 100],
        [undefined, 200],
      ],
    ],
    ['lack their total', [codexCount(100, null)], [[undefined, 100]]],
    [
      'come before the usage record that says the same',
      [
        ask('1?'),
        say('One.'),
        codexCount(100, 100),
        codexRecord('token_usage_record', { usage: { input_tokens: 100 } }),
      ],
      [['One.', 100]],
    ],
    [
      'stand between turns',
      [
        ask('1?'),
        say('One.'),
        codexCount(100, 100),
        complete,
        codexCount(50, 150),
        ask('2?'),
        say('Two.'),
        codexCount(200, 350),
      ],
      [
        ['One.', 100],
        [undefined, 50],
        ['Two.', 200],
      ],
    ],
  ])('counts that %s are each taken once', async (_, records, expected) => {
    const it = await importing();
    const { sessions, skipped } = await it.take('log', [...codexStart('shop'), ...records]);
    expect([await inputsIn(it, sessions[0]), skipped]).toEqual([expected, []]);
  });

  test('a thread that was reverted, and a fork of that, have the history that they point to', async () => {
    const [thread, later] = ['1', '2'].map((digit) => digit.repeat(36));
    const base = (thread_id, end_ordinal_exclusive) => ({ history_base: { thread_id, end_ordinal_exclusive } });
    const turn = (word, last, total) => [ask(`${word}?`), say(`${word}.`), codexCount(last, total), complete];
    const effort = codexRecord('response_item', { type: 'configuration_update', reasoning: { effort: 'high' } });
    const [question, ...answer] = turn('Forked', 800, 1300);
    const logs = {
      [`archived_sessions/rollout-a-${thread}.jsonl`]: numbered([
        ...codexStart(thread),
        ...turn('Kept', 100, 100),
        ...turn('Undone', 200, 300),
      ]),
      [`sessions/2026/rollout-b-${thread}_${later}.jsonl`]: numbered(
        [...codexStart(thread, base(thread, 6)), effort, ...turn('Redone', 400, 500)],
        6,
      ),
      'sessions/2026/rollout-c-fork.jsonl': numbered(
        [...codexStart('fork', base(later, 13)), question, codexCount(400, 500), ...answer],
        13,
      ),
    };
    const it = await importing();
    for (const [name, records] of Object.entries(logs)) plant(it.cwd, { [name]: jsonLines(records) });

    const [fork] = (await it.take('sessions/2026/rollout-c-fork.jsonl')).sessions;
    expect(await it.total()).toMatchObject({ requests: 1, uncachedInput: 800 });
    expect((await it.take('.')).skipped).toEqual([]);
    expect(await it.total()).toMatchObject({ requests: 4, uncachedInput: 1500 });
    expect(await it.history(fork)).toMatch(/^(?!.*Undone).*Kept\?.*Kept\..*Redone\..*Forked\./);

    const { skipped } = await it.take('lost', [...codexStart('lost', base('gone', 5)), ...turn('Lost', 1, 1)]);
    expect(skipped).toEqual([expect.stringMatching(/earlier history in a log that was not found \(gone\)/)]);
  });

  test("a subagent is not billed for its parent's records", async () => {
    const inherited = [ask('1?'), say('One.'), codexCount(100, 100), complete];
    const start = codexStart('child', { subagent_history_start_ordinal: 6 });
    const it = await importing();
    await it.take('log', numbered([...start, ...inherited, ask('2?'), say('Two.'), codexCount(200, 300), complete]));
    expect(await it.total()).toMatchObject({ requests: 1, uncachedInput: 200, usd: 0.00025 });
  });

  test("a thread's service tier holds until its settings change", async () => {
    const settings = (thread_settings) =>
      codexRecord('event_msg', { type: 'thread_settings_applied', thread_settings });
    const first = [settings({ service_tier: 'priority' }), codexCount(1e6, 1e6)];
    const it = await importing();
    await it.take('log', [...codexStart('shop'), ...first, settings({}), codexCount(1e6, 2e6)]);
    expect((await it.total()).usd).toBe(2.5 + 1.25);
  });
});

test.each([
  ['claude-opus-4-6', { speed: 'standard', service_tier: 'standard' }, 0.025],
  ['claude-opus-4-6', { speed: 'fast', service_tier: 'standard' }, 0.15],
  ['claude-opus-4-6', { service_tier: 'batch' }, 0.0125],
  ['claude-opus-4-6', { service_tier: 'priority' }, null],
  ['claude-sonnet-4-5', { speed: 'fast' }, null],
])("Claude Code's 1,000 tokens from %s with %j cost %s", async (model, tier, usd) => {
  const reply = { id: 'm', model, content: [{ type: 'text', text: 'Yes.' }], usage: { output_tokens: 1000, ...tier } };
  const it = await importing();
  await it.take('log', claudeLog('shop', [{ content: 'Open?' }, reply]));
  expect((await it.total()).usd).toBe(usd);
});

describe('DeepSeek Harness', () => {
  const content = (text) => [{ type: 'text', text }];
  const chunk = (chunk) => ({ type: 'chunk', chunk });
  const usage = (inputTokens) => ({ inputTokens, outputTokens: 1 });
  const user = (text) => ({ content: content(text), source: { kind: 'user' } });

  function dshLog(version, id = 'shop') {
    const result = { toolCallId: 'c1', content: content('closed = true') };
    const failure = { kind: 'error', failure: { message: 'No content.' } };
    const events = [
      ['system/message', { message: { content: content('You work in a shop.') } }, 'append'],
      ['user/message', user('Why is the shop closed?'), 'append'],
      ['request/header', { header: { config: { provider: 'deepseek-official', model: 'deepseek-chat' } } }],
      [
        'assistant/attempt',
        { stream: [chunk({ type: 'usage', usage: usage(1) }), chunk({ type: 'finish', reason: failure })] },
      ],
      [
        'assistant/message',
        { message: { id: 'm1', content: [{ type: 'tool-call', id: 'c1', name: 'read' }] }, usage: usage(10) },
        'append',
      ],
      [
        'tool/result',
        { message: version === 4 ? result : { content: [{ type: 'tool-result', ...result }] } },
        'append',
      ],
      ['compaction/summary', { compactionId: 'k1', usage: usage(100) }],
      ['user/message', user('It was asked why.'), { op: 'replace', startSeq: 1, endSeq: 1 }],
      ['todo/write', {}],
      [
        'assistant/message',
        { message: { id: 'm2', content: content('A flag.') }, stream: [chunk({ type: 'usage', usage: usage(1000) })] },
        'append',
      ],
      ['turn/end', { reason: { kind: 'completed' } }],
    ];
    const createdAt = Date.parse(at(0));
    const header = { type: 'session', version, id, createdAt, cwd: '/srv/shop' };
    return [
      header,
      ...events.map(([type, data, surfaceOp], seq) => ({ type, seq, time: createdAt + seq, data, surfaceOp })),
    ];
  }

  test.each([3, 4])('version %i has its system prompt, results, attempts and summary', async (version) => {
    const it = await importing();
    const { sessions, skipped } = await it.take('log', dshLog(version));
    await it.take('fork', dshLog(version, 'fork'));
    expect([await it.total(), skipped]).toMatchObject([{ requests: 3, uncachedInput: 1111 }, []]);
    expect((await it.runtime.why(sessions[0], 'You work in a shop.')).matches).toHaveLength(1);
    expect(await it.history(sessions[0])).toMatch(/^(?!.*shop closed).*It was asked why.*closed = true.*A flag/);
  });

  test('a session goes on in the log of a newer version', async () => {
    const it = await importing();
    const { sessions } = await it.take('shop/session.v3.jsonl', dshLog(3).slice(0, 7));
    plant(it.cwd, { 'shop/session.v4.jsonl': jsonLines(dshLog(4)) });
    expect(await it.take('shop')).toEqual({ sessions, changed: sessions, skipped: [] });
    expect(await it.total()).toMatchObject({ requests: 3, uncachedInput: 1111 });
  });
});

test("Pi's usage entries and branch summaries are billed, and a fork's copies of them are not", async () => {
  const entries = [
    {
      type: 'usage',
      id: 'a',
      parentId: null,
      provider: 'anthropic',
      model: 'claude-sonnet-4-5',
      usage: { cacheRead: 50_000 },
    },
    { type: 'branch_summary', id: 'b', parentId: 'a', summary: 'That failed.', usage: { input: 1000 } },
  ].map((entry) => ({ ...entry, timestamp: at(1) }));
  const it = await importing();
  for (const id of ['shop', 'fork']) await it.take(id, [{ type: 'session', id, timestamp: at(0) }, ...entries]);
  expect(await it.total()).toMatchObject({ requests: 2, usd: 0.018 });
});

describe('Gemini CLI', () => {
  const HOME = join(ROOT, 'fixtures/imports/gemini-cli');
  const MAIN = join(HOME, 'tmp/shop/chats/session-2026-12-30T09-15-29de56b0.jsonl');
  const header = { sessionId: 'shop', projectHash: 'hash', startTime: at(0) };
  const ask = (id) => ({ id, timestamp: at(1), type: 'user', content: `${id}?` });
  const say = (id) => ({
    ...ask(id),
    type: 'gemini',
    content: `${id}.`,
    model: 'gemini-2.5-pro',
    tokens: { input: 100 },
  });

  test('its own logs give their sessions, with a subagent and a compaction', async () => {
    const it = await importing();
    const [shop] = (await it.runtime.import(MAIN)).sessions;
    expect(await it.runtime.tree(shop)).toMatchObject({
      title: 'Why is the shop closed?',
      status: 'completed',
      children: [{ title: 'Check the sign.', usage: { requests: 1, uncachedInput: 103, cacheRead: 900, output: 15 } }],
    });
    const log = await it.runtime.log(shop);
    expect(log[0].data.foreign.cwd).toBe('/srv/shop');
    expect(log.filter(({ type }) => type === 'tool/result').map(({ data }) => data.outcome)).toEqual([
      'ok',
      'error',
      'ok',
    ]);
    expect(await it.total()).toMatchObject({ requests: 5, uncachedInput: 899_511, usd: expect.any(Number) });

    const { changed, skipped } = await it.runtime.import(HOME);
    expect([await it.total(changed[0]), skipped]).toMatchObject([{ requests: 4, usd: expect.any(Number) }, []]);
    expect((await it.runtime.verify()).ok).toBe(true);
    expect(await it.history(changed[0])).toMatch(/^(?!.*First).*state_snapshot.*Second.*closed = true.*End\./);
  });

  test('a log that is imported after each line ends as one import does', async () => {
    const records = readFileSync(MAIN, 'utf8').trim().split('\n').map(JSON.parse);
    const [whole, grown] = [await importing(), await importing()];
    const [session] = (await whole.take('log', records)).sessions;
    for (let count = 2; count <= records.length; count++) await grown.take('log', records.slice(0, count));
    expect(await grown.total()).toMatchObject({ requests: 4, usd: (await whole.total()).usd });
    expect(await grown.history(session)).toBe(await whole.history(session));
  });

  test("an older version's session goes on in the log to which it is copied, and can be rewound", async () => {
    const messages = [ask('One'), say('Yes'), { id: 'i', type: 'info' }, ask('Two'), say('No')];
    const whole = JSON.stringify({ ...header, messages }, null, 2);
    const it = await importing();
    plant(it.cwd, { 'chats/a.json': whole, 'chats/cut.json': whole.slice(0, 200) });
    const { sessions, skipped } = await it.take('chats');
    expect(skipped).toEqual([expect.stringMatching(/cut\.json.*Gemini CLI.*cut off/)]);

    plant(it.cwd, { 'chats/a.jsonl': jsonLines([header, ...messages, { $rewindTo: 'Two' }, ask('Three'), say('So')]) });
    expect((await it.take('chats')).changed).toEqual(sessions);
    expect(await it.total()).toMatchObject({ requests: 3, uncachedInput: 300 });
    expect(await it.history(sessions[0])).toMatch(/^(?!.*Two).*One\?.*Yes\..*Three\?.*So\./);
  });
});
