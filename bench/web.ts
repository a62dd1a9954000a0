// Opens a short and a long session in real Chromium, each time on a server that has just started.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { CHROMIUM, launchChromium } from '../tests/support/chromium.js';
import { BIN, check, emptyHome, median, skip } from './harness.js';
import { checkTotals, FIRST_CALL, LAST_REPLY, type StoredSession, storedSession } from './long-session.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);

if (!CHROMIUM) skip('This benchmark needs Chromium, on the PATH or in CHROMIUM.');

/** Starts a server in a home, and opens the session's page. */
async function openPage({ id }: StoredSession, home: string) {
  const env = { HOME: home, PATH: process.env.PATH };
  const server = spawn(process.execPath, [BIN, 'web', '--port', '0', '--no-open'], { cwd: home, env });
  const url = new URL((await once(createInterface({ input: server.stdout }), 'line'))[0]);
  const page = await browser.newPage({ bypassCSP: true });
  await page.goto(`${url.origin}/s/${id}${url.search}`, { waitUntil: 'commit' });

  /** The time since the page was asked for, at the first frame in which an element has the text. */
  async function shown(selector: string, text: string): Promise<number> {
    const test = `document.querySelector('${selector}')?.textContent.includes('${text}') && performance.now()`;
    return Number(await (await page.waitForFunction(test, null, { timeout: 120_000 })).jsonValue());
  }

  return {
    page,
    shown,
    totals: (requests: number) => shown('header dd', requests.toLocaleString('en')),
    search: (text: string) =>
      page.goto(`${url.origin}/s/${id}/search?text=${encodeURIComponent(text)}`, { waitUntil: 'commit' }),
    async close() {
      await page.close();
      server.kill();
      await once(server, 'close');
    },
  };
}

type App = Awaited<ReturnType<typeof openPage>>;

/** The time from the model's answer to the header that counts it. */
async function timeTotalsOfTurn(session: StoredSession, app: App): Promise<number> {
  const answered = session.answerNext(LAST_REPLY);
  await app.page.getByLabel('Message').fill('Again.');
  await app.page.keyboard.press('Enter');
  const { at } = await answered;
  await app.totals(session.requests + 1);
  return performance.now() - at;
}

async function measure(session: StoredSession) {
  const first = await openPage(session, session.afterTurn());
  const openedAfterTurn = await first.totals(session.requests);
  await first.close();

  const app = await openPage(session, session.atRest());
  const open = await app.shown('[role=log]', LAST_REPLY);
  const openedAtRest = await app.totals(session.requests);
  const afterAnswer = await timeTotalsOfTurn(session, app);
  await app.search(FIRST_CALL);
  const search = await app.shown('.piece', 'in answer to request 1');
  await app.close();
  return { open, openedAtRest, openedAfterTurn, afterAnswer, search };
}

const short = await storedSession(100);
const long = await storedSession(10_000);
const browser = await launchChromium(join(emptyHome(), 'browser'));
const rounds = [];
for (let round = 0; round < ROUNDS; round++) rounds.push({ short: await measure(short), long: await measure(long) });
await browser.close();

const few = median(rounds.map(({ short }) => short.open));
const many = median(rounds.map(({ long }) => long.open));
check(many / few < 2, `the page: ${many} ms for 10,000 steps, and ${few} ms for 100: ${(many / few).toFixed(2)}`);
checkTotals(rounds);
const searches = `${median(rounds.map(({ long }) => long.search))} ms, and ${median(rounds.map(({ short }) => short.search))} ms`;
console.log(`       a search for the first call: ${searches}`);
