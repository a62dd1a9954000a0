import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mcpProgram, toolNamed } from '../support/mcp.js';
import { endsWith, KEY, onPty, openUi } from '../support/pty.js';
import { calling } from '../support/responses.js';
import { ROOT, resultsIn, rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';
import { sleeper } from '../support/worlds.js';

const titles = async (it) => (await it.cli(['sessions', '--json'])).json().map(({ title }) => title);

test('/ opens a menu of commands and skills, and a file of the user’s keeps its name', async () => {
  const it = await rig([], {
    '.verbatim/skills/release/SKILL.md': '---\nname: release\ndescription: Ship it\n---\nTag the commit.',
    '.verbatim/commands/context.md': 'My own context.',
  });
  const ui = await openUi(it);
  ui.type('/');
  await ui.shows(/› \/help +\(1 of \d+\) List the commands and keys\n {2}\/changes \[path\]/);
  ui.type('LEAS');
  await ui.shows(/› \/release +Ship it\ncontext/);
  await ui.send(`${KEY.tab}now`, /❯ \/release now.*Done\.\n\n❯\n/s);
  expect(it.messages().at(-1).content).toContain('Tag the commit.');

  await ui.send('/rena', /❯ \/rename\n {2}\/rename <title> · Give this session a title/);
  await ui.send('A <b>new</b> name', /This session is now called "A <b>new<\/b> name"\./);
  expect(await titles(it)).toEqual(['A <b>new</b> name']);
  await ui.send('/context', /❯ \/context.*Done\./s);
  expect(it.messages().at(-1).content).toBe('My own context.');
});

test('/context shows how full the window is, and with what', async () => {
  const it = await rig([calling('read', { path: 'big.txt' })], { 'big.txt': 'some words\n'.repeat(1000) });
  const ui = await openUi(it, ['--context-window', '100000']);
  await ui.send('/context', /The context is empty/);
  await ui.send('Go.', endsWith('Done.'));
  await ui.send(
    '/context',
    /had [\d,]+ tokens, \d% of a window of 100,000\.\n {2}big\.txt +[\d,]+ +\d\d% +█+░+\n {2}\(tool schemas\)/,
  );
});

test('/permissions shows each rule with its origin, and changes those of the session', async () => {
  const run = calling('bash', { command: 'echo hi' });
  const it = await rig([run, { text: 'First.' }, run, { text: 'Second.' }]);
  plant(it.home, { 'config.yaml': 'permissions: { deny: [read(.env)] }' });
  const ui = await openUi(it, ['--ask', 'write']);
  await ui.send('/permissions', /Sandbox: off.*\n {2}deny +read\(\.env\) +your config\n {2}ask +write +this session/);
  await ui.send('/permissions deny bash(echo *)', /deny +bash\(echo \*\) +this session/);
  await ui.send('Go.', endsWith('First.'));
  await ui.send('/permissions remove bash(echo *)', /First\..*Sandbox: off/s);
  await ui.send('Again.', endsWith('Second.'));
  expect(resultsIn(it.messages())).toEqual([expect.stringMatching(/bash\(echo \*\)/), expect.stringMatching(/^hi/)]);

  await ui.send('/permissions remove read(.env)', /! Remove that rule in your config\./);
  await ui.send(`${KEY.ctrlC}/permissions allow bash(`, /expected a rule such as.*❯ \/permissions allow bash\(\n/s);
  await ui.send(`${KEY.ctrlC}/permissions sandbox none`, /The sandbox is one of read-only, workspace-write, off\./);
  await ui.send(`${KEY.ctrlC}/permissions remove grep`, /This session has no rule grep\./);
  ui.type(KEY.ctrlC + KEY.shiftTab);
  await ui.shows(/· plan mode ·/);
});

test('/mcp tells a server that works from one that did not start', async () => {
  const it = await rig();
  const mcpServers = { good: mcpProgram({ tools: ['a', 'b'].map(toolNamed) }), lost: { command: 'no-such-server' } };
  plant(it.home, { 'mcp.json': JSON.stringify({ mcpServers }) });
  const ui = await openUi(it);
  await ui.send('/mcp', /good +enabled.*2 tools in this session\nlost +enabled.*No tools in this session/s);
});

test('/jobs lists a job, shows what it has written, and stops it', async () => {
  const { sleep, expectRunning } = sleeper();
  const command = `until [ -e go ]; do sleep 0.05; done; echo listening on $((40 + 2)); ${sleep}`;
  const it = await rig([calling('bash', { command, background: true })]);
  const ui = await openUi(it);
  await ui.send('/jobs', /There are no jobs/);
  await ui.send('Serve.', /Done\./);
  plant(it.cwd, { go: '' });
  await expectRunning(1);

  await ui.send('/jobs', /Jobs\n {2}job-\S+ +running +until/);
  await ui.send(`/jobs output ${/job-[\w-]+/.exec(ui.text())[0]}`, /\n {2}listening on 42\n/);
  await ui.send('/jobs stop', /Stop which job\?/);
  await ui.send('', /Stopped job-/);
  await expectRunning(0);
});

test('/clear starts afresh with the same settings, and /resume goes back', async () => {
  const it = await rig([{ text: 'About apples.' }]);
  const ui = await openUi(it);
  await ui.send('/model compatible/other', /· compatible\/other$/);
  await ui.send('/permissions deny grep', /deny +grep/);
  await ui.send('Apples?', endsWith('About apples.'));

  // The message is typed before the next session is open.
  await ui.send(`/clear${KEY.enter}Pears?`, endsWith('Done.'));
  expect(ui.screen()).toMatch(/^\s*\/resume \w+ goes back to the last conversation.*❯ Pears\?/s);
  await ui.send('/permissions', /Done\..*deny +grep/s);
  const { request } = it.model.received.at(-1);
  expect([request.model, /Apples/.test(JSON.stringify(request))]).toEqual(['other', false]);
  await ui.send(/\/resume \w+/.exec(ui.screen())[0], /Pears\?.*About apples\./s);
});

test('/clear keeps the trust that was given for the run', async () => {
  const it = await rig([], { '.verbatim/config.yaml': 'permissions: { deny: [glob] }' });
  const ui = await openUi(it, ['--trust-project']);
  await ui.send('Go.', endsWith('Done.'));
  await ui.send('/clear', /goes back to the last conversation.*lists commands/s);
  await ui.send('/permissions', /deny +glob +your config/);
  expect(ui.screen()).not.toContain('trust');
});

test('the picker starts with this workspace, and searches titles and conversations', async () => {
  const it = await rig([{ text: 'They are red.' }, { text: 'They ripen in October.' }]);
  await it.run('Apples?');
  await it.run('Pears?', { cwd: scratch() });
  const ui = onPty(it, ['--resume']);
  await ui.shows(/› Apples\? +just now · completed · here\n {2}Pears\? +just now · completed · \//);
  ui.type('pea');
  await ui.shows(/❯ pea\n› Pears\?/);
  await ui.send(`${KEY.ctrlU}plums`, /None holds "plums"/);
  await ui.send('october', /These hold "october"\.\n❯\n› Pears\? +just now · "They ripen in October\."/);
  await ui.send('', /❯ Pears\?\n+ {2}They ripen in October\./);
});

test('a picked session of another program goes on in a fork', async () => {
  const it = await rig();
  await it.cli(['import', join(ROOT, 'fixtures/imports/pi')]);
  const ui = await openUi(it);
  await ui.send('/resume', /› .* · pi · /);
  await ui.send('', /Forked here from session/);
  await ui.send('Go on.', /Go on\.\n+ {2}Done\./);
});

test('/export writes a transcript or a log, and asks before it replaces a file', async () => {
  const it = await rig([], { 'my notes.md': 'mine' });
  const read = (name) => readFileSync(join(it.cwd, name), 'utf8');
  const ui = await openUi(it, [], { cols: 160 });
  await ui.send('Apples?', endsWith('Done.'));
  await ui.send('/export', /Wrote .*verbatim-\w+\.md/);
  expect(read(/verbatim-\w+\.md/.exec(ui.text())[0])).toMatch(/Apples\?.*Done\./s);
  await ui.send('/export log.jsonl', /Wrote .*log\.jsonl/);
  expect((await it.cli(['replay', 'log.jsonl'])).code).toBe(0);

  await ui.send('/export my notes.md', /Replace .*my notes\.md\?/);
  await ui.send('', /Nothing was written/);
  expect(read('my notes.md')).toBe('mine');
  await ui.send('/export "my notes.md"', /Replace /);
  await ui.send('yes', /Wrote .*my notes\.md/);
  expect(read('my notes.md')).toContain('Apples?');
});

test('/remove removes another session or this one, but only after a yes', async () => {
  const it = await rig();
  await it.run('Apples?');
  await it.run('Plums?');
  const ui = await openUi(it);
  await ui.send('Pears?', endsWith('Done.'));
  async function remove(search, answer, outcome) {
    await ui.send('/remove', /› Pears\? +this session/);
    await ui.send(search, /for good\?/);
    await ui.send(answer, outcome);
  }
  await remove('plu', '', /Nothing was removed/);
  await remove('app', 'yes', /Removed "Apples\?"\./);
  await remove('', 'yes', /Removed "Pears\?"\./);
  await ui.send('Figs?', /Figs\?\n+ {2}Done\./);
  expect(await titles(it)).toEqual(['Figs?', 'Plums?']);
});
