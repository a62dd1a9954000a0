import { expect, test } from 'vitest';
import { onPty } from '../support/pty.js';
import { rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { browse, say, served, shows } from '../support/web.js';

const FILES = {
  '.claude/commands/git/sync.md':
    '---\ndescription: <b>Pull</b> first\nargument-hint: [branch]\n---\nSync $1: !`echo clean`',
};

test('the terminal UI lists a command, asks about its shell, and shows what was typed', async () => {
  const it = await rig([], FILES);
  const ui = onPty(it, [...it.flags, '--trust-project', '--ask', 'bash']);
  await ui.ready();
  await ui.send('/help', /\/git:sync \[branch\] +<b>Pull<\/b> first/);
  await ui.send('/git:sync main', /❯ \/git:sync main.*echo clean/s);
  await expect.poll(() => it.events('approval/requested')).toHaveLength(1);
  await ui.shows(/\by\b/);
  await ui.send('y', /Done\./);
  expect(it.messages().at(-1).content).toBe('Sync main: clean');
  await ui.send('/tmp is full', /\/tmp is full\n+ {2}Done\./);
});

test('the web app runs a command as a first message, and completes one in the chat', async (test) => {
  const it = await rig();
  plant(it.home, FILES);
  const page = await browse(test, (await served(it)).url);
  await say(page, '/git:sync main');
  await shows(page.getByRole('log'), /\/git:sync main.*echo clean.*Done\./s);
  expect(it.messages().at(-1).content).toBe('Sync main: clean');

  await page.getByLabel('Message').pressSequentially('/g');
  await shows(page.getByLabel('Suggestions'), '/git:sync [branch] <b>Pull</b> first');
  await page.keyboard.press('Tab');
  await page.keyboard.type('next\n');
  await expect.poll(() => it.messages().at(-1).content).toBe('Sync next: clean');
});
