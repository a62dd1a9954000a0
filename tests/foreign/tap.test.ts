import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { withPeers } from '../support/peers.js';
import { freePort } from '../support/ports.js';
import { calling, delta, frame, opening } from '../support/responses.js';
import { cold, KEYS, MODELS, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { execute } from '../support/sql.js';
import { answering, tapped, upstream } from '../support/tap.js';
import { browse, served, shows } from '../support/web.js';

const CHAT = '/v1/chat/completions';
const user = (content) => ({ role: 'user', content });
const said = (content) => ({ role: 'assistant', content });

/** The bodies of each session that the tap has made, oldest first. All must verify. */
const bodiesIn = (it) =>
  cold(it.store, async (archive) => {
    const { ok, requests } = await archive.verify();
    expect([ok, requests.filter(({ kind }) => kind !== 'stored')]).toEqual([true, []]);
    const bodies = new Map();
    for (const { session, n } of requests)
      bodies.set(session, [
        ...(bodies.get(session) ?? []),
        Buffer.from((await archive.request(session, n)).body).toString(),
      ]);
    return [...bodies.values()];
  });

const PEERS = {
  claude: {
    shell: (command) => ({ call: { name: 'Bash', input: { command } } }),
    args: ['--print', '--allowedTools=Bash', '--model=claude-sonnet-4-5', 'Find the word.'],
    again: [
      '--print',
      '--continue',
      '--model=claude-sonnet-4-5',
      '--allowedTools=Bash',
      '--system-prompt-snapshot=off',
      '--append-system-prompt=PLANTED rule',
      'And now?',
    ],
    home: '.claude',
  },
  codex: {
    shell: (cmd) => ({ call: { name: 'exec_command', input: { cmd, yield_time_ms: 30_000 } } }),
    args: ['exec', '--skip-git-repo-check', '--sandbox=danger-full-access', '--model=gpt-5', 'Find the word.'],
    again: [
      'exec',
      '--skip-git-repo-check',
      '--sandbox=danger-full-access',
      '--model=gpt-5',
      '-c',
      'model_instructions_file="planted.md"',
      'resume',
      '--last',
      'And now?',
    ],
    home: '.codex',
  },
};

test.for(Object.keys(PEERS))(
  'the real %s runs through the tap, and a planted change in its system prompt is found and priced',
  async (name, context) => {
    const { shell, args, again, home } = PEERS[name];
    const it = await rig([], { word: 'xylophone é', 'planted.md': 'PLANTED rule' });
    const moves = [
      shell('cat word'),
      shell('seq -s , 500'),
      { text: 'It is found.', input: 5000 },
      { text: 'Nothing.', input: 5000, cached: 0 },
    ];
    const { bodies } = await withPeers(context, it, moves, { isBuiltInProvider: true });
    plant(it.cwd, {
      // The tap knows Codex by its name, so a script has to point it there itself.
      'twice.sh': [args, again]
        .map((all) =>
          [
            name,
            ...(name === 'codex' ? ['-c "openai_base_url=\\"$OPENAI_BASE_URL\\""'] : []),
            ...all.map((word) => `'${word}'`),
            '</dev/null',
          ].join(' '),
        )
        .join(' &&\n'),
    });
    const { code, stdout, stderr } = await it.cli([
      'tap',
      '--upstream',
      it.env.ANTHROPIC_BASE_URL,
      '--',
      'sh',
      'twice.sh',
    ]);
    expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout: 'It is found.\nNothing.\n' });
    expect(stderr).toMatch(
      /Session \w+: Find the word\.\n4 requests.*Request 4: the system prompt changed\. It lost 5,000 tokens, \$0\.0(?!000)\d{3}\./s,
    );

    expect(bodies).toHaveLength(4);
    for (const [n, body] of bodies.entries())
      expect((await it.cli(['request', 'last', `${n + 1}`, '--raw'])).bytes.equals(body)).toBe(true);
    expect((await it.cli(['cache', 'last', '--json'])).json().breaks).toMatchObject([
      { request: 4, cause: 'system', lostTokens: 5000 },
    ]);
    expect((await it.cli(['diff', 'last', '3', '4'])).stdout).toMatch(/\+.*PLANTED rule/);
    expect((await it.cli(['why', 'last', 'xylophone é'])).stdout).toMatch(
      /tool’s result.*cat word.*request 1.*Find the word.*Shown in requests 2 to 4\./s,
    );
    for (const file of readdirSync(it.home).filter((file) => file.startsWith('sessions.db')))
      expect(readFileSync(join(it.home, file)).includes('dummy-key-for')).toBe(false);

    // The log that the program wrote itself agrees with what the tap saw. In one store its responses would count once.
    const tap = (await it.cli(['cost', 'last', '--json'])).json().total;
    const other = await rig();
    const { sessions, skipped } = (await other.cli(['import', join(it.home, home), '--json'])).json();
    expect([sessions.length, skipped, (await other.cli(['cost', sessions[0], '--json'])).json().total]).toEqual([
      1,
      [],
      tap,
    ]);

    const direct = await it.cli(['tap', '--upstream', it.env.ANTHROPIC_BASE_URL, '--', name, ...args]);
    expect([direct.stdout, direct.stderr.match(/^1 request, /m)?.[0]]).toEqual(['Done.\n', '1 request, ']);
  },
);

