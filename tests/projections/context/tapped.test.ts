import { join } from 'node:path';
import { expect, test } from 'vitest';
import { totalInputTokens } from '../../../src/events/usage.js';
import { ProfileBuilder } from '../../../src/projections/context/profile.js';
import { ContextReader } from '../../../src/projections/context/reader.js';
import { emptyState, evolve } from '../../../src/projections/session/state.js';
import { mcpProgram } from '../../support/mcp.js';
import { withPeers } from '../../support/peers.js';
import { rig } from '../../support/rig.js';
import { plant } from '../../support/scratch.js';
import { tapped, upstream } from '../../support/tap.js';

const FILE = 'some words of text, '.repeat(200);
const server = mcpProgram({ numbered: 3 });

const PEERS = {
  claude: {
    read: (cwd) => ({ call: { name: 'Read', input: { file_path: join(cwd, 'notes.txt') } } }),
    args: ['--print', '--model=claude-sonnet-4-5', '--mcp-config=servers.json', '--', 'Read the notes.'],
    instructions: 'CLAUDE.md',
    // Claude Code defers the schemas of MCP tools, so they cost nothing until they are loaded.
    advice: [],
  },
  codex: {
    read: () => ({ call: { name: 'exec_command', input: { cmd: 'cat notes.txt', yield_time_ms: 30_000 } } }),
    args: [
      ...['exec', '--skip-git-repo-check', '--sandbox=danger-full-access', '--model=gpt-5'],
      ...['-c', `mcp_servers.shop.command=${JSON.stringify(server.command)}`],
      ...['-c', `mcp_servers.shop.args=${JSON.stringify(server.args)}`],
      ...['-c', 'mcp_servers.shop.required=true'],
      'Read the notes.',
    ],
    instructions: 'AGENTS.md',
    advice: [{ kind: 'unused-tools', server: 'shop', isServerUsed: false }],
  },
};

test.for(Object.keys(PEERS))('a tapped session of the real %s is split into its parts', async (name, context) => {
  const { read, args, instructions } = PEERS[name];
  const it = await rig([], { 'notes.txt': FILE, [instructions]: 'Be kind. '.repeat(100) });
  plant(it.cwd, { 'servers.json': JSON.stringify({ mcpServers: { shop: server } }) });
  const moves = [
    { ...read(it.cwd), input: 20_000 },
    { text: 'They are read.', input: 21_100 },
  ];
  await withPeers(context, it, moves, { isBuiltInProvider: true });
  const tap = await it.cli(['tap', '--upstream', it.env.ANTHROPIC_BASE_URL, '--', name, ...args]);
  expect(tap.stdout, tap.stderr).toBe('They are read.\n');

  const runtime = await it.boot();
  const { rows, total, items, advice, isEstimate } = await runtime.context('last');
  const keys = rows.map(({ key }) => key);
  expect([total.tokens, isEstimate]).toEqual([totalInputTokens((await runtime.cost('last')).total), false]);
  expect(keys).toEqual(expect.arrayContaining(['user', 'model', 'mcp:shop', `instructions:${instructions}`]));
  for (const kind of ['system:', 'schema:'])
    expect(keys.filter((key) => key.startsWith(kind)).length).toBeGreaterThan(2);
  expect(keys).not.toContain('plugin:tap');
  expect(items.find(({ isRead }) => isRead)).toMatchObject({ file: 'notes.txt', tokens: expect.closeTo(1050, -2.5) });
  expect(advice).toMatchObject(PEERS[name].advice);
});

test('where the first release’s tap logged a group of tools as one, the body says what was offered', async () => {
  const it = await rig();
  const tool = (name, fields) => ({ type: 'function', name, description: 'Acts.', parameters: {}, ...fields });
  const tools = [tool('list'), tool('buy'), tool('refund', { defer_loading: true })];
  const group = { type: 'namespace', name: 'mcp__shop', description: 'A shop.', tools };
  const usage = { input_tokens: 500, output_tokens: 5 };
  const output = [{ type: 'function_call', call_id: 'c', name: 'list', arguments: '{}' }];
  const server = await upstream((response) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ object: 'response', status: 'completed', output, usage })),
  );
  const tap = await tapped(it, server.url);
  await (await tap.post('/v1/responses', { model: 'm', input: 'Go.', tools: [group] })).text();
  await tap.stop();

  const events = await it.events();
  const header = events.find(({ type }) => type === 'request/header').data;
  header.endpoint = undefined;
  header.tools = [{ name: group.name, source: 'plugin:tap', description: group.description, parameters: { tools } }];

  // This is all that a browser has to do with a session's events.
  const state = emptyState();
  const reader = new ContextReader(events[0].session, { prices: () => undefined });
  for (const event of events) {
    evolve(state, event);
    reader.visit(event, state);
  }
  const builder = new ProfileBuilder('tool');
  builder.add(reader.context);

  const { rows, advice } = builder.profile;
  expect(rows.map(({ key }) => key).sort()).toEqual(['(prompts)', 'mcp__shop__buy', 'mcp__shop__list']);
  expect(advice).toMatchObject([{ tools: ['mcp__shop__buy'], isServerUsed: true }]);
});
