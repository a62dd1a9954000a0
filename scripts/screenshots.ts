// Takes each view of the web app on the demo's session, wide and narrow, light and dark.
// Usage: tsx scripts/screenshots.ts <folder> [view...]. docs/trajectory.png is its trajectory-wide-light.png.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Page } from 'playwright-core';
import type { Event } from '../src/events/vocabulary.js';
import { launchChromium } from '../tests/support/chromium.js';

const [folder = '.', ...names] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), 'verbatim-'));
const bin = 'dist/cli/main.cjs';
const env = { HOME: home, PATH: process.env.PATH };
execFileSync(process.execPath, [bin, 'demo'], { env });
const server = spawn(process.execPath, [bin, 'web', '--port', '0', '--no-open', '--cwd', home], { env });
const [url] = await once(createInterface({ input: server.stdout }), 'line');

// The demo's script may change, so its events and requests are found by what they are.
const ask = (...args: string[]) =>
  JSON.parse(execFileSync(process.execPath, [bin, ...args, '--json'], { env }).toString());
const events: Event[] = ask('log', 'last');
const firstResult = events.find(({ type }) => type === 'tool/result')?.seq;
const firstBreak = ask('cache', 'last').breaks[0].request;

const VIEWS = {
  new: '/',
  settings: '/settings',
  plugins: '/plugins',
  usage: '/usage',
  missing: '/s/none',
  chat: '/s/last',
  trajectory: '/s/last/request/3',
  raw: '/s/last/request/3/raw',
  diff: `/s/last/request/${firstBreak}/diff`,
  event: `/s/last/event/${firstResult}`,
  changes: '/s/last/changes',
  experiments: '/s/last/experiments',
  context: '/s/last/context',
  cache: '/s/last/cache',
  tree: '/s/last/tree',
  search: '/s/last/search?text=sort',
};
/** The time for what a page loads once its first data is there. */
const SETTLE_MS = 1000;
const VIEWPORTS = { wide: { width: 1360, height: 800 }, narrow: { width: 400, height: 800 } };

const wantedViews = Object.entries(VIEWS).filter(([name]) => names.length === 0 || names.includes(name));

const browser = await launchChromium(home);
try {
  for (const [size, viewport] of Object.entries(VIEWPORTS)) {
    for (const colorScheme of ['light', 'dark'] as const) {
      await takeViews(await browser.newPage({ viewport, colorScheme }), `${size}-${colorScheme}`);
    }
  }
} finally {
  await browser.close();
  server.kill();
  await once(server, 'close');
  rmSync(home, { recursive: true });
}

async function takeViews(page: Page, suffix: string): Promise<void> {
  await page.goto(url);
  await page.getByLabel('Message').waitFor();
  for (const [name, path] of wantedViews) {
    await page.goto(new URL(path, url).href);
    await page.locator('.shell:not(:has(.loading))').waitFor();
    await page.waitForTimeout(SETTLE_MS);
    await page.screenshot({ path: join(folder, `${name}-${suffix}.png`) });
  }
  await page.close();
}
