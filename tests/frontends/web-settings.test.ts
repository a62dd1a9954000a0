import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { status } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { openApp, say, shows } from '../support/web.js';

const WRONG_KEY = 'sk-wrong-0123456789abcdef';
const RIGHT_KEY = 'sk-right-0123456789abcdef';

const keysSentTo = ({ model }) => model.received.map(({ headers }) => headers.authorization);
const fieldValue = (page, label) => expect.poll(() => page.getByLabel(label, { exact: true }).inputValue());

async function openProvider(page, name) {
  const form = page.locator('details', { has: page.locator('summary b').getByText(name, { exact: true }) });
  await form.locator('summary').click();
  return form;
}

async function pickModel(page, model) {
  await page.getByLabel('Model', { exact: true }).fill(model);
  await page.keyboard.press('Enter');
}

test('an open session sends the key and uses the address that the settings have now', async (test) => {
  const it = await rig([status(401), { text: 'Welcome.' }]);
  const other = await rig([{ text: 'Moved.' }]);
  plant(it.home, {
    'config.yaml': `providers: { deepseek: { baseUrl: "${it.model.baseUrl}" } }`,
    'keys.json': JSON.stringify({ deepseek: WRONG_KEY }),
  });
  const { page, log, click } = await openApp(test, it, '/', []);
  await say(page, 'One.');
  await shows(log, /401.*check the key that was stored for deepseek/);
  expect(await log.innerText()).not.toContain('DEEPSEEK_API_KEY');

  await log.getByRole('link', { name: /Settings/ }).click();
  const form = await openProvider(page, 'deepseek');
  await form.getByLabel('Key').fill(RIGHT_KEY);
  await page.keyboard.press('Enter');
  await shows(form, /Saved/);
  await page.goBack();
  await say(page, 'Two.');
  await shows(log, /Welcome\./);

  await click('Settings', 'link');
  await openProvider(page, 'deepseek');
  await click('Remove the key');
  await shows(form, /No key/);
  await form.getByLabel('Base URL').fill(other.model.baseUrl);
  await page.keyboard.press('Enter');
  await shows(form, /Saved/);
  await page.goBack();
  await say(page, 'Three.');
  await shows(log, /Three\..*deepseek needs a key\. Enter the provider’s key in Settings\./s);

  await log
    .getByRole('link', { name: /Settings/ })
    .last()
    .click();
  await openProvider(page, 'deepseek');
  await form.getByLabel('Key').fill('sk-third-0123456789abcdef');
  await page.keyboard.press('Enter');
  await shows(form, /Key stored/);
  await page.goBack();
  await say(page, 'Four.');
  await shows(log, /Moved\./);
  expect(keysSentTo(it)).toEqual([`Bearer ${WRONG_KEY}`, `Bearer ${RIGHT_KEY}`]);
  expect(keysSentTo(other)).toEqual(['Bearer sk-third-0123456789abcdef']);
});

/** Two providers at one server, which stands for their ordinary addresses, and a gateway for `--base-url`. */
async function withGateway() {
  const it = await rig(() => ({ text: 'From the vendor.' }));
  const gateway = await rig(() => ({ text: 'From the gateway.' }));
  const provider = `{ baseUrl: "${it.model.baseUrl}" }`;
  plant(it.home, { 'config.yaml': `model: first/a\nproviders: { first: ${provider}, second: ${provider} }` });
  return { it, gateway };
}

test('the address of --base-url comes back with its provider, and the picker shows it', async (test) => {
  const { it, gateway } = await withGateway();
  const { page, log } = await openApp(test, it, '/', ['--base-url', gateway.model.baseUrl]);
  const note = page.locator('.caption', { hasText: 'Model' });
  await shows(note, gateway.model.baseUrl);
  await pickModel(page, 'second/a');
  await shows(note, /^Model$/);
  await say(page, 'One.');
  await shows(log, /One\.\s+From the vendor/);

  await pickModel(page, 'first/b');
  await shows(note, gateway.model.baseUrl);
  await say(page, 'Two.');
  await shows(log, /Two\.\s+From the gateway/);

  await page.getByRole('link', { name: 'New' }).click();
  await page.getByLabel('Workspace', { exact: true }).waitFor();
  await pickModel(page, 'first/c');
  await say(page, 'Three.');
  await shows(log, /Three\.\s+From the gateway/);
  expect(it.model.received).toHaveLength(1);
});

