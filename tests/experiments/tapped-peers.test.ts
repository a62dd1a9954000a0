import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitStoredBody } from '../../src/codecs/stored/body-parts.js';
import { readOriginal } from '../../src/experiments/original.js';
import { readEndpoint } from '../../src/experiments/stored/destination.js';
import { withPeers } from '../support/peers.js';
import { cold, rig } from '../support/rig.js';
import { strictForPeers } from '../support/strict-for-peers.js';

const RULES = '# Rules\nBe brief.\nEnd with the word PLUM.\nUse tabs.\n';

const PEERS = [
  {
    name: 'claude',
    args: ['-p', 'Read the notes.', '--model', 'claude-opus-5-6', '--allowedTools', 'Read'],
    call: (cwd) => ({ name: 'Read', arguments: { file_path: join(cwd, 'notes.txt') } }),
    rules: 'CLAUDE.md',
    skills: '.claude',
    keys: { anthropic: 'dummy-key-for-claude' },
    basePath: '',
    otherModel: 'anthropic/claude-haiku-4-5',
    headers: ['anthropic-beta', 'anthropic-version', 'x-api-key'],
  },
  {
    name: 'codex',
    args: ['exec', '--skip-git-repo-check', '-s', 'danger-full-access', '-m', 'gpt-6.3-astra', 'Read the notes.'],
    call: () => ({ name: 'exec_command', arguments: { cmd: 'cat notes.txt' } }),
    rules: 'AGENTS.md',
    skills: '.agents',
    keys: { openai: 'dummy-key-for-codex' },
    basePath: '/v1',
    otherModel: 'openai/gpt-5.6',
    headers: ['x-openai-internal-codex-responses-lite', 'authorization'],
  },
];

/** Taps two requests of a real program. The scripted model reads a file, and then obeys a line of the rules. */
async function tapPeer(context, peer) {
  const skill = '---\nname: tidy\ndescription: Tidies up.\n---\nTidy.\n';
  const files = { [peer.rules]: RULES, 'notes.txt': 'one\ntwo\n', [`${peer.skills}/skills/tidy/SKILL.md`]: skill };
  const it = await rig(({ messages }, index) => {
    if (index === 0) return { reasoning: 'I should look.', text: 'Looking.', calls: [peer.call(it.cwd)] };
    return { text: JSON.stringify(messages).includes('the word PLUM') ? 'PLUM' : 'Done.' };
  }, files);

  await withPeers(context, it, [], { isBuiltInProvider: true });
  const server = await strictForPeers(it.model);
  const tap = await it.cli(['tap', '--upstream', server.url + peer.basePath, '--', peer.name, ...peer.args]);
  expect(tap).toMatchObject({ code: 0, stdout: 'PLUM\n' });

  const runtime = await it.boot({ keys: peer.keys, env: { ANTHROPIC_BASE_URL: undefined } });
  const [{ id: session }] = await runtime.sessions();
  const baseUrl = server.url + peer.basePath;
  async function probe(options) {
    const result = await runtime.whatif(session, 2, { baseUrl, samples: 1, ...options });
    expect(result.stopped).toBeUndefined();
    return { ...result, ...server.requests().at(-1) };
  }
  return { it, server, runtime, session, baseUrl, probe, original: server.requests()[1] };
}

