import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findCodexUpstream } from '../../src/frontends/cli/tapped-codex.js';
import { responsesEvents } from '../support/peer-programs.js';
import { withPeers } from '../support/peers.js';
import { rig } from '../support/rig.js';
import { upstream } from '../support/tap.js';

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const CLAIMS = {
  exp: 4e9,
  'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: 'made-up' },
};
const TOKEN = `${encode({ alg: 'none' })}.${encode(CLAIMS)}.made-up`;

const chatGptLogin = () => ({
  auth_mode: 'chatgpt',
  tokens: { id_token: TOKEN, access_token: TOKEN, refresh_token: 'made-up', account_id: 'made-up' },
  last_refresh: new Date().toISOString(),
});

/** The real Codex with a made-up login. Each address that it would call is a server of the test's. */
async function loggedInCodex(context, moves = []) {
  const it = await rig();
  await withPeers(context, it, [], { isBuiltInProvider: true });
  delete it.env.CODEX_API_KEY;

  const posts = [];
  const server = await upstream((response, _body, index) => {
    const request = server.received[index];
    if (request.method !== 'POST' || !request.url.endsWith('/responses')) return response.writeHead(404).end();
    const id = posts.push(request);
    const events = moves[id - 1] ?? responsesEvents({ text: 'Done.' }, id);
    // The tap must not rely on a content type.
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  Object.assign(it.env, { HTTPS_PROXY: server.url, NO_PROXY: '127.0.0.1' });

  const configFile = join(it.home, '.codex/config.toml');
  const config = readFileSync(configFile, 'utf8').replace(/^openai_base_url.*$/m, '');
  const configure = (line) =>
    writeFileSync(configFile, `chatgpt_base_url = "${server.url}/backend-api"\n${line}\n${config}`);
  const logIn = (login) => writeFileSync(join(it.home, '.codex/auth.json'), JSON.stringify(login));
  configure('');
  logIn(chatGptLogin());
  return { it, server, posts, configure, logIn };
}

test("Codex's login decides where the tap leads", async (context) => {
  const { it, logIn } = await loggedInCodex(context);
  const hostFor = async (args, env) => new URL(await findCodexUpstream(['codex', ...args], { ...it.env, ...env })).host;

  expect(await findCodexUpstream(['codex'], it.env)).toBe('https://chatgpt.com/backend-api/codex');
  expect(await hostFor([], { CODEX_API_KEY: 'dummy' })).toBe('chatgpt.com');
  expect(await hostFor(['exec', 'Hi'], { CODEX_API_KEY: 'dummy' })).toBe('api.openai.com');
  logIn({ auth_mode: 'apikey', OPENAI_API_KEY: 'dummy-key-for-codex' });
  expect(await hostFor([])).toBe('api.openai.com');
});

test('the real codex is tapped under a ChatGPT login, with the tools of its input and of an MCP namespace', async (context) => {
  const call = responsesEvents({ call: { name: 'find', input: {} } }, 1);
  call[1].item.namespace = 'mcp__tracker';
  const { it, server, posts, configure } = await loggedInCodex(context, [call]);
  configure(`openai_base_url = "${server.url}/backend-api/codex"`);

  const tap = await it.cli(['tap', '--', 'codex', 'exec', '--skip-git-repo-check', '-m', 'gpt-6.3-astra', 'Hi.']);
  expect(tap).toMatchObject({ code: 0, stdout: 'Done.\n', stderr: expect.stringMatching(/^2 requests, .*\$0\.\d+/m) });
  expect(posts[0]).toMatchObject({
    url: '/backend-api/codex/responses',
    headers: { authorization: `Bearer ${TOKEN}`, 'chatgpt-account-id': 'made-up', 'content-encoding': 'zstd' },
  });

  const body = (await it.cli(['request', 'last', '2', '--raw'])).json();
  expect([body.tools, body.input[0].type]).toEqual([undefined, 'additional_tools']);
  const [header] = await it.events('request/header');
  expect(header.data.tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['exec', 'spawn_agent']));

  const replies = await it.events('assistant/message');
  expect(replies.map(({ data }) => data.responseId)).toEqual(['resp_1', 'resp_2']);
  expect(replies[0].data.content).toMatchObject([{ type: 'call', name: 'mcp__tracker__find' }]);
  expect(await it.events('assistant/recalled')).toEqual([]);
  for (const file of readdirSync(it.home).filter((name) => name.startsWith('sessions.db'))) {
    expect(readFileSync(join(it.home, file)).includes(TOKEN)).toBe(false);
  }
});
