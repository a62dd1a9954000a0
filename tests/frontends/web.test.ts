import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withLists } from '../support/model-lists.js';
import { call, calling, delta, frame, opening, status } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { browse, openApp, say, served, shows } from '../support/web.js';

/** A reply that is written piece by piece, as the test says. */
function controlledReply() {
  const stream = {};
  stream.move = (response) => {
    stream.write = (fields, finish) => response.write(frame(delta(fields, finish)));
    stream.end = () => response.end(frame(delta({}, 'stop')) + frame('[DONE]'));
    return opening()(response);
  };
  stream.begun = () => expect.poll(() => stream.write).toBeDefined();
  return stream;
}

test('a chat streams Markdown and reasoning, shows calls and diffs, and can be steered and stopped', async (test) => {
  const reply = controlledReply();
  const calls = [
    call('edit', { path: 'a', old_text: 'old', new_text: 'new' }),
    call('bash', { command: 'echo printed' }),
  ];
  const it = await rig([{ calls }, reply.move, opening()], { a: 'old\n' });
  const { page, log, click } = await openApp(test, it);
  await page.getByLabel('Message').pressSequentially('Mend');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('it.\n');
  await reply.begun();
  expect(it.messages(0).some(({ content }) => content === 'Mend\nit.')).toBe(true);
  await shows(log.locator('.diff'), /- old\n+\+ new/);
  await log.getByRole('button', { name: /bash/ }).click();
  await shows(log.locator('.card pre'), /^printed$/m);

  reply.write({ reasoning_content: 'Let me see' });
  await shows(log.locator('.reasoning'), /Let me see/);
  reply.write({ content: 'It is **men' });
  reply.write({ content: 'ded**' });
  await shows(log.locator('.streaming strong'), /^mended$/);
  await say(page, 'Also this');
  await shows(log.locator('.waiting'), /Also this/);
  reply.end();
  await expect.poll(() => it.model.received[2]?.request?.messages.at(-1).content).toBe('Also this');
  await click('Stop');
  await shows(log, /Stopped\./);
  expect(await log.locator('strong').allInnerTexts()).toEqual(['mended']);
  await shows(page.getByRole('navigation', { name: 'Sessions' }), /Mend it\./);
  expect(page.url()).toBe(new URL(`/s/${(await it.events())[0].session}`, page.url()).href);
  await it.expectRebuilt();
});

test("approvals and questions are answered in the page, a child's too, and survive a reload", async (test) => {
  const write = (path) => calling('write', { path, content: 'fresh' });
  const ask = calling('ask_user', { question: 'Which colour?', options: ['red', 'blue'] });
  const it = await rig([write('no'), calling('delegate', { task: 'Write.' }), write('yes'), { text: 'Written.' }, ask]);
  const { page, log, click } = await openApp(test, it, '/', [...it.flags, '--ask', 'write']);
  await say(page, 'Go.');
  await shows(page.getByLabel('Approval'), /The agent asks for approval.*no.*\+ fresh/s);
  await page.reload();
  await click('Refuse');
  await shows(page.getByLabel('Approval'), /Agent \w+ asks for approval.*yes.*\+ fresh/s);
  await click('Allow once');
  await click('blue');
  await shows(log, /Done\./);
  expect(['no', 'yes'].map((name) => existsSync(join(it.cwd, name)))).toEqual([false, true]);
  expect(resultsIn(it.messages()).at(-1)).toMatch(/blue/);

  await click('Agents (1)', 'link');
  await page
    .getByRole('list', { name: 'Agents' })
    .getByRole('link', { name: /Write\./ })
    .click();
  await shows(log, /Written\./);
});

