import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../support/recorded-files.js';
import { opening } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { browse, say, served, shows } from '../support/web.js';

const read = (it, path) => readFileSync(join(it.cwd, path), 'utf8');

async function openApp(test, it, path) {
  const server = await served(it);
  const page = await browse(test, `${server.url.origin}${path}${server.url.search}`);
  const click = (name, role = 'button') => page.getByRole(role, { name, exact: true }).click();
  return { page, server, click, log: page.getByRole('log'), plan: page.getByLabel('What would happen') };
}

test('a turn links to its diffs, and the keyboard alone takes back files and conversation', async (test) => {
  const many = String.raw`echo '<img src=x>' > a; printf '\0' > bin; mv old moved; seq 30000 > long; truncate -s 17M big`;
  const script = [bash('echo 1 > first'), { text: 'One.' }, bash(many), { text: 'Two.' }];
  const it = await rig(script, { a: 'old\n', old: 'same\n' });
  const { page, click, log, plan } = await openApp(test, it, '/');
  await say(page, 'Begin.');
  await shows(log, /1 file changed, \+1 −0/);
  await say(page, 'Go wild.');
  await click('5 files changed, +30,001 −1, and 1 more that could not be kept', 'link');

  const heads = page.locator('.card .head');
  await shows(
    heads,
    /^a\s+modified\s+\+1 −1\nbin\s+added, binary\nlong\s+added\s+\+30,000 −0\nmoved\s+renamed from old$/,
  );
  await shows(
    page.locator('.changes'),
    /big is larger than 16 MiB[\s\S]*- old\n+\+ <img src=x>[\s\S]*too long for the page/,
  );
  expect(await page.locator('.changes img').count()).toBe(0);
  await click('Show the whole session', 'link');
  await shows(heads, /first\s+added/);
  const [download] = await Promise.all([page.waitForEvent('download'), click('Download the patch', 'link')]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('\n+30000\n');

  await page.getByRole('button', { name: 'Undo…' }).press('Enter');
  await shows(
    plan,
    /5 files would be restored, or removed if new:[\s\S]*cannot be undone:\s+big is larger[\s\S]*Not undone: commits/,
  );
  await page.keyboard.press('ArrowDown');
  await shows(plan, /6 files would be restored/);
  await page.keyboard.press('ArrowUp');
  await shows(plan, /5 files would be restored/);
  expect(read(it, 'a')).toContain('img');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');

  await shows(page.getByRole('status'), /Restored 5 files\. The conversation is back/);
  expect(await page.getByLabel('Message').inputValue()).toBe('Go wild.');
  expect(await log.innerText()).not.toContain('Two.');
  expect([read(it, 'a'), read(it, 'old'), read(it, 'first')]).toEqual(['old\n', 'same\n', '1\n']);
  await page.keyboard.press('Enter');
  await shows(log, /Go wild\.\s+Done\./);
  expect(await page.getByRole('status').count()).toBe(0);
});

test('only the conflicts that the user has seen and agreed to are forced', async (test) => {
  const it = await rig([bash('echo agent | tee a b > c'), { text: 'One.' }, opening()], { a: 'old\n', b: 'old\n' });
  await it.run('Go.');
  plant(it.cwd, { a: 'mine\n' });
  const { page, click, log, plan } = await openApp(test, it, '/s/last');
  await click('Go back to before this turn', 'link');
  await shows(plan.locator('.problem'), /^Conflict: .*\s+a$/);
  expect(await page.getByRole('button', { name: 'Go back' }).isDisabled()).toBe(true);

  plant(it.cwd, { b: 'mine too\n' });
  await page.getByLabel('Discard the edits from outside in 1 file').check();
  await click('Go back');
  await shows(page.getByRole('alert'), /Nothing was changed/);
  await shows(plan.locator('.problem'), /\sa\nb$/);
  expect(['a', 'b', 'c'].map((path) => read(it, path))).toEqual(['mine\n', 'mine too\n', 'agent\n']);

  await page.getByLabel('Files only').check();
  await page.getByLabel('Discard the edits from outside in 2 files').check();
  await click('Go back');
  await shows(log, /Restored 3 files: a, b, c/);
  expect([read(it, 'a'), read(it, 'b'), existsSync(join(it.cwd, 'c'))]).toEqual(['old\n', 'old\n', false]);

  await click('Undo…');
  await click('Take back the last undo');
  await shows(log, /Restored 3 files: a, b, c[\s\S]*Restored 3 files: a, b, c/);
  expect(['a', 'b', 'c'].map((path) => read(it, path))).toEqual(['mine\n', 'mine too\n', 'agent\n']);

  await say(page, 'Again.');
  await expect.poll(() => it.model.received).toHaveLength(3);
  await shows(log, /Again\./);
  expect(await log.innerText()).not.toContain('The user ran undo');
  await click('Undo…');
  await shows(page.getByRole('alert'), /A turn is running/);
  await click('Trajectory', 'link');
  const timeline = page.getByRole('navigation', { name: 'Timeline' });
  await shows(timeline, /3 files changed by bash: a, b, c[\s\S]*3 files changed by an undo to event/);
  await shows(timeline.locator('h2 span'), /^Go\.\n(Undo of changes to files\n){2}Again\.$/);
  await timeline.getByRole('link', { name: /by bash/ }).click();
  await click('Show the diff', 'link');
  await shows(page.locator('.changes h2'), /3 files changed, \+3 −2/);
});

test('files stay as they are without the token, from another site, in another process or with no history', async () => {
  const it = await rig([bash('echo new > a'), { text: 'One.' }, bash('echo new > b')]);
  const recorded = (await it.run('Go.')).session;
  const unrecorded = (await it.run('Go.', { recordFiles: false })).session;
  const { api, json } = await served(it);
  const rewindPath = async (id) => `/sessions/${id}/rewind/${(await json(`/sessions/${id}/prompts`))[0].seq}`;
  const path = await rewindPath(recorded);
  const status = async (body, headers) => (await api(path, body, { headers })).status;

  expect(await status({ target: 'files' }, { authorization: '' })).toBe(401);
  expect(await status({ target: 'files' }, { origin: 'http://example.com' })).toBe(403);
  expect(await status({ target: 'all' })).toBe(400);
  expect((await json(`${await rewindPath(unrecorded)}/plan`, {})).refusal).toMatch(/has no file history/);

  await (await it.boot()).open({ resume: recorded });
  expect((await json(`${path}/plan`, {})).refusal).toMatch(/^Another process has this session open/);
  expect(await status({ target: 'both' })).toBe(409);
  expect(await json(path, { target: 'conversation' })).toMatchObject({ prompt: 'Go.', restoredFiles: 0 });
  expect([read(it, 'a'), read(it, 'b')]).toEqual(['new\n', 'new\n']);
});
