import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { calling, opening } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { openApp, say, shows } from '../support/web.js';

const listOf = (page) => page.getByRole('navigation', { name: 'Sessions' });

async function choose(page, entry) {
  await page.getByRole('button', { name: 'More actions' }).click();
  await page.getByRole('menuitem', { name: entry }).click();
}

async function exported(page, entry) {
  const [download] = await Promise.all([page.waitForEvent('download'), choose(page, entry)]);
  return { name: download.suggestedFilename(), path: await download.path() };
}

test('a session is renamed by keyboard, exported in both forms, and deleted while it runs', async (test) => {
  const it = await rig([{ text: 'Kept.' }, { text: 'Mended.' }, opening()]);
  await it.run('Keep me.');
  const { session } = await it.run('Mend the cart.');
  const { page, click } = await openApp(test, it, `/s/${session}`);

  await page.getByRole('button', { name: 'More actions' }).press('Enter');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor();
  await page.keyboard.type('Cart <b>fix</b>\n');
  await shows(page.locator('h1'), 'Cart <b>fix</b>');
  await shows(listOf(page), 'Cart <b>fix</b>');
  await expect.poll(() => page.evaluate('document.activeElement.ariaLabel')).toBe('More actions');

  const transcript = await exported(page, 'Export the transcript');
  expect(transcript.name).toBe(`verbatim-${session}.md`);
  expect(readFileSync(transcript.path, 'utf8')).toMatch(/Mend the cart\..*Mended\./s);
  const log = await exported(page, 'Export the log');
  const elsewhere = await (await rig()).boot();
  await elsewhere.import(log.path);
  expect(await elsewhere.verify(session)).toMatchObject({ ok: true, requests: [{ n: 1 }] });

  await say(page, 'Go on.');
  await expect.poll(() => it.model.received.length).toBe(3);
  await choose(page, 'Delete');
  await page.keyboard.press('Escape');
  await choose(page, 'Delete');
  await shows(page.getByRole('dialog'), /Cart <b>fix.*What it is doing now is stopped/s);
  await click('Delete');
  await shows(page.locator('h1'), /What should the agent do/);
  await shows(listOf(page).locator('.title'), /^Keep me\.$/);
  expect((await it.cli(['sessions', '--json'])).json()).toMatchObject([{ title: 'Keep me.' }]);
});

test('a session that another process runs is not deleted, and the dialog says why', async (test) => {
  const it = await rig([opening()]);
  it.start(['run', ...it.flags, 'Go.']);
  await expect.poll(() => it.model.received.length).toBe(1);
  const { page, click } = await openApp(test, it, '/s/last');
  await choose(page, 'Delete');
  await click('Delete');
  await shows(page.getByRole('dialog').getByRole('alert'), /another process|in use/);
  expect((await it.cli(['sessions', '--json'])).json()).toHaveLength(1);
});

test('sessions are grouped by day or by project, and narrowed to one project', async (test) => {
  const it = await rig([], { 'shop/a': '', 'blog/a': '' });
  for (const [folder, prompt] of [
    ['shop', 'Cart'],
    ['blog', 'Post'],
    ['shop', 'Till'],
  ]) {
    await it.run(prompt, { cwd: join(it.cwd, folder) });
  }
  const { page } = await openApp(test, it);
  const rows = listOf(page).locator('h2, .title');
  await shows(rows, /^Today\nTill\nPost\nCart$/);
  await page.getByLabel('Show').selectOption('All projects, by project');
  await shows(rows, /^shop\nTill\nCart\nblog\nPost$/);
  await page.getByLabel('Show').selectOption('blog');
  await page.reload();
  await shows(rows, /^Today\nPost$/);
  await page.getByLabel('Search all sessions').fill('done');
  await shows(listOf(page).locator('a:has(mark) .title'), /^Post$/);
});

