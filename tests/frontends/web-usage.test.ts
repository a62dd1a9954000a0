import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { imported, PRICE, Transcript } from '../projections/context/transcript.js';
import { plant } from '../support/scratch.js';
import { browse, served, shows } from '../support/web.js';

const HOSTILE = '</script><!--<script><img src=x onerror=alert(1)>';
const NOW = new Date('2026-12-03T03:00Z');
const panel = (page, name) => page.getByRole('region', { name });

/** The shop's session runs on 1 December at noon in UTC. The blog's runs at 20:00, when it is the 2nd in Tokyo. */
async function twoProjects(options) {
  const schema = 'secret column, '.repeat(2000);
  const read = (log, counts) => log.call(counts, 'Read', { file_path: '/work/shop/schema.sql' }, schema);
  const shop = new Transcript('shop', '/work/shop').prompt('Mend the cart.');
  read(shop, { written: 20_000 });
  read(shop, { read: 20_000, written: 8000 });
  shop.reply({ read: 28_000, written: 8000 }).pause(90).prompt('A secret wish.').reply({ written: 36_000 });
  shop.summary('A secret summary.').prompt('Go on.').reply({ read: 20_000, written: 400 });

  const blog = new Transcript('blog', `/work/${HOSTILE.replaceAll('/', '')}`).pause(8 * 60).prompt(HOSTILE);
  const it = await imported([shop, blog.reply({ uncached: 50_000 })], options);
  return { ...it, shop: it.sessions[0] };
}

async function openUsage(test, it, timezoneId) {
  const server = await served(it);
  const page = await browse(test, server.url, { timezoneId });
  await page.clock.setFixedTime(NOW);
  await page.getByRole('link', { name: 'Usage' }).click();
  return page;
}

test("the usage page sums a week in the browser's days, and the keyboard leads down to an event", async (test) => {
  const it = await twoProjects();
  const page = await openUsage(test, it, 'Asia/Tokyo');
  const { total } = await it.runtime.cost();
  await shows(page.locator('.figures'), `Cost\n$${total.usd.toFixed(2)}\nRequests\n6`);
  await shows(panel(page, 'What you could save'), /schema\.sql was read 2 times unchanged.*\$0\.\d+/s);
  await shows(panel(page, 'What broke the cache'), /1 break: the cache had expired.*Mend the cart/s);
  await shows(panel(page, 'Sessions'), HOSTILE);

  const days = page.getByRole('slider', { name: 'Days' });
  expect(await days.getAttribute('aria-valuetext')).toBe('Dec 2, 2026: $0.50 in 1 request');
  await days.press('ArrowLeft');
  await days.press('Enter');
  await shows(panel(page, 'Sessions').getByRole('link'), /^Mend the cart\.$/);
  await page.reload();
  await panel(page, 'Sessions').getByRole('link').press('Enter');

  const requests = page.getByRole('slider', { name: 'Requests' });
  await shows(page.locator('.usage-readout'), /Request 1.*20,000 tokens, 0% from the cache, \$0\.25/s);
  await shows(panel(page, 'The dearest things'), /result of Read schema\.sql/);
  await shows(panel(page, 'Breaks and compactions'), /Request 4: the cache had expired.*After request 4, a summary/s);
  expect(await requests.locator('.mark-break').count()).toBe(2);
  expect(await requests.locator('.mark-compaction').count()).toBe(1);
  await requests.press('ArrowRight');
  await shows(page.locator('.usage-legend'), /result:Read\s+7,9\d\d/);
  await requests.press('Enter');
  await shows(page.locator('.detail h2'), 'Request 2');
  await page.getByRole('link', { name: /^result of Read/ }).press('Enter');
  await shows(page.locator('.detail'), /Event \d+\s+tool\/result.*secret column/s);
});

test('a year is drawn by weeks, a project narrows the page, and with no price tokens are shown', async (test) => {
  const page = await openUsage(test, await twoProjects({ price: null }), 'UTC');
  await shows(page.locator('.usage .note'), /No price .* anthropic\/claude-test/);
  await shows(page.locator('.figures'), 'Cost\nunknown');
  await page.getByRole('button', { name: 'Year' }).click();
  await expect.poll(() => page.locator('.bars > div').count()).toBe(53);
  await panel(page, 'Tokens over time').getByRole('slider').press('Enter');
  await expect.poll(() => page.locator('.bars > div').count()).toBe(4);

  await panel(page, 'Projects').getByRole('button', { name: 'shop' }).click();
  await shows(page.locator('.figures'), 'Requests\n5');
  await page.getByRole('button', { name: 'Show more than shop' }).click();
  await shows(page.locator('.figures'), 'Requests\n6');
  await page.getByRole('button', { name: 'Today' }).click();
  await shows(page.locator('main'), 'Nothing was billed in this period');
});

test('a page to share needs no network, keeps text as text, and holds only what it says', async (test) => {
  const it = await twoProjects();
  plant(it.home, { 'config.yaml': JSON.stringify({ models: { 'anthropic/claude-test': { price: PRICE } } }) });
  const file = join(it.cwd, 'page.html');
  const written = await it.cli(['context', '--html', file, '--time-zone', 'Asia/Tokyo']);
  expect(written.stdout).toMatch(/^Wrote .*page\.html\.\nIt shows session ids and titles/);
  expect((await it.cli(['context', '--html', file])).stderr).toMatch(/it exists\. Give --force/);
  const { html } = await it.runtime.contextHtml(it.shop, { by: 'file' });
  expect(html + readFileSync(file, 'utf8')).not.toMatch(/secret (column|wish|summary)/);
  plant(it.cwd, { 'session.html': html });

  const page = await browse(test, 'about:blank', { viewport: { width: 375, height: 700 } });
  const loaded = [];
  page.on('request', (request) => loaded.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  await shows(panel(page, 'Sessions'), HOSTILE);
  await shows(page.locator('.usage-readout'), /Dec 2, 2026\s+\$0\.50/);
  await shows(page.locator('footer'), /What this page reveals.*file paths/);
  expect(await page.locator('img, a').count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

  await page.goto(pathToFileURL(join(it.cwd, 'session.html')).href);
  await shows(panel(page, 'Where the input went'), /File.*schema\.sql/s);
  await page.getByRole('slider').press('Home');
  await shows(page.locator('.usage-readout'), /Request 1.*20,000 tokens/s);
  expect(loaded.map((url) => url.split('/').at(-1))).toEqual(['page.html', 'session.html']);
});
