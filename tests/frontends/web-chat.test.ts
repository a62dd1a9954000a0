import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { CHROMIUM, launchChromium } from '../support/chromium.js';
import { png } from '../support/images.js';
import { lacking } from '../support/needs.js';
import { call, calling, delta, opening, status } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { say, served, shows } from '../support/web.js';

const browserHome = mkdtempSync(join(tmpdir(), 'verbatim-'));
let browser;
afterAll(async () => {
  await browser?.close();
  rmSync(browserHome, { recursive: true, force: true });
});

/** Serves the rig, and opens a page in the browser that these tests share. A script error fails the test. */
async function openChat(test, it, flags = [], path = '/', device = { viewport: { width: 1360, height: 850 } }) {
  if (!CHROMIUM) lacking(test, 'Chromium is not on the PATH, and CHROMIUM does not name it.');
  browser ??= await launchChromium(browserHome);
  const server = await served(it, [...it.flags, ...flags]);
  const permissions = ['clipboard-read', 'clipboard-write', 'notifications'];
  const context = await browser.newContext({ ...device, permissions });
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  await page.goto(`${server.url.origin}${path}${server.url.search}`);
  const click = (name, role = 'button') => page.getByRole(role, { name, exact: true }).click();
  return { page, server, click, log: page.getByRole('log'), box: page.getByLabel('Message', { exact: true }) };
}

const holds = (box, text) => expect.poll(() => box.inputValue()).toBe(text);
const read = (it, name) => readFileSync(join(it.cwd, name), 'utf8');
const lastRequest = (it) => it.model.received.at(-1).body.toString();
const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;

/** The rows of a diff as they are drawn: the old number, the new number and the line. */
const rowsOf = (diff) =>
  diff.locator('.numbered > span').evaluateAll((rows) =>
    rows.map((row) => {
      const number = (side) => getComputedStyle(row, side).content.replaceAll('"', '') || '_';
      return `${number('::before')} ${number('::after')} ${row.textContent}`;
    }),
  );

const isOnScreen = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    const frame = element.closest('.scroll').getBoundingClientRect();
    return top >= frame.top - 1 && bottom <= frame.bottom + 1;
  });

test('an edit shows its true diff before and after approval, and the pane beside the chat undoes it', async (test) => {
  const script = [
    calling('read', { path: 'config.yml' }),
    calling('write', { path: 'config.yml', content: 'a: 1\nc: 3\n' }),
    calling('write', { path: 'config.yml', content: '' }),
    calling('read', { path: 'x.js' }),
    calling('edit', { path: 'x.js', old_text: 'var', new_text: 'let', replace_all: true }),
    calling('bash', { command: 'touch made' }),
  ];
  const it = await rig(script, { 'config.yml': 'a: 1\nb: 2\nc: 3\n', 'x.js': 'var a;\nvar b;\nvar c;\n' });
  const { page, log, click, box } = await openChat(test, it, ['--ask', 'write']);
  const approval = page.getByLabel('Approval');
  const shortened = ['1 1   a: 1', '2 _ - b: 2', '3 2   c: 3'];
  await say(page, 'Go.');
  await expect.poll(() => rowsOf(approval)).toEqual(shortened);
  await approval.locator('.primary:enabled').waitFor();
  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('Enter');
  await expect.poll(() => rowsOf(approval)).toEqual(['1 _ - a: 1', '2 _ - c: 3']);
  await expect.poll(() => rowsOf(log.locator('.card'))).toEqual(shortened);
  await page.getByLabel('Why you refuse').fill('We need those keys');
  await page.keyboard.press('Enter');
  await shows(log, /Done\./);
  expect(resultsIn(it.messages())[2]).toContain('We need those keys');
  await shows(log.locator('.card', { hasText: 'x.js' }).locator('.added'), '+ let a;\n+ let b;\n+ let c;');

  await say(page, '/changes');
  const pane = page.getByRole('complementary', { name: 'Review' });
  await shows(pane, /3 files changed.*config\.yml.*- b: 2.*made.*x\.js/s);
  expect((await pane.boundingBox()).x).toBeGreaterThan((await box.boundingBox()).x + 300);
  await click('Undo a turn');
  await pane.getByRole('radio', { name: /^Files only/ }).check();
  const isCut = (name) => name.scrollWidth > name.clientWidth;
  expect(await pane.getByText('Conversation only').evaluate(isCut)).toBe(false);
  await click('Go back');
  await shows(pane, /No file has changed/);
  expect([read(it, 'config.yml'), existsSync(join(it.cwd, 'made'))]).toEqual(['a: 1\nb: 2\nc: 3\n', false]);
  await page.keyboard.press('Escape');
  await page.keyboard.type('Thanks');
  await holds(box, 'Thanks');
  expect(await pane.count()).toBe(0);
});

