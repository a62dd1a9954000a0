import { expect, test } from 'vitest';
import { buildChat } from '../../../src/frontends/views/chat/chat.js';
import { definePlugin, seams } from '../../../src/index.js';
import { mcpProgram, mcpWithoutSessions, toolNamed } from '../../support/mcp.js';
import { calling } from '../../support/responses.js';
import { KEYS, MODELS, resultsIn, rig, toolsIn } from '../../support/rig.js';
import { driven } from '../../support/worlds.js';

const tool = (n) => `mcp__s__tool_${n}`;
const load = (input) => ['load_deferred_tools', input];
const call = (name, input) => ['call_deferred_tool', { name, arguments: input }];
const project = { project: 'a/b' };

async function manyTools(options = { numbered: 200 }) {
  const { url, state } = await mcpWithoutSessions(options);
  return { state, mcpServers: { s: { url } } };
}

test.for(MODELS)('%s gets 200 names, and neither loading nor a changed list breaks its cache', async (model) => {
  const mcpServers = { s: mcpProgram({ numbered: 199, tools: [toolNamed('change')] }) };
  const moves = [
    load({ names: [tool(150)] }),
    call(tool(150), project),
    call('mcp__s__change', { add: 'fresh' }),
    call('mcp__s__fresh', {}),
  ];
  const it = await rig(
    moves.map((move) => calling(...move)),
    {},
    { cache: true },
  );
  const runtime = await it.boot({ keys: KEYS, config: { mcpServers } });
  await runtime.run('Go.', { ...it.settings, model });

  const bodies = it.model.received.map(({ body }) => body.toString());
  expect(bodies[0]).toContain(tool(198));
  expect(bodies[0].length).toBeLessThan(14_000);
  expect(bodies.map((body) => body.match(/Does job \d+/g))).toEqual([null, ...Array(4).fill(['Does job 150'])]);
  expect((await it.events('tool/result')).slice(1)).toMatchObject([
    { source: 'plugin:mcp.s', data: { content: [{ text: '{"tool_150":{"project":"a/b"}}' }] } },
    { data: { outcome: 'ok' } },
    { data: { outcome: 'ok' } },
  ]);
  expect((await it.events('context/added')).at(-1).data.content[0].text).toContain('mcp__s__fresh');

  expect(await it.events('request/header')).toHaveLength(1);
  expect((await runtime.cache('last')).breaks).toEqual([]);
  await it.expectRebuilt();
  expect(await runtime.replay('last')).toMatchObject({ ok: true, requests: 5 });
});

test('rules, approvals, hooks, repairs and the UIs all see a deferred call under its own name', async () => {
  const { mcpServers, state } = await manyTools();
  const [hooked, asked] = [[], []];
  const before = ({ name, arguments: input }) => void hooked.push(`${name} ${input}`);
  const plugins = [definePlugin({ id: 'spy', setup: ({ add }) => add(seams.toolHooks, { name: 'spy', before }) })];
  const onApproval = ({ title }) => asked.push(title) && 'once';
  const it = await driven({ mcpServers, plugins, onApproval, deny: [tool(1)], ask: [tool(3)], plan: true });

  const results = await it.turn(
    call(tool(1), project),
    call(tool(2), project),
    call(tool(3), JSON.stringify(project)),
    call(tool(5), { limit: '3' }),
    [tool(7), project],
    call('mcp__s__none', {}),
    ['call_deferred_tool', { name: tool(9), project: 'a/b' }],
  );
  expect(results).toEqual([
    expect.stringContaining('denies it'),
    expect.stringContaining('plan mode'),
    '{"tool_3":{"project":"a/b"}}',
    '{"tool_5":{"limit":3}}',
    '{"tool_7":{"project":"a/b"}}',
    expect.stringContaining('There is no tool named "mcp__s__none"'),
    expect.stringContaining('within "arguments"'),
  ]);
  expect(state.calls).toEqual(['tool_3', 'tool_5', 'tool_7']);
  expect(asked).toEqual([`${tool(3)} {"project":"a/b"}`]);
  expect(hooked.slice(2, 4)).toEqual([asked[0], `${tool(5)} {"limit":3}`]);

  const shown = buildChat(await it.events()).items.flatMap(({ call }) => call?.name ?? []);
  expect(shown.slice(0, 5)).toEqual([1, 2, 3, 5, 7].map(tool));
});

