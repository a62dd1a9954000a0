import { join } from 'node:path';
import { expect, test } from 'vitest';
import { calling, status } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { browse, served, shows } from '../support/web.js';

const PRICED = { 'config.yaml': 'models: { compatible/scripted: { price: { input: 10, output: 20, cacheRead: 1 } } }' };

async function openApp(test, it, path) {
  const { url } = await served(it);
  const page = await browse(test, `${url.origin}${path}${url.search}`);
  return { page, go: (next) => page.goto(`${url.origin}${next}`) };
}

test('the header counts a child at a price that was set later, as the command does', async (test) => {
  const it = await rig([calling('delegate', { task: 'Look.' })]);
  const { session } = await it.run('Go.');
  plant(it.home, PRICED);
  const { total, sessions } = (await it.cli(['cost', session, '--json'])).json();
  expect(sessions.map(({ usage }) => usage.usd > 0.001)).toEqual([true, true]);

  const { page } = await openApp(test, it, `/s/${session}`);
  await shows(page.locator('.session > header'), `$${total.usd.toFixed(4)}`);
});

test('a change is measured from the last answered step, and a fork shows only its own breaks', async (test) => {
  const it = await rig([{ text: 'One.' }, status(500)], {}, { cache: true });
  plant(it.home, PRICED);
  const { session } = await it.run('One');
  await it.run('Two', { continue: true, appendSystem: 'Answer in French.' });
  const runtime = await it.boot();
  const { session: fork } = await runtime.fork(session);
  await runtime.run('Three', { resume: fork });

  const { page, go } = await openApp(test, it, `/s/${session}/cache`);
  await shows(page.locator('.break'), /Request 3: the system prompt changed/);
  await page.getByRole('link', { name: 'What changed' }).click();
  await shows(page.locator('.detail'), /changes from request 1, the last step that was answered.*\+ Answer in French/s);

  await go(`/s/${fork}/cache`);
  await shows(page.locator('.page'), /Wasted by breaks\s+\$0\.0000.*inherits 3 requests.*Nothing broke the cache/s);
  expect(await page.locator('.column').count()).toBe(1);
});

test("the misses around Codex's compaction are put down to it, and not to the provider", async (test) => {
  const message = (role, text) => ['response_item', { type: 'message', role, content: [{ type: 'input_text', text }] }];
  let total = 0;
  const reply = (text, input, cached) => {
    total += input;
    const usage = { input_tokens: input, cached_input_tokens: cached, output_tokens: 0 };
    const info = { total_token_usage: { ...usage, input_tokens: total }, last_token_usage: usage };
    const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
    return [
      ['response_item', said],
      ['event_msg', { type: 'token_count', info }],
    ];
  };
  const records = [
    ['session_meta', { id: 'thread', cwd: '/work/shop' }],
    ['turn_context', { model: 'gpt-5.2' }],
    message('user', 'Mend it.'),
    ...reply('Looking.', 20_000, 0),
    message('user', 'Go on.'),
    ...reply('Mended.', 30_000, 20_000),
    ...reply('The cart is mended.', 31_000, 0),
    ['compacted', { message: 'Another model has written this summary:\nThe cart is mended.' }],
    message('user', 'Test it.'),
    ...reply('Tested.', 9000, 0),
  ];
  const lines = records.map(([type, payload]) => JSON.stringify({ timestamp: '2026-12-01T12:00:00Z', type, payload }));
  const it = await rig([], { 'rollout.jsonl': `${lines.join('\n')}\n` });
  const { sessions } = await (await it.boot()).import(join(it.cwd, 'rollout.jsonl'));

  const { page } = await openApp(test, it, `/s/${sessions[0]}/cache`);
  await shows(page.locator('.break h3'), /^Request 3: a compaction rewrote the history\nRequest 4: a compaction/);
});

test('a search takes all lines of a text or a selection, and a compaction lists what it kept and dropped', async (test) => {
  const files = { a: 'Title\nred apple\ngreen pear\n', b: `Title\nred apple\n${'blue plum\n'.repeat(2000)}` };
  const it = await rig([calling('read', { path: 'a' }), calling('read', { path: 'b' }), { text: 'Read.' }], files);
  const { session } = await it.run('Look.');
  await it.run('And now?', { continue: true });
  await (await it.boot()).compact(session);
  const [first] = await it.events('tool/result');

  const { page, go } = await openApp(test, it, `/s/${session}/event/${first.seq}`);
  await page.getByRole('link', { name: 'What led to this?' }).click();
  await shows(page.locator('.page'), /Found in 1 place.*green pear/s);

  await go(`/s/${session}/request/3`);
  await page.getByText('green pear').evaluate((pre) => {
    const text = pre.firstChild;
    getSelection().setBaseAndExtent(text, text.data.indexOf('red'), text, text.data.indexOf(' pear'));
  });
  await page.getByRole('link', { name: 'What led to the selection?' }).click();
  await shows(page.locator('.page'), /Found in 1 place/);
  await shows(page.locator('.page mark'), /^red apple .*green$/);

  const [compaction] = await it.events('history/compacted');
  await go(`/s/${session}/event/${compaction.seq}`);
  const dropped = page.getByRole('region', { name: 'Dropped' });
  await shows(dropped, /result of read.*green pear.*result of read.*blue plum/s);
  await shows(page.getByRole('region', { name: 'Kept word for word' }), /prompt\s+And now\?/);
  await dropped.getByRole('link', { name: 'result of read' }).first().click();
  await shows(page.locator('.detail h2'), `Event ${first.seq}`);
});