test('a request shows what the model saw and its bytes, a click leads to the source, and a fork goes on from there', async (test) => {
  const it = await rig([calling('read', { path: 'a' }), { text: 'Read.' }], {
    a: 'the needle',
    'AGENTS.md': 'Use tabs.',
  });
  const { session } = await it.run('Look.');
  const { page, log, click } = await openApp(test, it, '/s/last/trajectory');
  const detail = page.locator('.detail');
  await shows(detail, /Request 2.*Verified/s);
  await shows(detail.locator('.piece', { hasText: 'Use tabs.' }).locator('.source'), /^agents-md$/);
  await click('Raw bytes', 'link');
  expect(await page.locator('.raw').textContent()).toBe(it.model.received[1].body.toString());
  await click('Diff', 'link');
  await shows(detail, /2 changes from request 1.*\+ the needle/s);

  await page
    .getByLabel('Timeline')
    .getByRole('link', { name: /Request 2/ })
    .click();
  await page.keyboard.press('ArrowUp');
  const [{ seq }] = await it.events('tool/result');
  await shows(detail, new RegExp(`Event ${seq}\\b`));
  await page.goBack();
  await detail.getByText('the needle').click();
  expect(new URL(page.url()).pathname).toBe(`/s/${session}/event/${seq}`);
  await page.reload();
  await shows(detail, /tool\/result.*tool-read.*the needle/s);
  await shows(page.locator('.span[aria-current]'), /read a/);

  await click('Fork from here');
  await shows(log, /Forked here/);
  await say(page, 'Otherwise.');
  await shows(log, /Otherwise\.\s+Done\./);
  expect(JSON.stringify(it.messages())).toMatch(/the needle(?!.*Read\.).*Otherwise\./);
  expect((await it.cli(['verify', '--all'])).code).toBe(0);
});

test('a cache break is marked in the chart, explained and priced', async (test) => {
  const it = await rig([], {}, { cache: true });
  plant(it.home, {
    'config.yaml': 'models: { compatible/scripted: { price: { input: 10, output: 20, cacheRead: 1 } } }',
  });
  await it.run('One');
  await it.run('Two', { continue: true });
  await it.run('Three', { continue: true, appendSystem: 'Answer in French.' });
  const [{ usd }] = (await it.cli(['cache', 'last', '--json'])).json().breaks;
  const { page } = await openApp(test, it, '/s/last/cache');
  await shows(page.locator('.break'), `$${usd.toFixed(4)}`);
  await shows(page.locator('.break'), /Request 3: the system prompt changed.*section append-system/s);
  expect(await page.locator('.column').count()).toBe(3);
  await page.getByRole('link', { name: /^Request 3: .*Break: system$/ }).click();
  await shows(page.locator('.added'), /Answer in French\./);
});

test("the cache view weighs Claude's one-hour cache, and the model field suggests the provider's models", async (test) => {
  const lists = { '/v1/v1/models': { data: [{ id: 'claude-listed' }] } };
  const it = await withLists(lists, [{ text: 'Done.', cacheWriteTokens: 1000 }]);
  plant(it.home, { 'keys.json': '{"anthropic":"dummy"}' });
  const { session } = await it.run('Go.', { model: 'anthropic/claude-sonnet-5-5', cacheLifetime: '1h' });
  const { page } = await openApp(test, it, `/s/${session}/cache`);
  await shows(page.locator('main'), /The one-hour cache did not pay.*\$0\.0015 more for writes/);
  await page.getByRole('link', { name: 'Chat' }).click();
  await page.getByLabel('Model').fill('anthropic/');
  await page.getByRole('option', { name: 'anthropic/claude-listed' }).waitFor();
});