test('a search finds a tool by its description, and what is unknown or has no room is said', async () => {
  const it = await driven({ mcpServers: (await manyTools()).mcpServers });
  const all = Array.from({ length: 200 }, (_, n) => tool(n));
  const [found, unknown, crowded] = await it.turn(
    load({ search: 'Water plants' }),
    load({ names: ['x'] }),
    load({ names: all }),
  );
  expect(JSON.parse(found)).toMatchObject({ name: tool(7), parameters: { required: ['project'] } });
  expect(unknown).toBe('Error: These are not deferred tools: x');

  const lines = crowded.split('\n');
  expect(lines.pop()).toMatch(`There was no room for ${200 - lines.length} more`);
  expect(lines.map((line) => JSON.parse(line).name)).toEqual(all.sort().slice(0, lines.length));
});

test('a deferred call that waits for its approval runs after a resume', async () => {
  const { mcpServers, state } = await manyTools();
  const it = await rig([calling(...call(tool(3), project))]);
  const runtime = await it.boot({ config: { mcpServers } });
  const first = await runtime.open({ ...it.settings, ask: [tool(3)], onApproval: () => new Promise(() => {}) });
  first.run('Go.').catch(() => {});
  await expect.poll(() => it.events('approval/requested')).toHaveLength(1);
  await first.close();

  await runtime.run('And on.', { resume: first.id, onApproval: () => 'once' });
  expect(state.calls).toEqual(['tool_3']);
  expect(resultsIn(it.messages())).toEqual(['{"tool_3":{"project":"a/b"}}']);
});

test('code loads and calls deferred tools, and a child with a short list of them gets their schemas', async () => {
  const { mcpServers } = await manyTools();
  const code = `return [await tools.load_deferred_tools({ names: ['${tool(9)}'] }), await tools.${tool(9)}({})].join()`;
  const coder = await driven({ mcpServers, preset: 'code' });
  expect(await coder.use('run_code', { code })).toMatch(/Does job 9.*\{"tool_9":\{\}\}/);
  expect(coder.model.received[0].body.includes('Does job')).toBe(false);
  expect(await coder.use(...call(tool(9), {}))).toContain('The tools are: run_code.');

  const it = await rig([calling('delegate', { task: 'Look.', tools: [tool(4)] }), calling(...call(tool(5), {}))]);
  await it.run('Go.', { mcpServers });
  expect(toolsIn(it.model.received[1].request)).toEqual([tool(4)]);
  expect(resultsIn(it.messages(2))).toEqual([expect.stringContaining(`There is no tool named "${tool(5)}"`)]);
});

test.for([
  [40, undefined, false],
  [41, undefined, true],
  [200, 'full', false],
  [1, 'deferred', true],
])('%i tools with the setting %s are deferred: %s, also for today’s servers in a replay', async (row) => {
  const [numbered, toolSchemas, isDeferred] = row;
  const { mcpServers, state } = await manyTools({ numbered });
  const it = await rig();
  const runtime = await it.boot({ config: { mcpServers, toolSchemas } });
  await runtime.run('Go.', it.settings);
  const offered = toolsIn(it.model.received[0].request);
  expect([offered.includes('call_deferred_tool'), offered.includes(tool(0))]).toEqual([isDeferred, !isDeferred]);

  const replay = () => runtime.replay('last', { current: true, cwd: it.cwd });
  expect(await replay()).toMatchObject({ ok: true });
  state.tools.push(toolNamed('added'));
  expect(await replay()).toMatchObject({ ok: false, divergence: { diff: expect.stringContaining('added') } });
});

test.for(['standard', 'code'])(
  'with the preset %s, a resumed session keeps its schemas until told otherwise',
  async (preset) => {
    const { mcpServers, state } = await manyTools({ numbered: 50 });
    const it = await rig();
    const runtime = await it.boot({ config: { mcpServers } });
    const hasSchemas = () => it.model.received.at(-1).body.includes('Does job');
    const { session } = await runtime.run('Go.', { ...it.settings, preset, toolSchemas: 'full' });

    // With the setting gone, the log is like that of a release which never deferred.
    await runtime.run('And on.', { resume: session, toolSchemas: null });
    expect([hasSchemas(), (await it.events('request/header')).length]).toEqual([true, 1]);

    await runtime.run('And on.', { resume: session, toolSchemas: 'auto' });
    state.tools.length = 3;
    await runtime.run('And on.', { resume: session, toolSchemas: null });
    expect([hasSchemas(), (await it.events('request/header')).length]).toEqual([false, 2]);
    expect(await runtime.replay(session)).toMatchObject({ ok: true, requests: 4 });
  },
);

test.for(MODELS)('%s may call a deferred tool directly', async (model) => {
  const it = await rig([calling(tool(7), project)]);
  await it.run('Go.', { model, mcpServers: (await manyTools({ numbered: 41 })).mcpServers }, { keys: KEYS });
  expect(await it.events('tool/result')).toMatchObject([
    { data: { content: [{ text: '{"tool_7":{"project":"a/b"}}' }] } },
  ]);
});
