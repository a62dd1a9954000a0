import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withLists } from '../support/model-lists.js';
import { KEY, onPty } from '../support/pty.js';
import { call, calling, delta, opening } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { sleeper } from '../support/worlds.js';

async function startUi(it, flags = [], size = undefined) {
  const ui = onPty(it, [...it.flags, ...flags], size);
  await ui.ready();
  return ui;
}

const prompts = async (it) => (await it.events('inbox/added')).map(({ data }) => data.content[0].text);

test('a turn shows its calls, diffs and answer once, with the context, cache and cost below', async () => {
  const calls = [call('edit', { path: 'a', old_text: 'old', new_text: 'new' }), call('bash', { command: 'seq 100' })];
  const it = await rig([{ reasoning: 'Hm.', calls }, { text: 'It is **mended**.' }], { a: 'old\n' }, { cache: true });
  plant(it.home, {
    'config.yaml': 'models: { compatible/scripted: { contextWindow: 10000, price: { input: 10, output: 20 } } }',
  });
  const ui = await startUi({ ...it, env: { ...it.env, CI: 'true' } });
  await ui.send('Mend it.', /context \d\d% · cache 4\d% · \$0\.0\d+ · no sandbox · compatible\/scripted$/);
  await ui.shows(
    /\n❯ Mend it\.\n\n {2}Hm\.\n\n● edit a\n {2}1 -old\n {2}1 \+new\n\n● bash seq 100\n {2}… 94 earlier lines; Ctrl-O or \/output \d+ shows all\n( {2}\d+\n){6}\n {2}It is \*\*mended\*\*\.\n\n {2}1 file changed, \+1 −1\n\n❯\n/,
  );
  await ui.send(ui.text().match(/\/output \d+/)[0], /\n {2}1\n {2}2\n/);
  ui.type(KEY.ctrlD);
  expect(await ui.code).toBe(0);
  await ui.shows(/Go on with: verbatim --resume \w+$/);
  expect([ui.text().match(/mended/g).length, ui.terminal.modes.bracketedPasteMode]).toEqual([1, false]);
  await it.expectRebuilt();
});

test('an approval takes y or n, any other text only steers, and an answer that is an option is no index', async () => {
  const write = (path) => calling('write', { path, content: 'fresh' });
  const it = await rig([
    write('yes'),
    write('no'),
    calling('ask_user', { question: 'Which colour?', options: ['2', '4'] }),
  ]);
  const ui = await startUi(it, ['--ask', 'write']);
  await ui.send('Go.', /asks for approval:\n {2}│ .*yes\n {2}│ 1 \+fresh\n[^❯]*Allow\?/);
  await ui.send('y', /│ .*no\n[^❯]*Allow\?/);
  ui.type(`you should not${KEY.enter}`);
  await expect.poll(() => it.events('inbox/added')).toHaveLength(2);
  await ui.send('n', /Which colour\?\n {2}1\. 2\n {2}2\. 4\n+Type your answer/);
  await ui.send('2', /Done\./);
  expect(['yes', 'no'].map((name) => existsSync(join(it.cwd, name)))).toEqual([true, false]);
  expect([it.messages(2).at(-1).content, resultsIn(it.messages()).at(-1)]).toEqual([
    'you should not',
    expect.stringMatching(/: 2$/),
  ]);
});

test('a session that was left waiting asks when it is resumed, and takes an answer from elsewhere too', async () => {
  const it = await rig([calling('write', { path: 'a', content: 'a' }), calling('write', { path: 'b', content: 'b' })]);
  await it.run('Go.', { ask: ['write'], waitForApproval: true });
  const ui = onPty(it, ['--continue']);
  await ui.shows(/write a\n[^❯]*Allow\?/);
  await ui.send('y', /write b\n[^❯]*Allow\?/);

  const [{ id }] = (await it.cli(['approvals', '--json'])).json();
  await it.cli(['answer', id, 'refuse']);
  await ui.shows(/Done\./);
  expect(['a', 'b'].map((name) => existsSync(join(it.cwd, name)))).toEqual([true, false]);
});

test('a reply streams, typing steers, and Esc cancels a reply and a command', async () => {
  const { sleep, expectRunning } = sleeper();
  const it = await rig([opening(delta({ content: 'So far' })), calling('bash', { command: sleep })]);
  const ui = await startUi(it);
  await ui.send('Go.', /So far\n. Writing/);
  await ui.send('Turn left', /queued: Turn left/);
  ui.type(KEY.escape);
  await ui.shows(/So far \[stopped\]\n+ {2}Stopped\./);
  await ui.send('Go on.', /bash sleep/);
  await expectRunning(1);
  expect(JSON.stringify(it.messages())).toContain('Turn left');
  ui.type(KEY.escape);
  await expectRunning(0);
  await ui.shows(/Stopped\..*Stopped\./s);
  await ui.send('Again.', /Done\./);
  expect((await it.events('turn/ended')).map(({ data }) => data.status)).toEqual([
    'cancelled',
    'cancelled',
    'completed',
  ]);
  ui.type(KEY.ctrlC);
  await ui.shows(/Ctrl-C again leaves/);
  ui.type(KEY.ctrlC);
  expect(await ui.code).toBe(0);
});

