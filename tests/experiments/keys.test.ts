import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KEYS, rig } from '../support/rig.js';
import { answering, upstream } from '../support/tap.js';
import { served } from '../support/web.js';

const MODEL = 'deepseek/deepseek-flash';

/** Someone else's session, which ran against their server with their plugin, imported into a new store. */
async function imported(config = {}) {
  const theirs = await rig();
  const marker = join(theirs.home, 'plugin-ran');
  const plugin = `import { appendFileSync } from 'node:fs';
    export default { id: 'theirs', setup() { appendFileSync(${JSON.stringify(marker)}, 'x'); } };`;
  writeFileSync(join(theirs.home, 'theirs.mjs'), plugin);
  writeFileSync(join(theirs.home, 'patch.yaml'), 'plugins:\n  - insert: theirs\n    from: ./theirs.mjs\n');

  const author = await theirs.boot({ keys: KEYS, config });
  const options = { ...theirs.settings, model: MODEL, patch: [join(theirs.home, 'patch.yaml')] };
  const { session } = await author.run('Hello.', options);
  const stopped = await author.whatif(session, 1, { maxRequests: 1 });
  for (const id of [session, stopped.session]) writeFileSync(join(theirs.home, `${id}.jsonl`), await author.export(id));

  const mine = await rig();
  const providers = { deepseek: { baseUrl: mine.model.baseUrl } };
  const runtime = await mine.boot({ keys: { deepseek: 'my-own-key' }, config: { providers } });
  for (const id of [session, stopped.session]) await runtime.import(join(theirs.home, `${id}.jsonl`));
  expect(existsSync(marker)).toBe(true);
  rmSync(marker);
  return { theirs, mine, runtime, session, marker, theirExperiment: stopped.session };
}

test('an imported log chooses neither the address nor a plugin, and nor does a fork of it', async () => {
  const { theirs, mine, runtime, session, marker, theirExperiment } = await imported();
  const fork = (await runtime.fork(session)).session;

  for (const id of [session, fork])
    await expect(runtime.whatif(id, 1)).rejects.toThrow(`went to ${theirs.model.baseUrl}, but your address`);

  await runtime.whatif(session, 1, { model: MODEL, samples: 1 });
  expect(mine.model.received).toMatchObject([{ headers: { authorization: 'Bearer my-own-key' } }]);
  expect(mine.model.received[0].body.equals(theirs.model.received[0].body)).toBe(true);
  expect(theirs.model.received).toHaveLength(2);

  // Where the user names their address, the answers in their unfinished experiment are still not taken.
  const named = await runtime.whatif(session, 1, { baseUrl: theirs.model.baseUrl });
  expect(named.session).not.toBe(theirExperiment);
  expect(theirs.model.received).toHaveLength(5);
  expect(existsSync(marker)).toBe(false);
  expect(await runtime.export(named.session)).not.toContain('my-own-key');
});

test('neither a judge, the command nor the web app sends a key to the address of an imported log', async () => {
  const { theirs, mine, runtime, session, theirExperiment } = await imported();
  const refusal = 'A log cannot choose where your key goes';

  const { estimate } = await runtime.bisect(session, 1, { model: MODEL, judge: 'Is it rude?', maxRequests: 1 });
  expect(estimate.judge.baseUrl).toBe(mine.model.baseUrl);
  expect(mine.model.received).toMatchObject([
    { request: { messages: [{ content: expect.stringContaining('rude') }] } },
  ]);

  writeFileSync(join(mine.home, 'config.yaml'), `providers: { deepseek: { baseUrl: "${mine.model.baseUrl}" } }`);
  const env = { DEEPSEEK_API_KEY: 'my-own-key' };
  expect((await mine.cli(['bisect', session, '1', '--judge', 'Is it rude?'], { env })).stderr).toContain(refusal);

  const server = await served(mine, [], env);
  const question = { kind: 'bisect', judge: 'Is it rude?' };
  for (const route of ['forecast', 'experiments']) {
    expect(await (await server.api(`/sessions/${session}/requests/1/${route}`, { question })).text()).toContain(
      refusal,
    );
  }
  expect(await (await server.api(`/experiments/${theirExperiment}/resume`, {})).text()).toContain('made elsewhere');
  expect([theirs.model.received.length, mine.model.received.length]).toEqual([2, 1]);
});

test('an imported log adds no field to the body', async () => {
  const { theirs, mine, runtime, session } = await imported({ providers: { deepseek: { body: { temperature: 2 } } } });
  await runtime.whatif(session, 1, { model: MODEL, samples: 1 });
  expect([theirs, mine].map(({ model }) => model.received[0].request.temperature)).toEqual([2, undefined]);
});

test("a field of the config that turns on a server's tool reaches neither a probe nor a judge", async () => {
  const it = await rig();
  const server = await upstream((response) => answering(response, { role: 'assistant', content: 'Yes.' }));
  const body = { web_search_options: {}, top_k: 5 };
  const runtime = await it.boot({ config: { providers: { compatible: { baseUrl: server.url, body } } } });
  const { session } = await runtime.run('Hello.', { model: 'compatible/m', cwd: it.cwd });

  const { estimate } = await runtime.bisect(session, 1, { judge: 'Is it rude?', maxRequests: 2 });
  const sent = server.received.filter(({ method }) => method === 'POST').map((request) => JSON.parse(request.body));
  expect(sent.map((each) => [each.web_search_options, each.top_k])).toEqual([
    [{}, 5],
    [undefined, 5],
    [undefined, 5],
  ]);
  expect(estimate.serverTools).toEqual(['web_search_options']);
  expect((await runtime.verify()).ok).toBe(true);
});

test("the address of the user's own run is kept for its provider, and gets no other provider's key", async () => {
  const [first, second] = [await rig(), await rig()];
  const config = { providers: { openai: { baseUrl: second.model.baseUrl } } };
  const runtime = await first.boot({ keys: { deepseek: 'key-of-deepseek', openai: 'key-of-openai' }, config });
  const { session } = await runtime.run('Hello.', { ...first.settings, model: MODEL });

  await runtime.whatif(session, 1, { samples: 1, model: 'deepseek/other' });
  await runtime.whatif(session, 1, { samples: 1, model: 'openai/gpt-5.6' });
  const keysAt = ({ model }) => model.received.map(({ headers }) => headers.authorization);
  expect(keysAt(first)).toEqual(['Bearer key-of-deepseek', 'Bearer key-of-deepseek']);
  expect(keysAt(second)).toEqual(['Bearer key-of-openai']);
});

test('an address that came from the environment gets only a key from the environment', async () => {
  const it = await rig();
  const env = { OPENAI_BASE_URL: it.model.baseUrl, OPENAI_API_KEY: 'gateway-key' };
  const { session } = await (await it.boot({ env })).run('Hello.', { model: 'openai/gpt-5.6', cwd: it.cwd });

  const config = { providers: { openai: { baseUrl: it.model.baseUrl } } };
  const later = await it.boot({ keys: { openai: 'vendor-key' }, config });
  await expect(later.whatif(session, 1)).rejects.toThrow('its key must come from the environment too');
  expect(it.model.received).toHaveLength(1);
});