test.each(MODELS.slice(0, 3))("Verbatim's own %s, a child and a compaction are grouped as they were", async (model) => {
  const summary = `What has happened so far: ${'a great deal, '.repeat(10)}and no more.`;
  const script = [
    calling('read', { path: 'a' }),
    calling('delegate', { task: 'Help out.' }),
    calling('read', { path: 'a' }),
    { text: 'Helped.' },
    { text: 'Over.' },
    { text: summary },
  ];
  const [agent, it] = [await rig(script, { a: 'word '.repeat(2000) }, { cache: true }), await rig()];
  const tap = await tapped(it, agent.model.baseUrl);
  const runtime = await agent.boot({ keys: KEYS });
  const session = await runtime.open({ ...agent.settings, model, baseUrl: tap.url });
  await session.run('Go.');
  await session.compact();
  await session.run('Again.');
  await tap.stop();
  const sent = agent.model.received.map(({ body }) => body.toString());
  expect(await bodiesIn(it)).toEqual(
    [
      [0, 1, 4, 5, 6],
      [2, 3],
    ].map((all) => all.map((n) => sent[n])),
  );
  const { usd, ...own } = (await runtime.cost()).total;
  expect((await it.cli(['tree', 'last', '--json'])).json()).toMatchObject({
    total: own,
    children: [{ title: 'Help out.' }],
  });
  expect((await it.cli(['cache', 'last', '--json'])).json().breaks).toMatchObject([{ request: 5, cause: 'history' }]);
});

test('bytes, headers and status pass unchanged, and a stream is not held back', async () => {
  let finish;
  const up = await upstream(async (response, _, n) => {
    if (n > 0)
      return response
        .writeHead(418, 'Teapot', ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'Location', '/away'])
        .end(Buffer.from([0, 255]));
    await opening(delta({ content: 'One' }))(response);
    finish = () => response.end(frame(delta({ content: ', two' }, 'stop')) + frame('[DONE]'));
  });
  const it = await rig();
  const tap = await tapped(it, `${up.url}/api/v1`);
  const body = ` { "messages" : [ {"content":"caf\\u00e9 \\ud83d ${'long\\/'.repeat(20)}", "role":"user"} ],\r\n"model":"m", "n": 1.0 }\n`;
  const reader = (
    await tap.post(`${CHAT}?a=%20b`, body, { 'x-odd': 'Kept', authorization: 'Bearer sk-dummy-0123456789' })
  ).body.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe(frame(delta({ content: 'One' })));
  await expect
    .poll(async () => (await it.cli(['sessions', '--json'])).json())
    .toMatchObject([{ status: 'running', foreign: 'tap' }]);
  finish();
  while (!(await reader.read()).done);
  expect(up.received[0]).toMatchObject({
    url: '/api/v1/chat/completions?a=%20b',
    body: Buffer.from(body),
    headers: { 'x-odd': 'Kept', authorization: 'Bearer sk-dummy-0123456789', host: new URL(up.url).host },
  });

  const other = await fetch(`${tap.url}//example.com/models`);
  expect([
    other.status,
    other.statusText,
    other.headers.getSetCookie(),
    [...new Uint8Array(await other.arrayBuffer())],
  ]).toEqual([418, 'Teapot', ['a=1', 'b=2'], [0, 255]]);
  for (const options of [
    { headers: { host: 'example.com' } },
    { headers: { origin: 'https://example.com' } },
    { path: `${up.url}/models` },
  ])
    expect((await once(request(tap.url, options).end(), 'response'))[0].resume().statusCode).toBe(403);
  expect(up.received.map(({ url }) => url).slice(1)).toEqual(['/api/v1//example.com/models']);
  await tap.stop();
  expect(await bodiesIn(it)).toEqual([[body]]);
  expect((await it.cli(['request', 'last', '1', '--response'])).stdout).toMatch(/^One, two/);
});