test('the message box keeps the focus and the text, completes commands and paths, and sends images', async (test) => {
  const it = await rig([opening(delta({ content: 'Half an answer' }))], {
    'src/server/routes.ts': '',
    'my notes.md': '',
    '.verbatim/commands/mend.md': '---\ndescription: Mend a file\n---\nPlease mend $ARGUMENTS',
  });
  const startsServer = { command: 'touch', args: [join(it.home, 'started')] };
  plant(it.home, { 'mcp.json': JSON.stringify({ mcpServers: { startsServer } }) });
  const { page, log, click, box } = await openChat(test, it);
  const suggestions = page.getByLabel('Suggestions');
  await box.pressSequentially('/me');
  await shows(suggestions, /\/mend\s+Mend a file/);
  await page.keyboard.press('Tab');
  await page.keyboard.type('@srvrt');
  await shows(suggestions, /^src\/server\/routes\.ts\s*$/);
  await page.keyboard.press('Enter');
  await holds(box, '/mend @src/server/routes.ts ');
  expect(existsSync(join(it.home, 'started'))).toBe(false);
  rmSync(join(it.home, 'mcp.json'));
  await click('Start');
  await page.keyboard.type('no new session', { delay: 20 });
  await shows(log, /Half an answer/);
  await holds(box, 'no new session');
  expect(lastRequest(it)).toContain('Please mend @src/server/routes.ts');

  await click('Steer');
  await page.keyboard.type('next');
  await shows(log.locator('.waiting'), /no new session/);
  await click('Edit');
  await holds(box, 'no new session\nnext');
  await say(page, 'Never mind');
  await click('Withdraw');
  await expect.poll(() => log.locator('.waiting').count()).toBe(0);
  await click('Stop');
  await shows(log, /Half an answer\s+stopped here/);
  await page.getByRole('heading', { level: 1 }).evaluate(() => document.activeElement.blur());
  await page.keyboard.type('now @my');
  await shows(suggestions, /my notes\.md/);
  await page.keyboard.press('Tab');
  await holds(box, 'now @"my notes.md" ');

  const bring = (how, name, type, bytes) =>
    box.evaluate(
      (field, { how, name, type, bytes }) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type }));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        field.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init));
      },
      { how, name, type, bytes: [...bytes] },
    );
  await bring('drop', 'a.pdf', 'application/pdf', []);
  await shows(page.getByRole('alert'), /a\.pdf is no PNG/);
  await bring(
    'paste',
    'pasted.png',
    'image/png',
    png(8, 8, () => 200),
  );
  await bring('drop', 'broken.png', 'image/png', [1, 2, 3]);
  await bring('drop', 'no ending', '', png(9, 9));
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'picked.png', mimeType: 'image/png', buffer: png(7, 7) });
  const thumbnail = page.getByRole('img', { name: 'pasted.png' });
  await expect
    .poll(() => thumbnail.evaluate((canvas) => canvas.getContext('2d').getImageData(64, 64, 1, 1).data[0]))
    .toBe(200);
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), /Attachment 2/);
  await holds(box, 'now @"my notes.md" ');
  await click('Remove broken.png');

  // The message arrives, and its reply is lost.
  await page.route('**/input', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  const repeated = page.waitForResponse('**/input');
  await page.keyboard.press('Enter');
  await repeated;
  await shows(log, /Half an answer\s+stopped here.*my notes.*Done\./s);
  await expect
    .poll(() => log.locator('img').evaluateAll((all) => all.map((one) => one.naturalWidth)))
    .toEqual([8, 9, 7]);
  expect([await box.inputValue(), await page.getByRole('alert').count()]).toEqual(['', 0]);
  expect(lastRequest(it)).toContain('Half an answer');
  expect(lastRequest(it)).not.toMatch(/Never mind|no new session/);
  expect(lastRequest(it).match(/data:image\/png/g)).toHaveLength(3);
  expect((await it.events('inbox/added')).filter(({ data }) => data.content.length > 1)).toHaveLength(1);
  await it.expectRebuilt();
});

