import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { CHROMIUM, launchChromium } from './chromium.js';
import { lacking } from './needs.js';
import { BIN, startNode } from './rig.js';
import { scratch } from './scratch.js';

/** Starts `verbatim web` in a rig. `api` sends a request with the token, and a body makes that a POST. */
export async function served(rig, flags = rig.flags, env = {}) {
  const server = startNode([BIN, 'web', '--port', '0', '--no-open', ...flags], {
    cwd: rig.cwd,
    env: { ...rig.env, ...env },
  });
  const failed = server.done.then(({ stderr }) => [stderr]);
  const [line] = await Promise.race([once(createInterface({ input: server.child.stdout }), 'line'), failed]);
  const url = new URL(line);
  const token = url.searchParams.get('token');
  const api = (path, body, init = {}) =>
    fetch(new URL(`/api${path}`, url), {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      ...init,
      headers: { authorization: `Bearer ${token}`, ...init.headers },
    });
  return { ...server, url, token, api, json: async (path, body) => (await api(path, body)).json() };
}

/** Opens a page in real Chromium. A script error, or anything that the content policy has to block, fails the test. */
export async function browse(test, url, options = {}) {
  if (!CHROMIUM) lacking(test, 'Chromium is not on the PATH, and CHROMIUM does not name it.');
  const browser = await launchChromium(scratch());
  const faults = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });

  const context = await browser.newContext({ viewport: { width: 1360, height: 850 }, ...options });
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.text().includes('Content Security Policy')) faults.push(message.text());
  });
  await page.goto(String(url));
  return page;
}

/** Starts `verbatim web` in a rig, and opens a page of it with the token. */
export async function openApp(test, it, path = '/', flags = it.flags) {
  const server = await served(it, flags);
  const address = new URL(path, server.url);
  address.searchParams.set('token', server.token);
  const page = await browse(test, address);
  return {
    page,
    server,
    log: page.getByRole('log'),
    click: (name, role = 'button') => page.getByRole(role, { name, exact: true }).click(),
  };
}

/** Waits until the text of these elements matches. */
export const shows = (locator, text) =>
  expect.poll(() => locator.allInnerTexts().then((all) => all.join('\n'))).toMatch(text);

/** Sends a message from the page's message box. */
export async function say(page, text) {
  await page.getByLabel('Message').fill(text);
  await page.keyboard.press('Enter');
}