test('failures reach the client and the log, a retry stays in its session, and no key is stored', async () => {
  const KEY = 'sk-dummy-0123456789';
  const moves = [
    (response) => response.writeHead(429).end(JSON.stringify({ error: { message: `Too fast, ${KEY}` } })),
    (response) => opening(delta({ content: 'Half' }))(response).then(() => response.destroy()),
    opening(delta({ content: 'Half' })),
    (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream', 'content-encoding': 'gzip' })
        .end(gzipSync(frame(delta({ content: 'Whole' }, 'stop')))),
  ];
  const [up, it] = [await upstream((response, _, n) => moves[n](response)), await rig()];
  const tap = await tapped(it, up.url);
  const body = JSON.stringify({ model: 'm', messages: [user(`My key is ${KEY}`)] });
  const send = () => tap.post(CHAT, gzipSync(body), { 'x-api-key': KEY, 'content-encoding': 'gzip' });
  expect((await send()).status).toBe(429);
  await expect((await send()).text()).rejects.toThrow();
  await (await send()).body.cancel();
  await expect.poll(() => it.events('request/failed').catch(() => [])).toHaveLength(3);
  expect(await (await send()).text()).toContain('Whole');
  expect((await tap.stop()).stderr).toMatch(/3 requests failed\. The last said: The program closed/);
  expect((await it.events('request/failed')).map(({ data }) => data.error.code)).toEqual([
    'rate_limit',
    'transport',
    'cancelled',
  ]);
  expect(await bodiesIn(it)).toEqual([Array(4).fill(body.replace(KEY, '[masked credential]'))]);
  expect(readFileSync(it.store).includes(KEY)).toBe(false);

  const nowhere = await tapped(it, `http://127.0.0.1:${await freePort()}`);
  const refused = await nowhere.post(CHAT, body);
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    502,
    expect.stringMatching(/gave no answer.*ECONNREFUSED/),
  ]);
});

test('a failure to record never breaks a request, and recording goes on afterwards', async () => {
  const [up, it] = [await upstream((response, _, n) => answering(response, said(`Reply ${n}`))), await rig()];
  const tap = await tapped(it, up.url);
  const messages = [];
  async function turn() {
    messages.push(user(`Prompt ${messages.length}`));
    messages.push((await (await tap.post(CHAT, { model: 'm', messages })).json()).choices[0].message);
  }
  await turn();
  await expect.poll(() => it.events('turn/ended').catch(() => [])).toHaveLength(1);
  await execute(
    it.store,
    "create trigger full before insert on events begin select raise(fail, 'the disk is full'); end",
  );
  let warnings = '';
  tap.child.stderr.on('data', (chunk) => (warnings += chunk));
  await turn();
  for (const odd of ['not JSON', Buffer.from([0xff, 0xfe]), '[]']) expect((await tap.post(CHAT, odd)).status).toBe(200);
  await expect.poll(() => [/the disk is full/, /not a JSON object/].every((it) => it.test(warnings))).toBe(true);
  await execute(it.store, 'drop trigger full');
  await turn();
  await tap.stop();
  expect(messages.at(-1).content).toBe('Reply 5');
  expect(await bodiesIn(it)).toEqual([0, 5].map((n) => [up.received[n].body.toString()]));
  expect((await it.events('assistant/recalled')).map(({ data }) => data.content[0].text)).toEqual([
    'Reply 0',
    'Reply 1',
  ]);
});