test('a slip of a command costs no request, and an @ in a command of your own is no path', async (test) => {
  const it = await rig([], { 'types/node.ts': '' });
  const { page, log, box, server } = await openChat(test, it);
  await say(page, '/claer');
  await shows(page.getByRole('alert'), /There is no command \/claer\./);
  await holds(box, '/claer');
  expect(await server.json('/sessions')).toEqual([]);

  await say(page, ' /claer');
  await shows(log, /Done\./);
  await say(page, '/hlep');
  await shows(page.getByRole('alert'), /There is no command \/hlep\./);
  expect(it.model.received).toHaveLength(1);

  await box.fill('echo @types/node');
  await shows(page.getByLabel('Suggestions'), /types\/node\.ts/);
  await say(page, '!echo @types/node');
  await shows(log.locator('.output'), /^@types\/node\n?$/);
});

test('a queued message comes back for editing with its image', async (test) => {
  const it = await rig([opening(delta({ content: 'So far' }))]);
  const { page, log, click, box } = await openChat(test, it);
  await say(page, 'Go.');
  await shows(log, /So far/);
  await page.locator('input[type=file]').setInputFiles({ name: 'a.png', mimeType: 'image/png', buffer: png(7, 7) });
  await say(page, 'See this');
  await click('Edit');
  await holds(box, 'See this');
  await page.getByLabel('Attached images').getByRole('img').waitFor();

  await click('Stop');
  await shows(log, /stopped here/);
  await say(page, 'See that');
  await shows(log, /Done\./);
  expect(lastRequest(it)).toContain(png(7, 7).toString('base64'));
});

test("output streams in colour and unfolds whole, and the user's own commands reach the model", async (test) => {
  const coloured = String.raw`printf '10%%\r99%%\n\033[31mred alert\033[0m\n'; ${waitFor('go')}; seq 20000`;
  const it = await rig([calling('bash', { command: coloured }), calling('bash', { command: 'echo begun; sleep 60' })]);
  const { page, log, click, server } = await openChat(test, it);
  await say(page, 'Go.');
  await shows(log.locator('.output'), /^99%\nred alert\n?$/);
  const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).color);
  expect(await colourOf(log.locator('.output span'))).toBe('rgb(197, 47, 53)');
  plant(it.cwd, { go: '' });
  await shows(log.locator('.output'), /^begun/);
  await page.keyboard.press('Escape');
  await shows(log.getByRole('button', { name: /^cancelled bash/ }), /stopped$/);

  await log.getByRole('button', { name: /^completed bash/ }).click();
  const output = log.locator('.output').first();
  await shows(output, /19999\n20000/);
  expect(await output.innerText()).not.toContain('\n10000\n');
  await click('Show the whole output');
  await shows(output, /^99%\nred alert\n1\n.*\n10000\n/s);

  await say(page, '!echo $((6 * 7)); exit 3');
  await shows(log.locator('.own-command'), /exit code 3\s+42/);
  expect(it.model.received).toHaveLength(2);
  await say(page, 'Why?');
  await shows(log, /Done\./);
  expect(JSON.stringify(it.messages().slice(-2))).toContain('42');

  await server.json('/sessions/last/input', { text: '!touch from-a-script' });
  await expect.poll(() => it.messages().at(-1).content).toBe('!touch from-a-script');
  expect(existsSync(join(it.cwd, 'from-a-script'))).toBe(false);
});