test("another process's session shows live, and dropped connections and a reload miss and double nothing", async (test) => {
  const STEPS = 30;
  let allowed = 0;
  const it = await rig(async (_, n) => {
    await expect.poll(() => allowed).toBeGreaterThan(n);
    return n < STEPS ? { text: `Step ${n}`, ...calling('glob', { pattern: '*' }) } : { text: 'Done.' };
  });
  const running = it.cli(['run', ...it.flags, '--loop-note', '100', '--loop-limit', '100', 'Go.']);
  await expect.poll(() => it.model.received.length).toBe(1);
  const server = await served(it);
  // The browser goes through a relay of ours, whose connections can be cut. It names the server's own Host.
  const line = { sockets: new Set(), isDown: false };
  const relay = createServer((fromBrowser) => {
    if (line.isDown) return void fromBrowser.destroy();
    const toServer = connect(server.url.port, '127.0.0.1');
    fromBrowser.on('data', (chunk) =>
      toServer.write(chunk.toString().replaceAll(`:${relay.address().port}`, `:${server.url.port}`)),
    );
    toServer.pipe(fromBrowser);
    for (const socket of [fromBrowser, toServer]) line.sockets.add(socket.on('error', () => {}));
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  const page = await browse(test, `http://127.0.0.1:${relay.address().port}/s/last${server.url.search}`);
  const log = page.getByRole('log');
  await shows(page.locator('.about'), /running in another process/);

  for (const upTo of [10, 20]) {
    allowed += 5;
    await shows(log, `Step ${allowed - 1}`);
    line.isDown = true;
    for (const socket of line.sockets) socket.destroy();
    await shows(page.getByRole('status'), /connection is lost/);
    allowed = upTo;
    await expect.poll(() => it.model.received.length).toBe(upTo + 1);
    line.isDown = false;
    await shows(log, `Step ${upTo - 1}`);
  }
  const steps = async () => (await log.locator('.markdown').allInnerTexts()).join();
  const upTo = (length) => Array.from({ length }, (_, n) => `Step ${n}`).join();
  expect(await steps()).toBe(upTo(20));
  allowed = Infinity;
  await page.reload();
  await running;
  await expect.poll(steps).toBe(`${upTo(STEPS)},Done.`);
});

test('a reload in the middle of a reply goes on with all of its text', async (test) => {
  const reply = controlledReply();
  const { page, log } = await openApp(test, await rig([reply.move]));
  await say(page, 'Go.');
  await reply.begun();
  reply.write({ content: 'One, ' });
  await shows(log, /One,/);
  await page.getByLabel('Message').fill('Not sent yet');
  await page.reload();
  reply.write({ content: 'two.' });
  await shows(log.locator('.reply'), /^One, two\.$/);
  expect(await page.getByLabel('Message').inputValue()).toBe('Not sent yet');
});

test('hostile markup stays text in every view, and loads nothing', async (test) => {
  const fetched = [];
  const moves = [];
  const it = await rig(moves, {}, { otherwise: (request, response) => fetched.push(request.url) && response.end() });
  const leak = `${it.model.baseUrl}/leak`;
  const html = `<img src="${leak}" onerror="window.hacked=1"><script>window.hacked=1</script><iframe src="${leak}"></iframe><style>body{display:none}</style>`;
  const markdown = `![secret](${leak}) ![ref][r] [click](javascript:window.hacked=1) [api](/api/sessions) [site](${leak})\n\n[r]: ${leak}\n\n${html}`;
  plant(it.cwd, { a: html });
  moves.push({
    reasoning: html,
    text: markdown,
    calls: [call('read', { path: 'a' }), call('write', { path: 'b', content: html }), call(html, { html })],
  });
  moves.push(
    calling('delegate', { task: html }),
    { text: html },
    { text: `${'>'.repeat(20_000)} deep` },
    status(400, { message: html }),
  );
  await it.run(html);
  await it.run('Again.', { continue: true });
  const { page, log } = await openApp(test, it, '/s/last');
  await log.getByRole('button', { name: /^completed read/ }).click();
  expect(await log.locator('.markdown a').evaluateAll((all) => all.map((it) => [it.href, it.rel]))).toEqual([
    [leak, 'noopener noreferrer'],
  ]);
  const [{ seq }] = await it.events('tool/result');
  for (const view of [
    '',
    'request/2',
    'request/2/raw',
    'request/2/diff',
    'request/1/response',
    `event/${seq}`,
    'tree',
    'search?text=onerror',
  ]) {
    if (view) await page.goto(new URL(`/s/last/${view}`, page.url()).href);
    await shows(page.locator('main :is(pre, .node)'), /onerror="window|onerror=\\"window/);
    expect(await page.locator('main :is(img, script, iframe, style)').count()).toBe(0);
    expect(await page.evaluate('window.hacked')).toBeUndefined();
  }
  expect(fetched).toEqual([]);
});

test('a long session opens at its end, and its search, totals and addresses reach all of it', async (test) => {
  const it = await rig((_, n) =>
    n < 200 ? { text: `Step ${n}.`, ...calling('todo', { items: [] }) } : { text: 'Done.' },
  );
  await it.run('Go.', { loopNote: 1000, loopLimit: 1000 });
  const { page, log, click } = await openApp(test, it, '/s/last');
  await shows(log, /Step 199\./);
  expect(await log.innerText()).not.toContain('Step 100.');
  await shows(page.locator('header .figures'), /Requests\s+201/);
  await click('Show earlier messages');
  await shows(log, /Step 100\./);

  await click('Search', 'link');
  await page.getByLabel('Search this session').fill('step 3.');
  await page.keyboard.press('Enter');
  await click('Open request 5', 'link');
  await shows(page.locator('.span[aria-current]'), /Request 5/);
  await page.locator('body').press('/');
  await page.getByLabel('Search all sessions').fill('step 7.');
  await page.getByRole('navigation', { name: 'Sessions' }).locator('mark').click();
  await shows(page.locator('.detail'), /assistant\/message.*Step 7\./s);
});

test('a new user sets up a provider, and picks a workspace, a preset and a sandbox', async (test) => {
  const it = await rig([], { 'sub/a': '' });
  const { page, log, click, server } = await openApp(test, it, '/', []);
  await say(page, 'Hello.');
  await shows(page.getByRole('alert'), /No model is chosen/);
  await click('Add a key or a local server', 'link');
  const form = page.locator('details', { hasText: 'deepseek' });
  await form.locator('summary').click();
  await form.getByLabel('Base URL').fill(it.model.baseUrl);
  await form.getByLabel('Key').fill('sk-dummy-0123456789abcdef');
  await page.keyboard.press('Enter');
  await shows(form, /Key stored/);
  expect(await form.getByLabel('Key').inputValue()).toBe('');

  const cloud = page.locator('details', { hasText: 'Provider azure needs an endpoint' });
  await cloud.locator('summary').click();
  await cloud.getByLabel('Base URL').fill(it.model.baseUrl);
  await page.keyboard.press('Enter');
  await expect.poll(() => readFileSync(join(it.home, 'config.yaml'), 'utf8')).toMatch(/azure:\s+endpoint: http/);

  await click('Plugins', 'link');
  await page.getByLabel('Preset').selectOption('minimal');
  await shows(page.locator('main'), /preset minimal.*tool-str_replace_editor tools: str_replace_editor/s);
  await click('New', 'link');
  await page.getByLabel('Workspace', { exact: true }).fill(join(it.cwd, 'sub'));
  await page.keyboard.press('Enter');
  await page.getByLabel('Preset').selectOption('minimal');
  await page.getByLabel('Mode', { exact: true }).selectOption('plan');
  await page.reload();
  await click('Start');
  await shows(log, /Hello\.\s+Done\./);
  const settings = async () => (await it.events('session/configured')).at(-1).data.settings;
  expect(await settings()).toMatchObject({
    model: 'deepseek/deepseek-flash',
    cwd: join(it.cwd, 'sub'),
    preset: 'minimal',
    plan: true,
  });
  await page.getByLabel('Model').fill('deepseek/other');
  await page.keyboard.press('Enter');
  await page.getByLabel('Sandbox').selectOption('read-only');
  await expect.poll(settings).toMatchObject({ model: 'deepseek/other', sandbox: 'read-only' });
  expect(readFileSync(join(it.home, 'keys.json'), 'utf8')).toContain('deepseek');

  await shows((await browse(test, server.url.origin)).locator('body'), /needs its token/);
});

test('a double click approves one call, and the focus goes back to the message', async (test) => {
  const it = await rig([{ calls: ['first', 'second'].map((name) => call('bash', { command: `touch ${name}` })) }]);
  const { page } = await openApp(test, it, '/', [...it.flags, '--ask', 'bash']);
  await say(page, 'Go.');
  await page.getByRole('button', { name: 'Allow once' }).click();
  await shows(page.getByLabel('Approval'), /second/);
  await expect.poll(() => page.evaluate('document.activeElement.id')).toBe('prompt');
  await page.locator('.question .primary:enabled').dispatchEvent('click', { detail: 2 });
  await shows(page.getByRole('navigation', { name: 'Sessions' }), /Waits for you/);
  await page.getByRole('button', { name: 'Refuse' }).click();
  await shows(page.getByRole('log'), /Done\./);
  expect(['first', 'second'].map((name) => existsSync(join(it.cwd, name)))).toEqual([true, false]);
});
