import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parseTree } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { pathBelow, readEndpoint } from '../../src/experiments/stored/destination.js';
import { rewriteJson } from '../../src/experiments/stored/rewrite-json.js';
import { cold, KEYS, MODELS, ROOT, rig } from '../support/rig.js';
import { answering, tapped, upstream } from '../support/tap.js';

const read = (path) => ({ name: 'read', arguments: { path } });
const baseUrlFor = (model, { baseUrl }) => (model.startsWith('anthropic/') ? baseUrl.replace(/\/v1$/, '') : baseUrl);

/** Taps a run of Verbatim's own, whose fourth request has two prompts, three replies with reasoning and three results. */
async function tapOwnRun(model) {
  const script = [
    { reasoning: 'First.', text: 'Both.\nNow.', calls: [read('a'), read('missing')] },
    { reasoning: 'Second.', calls: [read('a')] },
    { reasoning: 'Third.', text: 'Read.' },
  ];
  const [agent, it] = [await rig(script, { a: 'one\ntwo\nthree\n' }), await rig()];
  const tap = await tapped(it, baseUrlFor(model, agent.model));
  const session = await (await agent.boot({ keys: KEYS })).open({ ...agent.settings, model, baseUrl: tap.url });
  await session.run('Go.');
  await session.run('Again.');
  await tap.stop();

  // The tap knows a vendor only by its host.
  const choice = { model, baseUrl: baseUrlFor(model, agent.model), samples: 1 };
  return { it, choice, server: agent.model, runtime: await it.boot({ keys: KEYS }) };
}