test.for(PEERS)(
  'a request of the real $name is split into parts, and sent again with changes',
  async (peer, context) => {
    const { it, server, runtime, session, baseUrl, probe, original } = await tapPeer(context, peer);
    const text = original.body.toString();
    const logBefore = await it.events(undefined, session);

    const { plan } = await cold(it.store, (_, store) => readOriginal(store, store, session, 2));
    const pieces = splitStoredBody(text, plan);
    const find = (kind, holding = '') => pieces.find((piece) => piece.kind === kind && piece.text.includes(holding));
    const typeOf = ({ seq }) => logBefore[seq - 1].type;
    expect(find('instructions', 'PLUM').file).toBe(join(it.cwd, peer.rules));
    expect(find('skills').text).toContain('- tidy');
    expect(find('user').text).toBe('Read the notes.');
    expect(find('result')).toMatchObject({ tool: peer.call('').name, file: expect.stringMatching(/notes\.txt$/) });
    expect(['tool', 'instructions', 'call', 'result'].map((kind) => typeOf(find(kind)))).toEqual([
      'request/header',
      'inbox/added',
      'assistant/message',
      'tool/result',
    ]);
    const shownTools = pieces.filter(({ kind, tokens }) => kind === 'tool' && tokens > 0).map(({ tool }) => tool);
    expect(shownTools.length).toBeGreaterThan(5);
    expect(plan.header.data.tools.map(({ name }) => name)).toEqual(shownTools);

    // The log of an earlier release has no endpoint. What is inferred then must be among what the program sent.
    const { endpoint, ...oldHeader } = plan.header.data;
    const inferred = readEndpoint(oldHeader, peer.name === 'claude' ? 'messages' : 'responses', JSON.parse(text));
    expect([inferred.path, Object.keys(inferred.headers)]).toEqual([endpoint.path, [peer.headers[0]]]);
    expect(original.headers[peer.headers[0]].split(',')).toEqual(
      expect.arrayContaining(inferred.headers[peer.headers[0]].split(',')),
    );

    const same = await probe({});
    expect([same.body.toString(), same.url]).toEqual([text, original.url]);
    for (const name of peer.headers) expect(same.headers[name]).toBe(original.headers[name]);
    expect(same.usage.usd).toBeGreaterThan(0);

    expect((await probe({ without: [peer.rules] })).samples).toMatchObject([{ text: 'Done.' }]);

    const parts = await runtime.parts(session, 2);
    const result = parts.find(({ kind }) => kind === 'result');
    const line = result.text.split('\n').findIndex((each) => each.endsWith('two')) + 1;
    const replaced = await probe({ replace: { [`${result.id}:${line}`]: 'é "3"' } });
    const oldLine = JSON.stringify(result.text.split('\n')[line - 1]).slice(1, -1);
    expect(replaced.body.toString()).toBe(text.replace(`\\n${oldLine}\\n`, '\\né \\"3\\"\\n'));

    const ids = (kind) => parts.filter((part) => part.kind === kind).map(({ id }) => id);
    const inHistory = [...ids('message'), ...ids('reply'), ...ids('result')];
    for (const without of [...inHistory.map((id) => [id]), ids('tool'), ids('section'), parts.map(({ id }) => id)]) {
      expect((await probe({ without })).body.length).toBeLessThan(original.body.length + 10);
    }
    await probe({ without: ['reasoning'] });
    expect(it.messages().some((message) => message.reasoning_content)).toBe(false);

    const moved = JSON.parse((await probe({ model: peer.otherModel })).body);
    expect(moved.model).toBe(peer.otherModel.split('/')[1]);
    if (peer.name === 'claude') {
      expect(moved).toMatchObject({ max_tokens: 64_000, thinking: { type: 'enabled', budget_tokens: 63_999 } });
      expect(JSON.stringify({ ...moved, tools: [] })).not.toMatch(/"effort"|"role":"system"/);
    }

    const { causes } = await runtime.bisect(session, 2, { baseUrl, match: 'PLUM' });
    expect(causes).toMatchObject([
      { label: `instructions ${join(it.cwd, peer.rules)}`, excerpt: 'End with the word PLUM.', hits: 0 },
    ]);

    const probes = server.requests().slice(2);
    const { ok, requests } = await cold(it.store, (archive) => archive.verify());
    expect([ok, requests.length, new Set(requests.map(({ kind }) => kind))]).toEqual([
      true,
      probes.length + 2,
      new Set(['stored']),
    ]);
    expect(it.model.received.flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
    expect(await it.events(undefined, session)).toEqual(logBefore);

    const sent = (await it.events('request/sent', replaced.session)).at(-1);
    expect(JSON.stringify(sent.data.stored).length).toBeLessThan(100);
    expect(await cold(it.store, async (archive) => (await archive.request(replaced.session, 3)).body)).toEqual(
      replaced.body,
    );
  },
);