test('words match apart, and a hit keeps its project and date and opens unfolded, marked and in view', async (test) => {
  const text = `${'filler line\n'.repeat(300)}a purple elephant\n${'filler line\n'.repeat(100)}`;
  const it = await rig([calling('read', { path: 'zoo' })], { 'park/zoo': text });
  await it.run('Count the giraffes.', { cwd: join(it.cwd, 'park') });
  await it.run('Only giraffes here.');
  const { page } = await openApp(test, it);
  const search = page.getByLabel('Search all sessions');
  await search.fill('"elephant purple" giraffe');
  await shows(listOf(page), /No conversation holds those words/);
  await search.fill('giraffe elephant');
  await shows(listOf(page), /^Today\s+Count the giraffes\.\s.*purple elephant.*park\s+(just now|\d+ min ago)$/s);

  await listOf(page).getByRole('link').click();
  const mark = page.locator('.detail mark');
  await shows(mark, /^elephant$/);
  const { y } = await mark.boundingBox();
  expect(y).toBeGreaterThan(100);
  expect(y).toBeLessThan(page.viewportSize().height);

  const found = (...flags) => it.cli(['sessions', '--json', '--search', 'giraffe elephant', ...flags]);
  expect((await found()).json()).toEqual([]);
  expect((await found('--all-words')).json()).toMatchObject([{ title: 'Count the giraffes.' }]);
});

test("a hit in what a fork has inherited opens in the fork, and a hit in an agent's log in that agent", async (test) => {
  const it = await rig([
    { text: 'A zebra.' },
    calling('delegate', { task: 'Look.' }),
    { reasoning: 'Zebra?', text: 'No.' },
  ]);
  const { session } = await it.run('Go.');
  const runtime = await it.boot();
  const { session: fork } = await runtime.fork(session);
  await runtime.run('Ask.', { resume: fork });
  const [child] = (await runtime.tree(fork)).children;

  const { page } = await openApp(test, it, `/s/${fork}/search?text=zebra`);
  await shows(page.locator('.piece small'), new RegExp(`^event \\d+\\nagent ${child.id} · event \\d+$`));
  await page.locator('.piece > a').first().click();
  await shows(page.locator('.detail mark'), /^zebra$/);
  expect(page.url()).toContain(`/s/${fork}/event/`);
});

test("an imported subagent is shown as an agent, and Codex's sessions are titled after the user's words", async (test) => {
  const message = (role, ...texts) => ({
    type: 'response_item',
    payload: { type: 'message', role, content: texts.map((text) => ({ type: 'input_text', text })) },
  });
  const usage = { input_tokens: 10, output_tokens: 1 };
  const answered = [
    message('assistant', 'Done.'),
    {
      type: 'event_msg',
      payload: { type: 'token_count', info: { total_token_usage: usage, last_token_usage: usage } },
    },
  ];
  const log = (meta, ...records) =>
    [{ type: 'session_meta', payload: { cwd: '/srv/shop', ...meta } }, ...records, ...answered]
      .map((record, ordinal) => `${JSON.stringify({ timestamp: '2026-01-01T12:00:00Z', ordinal, ...record })}\n`)
      .join('');
  const fromEditor = message(
    'user',
    '# Context from my IDE setup:\n\n## Open tabs:\n- a.ts\n\n## My request for Codex:\nMend the cart.',
  );
  const it = await rig([], {
    'logs/rollout-a.jsonl': log({ id: 'a' }, fromEditor),
    'logs/rollout-b.jsonl': log(
      { id: 'b', parent_thread_id: 'a', subagent_history_start_ordinal: 2 },
      fromEditor,
      message('user', 'Check the till.'),
    ),
    'logs/rollout-c.jsonl': log(
      { id: 'c' },
      message('user', '<user_shell_command>ls</user_shell_command>'),
      message('user', '<image name=[Image #1]>', '</image>', 'Match this design.'),
    ),
  });
  expect((await it.cli(['import', 'logs'])).code).toBe(0);
  expect((await it.cli(['verify', '--all'])).code).toBe(0);

  const { page, click } = await openApp(test, it);
  await expect
    .poll(async () => (await listOf(page).locator('.title').allInnerTexts()).sort())
    .toEqual(['Match this design.', 'Mend the cart.']);
  await listOf(page).getByText('Mend the cart.').click();
  await click('Agents (1)', 'link');
  await shows(page.locator('.node :is(b, .title)'), /^root\nMend the cart\.\nagent\nCheck the till\.$/);
});

test("an action's error goes away once the model has answered again", async (test) => {
  const it = await rig();
  await it.run('Hello.');
  const { page, log, click } = await openApp(test, it, '/s/last');
  await page.route('**/fork', (route) => route.abort());
  await click('Fork');
  await shows(page.getByRole('alert'), /does not answer/);
  await say(page, 'Again.');
  await shows(log, /Again\.\s+Done\./);
  expect(await page.getByRole('alert').count()).toBe(0);
});