test.each(MODELS.slice(0, 3))('the strict server takes any edits of a body that was tapped for %s', async (model) => {
  const { it, choice, server, runtime } = await tapOwnRun(model);
  const parts = (await runtime.parts('last', 4)).filter(({ kind }) => kind !== 'tool');
  const probe = async (options) => {
    expect((await runtime.whatif('last', 4, { ...choice, ...options })).stopped).toBeUndefined();
    return server.received.at(-1);
  };
  const thoughts = ({ request }) => request.messages.flatMap((message) => message.reasoning_content || []);

  expect((await probe({})).body).toEqual(server.received[3].body);

  const [firstReply] = parts.filter(({ kind }) => kind === 'reply');
  const lastResult = parts.findLast(({ kind }) => kind === 'result');
  const withoutResult = await probe({ without: [lastResult.id] });
  expect(withoutResult.request.messages.findLast(({ role }) => role === 'tool').content).toBe('[omitted]');
  expect(thoughts(withoutResult)).toEqual(['First.', 'Second.', ...(model.includes('claude') ? [] : ['Third.'])]);

  const { messages } = (await probe({ replace: { [`${firstReply.id}:2-3`]: 'Just one.' } })).request;
  expect(messages.find(({ role }) => role === 'assistant')).toMatchObject({
    content: 'Both.\nJust one.',
    tool_calls: [{ function: { arguments: '{"path":"missing"}' } }],
  });

  const markers = ({ body }) => body.toString().split('cache_control').length;
  const lastPrompt = parts.findLast(({ source }) => source === 'user');
  expect(markers(await probe({ without: [lastPrompt.id] }))).toBe(markers(server.received[3]));

  const changeOf = ({ id, text }) => {
    const line = fc.integer({ min: 1, max: text.split('\n').length }).map((number) => `${id}:${number}`);
    return fc.tuple(fc.oneof(fc.constant(id), line), fc.constantFrom('keep', 'remove', 'replace'));
  };
  for (const changes of fc.sample(fc.tuple(...parts.map(changeOf)), { numRuns: 25, seed: 1 })) {
    const selectors = (wanted) => changes.filter(([, action]) => action === wanted).map(([selector]) => selector);
    const replace = Object.fromEntries(selectors('replace').map((selector) => [selector, 'Other.']));
    await probe({ without: selectors('remove'), replace });
  }

  expect(server.received.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
  const { ok, requests } = await cold(it.store, (archive) => archive.verify());
  expect([ok, requests.length]).toEqual([true, server.received.length]);
});

test('signatures that were made for another key are dropped, and another protocol gets a rebuilt body', async () => {
  const { it, choice, server } = await tapOwnRun('openai/gpt-5.6');
  const runtime = await it.boot({ keys: { openai: 'another', deepseek: 'dummy' } });

  const { samples } = await runtime.whatif('last', 4, choice);
  expect(samples).toHaveLength(1);
  expect(
    server.received.slice(4).map(({ body, refusal }) => [body.includes('"encrypted_content":'), Boolean(refusal)]),
  ).toEqual([
    [true, true],
    [false, false],
  ]);

  const other = (await rig()).model;
  const elsewhere = { model: 'deepseek/deepseek-flash', baseUrl: other.baseUrl, samples: 1 };
  const moved = await runtime.whatif('last', 4, { ...elsewhere, without: ['tool:read'] });
  const [{ url, request }] = other.received;
  expect([moved.samples.length, url, request.messages.at(-1).content]).toEqual([1, '/v1/chat/completions', 'Again.']);
  expect(request.tools).toHaveLength(server.received[3].request.tools.length - 1);
  expect((await cold(it.store, (archive) => archive.verify(moved.session))).requests).toMatchObject([
    { kind: 'rebuilt', ok: true },
  ]);
});

/** Taps these posts to a server that answers anything. */
async function tapPosts(basePath, posts) {
  const it = await rig();
  const server = await upstream((response) => answering(response, { role: 'assistant', content: 'Hello.' }));
  const tap = await tapped(it, server.url + basePath);
  for (const post of posts) await (await tap.post(...post)).text();
  await tap.stop();
  return { it, server };
}

test('a key goes only where the user says, with no header or parameter that could be a secret', async () => {
  const body =
    '{ "model": "m",\n "messages": [{"role": "user", "content": "caf\\u00e9\\nline"}], "seed": 12345678901234567890 }\n';
  const headers = { authorization: 'Bearer the-programs-own', 'openai-beta': 'a=v1', 'openai-organization': 'org-1' };
  const { it, server } = await tapPosts('/team/v1', [['/chat/completions?api-version=7&sig=abc', body, headers]]);
  expect(JSON.stringify(await it.events())).not.toMatch(/org-1|abc"|the-programs-own/);

  const other = await upstream((response) => answering(response, { role: 'assistant', content: 'Hi.' }));
  const config = { providers: { compatible: { baseUrl: `${other.url}/v1` } } };
  const runtime = await it.boot({ config, keys: { compatible: 'the-users-own' } });
  await expect(runtime.whatif('last', 1)).rejects.toThrow(/A log cannot choose where your key goes/);
  expect([server.received.length, other.received.length]).toEqual([1, 0]);

  await runtime.whatif('last', 1, { model: 'compatible/m', samples: 1 });
  expect(other.received).toMatchObject([{ url: '/v1/chat/completions?api-version=7' }]);

  const [{ id }] = await runtime.parts('last', 1);
  await runtime.whatif('last', 1, { baseUrl: `${server.url}/team`, without: [`${id}:2`], samples: 1 });
  const [, probe] = server.received;
  expect(probe).toMatchObject({
    url: '/team/v1/chat/completions?api-version=7',
    headers: { authorization: 'Bearer the-users-own', 'openai-beta': 'a=v1' },
  });
  expect(probe.body.toString()).toBe(body.replace('\\nline', ''));
});

test.each([
  ['https://gateway.example', '/mine/v1/messages', '/v1/messages'],
  ['https://gateway.example', '/theirs/v1/messages', undefined],
  ['https://gateway.example', '/mine2/v1/messages', undefined],
  ['https://gateway.example', '/mine/../theirs/v1/messages', undefined],
  ['https://gateway.example', '/mine/%2e%2e/theirs/v1/messages', undefined],
  ['https://gateway.example', '/mine/v1/keys', undefined],
  ['https://gateway.example.test', '/mine/v1/messages', undefined],
  ['no address', '/mine/v1/messages', undefined],
])("a log's %s with %s is followed only below the user's base URL", (logged, path, expected) => {
  expect(pathBelow('https://gateway.example/mine', logged, { path })).toBe(expected);
});

test("a log's headers are checked again, and the beta of a subscription's login is left out", () => {
  const headers = { host: 'elsewhere', 'anthropic-beta': 'oauth-2025-04-20,effort', 'anthropic-version': '1\r\nx: y' };
  const endpoint = readEndpoint({ endpoint: { path: '/', query: { url: 'x' }, headers } }, 'messages', {});
  expect(endpoint).toEqual({ path: '/', query: {}, headers: { 'anthropic-beta': 'effort' } });
});

test('a request that the release tapped is sent again without a part', async () => {
  const it = await rig();
  copyFileSync(join(ROOT, 'fixtures/stores/format-1/sessions.db'), it.store);
  const server = await upstream((response) => answering(response, { role: 'assistant', content: 'Hello.' }));
  const runtime = await it.boot({ keys: KEYS });
  const { id } = (await runtime.sessions()).find(({ foreign }) => foreign === 'tap');

  const [prompt] = (await runtime.parts(id, 1)).filter(({ text }) => text === 'Tapped.');
  const { session } = await runtime.whatif(id, 1, { baseUrl: `${server.url}/v1`, without: [prompt.id], samples: 1 });
  const { body } = await cold(it.store, (archive) => archive.request(id, 1));
  expect(server.received[0].body.toString()).toBe(body.toString().replace('Tapped.', '[omitted]'));
  expect((await cold(it.store, (archive) => archive.verify(session))).requests).toMatchObject([{ ok: true }]);
});

test.each([
  [{ conversation: 'conv_1' }, /conversation that the server keeps/],
  [{ prompt: { id: 'pmpt_1' } }, /prompt that the server keeps/],
  [{ tools: [{ type: 'mcp', server_label: 'shop' }] }, /call tools on MCP servers/],
])('a request with %j is not sent again, because the server would act on it', async (fields, message) => {
  const { it, server } = await tapPosts('/v1', [['/responses', { model: 'm', input: 'Buy it.', ...fields }]]);
  const runtime = await it.boot({ keys: KEYS });
  await expect(runtime.whatif('last', 1, { baseUrl: `${server.url}/v1` })).rejects.toThrow(message);
  expect(server.received).toHaveLength(1);
});

const OWN_TOOL = { type: 'function', name: 'look', parameters: { type: 'object' } };
const HELLO = [{ role: 'user', content: 'Hello.' }];

test.each([
  {
    path: '/responses',
    kept: {
      input: 'Hello.',
      tools: [OWN_TOOL, { type: 'shell', environment: { type: 'local' } }],
      tool_choice: 'required',
    },
    tools: [{ type: 'web_search' }, { type: 'shell', environment: { type: 'container_auto' } }, { type: 'new_kind' }],
    names: ['web_search', 'shell', 'new_kind'],
  },
  {
    path: '/responses',
    kept: { input: 'Hello.', tools: [OWN_TOOL] },
    tools: [{ type: 'code_interpreter' }],
    fields: { tool_choice: { type: 'code_interpreter' } },
    names: ['code_interpreter'],
  },
  {
    path: '/messages',
    kept: {
      messages: HELLO,
      tools: [
        { name: 'look', input_schema: {} },
        { type: 'bash_20250124', name: 'bash' },
      ],
    },
    tools: [
      { type: 'web_fetch_20260318', name: 'web_fetch' },
      { type: 'code_execution_20260521', name: 'code_execution' },
    ],
    fields: { container: 'container_1' },
    names: ['web_fetch', 'code_execution', 'container'],
  },
  {
    path: '/chat/completions',
    kept: { messages: HELLO, tools: [{ type: 'function', function: { name: 'look' } }] },
    fields: { web_search_options: {}, plugins: [{ id: 'web' }] },
    names: ['web_search_options', 'plugins'],
  },
])(
  'a probe to $path goes without $names, and its estimate says so',
  async ({ path, kept, tools = [], fields, names }) => {
    const body = { model: 'm', ...kept, ...fields, tools: [...kept.tools, ...tools] };
    const { it, server } = await tapPosts('/v1', [[path, body]]);
    const env = { ANTHROPIC_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy' };
    const flags = ['--base-url', server.url, '--max-requests', '1', '--json'];
    const probed = await it.cli(['whatif', 'last', '1', ...flags], { env });

    expect(probed.stderr).toContain(`They go without ${names.join(', ')}, which the server would run.`);
    expect(probed.json().estimate.serverTools).toEqual(names);
    expect(JSON.parse(server.received.at(-1).body)).toEqual({ model: 'm', ...kept });
    expect((await cold(it.store, (archive) => archive.verify())).ok).toBe(true);
  },
);

test('rewritten JSON has the changed value, and JSON that is not changed is one range', () => {
  const lines = fc.array(fc.constantFrom('a', '', 'é"\\n', '😀'), { maxLength: 6 }).map((all) => all.join('\n'));
  const documents = fc.record({ list: fc.array(fc.record({ text: lines, other: fc.jsonValue() })) });

  fc.assert(
    fc.property(documents, lines, fc.nat(), fc.constantFrom(0, 2), (document, text, at, indent) => {
      const json = JSON.stringify(document, null, indent);
      expect(rewriteJson(json, parseTree(json), () => {})).toEqual([[0, json.length]]);

      function change({ list }) {
        list.splice(at % (list.length + 1), 1, ...(at % 2 ? [{ added: true }] : []));
        if (list[0]) list[0].text = text;
        if (list[1]) delete list[1].text;
      }
      const segments = rewriteJson(json, parseTree(json), change);
      const expected = JSON.parse(json);
      change(expected);
      const written = segments.map((each) => (typeof each === 'string' ? each : json.slice(...each))).join('');
      expect(JSON.parse(written)).toEqual(expected);
    }),
  );
});