test('a question is answered in the box, a plan is approved, and a rule is saved', async (test) => {
  const script = [
    calling('ask_user', { question: 'Which colour?' }),
    { text: 'The plan:\n\n```js\nconst colour = "teal";\n```' },
    calling('bash', { command: 'touch painted' }),
  ];
  const it = await rig(script);
  const { page, log, click } = await openChat(test, it, ['--plan', '--ask', 'bash']);
  await say(page, 'Paint.');
  await shows(page.getByLabel('Question'), /Which colour\?/);
  await shows(page.locator('.about'), /waiting for you/);
  await say(page, 'Teal');
  await shows(log, /Paint\.\s+Which colour\?\s+Teal\s+The plan:/);
  await shows(log.locator('.note'), /overflows\. Set "contextWindow" for the model under "models" in config\.yaml\./);
  expect(resultsIn(it.messages())).toEqual(['The user answers: Teal']);
  expect(await log.locator('.code-green').innerText()).toBe('"teal"');
  await click('Copy');
  await shows(log.locator('.code-block button'), 'Copied');
  expect(await page.evaluate('navigator.clipboard.readText()')).toBe('const colour = "teal";');

  await click('Approve the plan and go on');
  await shows(page.getByLabel('Approval'), /saves this rule.*bash\(touch painted\)/);
  await click('Always allow');
  await shows(log, /Done\./);
  expect(existsSync(join(it.cwd, 'painted'))).toBe(true);
  expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toContain('touch painted');
  expect(await page.getByLabel('Plan', { exact: true }).count()).toBe(0);
});

test('jobs, children and the todo list show while they last, and reports read as text', async (test) => {
  const items = [
    { text: 'Look', status: 'done' },
    { text: 'Mend', status: 'doing' },
  ];
  const parentMoves = [
    { calls: [call('todo', { items }), call('bash', { command: 'sleep 60', background: true })] },
    calling('delegate', { task: 'First task' }),
    calling('delegate', { task: 'Second task', background: true }),
  ];
  const it = await rig(({ messages }) => {
    const task = messages
      .find(({ role, content }) => role === 'user' && /^\w+ task$/m.test(content))
      ?.content.match(/(\w+) task/)[1];
    if (!task || messages.some(({ content }) => content === 'Go.')) return parentMoves.shift() ?? { text: 'Done.' };
    return resultsIn(messages).length
      ? { text: `**${task}** is solved.` }
      : calling('bash', { command: waitFor(task) });
  });
  const { page, log, click } = await openChat(test, it);
  await say(page, 'Go.');
  await shows(log.locator('.card .child'), /First task\s+bash until/);
  plant(it.cwd, { First: '' });
  await shows(log, /From agent \w+ · completed\s+First is solved\..*Done\./s);

  const work = page.locator('.work');
  await shows(work, '1 job · 1 agent · 1 of 2 done · Mend');
  await shows(page.locator('.about'), /working/);
  expect(await log.innerText()).not.toContain('"items"');
  await shows(log.locator('.todo'), /☑\s*Look\s*▸\s*Mend/);
  await work.locator('summary').click();
  await shows(work, /sleep 60.*Second task\s+bash until.*Look.*Mend/s);
  await work.getByRole('button', { name: /Stop job/ }).click();
  await shows(work, /^1 agent/);
  plant(it.cwd, { Second: '' });
  await shows(log.locator('.report strong'), /^First\nSecond$/);
  expect(await log.innerText()).not.toMatch(/<\/?(agent|context)/);
  await log.locator('.report a').last().click();
  await shows(page.getByRole('heading', { level: 1 }), 'Second task');
  await click('parent', 'link');
});

test('after a restart an open approval can be answered, and a dead command does not seem to run', async (test) => {
  const script = [
    calling('bash', { command: `touch begun; ${waitFor('end')}` }),
    {},
    calling('write', { path: 'late', content: 'yes' }),
  ];
  const it = await rig(script);
  onTestFinished(() => plant(it.cwd, { end: '' }));
  const killed = it.start(['run', ...it.flags, '--ask', 'write', 'Go.']);
  await expect.poll(() => existsSync(join(it.cwd, 'begun'))).toBe(true);
  killed.child.kill('SIGKILL');
  await killed.done;

  const { page, log, click, server } = await openChat(test, it, [], '/s/last');
  await shows(log.getByRole('button', { name: /^interrupted bash/ }), /cut off/);
  expect(await log.locator('.dot.running').count()).toBe(0);
  await say(page, 'Go on.');
  await shows(page.getByLabel('Approval'), /late/);
  server.child.kill('SIGKILL');
  await server.done;

  const { url } = await served(it);
  await page.goto(`${url.origin}/s/last${url.search}`);
  await shows(page.getByLabel('Approval'), /only the new text.*\+ yes.*compare with the file/s);
  await click('Allow once');
  await shows(log, /Done\./);
  expect(read(it, 'late')).toBe('yes');
  expect(await log.textContent()).not.toContain('<context');
});