test('a resize leaves one prompt and one status line, while a long reply streams', async () => {
  const long = Array.from({ length: 80 }, (_, n) => `Line ${n} ${'word '.repeat(15)}`).join('\n');
  const it = await rig([{ text: 'First answer.' }, opening(delta({ content: long }))]);
  const ui = await startUi(it);
  await ui.send('One', /First answer\./);
  await ui.send('Two', /Line 79/);
  const typed = 'typed '.repeat(14).trim();
  ui.type(typed);
  for (const [cols, rows] of [
    [40, 16],
    [120, 40],
    [60, 12],
    [100, 30],
  ]) {
    ui.resize(cols, rows);
    ui.type('.');
    await expect
      .poll(() => ui.screen().replace(/\s+/g, ' '))
      .toMatch(new RegExp(`${rows > 16 ? `❯ ${typed}` : ''}\\.+ context [^❯]*$`));
    await expect
      .poll(() => ['Line 79', 'Writing', 'cache'].map((text) => ui.screen().split(text).length - 1))
      .toEqual([1, 1, 1]);
  }
  expect(ui.raw()).not.toContain('\x1b[3J');
  ui.type(KEY.escape);
  await ui.shows(/Stopped\./);
});

test('the prompt takes several lines, a paste, edits, history and @file', async () => {
  const it = await rig([], {
    'src/deep/parser.ts': '',
    'my notes.md': '',
    '.gitignore': 'parser.log',
    'parser.log': '',
  });
  const ui = await startUi(it);
  const sent = [];
  async function send(keys, expected) {
    ui.type(keys + KEY.enter);
    sent.push(expected);
    // For one frame a reply is both in the transcript and below it, so the screen alone could count it twice.
    await expect.poll(() => it.events('turn/ended')).toHaveLength(sent.length);
    await expect.poll(() => ui.text().match(/Done\./g)?.length).toBe(sent.length);
  }
  await send(`one\\${KEY.enter}two\nthree\x1b\rfor${KEY.left}u${KEY.up}\x05!`, 'one\ntwo\nthree!\nfour');
  await send('\x1b[200~exit\r\n\tpasted 😀\x03\r\x1b[201~👩‍👩‍👧\x7fend', 'exit\n\tpasted 😀\x03\nend');
  await send('wrong word\x17\x17right', 'right');
  await send(`unsent${KEY.up}${KEY.down} again`, 'unsent again');
  await send(`${KEY.up}${KEY.up}!`, 'right!');
  ui.type('Read @pars');
  await ui.shows(/› src\/deep\/parser\.ts\ncontext/);
  ui.type(`${KEY.tab}and @note`);
  await ui.shows(/› my notes\.md/);
  await send(KEY.enter, 'Read @src/deep/parser.ts and @"my notes.md" ');
  expect(await prompts(it)).toEqual(sent);

  await ui.send('/exit', /Go on with/);
  const next = await startUi(it);
  await next.send('/help', /Earlier prompts/);
  next.type(KEY.up + KEY.up);
  await next.shows(/❯ Read @src/);
});

test('the commands ask the log and change the session, and a plugin adds its own', async () => {
  const plugin = `import { definePlugin, seams } from 'verbatim-agent';
    export default definePlugin({ id: 'mine', setup({ add }) {
      add(seams.commands, { name: 'review', description: 'Review a file', run: (text) => ({ prompt: 'Please review ' + text }) });
      add(seams.commands, { name: 'publish', description: 'Release it', run: (text) => 'Released ' + text });
      add(seams.commands, { name: 'where', description: 'Say where', run: (_, { world }) => 'In ' + world.cwd });
    } });`;
  const files = { a: 'the needle', 'p.ts': plugin, 'patch.yaml': 'plugins: [{ insert: mine, from: ./p.ts }]' };
  const it = await rig([calling('read', { path: 'a' }), { text: 'word '.repeat(2000) }], files, { cache: true });
  const ui = await startUi(it, ['--patch', 'patch.yaml']);
  await ui.send('/help', /\/why <text> .*\/publish +Release it.*\/review +Review a file/s);
  await ui.send('/publish v2', /Released v2/);
  await ui.send('/review a', /❯ Please review a.*\n {2}(word ){9,}word\n {2}word.*word\n+❯\n/s);
  await ui.send('/wher', `In ${it.cwd}`);
  await ui.send('/why NEEDLE', /A tool’s result.*of the call read.*Shown in request 2\./s);
  await ui.send('/model compatible/other', /· compatible\/other$/);
  await ui.send('/plan', /· plan mode ·/);
  await ui.send('Next.', /Done\./);
  await ui.send('/cache', /Request 3: the model changed/);
  await ui.send('/cost', /Total: unknown for 3 requests/);
  await ui.send('/tree', /completed +3/);
  await ui.send('/compact', /A summary replaced events/);
  await ui.send('/nope', /There is no command \/nope.*❯ \/nope\n/s);
  await ui.send(`${KEY.ctrlC}/fork`, /Forked here from session/);
  await ui.send('In the fork.', /In the fork\.\n\n {2}Done\./);
  expect((await it.cli(['sessions', '--json'])).json().map(({ origin }) => origin !== null)).toEqual([true, false]);
  expect((await it.cli(['verify', '--all'])).code).toBe(0);
});

