import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { png } from '../support/images.js';
import { endsWith, KEY, onPty, openUi, pasted } from '../support/pty.js';
import { calling, delta, opening } from '../support/responses.js';
import { rig } from '../support/rig.js';
import { plant, scratch } from '../support/scratch.js';
import { sleeper } from '../support/worlds.js';

const LONG_TEXT = Array.from({ length: 40 }, (_, n) => `line ${n}`).join('\n');

const lastMessage = (it) => it.messages().at(-1).content;
const imagesSent = (it) =>
  it
    .messages()
    .at(-1)
    .images.map((data) => Buffer.from(data, 'base64'));

/** Waits until the prompt, which is the last thing above the status line, holds exactly this. */
const promptHolds = (ui, text) =>
  expect.poll(() => /❯ ?([^❯]*)\ncontext [^\n]*$/.exec(ui.screen())?.[1]).toBe(text.replaceAll('\n', '\n  '));

test('!command runs at once, takes no request, and the model sees it with the next message', async () => {
  const { sleep, expectRunning } = sleeper();
  const it = await rig([], { 'types.txt': 'the needle' });
  const ui = await openUi(it);
  ui.type('!cat types.txt; exit 3 # @types');
  await ui.shows(/@types\n {2}Enter runs this in the shell/);
  await ui.send('', /! cat types\.txt; exit 3 # @types\n {2}the needle\n {2}\[exit code 3\]/);

  await ui.send(`!echo early; ${sleep}`, /\n +early\n/);
  await expectRunning(1);
  ui.type(KEY.escape);
  await expectRunning(0);
  await expect.poll(() => it.events('shell/ended')).toHaveLength(2);
  expect(it.model.received).toEqual([]);

  await ui.send('Why?', endsWith('Done.'));
  expect(JSON.stringify(it.messages())).toMatch(/exit code 3.*> the needle.*stopped.*> early/);
  await it.expectRebuilt();
});

test('@ finds files and folders by a few letters, also new ones and those beside a name that is not UTF-8', async () => {
  const it = await rig([], { 'src/server/routes.ts': '', 'src/sort.ts': '' });
  writeFileSync(Buffer.concat([Buffer.from(`${it.cwd}/caf`), Buffer.from([0xe9, 0xe9, 0xe9])]), '');
  const ui = await openUi(it);
  ui.type('See @srvrt');
  await ui.shows(/› src\/server\/routes\.ts\ncontext/);
  ui.type(`${KEY.tab}in @serv`);
  await ui.shows(/› src\/server\/\n/);

  plant(it.cwd, { 'docs/fresh.md': '' });
  ui.type(`${KEY.enter}and @frsh`);
  await ui.shows(/› docs\/fresh\.md/);
  await ui.send(KEY.enter, endsWith('Done.'));
  expect(lastMessage(it)).toBe('See @src/server/routes.ts in @src/server/ and @docs/fresh.md ');
});

test('Ctrl-R searches the prompts of all sessions, and keeps what was being typed', async () => {
  const it = await rig();
  await it.run('Mend the parser here');
  await it.run('Mend the\nprinter elsewhere', { cwd: scratch() });
  const ui = await openUi(it);
  ui.type(`half a thought${KEY.ctrlR}MEND`);
  await ui.shows(/› Mend the parser here +just now.*\n {2}Mend the printer elsewhere/);
  ui.type(KEY.ctrlC);
  await promptHolds(ui, 'half a thought');

  ui.type(`${KEY.ctrlR}the mend`);
  await ui.shows(/printer elsewhere/);
  ui.type(KEY.ctrlR + KEY.enter);
  await promptHolds(ui, 'Mend the\nprinter elsewhere');
  await ui.send('', endsWith('Done.'));
  ui.type(KEY.up + KEY.up + KEY.up);
  await promptHolds(ui, 'half a thought');
});

test('a long paste is one piece in the prompt, is sent whole, and is never taken for a command', async () => {
  const it = await rig();
  const ui = await openUi(it);
  ui.type(`${pasted(`!touch ran\r\n${LONG_TEXT}`)} and ${pasted('x'.repeat(2000))}`);
  await promptHolds(ui, '[Pasted 41 lines] and [Pasted 2,000 characters]');
  ui.type(`${KEY.backspace}so?`);
  await promptHolds(ui, '[Pasted 41 lines] and so?');
  await ui.send('', endsWith('Done.'));
  expect([lastMessage(it), existsSync(join(it.cwd, 'ran'))]).toEqual([`!touch ran\n${LONG_TEXT} and so?`, false]);

  ui.type(KEY.up);
  await promptHolds(ui, '[Pasted 41 lines] and so?');
  ui.type(KEY.ctrlUnderscore);
  await promptHolds(ui, '[Pasted 41 lines] and so?[Pasted 2,000 characters]');
});

test('an image is attached by dropping its file or by /attach, and the model gets its bytes', async () => {
  const [one, two] = [png(2, 2), png(3, 3)];
  const it = await rig([], { "it's a shot.png": one, 'b.PNG': two, 'broken.png': 'text' });
  const [first, second] = [join(it.cwd, "it's a shot.png"), join(it.cwd, 'b.PNG')];
  const ui = await openUi(it);

  const spellings = [
    `${first.replace(/[' ]/g, '\\$&')} ${second} `,
    `'${first.replace("'", "'\\''")}' "${second}"`,
    `${pathToFileURL(first)}\r\n${pathToFileURL(second)}\r\n`.replace("'", '%27'),
  ];
  for (const spelling of spellings) {
    ui.type(`${pasted(spelling)}Same?`);
    await promptHolds(ui, "[Image it's a shot.png] [Image b.PNG] Same?");
    ui.type(KEY.ctrlC);
    await promptHolds(ui, '');
  }
  await ui.send(KEY.up, endsWith('Done.'));
  expect(lastMessage(it)).toBe(`[Image ${first}] [Image ${second}] Same?`);
  expect(imagesSent(it)).toEqual([one, two]);

  await ui.send("/attach it's a shot.png", /❯ \[Image it's a shot\.png\]\n/);
  await ui.send('And this?', /Done\..*Done\.\n\n❯\n/s);
  expect(imagesSent(it)).toEqual([one]);

  ui.type(pasted(join(it.cwd, 'broken.png')));
  await ui.shows(/broken\.png is not a PNG, JPEG, GIF or WebP image/);
  await promptHolds(ui, join(it.cwd, 'broken.png'));
  await ui.send(`${KEY.ctrlC}/attach missing.png`, /There is no file .*missing\.png/);
  await promptHolds(ui, '/attach missing.png');
  await it.expectRebuilt();
});

test.skipIf(process.platform !== 'linux')('Ctrl-V takes an image from the program for the clipboard', async () => {
  const image = png(2, 2);
  const it = await rig([], { 'clip.png': image });
  const bin = scratch();
  const ui = await openUi(it, [], { env: { WAYLAND_DISPLAY: 'none', PATH: `${bin}:${it.env.PATH}` } });
  const standIn = (script) => writeFileSync(join(bin, 'wl-paste'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

  standIn('exit 1');
  ui.type(`Look: ${KEY.ctrlV}`);
  await ui.shows(/wl-paste found no image in the clipboard/);
  standIn('cat clip.png');
  ui.type(KEY.ctrlV);
  await promptHolds(ui, 'Look: [Image 1]');
  await ui.send('', endsWith('Done.'));
  expect(imagesSent(it)).toEqual([image]);
});

test('Ctrl-G gives the terminal to $VISUAL with its arguments, while the agent works on', async () => {
  const editor = `trap 'echo interrupted' INT; printf '%s> ' "$1"; until read word; do :; done
    printf '\\357\\273\\277%s\\r\\n' "$word" | cat - "$2" > edited; cp edited "$2"`;
  const wait = calling('bash', { command: 'until [ -e go ]; do sleep 0.05; done' });
  const it = await rig([wait, { text: 'Meanwhile.' }], { 'my editor.sh': editor });
  const ui = await openUi(it, [], { env: { VISUAL: 'sh "my editor.sh" --wait', EDITOR: 'false' } });
  await ui.send('Go.', /bash until/);
  ui.type(`See ${pasted(LONG_TEXT)}${KEY.ctrlG}`);
  await ui.shows(/--wait>$/);
  ui.type(KEY.ctrlC);
  await ui.shows(/interrupted/);

  plant(it.cwd, { go: '' });
  await expect.poll(() => it.events('turn/ended')).toMatchObject([{ data: { status: 'completed' } }]);
  expect(ui.text()).not.toContain('Meanwhile.');
  await ui.send('Grüße', /Meanwhile\./);
  await promptHolds(ui, 'Grüße\nSee [Pasted 40 lines]');
  await ui.send('', endsWith('Done.'));
  expect(lastMessage(it)).toBe(`Grüße\nSee ${LONG_TEXT}`);
});

test.for([
  ['no-such-editor -w', /The editor "no-such-editor -w" was not found/, undefined],
  ['true', /The prompt is unchanged/, undefined],
  ['f() { echo saved > "$1"; exit 2; }; f', /exit code 2/, 'saved\n'],
  [String.raw`f() { printf 'caf\351' > "$1"; }; f`, /it is not UTF-8 text/, 'caf\xe9'],
])('the prompt outlasts the editor %s, and so does what was saved', async ([EDITOR, message, saved]) => {
  const it = await rig();
  const ui = await openUi(it, [], { env: { EDITOR, TMPDIR: scratch() }, cols: 300 });
  ui.type(`My text${KEY.ctrlG}`);
  await ui.shows(message);
  await promptHolds(ui, 'My text');
  const file = /What you saved is in (\S+)/.exec(ui.text())?.[1];
  expect(file && readFileSync(file, 'latin1')).toBe(saved);
  await ui.send('!', /My text!\n+ {2}Done\./);
});

test('after a signal the turn stops at once, and what the editor then saves is printed', async () => {
  const it = await rig([opening(delta({ content: 'So far' }))]);
  const ui = await openUi(it, [], { env: { EDITOR: 'f() { echo editing; read word; echo "$word" > "$1"; }; f' } });
  await ui.send('Go.', /So far/);
  ui.type(KEY.ctrlG);
  await ui.shows(/editing$/);
  ui.child.kill('SIGTERM');
  await expect.poll(() => it.events('turn/ended')).toHaveLength(1);

  await ui.send('An hour of work', /This was not sent:\n {2}An hour of work\n+Go on with/);
  expect(await ui.code).toBe(130);
});

test('↑ takes a queued message back into the prompt, with its paste and its image', async () => {
  const image = png(2, 2);
  const it = await rig([opening(delta({ content: 'So far' }))], { 'a.png': image });
  const ui = await openUi(it);
  await ui.send('Go.', /So far/);
  await ui.send('Stays', /queued: Stays/);
  await ui.send(`Wrong ${pasted(LONG_TEXT)} ${pasted(join(it.cwd, 'a.png'))}`, /queued: Wrong/);
  ui.type(KEY.up);
  await promptHolds(ui, 'Wrong [Pasted 40 lines] [Image a.png]');
  await expect.poll(ui.screen).not.toContain('queued: Wrong');

  ui.type(KEY.escape);
  await ui.shows(/Stopped\./);
  await ui.send(`${KEY.home}${KEY.altD}Right`, endsWith('Done.'));
  const sent = JSON.stringify(it.messages());
  expect([/Stays/.test(sent), /Right line 0/.test(sent), /Wrong/.test(sent)]).toEqual([true, true, false]);
  expect(sent).toContain(image.toString('base64'));
});

test('Ctrl-Z goes to the shell, and fg comes back to the same prompt', async () => {
  const it = await rig();
  const script = '"$@"; echo "stopped with $?"; read; fg';
  const ui = onPty({ ...it, via: ['bash', '--norc', '-mc', script, 'bash'] }, it.flags);
  await ui.ready();
  ui.type(`Half${KEY.ctrlZ}`);
  await ui.shows(/stopped with 1\d\d$/);
  ui.type(KEY.enter);
  await promptHolds(ui, 'Half');
  await ui.send(' and half', endsWith('Done.'));
  expect(lastMessage(it)).toBe('Half and half');
});

test('a cleared line, and one that a recalled prompt replaced, can be recalled, and a signal prints the last', async () => {
  const ui = await openUi(await rig());
  ui.type(`cleared${KEY.ctrlC}replaced${KEY.up}`);
  await promptHolds(ui, 'cleared');
  ui.type(` again${KEY.up}`);
  await promptHolds(ui, 'replaced');
  ui.child.kill('SIGTERM');
  await ui.shows(/This was not sent:\n {2}replaced$/);
});
