import { expect, test } from 'vitest';
import { calling } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { browse, openApp, served, shows } from '../support/web.js';

const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

const focused = (page) =>
  expect.poll(() => page.evaluate('document.activeElement.ariaLabel ?? document.activeElement.textContent'));

test('a link with an old token opens with the stored one, and locks no tab out', async (test) => {
  const it = await rig();
  const { session } = await it.run('Hello.');
  const { page, server } = await openApp(test, it);
  await shows(page.getByRole('navigation', { name: 'Sessions' }), /Hello\./);

  const second = await page.context().newPage();
  await second.goto(`${server.url.origin}/s/${session}?token=old`);
  await shows(second.getByRole('log'), /Done\./);
  await page.getByRole('link', { name: /Hello\./ }).click();
  await shows(page.getByRole('log'), /Done\./);
});

test('a shared link keeps its target, whether the printed address is pasted or opened', async (test) => {
  const it = await rig();
  const { session } = await it.run('Hello.');
  const { url } = await served(it);
  const target = `${url.origin}/s/${session}/search?text=hello`;

  const page = await browse(test, target);
  await page.getByLabel('Address or token').fill('wrong');
  await page.keyboard.press('Enter');
  await shows(page.locator('main'), /refused the last one/);
  await page.getByLabel('Address or token').fill(` ${url.href} `);
  await page.keyboard.press('Enter');
  await shows(page.locator('main'), /Found in 1 place/);
  expect(page.url()).toBe(target);

  const other = await page.context().browser().newPage();
  await other.goto(target);
  await shows(other.locator('main'), /needs its token/);
  await other.goto(url.href);
  await shows(other.locator('main'), /Found in 1 place/);
  await other.goto(url.href);
  await shows(other.locator('main'), /What should the agent do/);
});

test('Back returns to the place in a list of hits, in a request and in the chat', async (test) => {
  const it = await rig((_, n) =>
    n < 30 ? { text: `Step ${n}.`, ...calling('todo', { items: [] }) } : { text: 'Done.' },
  );
  await it.run('Go.', { loopNote: 100, loopLimit: 100 });
  const { page, server } = await openApp(test, it);
  await page.getByLabel('Message').waitFor();

  for (const [view, selector] of [
    ['/search?text=step', '.page'],
    ['/request/30', '.detail > .scroll'],
    ['', '.chat .scroll'],
  ]) {
    await page.goto(`${server.url.origin}/s/last${view}`);
    const pane = page.locator(selector);
    await shows(pane, /Step 28/);
    await pane.hover();
    await page.mouse.wheel(0, view ? 600 : -600);
    const room = () => pane.evaluate((it) => Math.min(it.scrollTop, it.scrollHeight - it.clientHeight - it.scrollTop));
    await expect.poll(room).toBeGreaterThan(300);

    await page.getByRole('link', { name: 'Settings', exact: true }).hover();
    const top = await pane.evaluate((it) => it.scrollTop);
    await page.getByRole('link', { name: 'Settings', exact: true }).click();
    await shows(page.locator('h1'), 'Settings');
    await page.goBack();
    await shows(pane, /Step 28/);
    await expect.poll(() => pane.evaluate((it) => it.scrollTop)).toBe(top);
  }
});

test('the focus survives a control that is made anew, disabled or removed', async (test) => {
  const it = await rig();
  await it.run('Hello.');
  const { page, click } = await openApp(test, it, '/s/last/event/2');
  await page.getByRole('link', { name: 'Next →' }).press('Enter');
  await shows(page.locator('.detail h2'), 'Event 3');
  await focused(page).toBe('Next →');
  await page.keyboard.press('Enter');
  await shows(page.locator('.detail h2'), 'Event 4');

  await click('Search', 'link');
  await page.getByLabel('Search this session').fill('hello');
  await page.keyboard.press('Enter');
  await shows(page.locator('main'), /Found in 1 place/);
  await focused(page).toBe('Search this session');

  await click('Settings', 'link');
  const form = page.locator('details', { hasText: 'deepseek' });
  await form.locator('summary').click();
  await form.getByLabel('Key').fill('sk-dummy-0123456789abcdef');
  await form.getByRole('button', { name: 'Save' }).press('Enter');
  await shows(form, /Key stored/);
  await focused(page).toBe('Save');
  await form.getByRole('button', { name: 'Remove the key' }).press('Enter');
  await shows(form, /No key/);
  await page.keyboard.press('Tab');
  await focused(page).toBe('Save');
});

test('no bare letter leaves a page, and the shortcuts work from a text box', async (test) => {
  const it = await rig();
  await it.run('Hello.');
  const { page } = await openApp(test, it, '/s/last/cache');
  await page.getByRole('link', { name: 'Cache and cost' }).press('n');
  await page.keyboard.press('ControlOrMeta+k');
  await focused(page).toBe('Search all sessions');
  expect(page.url()).toMatch(/\/cache$/);
  await page.keyboard.press('ArrowDown');
  await focused(page).toMatch(/^Hello\./);
  await page.keyboard.press('ControlOrMeta+Shift+o');
  await shows(page.locator('h1'), /What should the agent do/);
  await expect.poll(() => page.evaluate('document.activeElement.id')).toBe('prompt');
});

test('on a phone a tap beside the drawer only shuts it, and the controls fit a finger', async (test) => {
  const it = await rig();
  const { session } = await it.run('Hello.');
  const { url } = await served(it);
  const page = await browse(test, `${url.origin}/s/${session}${url.search}`, PHONE);
  await page.locator('.settings-toggle').tap();
  await page.getByLabel('Sandbox').waitFor();
  for (const control of await page.locator('main :is(select, input, .actions button):visible').all()) {
    expect((await control.boundingBox()).height).toBeGreaterThanOrEqual(40);
  }

  const { x, y, width } = await page.getByRole('button', { name: 'More actions' }).boundingBox();
  await page.getByRole('button', { name: 'Sessions', exact: true }).tap();
  const drawer = await page.locator('.sidebar').boundingBox();
  expect(x + width - 4).toBeGreaterThan(drawer.width);
  await page.touchscreen.tap(x + width - 4, y + 10);
  await page.locator('.sidebar').waitFor({ state: 'hidden' });
  expect(await page.getByRole('menu').count()).toBe(0);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
});

test("a session's actions stay within reach in a window of any width", async (test) => {
  const it = await rig();
  await it.run('Hello.');
  const { page } = await openApp(test, it, '/s/last');
  const menu = page.getByRole('button', { name: 'More actions' });
  for (const width of [1250, 900, 390]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(async () => (await menu.boundingBox()).x).toBeLessThan(width - 30);
  }
  await menu.click();
  await page.getByRole('menuitem', { name: 'Fork' }).click();
  await shows(page.getByRole('log'), /Forked here/);
});

test('a message box that comes late does not take the focus from the search', async (test) => {
  const it = await rig();
  const { page } = await openApp(test, it, '/plugins');
  await page.getByLabel('Preset').waitFor();
  const held = [];
  await page.route('**/api/choices', (route) => held.push(route));
  await page.getByRole('link', { name: 'New', exact: true }).click();
  await page.getByLabel('Search all sessions').click();
  await expect.poll(() => held.length).toBeGreaterThan(0);
  for (const route of held) await route.continue();
  await page.getByLabel('Message').waitFor();
  await focused(page).toBe('Search all sessions');
});