test('a failure says what happened and can be retried, and does not outlast a success', async (test) => {
  const gateway = (response) =>
    response
      .writeHead(502, { 'content-type': 'text/html', 'x-should-retry': 'false' })
      .end('<!DOCTYPE html><html><head><title>502 Bad Gateway</title></head><body><hr>nginx</body></html>');
  const script = [
    status(401, { message: 'Wrong key' }),
    gateway,
    status(429, { message: 'Slow down' }, { 'retry-after': '0' }),
  ];
  const it = await rig(script);
  const { page, log, click } = await openChat(test, it);
  const failure = log.locator('.failure');
  await say(page, 'Go.');
  await shows(failure, /answered 401: Wrong key\. Enter the provider’s key in Settings\./);
  expect(await failure.getByRole('link', { name: 'Open Settings' }).getAttribute('href')).toBe('/settings');
  await click('Retry');
  await shows(failure, /answered 502: a web page titled "502 Bad Gateway"\./);
  await click('Retry');
  await shows(log, /answered 429: Slow down\. Trying again.*Done\./s);
  expect(await log.innerText()).not.toContain('<');

  await say(page, '/model nowhere/x');
  await shows(page.getByRole('alert'), /nowhere/);
  await say(page, '/model compatible/other');
  await shows(log, /The model is now compatible\/other\./);
  await say(page, '/compact');
  await shows(log, /The history is too short to compact\./);
  await shows(page.locator('.about'), /completed/);
  expect(await page.locator('.problem').count()).toBe(0);

  await page.route('**/api/sessions', (route) => {
    const isStart = route.request().method() === 'POST';
    return route.continue(
      isStart ? { postData: { ...route.request().postDataJSON(), cwd: join(it.cwd, 'gone') } } : {},
    );
  });
  await say(page, '/new');
  await page.getByRole('button', { name: 'Start' }).waitFor();
  await say(page, 'Elsewhere.');
  await shows(page.getByRole('alert'), /gone is not a folder that can be opened\. Pick another workspace\.$/);
});

test('the chat keeps its place among earlier messages, and an approval never waits out of sight', async (test) => {
  const later = [
    calling('bash', { command: waitFor('go') }),
    { text: 'Long.\n\n'.repeat(40), ...calling('write', { path: 'a', content: '' }) },
  ];
  const it = await rig((_, n) => {
    if (n < 80) return { text: `Step ${n}.`, ...calling('todo', { items: [] }) };
    return (n > 80 && later[n - 81]) || { text: 'Done.' };
  });
  await it.run('Go.', { loopNote: 1000, loopLimit: 1000, ask: ['write'] });
  const { page, log, click } = await openChat(test, it, [], '/s/last');
  const more = page.getByRole('button', { name: 'Show earlier messages' });
  await more.scrollIntoViewIfNeeded();
  const first = log.getByText(await log.locator('.markdown').first().innerText(), { exact: true });
  const { y } = await first.boundingBox();
  await more.click();
  await shows(log, /Step 0\./);
  expect(Math.abs((await first.boundingBox()).y - y)).toBeLessThan(2);
  await click('↓ Jump to the end');
  await expect.poll(() => isOnScreen(log.getByText('Done.'))).toBe(true);

  await say(page, 'More.');
  await log.getByRole('button', { name: /^running bash/ }).click();
  plant(it.cwd, { go: '' });
  await expect.poll(() => isOnScreen(page.getByLabel('Approval'))).toBe(true);
  await log.getByText('Step 70.').scrollIntoViewIfNeeded();
  await click('↓ The agent waits for you');
  await expect.poll(() => isOnScreen(page.getByLabel('Approval'))).toBe(true);
});