test("a session's own address comes back too, in the app and in the command", async (test) => {
  const { it, gateway } = await withGateway();
  await it.cli(['run', '--base-url', gateway.model.baseUrl, 'One.']);
  await it.cli(['run', '--continue', '--model', 'second/a', 'Two.']);
  expect((await it.cli(['run', '--continue', '--model', 'first/a', 'Three.'])).stdout).toMatch(/From the gateway/);

  const { page, log } = await openApp(test, it, '/s/last', []);
  const note = page.locator('.caption', { hasText: 'Model' });
  await shows(note, gateway.model.baseUrl);
  await pickModel(page, 'second/a');
  await shows(note, /^Model$/);
  await pickModel(page, 'first/a');
  await shows(note, gateway.model.baseUrl);
  await say(page, 'Four.');
  await shows(log, /Four\.\s+From the gateway/);
  expect(it.model.received).toHaveLength(1);
});

test("a pick holds for one session, and the pickers show what a project's config will run", async (test) => {
  const it = await rig([], { 'shop/.verbatim/config.yaml': 'model: own/large\npreset: minimal\n' });
  const shop = join(it.cwd, 'shop');
  plant(it.home, { 'config.yaml': `model: own/small\nproviders: { own: { baseUrl: "${it.model.baseUrl}" } }` });
  expect((await it.cli(['trust'], { cwd: shop })).code).toBe(0);
  const { page, log, click } = await openApp(test, it, '/', ['--sandbox', 'read-only']);
  await fieldValue(page, 'Model').toBe('own/small');

  await page.getByLabel('Workspace', { exact: true }).fill(join(it.cwd, 'missing'));
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), /missing is not a folder/);
  await page.getByLabel('Workspace', { exact: true }).fill(shop);
  await page.keyboard.press('Enter');
  await fieldValue(page, 'Model').toBe('own/large');
  await fieldValue(page, 'Preset').toBe('minimal');

  await page.getByLabel('Sandbox').selectOption('off');
  await say(page, 'Go.');
  await shows(log, /Done\./);
  expect(it.model.received[0].request.model).toBe('large');
  await fieldValue(page, 'Preset').toBe('minimal');
  await fieldValue(page, 'Sandbox').toBe('off');

  await click('New', 'link');
  await fieldValue(page, 'Workspace').toBe(shop);
  await fieldValue(page, 'Sandbox').toBe('read-only');
});

test('a field keeps its text on focus, Esc puts it back, and the arrow keys pick a suggestion', async (test) => {
  const it = await rig([], { 'cart/a': '', 'catalog/a': '' });
  const { page } = await openApp(test, it);
  for (const [label, value] of Object.entries({ Model: 'compatible/scripted', Workspace: it.cwd })) {
    const field = page.getByLabel(label, { exact: true });
    await field.click();
    expect(await field.inputValue()).toBe(value);
    await page.keyboard.type('half');
    await page.keyboard.press('Escape');
    await page.keyboard.press('Tab');
    expect(await field.inputValue()).toBe(value);
  }

  await page.getByLabel('Workspace', { exact: true }).fill(join(it.cwd, 'ca'));
  await shows(page.getByRole('listbox'), /cart\n.*catalog$/);
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.reload();
  await fieldValue(page, 'Workspace').toBe(join(it.cwd, 'catalog'));
});

test('a provider is removed with its key, and gets no further request', async (test) => {
  const it = await rig();
  plant(it.home, {
    'config.yaml': `# Mine.\nmaxOutputTokens: 900\nmodel: own/small\nproviders: { own: { baseUrl: "${it.model.baseUrl}" } }`,
    'keys.json': JSON.stringify({ own: RIGHT_KEY }),
  });
  const { page, log, click } = await openApp(test, it, '/', []);
  await say(page, 'One.');
  await shows(log, /Done\./);

  await click('Settings', 'link');
  expect(await (await openProvider(page, 'deepseek')).innerText()).not.toContain('Remove the provider');
  const form = await openProvider(page, 'own');
  await click('Remove the provider…');
  await click('Remove');
  await form.waitFor({ state: 'detached' });
  expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toMatch(/^# Mine\.\nmaxOutputTokens: 900\n(?!.*own)/s);
  expect(JSON.parse(readFileSync(join(it.home, 'keys.json'), 'utf8'))).toEqual({});

  await page.goBack();
  await say(page, 'Two.');
  await shows(page.getByRole('alert'), /There is no model provider "own"/);
  expect(it.model.received).toHaveLength(1);
});