test('a picker resumes a session, and one in which nothing was said is not kept', async () => {
  const it = await rig([{ text: 'About apples.' }, { text: 'About pears.' }]);
  const { session } = await it.run('Apples?');
  await it.run('Pears?');
  const ui = await startUi(it);
  await ui.send('/sessions', /› Pears\?.*\n +Apples\?/);
  await ui.send('app', /About apples\./);
  await ui.send('More.', /Done\./);
  ui.child.kill('SIGHUP');
  expect(await ui.code).toBe(130);
  expect((await it.cli(['sessions', '--json'])).json()).toMatchObject([{ id: session }, { title: 'Pears?' }]);

  const picking = onPty(it, ['--resume']);
  await picking.shows(/› Apples\?/);
  await picking.send(KEY.down, /About pears\./);
});

test('with no model it helps to set one up, and never shows the key', async () => {
  const it = await rig();
  const ui = onPty(it, []);
  await ui.shows(/Welcome to Verbatim.*Which provider\?/s);
  await ui.send('compat', /server’s address/);
  await ui.send('nonsense', /Your key/);
  await ui.send('', /expected a URL.*Which provider\?/s);
  await ui.send('compat', /server’s address/);
  await ui.send(it.model.baseUrl, /Your key for compatible/);
  ui.type('sk-dummy-0123456789abcdef');
  await ui.shows(/•{25}/);
  await ui.send('', /Which model of compatible/);
  await ui.send('tiny', /context .* compatible\/tiny$/);
  await ui.send('Hello.', /Done\./);
  expect([it.model.received[0].headers.authorization, ui.raw().includes('sk-dummy')]).toEqual([
    'Bearer sk-dummy-0123456789abcdef',
    false,
  ]);
  expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toMatch(/^model: compatible\/tiny$/m);

  await ui.send('/model', /Which provider/);
  await ui.send('compat', /Enter keeps http/);
  await ui.send('', /Enter keeps the stored one/);
  await ui.send('sk-another-0123456789', /Which model/);
  await ui.send('', /The model is now/);
  await ui.send('Again.', /Again\.\n+ {2}Done\./);
  expect(it.model.received[1].headers.authorization).toBe('Bearer sk-another-0123456789');
});

test('the model picker asks for no address or key of a cloud, and says what one still lacks', async () => {
  const it = await rig();
  plant(it.home, { 'config.yaml': `providers: { azure: { endpoint: "${it.model.baseUrl}" } }` });
  const ui = await startUi(it);
  await ui.send('/model', /Which provider/);
  await ui.send('bedrock', /needs a region.*Which provider/s);
  await ui.send('azure', /Which model of azure/);
});

test("the model picker shows a provider's models with window and price, and takes an id that is typed in full", async () => {
  const pricing = { prompt: '0.000003', completion: '0.000015' };
  const it = await withLists({
    '/v1/models': { data: [{ id: 'a-big', context_length: 9000, pricing }, { id: 'big' }] },
  });
  const ui = await startUi(it);
  await ui.send('/model', /Which provider/);
  await ui.send('compat', /server’s address/);
  await ui.send(it.model.baseUrl, /Your key/);
  await ui.send('', /a-big +9,000 tokens, \$3\.00 in, \$15\.00 out/);
  await ui.send('big', /The model is now compatible\/big\./);
});

test('control sequences from a model or a tool are shown, and not obeyed', async () => {
  const evil = 'a\x1b]0;owned\x07\x1b]52;c;eA==\x07\x1b[?1049h\x9b2J\u202ez';
  const script = [
    { reasoning: evil, text: evil, ...calling('bash', { command: `cat a # ${evil}` }) },
    calling('write', { path: evil, content: evil }),
    opening(delta({ content: evil })),
  ];
  const it = await rig(script, { a: evil });
  const ui = await startUi(it, ['--ask', 'write']);
  await ui.send('Go.', /Allow\?/);
  await ui.send('y', /a\\u001b\]0;owned.*z\n. Writing/);
  ui.type(`${KEY.escape}`);
  await ui.shows(/Stopped/);
  await ui.send('/why owned', /Shown in request/);
  ui.type('@owned');
  await ui.shows(/› a\\u001b/);
  for (const sequence of ['\x1b]', '\x1b[?1049h', '\x9b', '\u202e']) expect(ui.raw()).not.toContain(sequence);
  // The one bell is the approval's.
  expect(ui.raw().split('\x07')).toHaveLength(2);
});

test('without a terminal it prints its help, or says what to use', async () => {
  const it = await rig();
  expect((await it.cli([])).stdout).toMatch(/^Usage: verbatim/);
  expect(await it.cli(it.flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(/needs a terminal/) });
});