test('a server that keeps the history is followed by the ids of its responses', async () => {
  const call = { type: 'function_call', call_id: 'c', name: 'look', arguments: '{}' };
  const outputs = [[call], [{ type: 'message', content: [{ text: 'Seen.' }] }]];
  const up = await upstream((response, _, n) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ id: `resp_${n}`, object: 'response', output: outputs[n] })),
  );
  const it = await rig();
  const tap = await tapped(it, up.url);
  await (await tap.post('/v1/responses', { model: 'm', input: 'Look.' })).text();
  await (
    await tap.post('/v1/responses', {
      model: 'm',
      previous_response_id: 'resp_0',
      input: [{ type: 'function_call_output', call_id: 'c', output: 'a needle' }],
    })
  ).text();
  await tap.stop();
  expect((await bodiesIn(it)).map(({ length }) => length)).toEqual([2]);
  expect((await it.cli(['why', 'last', 'needle'])).stdout).toMatch(/of the call look.*Look\..*Shown in request 2/s);
});

test('a command gets its variables and keeps its output and exit code', async () => {
  const it = await rig();
  const run = (flags, script) => it.cli(['tap', ...flags, '--', 'sh', '-c', script]);
  const show = 'echo "[$ANTHROPIC_BASE_URL] [$OPENAI_BASE_URL]"; exit 7';
  const { code, stdout, stderr } = await run(['--upstream', it.model.baseUrl.slice(0, -3)], show);
  expect([code, stdout, stderr]).toEqual([
    7,
    expect.stringMatching(/^\[(http:\/\/127\.0\.0\.1:\d+)\] \[\1\/v1\]\n$/),
    expect.stringMatching(/saw no request/),
  ]);
  expect(await run([], 'true')).toMatchObject({ code: 2, stderr: expect.stringMatching(/--upstream/) });
  expect(await run(['--upstream', 'http://me:hunter2@127.0.0.1'], 'true')).toMatchObject({
    code: 2,
    stderr: expect.not.stringContaining('hunter2'),
  });
  expect(await it.cli(['tap', '--upstream', it.model.baseUrl, '--', 'no-such-program'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Cannot run no-such-program: it was not found/),
  });
});

test('the web app shows a tapped and an imported request as what they are, and goes on in a fork', async (test) => {
  const [up, it] = [await upstream((response) => answering(response, said('Tapped reply'))), await rig()];
  const [imported] = (await it.cli(['import', join(import.meta.dirname, '../../fixtures/imports/pi'), '--json'])).json()
    .sessions;
  const tap = await tapped(it, up.url);
  await (await tap.post(CHAT, { model: 'm', messages: [user('Hello')] })).text();
  await tap.stop();
  const { url } = await served(it);
  const page = await browse(test, `${url.origin}/s/last/request/1/raw${url.search}`);
  await shows(page.locator('.detail'), /Stored by the tap.*"content":"Hello"/s);
  await page.goto(`${url.origin}/s/${imported}/request/3`);
  await shows(page.locator('.detail'), /Imported, not verified.*geschlossen/s);
  await page.getByRole('link', { name: 'Chat' }).click();
  await page.getByRole('button', { name: 'Go on in a fork' }).click();
  await page.getByLabel('Message').fill('Go on.');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('log'), /It is open\..*Go on\.\s+Done\./s);
});

test('conversations that share only an example or a short reply stay apart, and a routing key is no secret', async () => {
  const [up, it] = [await upstream((response) => answering(response, said('OK'))), await rig()];
  const tap = await tapped(it, up.url);
  const example = [user('2 + 2'), said('Four')];
  const bodies = [
    [...example, user('One')],
    [...example, user('Two')],
    [user('Bob'), said('OK'), user('More')],
  ].map((messages) => JSON.stringify({ model: 'model-number-1', messages }));
  for (const body of bodies) await (await tap.post(CHAT, body, { 'x-routing-key': 'model-number-1' })).text();
  await tap.stop();
  expect((await bodiesIn(it)).sort()).toEqual(bodies.map((body) => [body]).sort());
});