test('a user who looks elsewhere is notified of an approval, and of the end of a long turn', async (test) => {
  const it = await rig([calling('bash', { command: waitFor('go') }), calling('write', { path: 'a', content: '' })]);
  const { page, click, server } = await openChat(test, it, ['--ask', 'write']);
  await say(page, 'Go.');
  await page.evaluate(() => {
    window.notified = [];
    window.Notification = class extends Notification {
      constructor(title, options) {
        super(title, options);
        window.notified.push(`${title} ${options.body}`);
      }
    };
  });
  await click('Notify me');
  await click('Settings', 'link');
  plant(it.cwd, { go: '' });
  await expect.poll(() => page.evaluate('notified')).toEqual(['Go. The agent waits for you.']);

  await page.evaluate(() => {
    const { now } = Date;
    Date.now = () => now() + 60_000;
  });
  const other = await page.context().newPage();
  await other.goto(`${server.url.origin}/s/last`);
  await other.getByRole('button', { name: 'Allow once' }).click();
  await expect.poll(() => page.evaluate('notified.at(-1)')).toBe('Go. The agent has finished.');
});

test('a session that another process has left waiting is marked, and can be answered or stopped', async (test) => {
  const it = await rig([calling('write', { path: 'a', content: 'a' }), calling('write', { path: 'b', content: 'b' })]);
  const leaveWaiting = () => it.run('Go.', { ask: ['write'], waitForApproval: true });
  const [first, second] = [await leaveWaiting(), await leaveWaiting()];

  const { page, log, click, server } = await openChat(test, it, [], `/s/${first.session}`);
  await expect.poll(() => page.getByText('Waits for you').count()).toBe(2);
  await shows(page.getByLabel('Approval'), /write a/);
  await click('Allow once');
  await shows(log, /Done\./);

  await page.goto(`${server.url.origin}/s/${second.session}`);
  await shows(page.getByLabel('Approval'), /write b/);
  await click('Stop');
  await expect.poll(() => page.getByLabel('Approval').count()).toBe(0);
  expect(['a', 'b'].map((name) => existsSync(join(it.cwd, name)))).toEqual([true, false]);
});

test('an approval that was left open can be compared with the file', async (test) => {
  const script = [calling('read', { path: 'a' }), calling('write', { path: 'a', content: 'kept\n' })];
  const it = await rig(script, { a: 'kept\nlost\n' });
  const first = await served(it, [...it.flags, '--ask', 'write']);
  await first.json('/sessions', { prompt: 'Go.' });
  await expect.poll(() => first.json('/asks')).toHaveLength(1);
  first.child.kill('SIGKILL');
  await first.done;

  const { page, click } = await openChat(test, it, [], '/s/last');
  await click('Resume, and compare with the file');
  await expect.poll(() => rowsOf(page.getByLabel('Approval'))).toEqual(['1 1   kept', '2 _ - lost']);
});

test('on a phone, Enter starts a line, a photo is sent, and nothing brings up the keyboard unasked', async (test) => {
  const it = await rig([calling('write', { path: 'a', content: `${'wide '.repeat(40)}\n` })]);
  const phone = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
  const { page, log, click, box } = await openChat(test, it, ['--ask', 'write'], '/', phone);
  await box.tap();
  await page.keyboard.type('One\nTwo');
  const photo = { name: 'large.png', mimeType: 'image/png', buffer: png(3000, 3000) };
  await page.locator('input[type=file]').setInputFiles(photo);
  await click('Start');
  await click('Allow once');
  await shows(log, /Done\./);
  await shows(log.locator('.input'), /^One\nTwo$/);
  expect(lastRequest(it)).toContain('shown scaled to 2000×2000');
  expect(await page.evaluate('document.activeElement.id')).not.toBe('prompt');
  expect(await page.locator('.chat .scroll').evaluate((part) => part.scrollWidth)).toBeLessThanOrEqual(390);

  expect(await page.getByLabel('Sandbox').isVisible()).toBe(false);
  await click('compatible/scripted');
  expect(await page.getByLabel('Sandbox').isVisible()).toBe(true);
  await click('Review');
  await shows(page.getByRole('complementary', { name: 'Review' }), /1 file changed/);
  await click('Close the review');
  await box.waitFor();
});
