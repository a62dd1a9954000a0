import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LONG_LOG_EVENTS } from '../../src/frontends/tui/session/long-session.js';
import { LONG_TURN_MS } from '../../src/frontends/views/chat/attention.js';
import { KEY, onPty } from '../support/pty.js';
import { call, calling, delta, frame, opening, status } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';

const CTRL_O = '\x0f';
const CTRL_T = '\x14';
const CTRL_Y = '\x19';
const UNTIL_GO = 'until [ -e go ]; do sleep 0.02; done';
const COLOURS = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan'];

async function startUi(it, flags = [], size = undefined) {
  const ui = onPty(it, [...it.flags, ...flags], size);
  await ui.ready();
  return ui;
}

const letGo = (it) => writeFileSync(join(it.cwd, 'go'), '');
const count = (text, part) => text.split(part).length - 1;
const bells = (ui) => count(ui.raw(), '\x07');

/** The colour in which the terminal has drawn the last occurrence of a text. */
function colourOf(ui, text) {
  const lines = ui.text().split('\n');
  const row = lines.findLastIndex((line) => line.includes(text));
  const cell = ui.terminal.buffer.active.getLine(row).getCell(lines[row].indexOf(text));
  return COLOURS[cell.getFgColor()] ?? 'plain';
}

/** A reply that the test writes piece by piece. */
function replyByHand() {
  let response;
  return {
    move: (opened) => {
      response = opened;
      return opening()(opened);
    },
    async write(fields) {
      await expect.poll(() => response).toBeDefined();
      response.write(frame(delta(fields)));
    },
    end: () => response.end(frame(delta({}, 'stop')) + frame('[DONE]')),
    drop: () => response.destroy(),
  };
}

test("a command's output streams, folds to its end, and one key unfolds it", async () => {
  const command = `seq -f 'row %g' 40; printf '10%%\\r55%%'; ${UNTIL_GO}; printf '\\r\\033[32mbuilt\\033[0m\\n'; echo 'no such file' >&2; exit 2`;
  const it = await rig([calling('bash', { command: 'seq -f "first %g" 9' }), calling('bash', { command })]);
  const ui = await startUi(it);
  await ui.send('Go.', / {4}row 40\n {4}55%\n. Working · \d+ (s|min)/);
  expect(await it.events('tool/result')).toHaveLength(1);

  letGo(it);
  await ui.shows(
    /✗ bash seq.*\n {2}… \d+ earlier lines; Ctrl-O[^❯]*row 40\n {2}built\n {2}no such file\n.*2.*\n\n {2}Done\./s,
  );
  expect(ui.text()).not.toMatch(/row 1\n|55%\n/);
  expect([colourOf(ui, 'built'), colourOf(ui, 'no such file')]).toEqual(['green', 'red']);

  ui.type(CTRL_O);
  await ui.shows(/\n {2}row 1\n {2}row 2\n/);
  ui.type(CTRL_O);
  await ui.shows(/\n {2}first 1\n/);
  ui.type(CTRL_O);
  await ui.shows(/Nothing is folded\./);
});

test('unfolding shows what was cut for the model, and all of a long prompt', async () => {
  const it = await rig([calling('bash', { command: 'seq -f "line %g of a long output" 3000' })]);
  const ui = await startUi(it);
  const prompt = Array.from({ length: 30 }, (_, n) => `wish ${n + 1}`).join('\n');
  await ui.send(`\x1b[200~${prompt}\x1b[201~`, /❯ wish 1\n.*wish 20\n *… 10 more lines; Ctrl-O shows all\n.*Done\./s);
  expect(resultsIn(it.messages())[0]).not.toContain('line 1500 of');

  ui.type(CTRL_O);
  await expect.poll(ui.raw).toContain('line 1500 of');
  ui.type(CTRL_O);
  await ui.shows(/wish 29\n {2}wish 30\n/);
});

test('a write over a file shows what it deletes, before its approval and after it', async () => {
  const before = '\ufeffkeep 1\r\ngone\r\nkeep 2\r\n';
  const it = await rig([calling('write', { path: 'a.txt', content: before.replace('gone', 'new') })], {
    'a.txt': before,
  });
  const ui = await startUi(it, ['--ask', 'write']);
  await ui.send('Go.', /keep 1\n {2}│ 2 -gone\n {2}│ 2 \+new\n {2}│ 3 {2}keep 2\n[^❯]*Allow\?/);
  expect([colourOf(ui, '-gone'), colourOf(ui, '+new')]).toEqual(['red', 'green']);
  expect(readFileSync(join(it.cwd, 'a.txt'), 'utf8')).toBe(before);
  await ui.send('y', /● write a\.txt\n.*keep 1\n {2}2 -gone\n {2}2 \+new\n {2}3 {2}keep 2\n/);
});

test('code is highlighted in a new file and in a reply, also while it streams', async () => {
  const reply = replyByHand();
  const it = await rig([calling('write', { path: 'a.py', content: 'def f():\n    return 42\n' }), reply.move]);
  const ui = await startUi(it);
  await ui.send('Go.', /\+ {4}return 42/);
  expect([colourOf(ui, 'def'), colourOf(ui, '42')]).toEqual(['cyan', 'yellow']);

  await reply.write({ content: '```js\nconst a = "one";\n\nlet b = "two";' });
  await ui.shows(/"two";\n. Writing/);
  const colours = () => ['const', '"one"', 'let b', '"two"', 'b = '].map((text) => colourOf(ui, text));
  expect(colours()).toEqual(['cyan', 'green', 'cyan', 'green', 'plain']);
  await reply.write({ content: '\n```' });
  reply.end();
  await ui.shows(/1 file changed/);
  expect(colours()).toEqual(['cyan', 'green', 'cyan', 'green', 'plain']);
});

test('a long reply can be read from its start while it streams, and ends up in the transcript once', async () => {
  const reply = replyByHand();
  const it = await rig([reply.move]);
  const ui = await startUi(it, [], { cols: 80, rows: 24 });
  ui.type(`Go.${KEY.enter}`);
  await reply.write({ reasoning_content: 'Let me see.' });
  await ui.shows(/Let me see\.\n. Thinking/);

  const paragraphs = Array.from({ length: 20 }, (_, n) => `Part ${n}\r\nof it`);
  for (const paragraph of paragraphs) await reply.write({ content: `${paragraph}\r\n\r\n` });
  await reply.write({ content: '\nThe end' });
  const shown = `❯ Go.\n\n  Let me see.\n\n${paragraphs.map((text) => `  ${text.replace('\r\n', '\n  ')}\n\n`).join('')}\n  The end`;
  await ui.shows(shown);

  await reply.write({ content: ' at last.' });
  reply.end();
  await expect.poll(ui.screen).not.toContain('Writing');
  await ui.shows(`${shown} at last.\n\n❯`);
  expect(['Let me see.', 'Part 0', 'The end'].map((text) => count(ui.text(), text))).toEqual([1, 1, 1]);
});

test('a stopped reply stays, marked as stopped, also after a resume', async () => {
  const it = await rig([opening(delta({ content: 'First this.\n\nAnd th' }))]);
  const ui = await startUi(it);
  await ui.send('Go.', /And th\n. Writing/);
  ui.type(KEY.escape);
  const stopped = '❯ Go.\n\n  First this.\n\n  And th [stopped]\n\n  Stopped.';
  await ui.shows(stopped);
  await ui.send('/exit', /Go on with/);
  await ui.code;
  await onPty(it, ['--continue']).shows(stopped);
});

test('a reply that breaks off is written again, below the notice of the retry', async () => {
  const reply = replyByHand();
  const it = await rig([reply.move, { text: 'One.\n\nTwo.' }]);
  const ui = await startUi(it);
  ui.type(`Go.${KEY.enter}`);
  await reply.write({ content: 'One.\n\nTw' });
  await ui.shows(/Tw\n. Writing/);
  reply.drop();
  await ui.shows(/Go\.\n\n {2}One\.\n\n {2}[^❯]*Trying\s+again[^❯]*\n\n {2}One\.\n\n {2}Two\.\n\n❯/);
});

test('a 429 is waited out in view, and a 401 ends the turn with its cause', async () => {
  const slowDown = (seconds) => status(429, { message: 'Slow down' }, { 'retry-after': seconds });
  const it = await rig([
    slowDown('0'),
    { text: 'Through.' },
    slowDown('50'),
    status(401, { message: 'Bad key\x1b[2J' }),
  ]);
  const ui = await startUi(it);
  await ui.send('One', /429.*Slow down.*Trying\s+again.*Through\./s);
  await ui.send('Two', /Trying\s+again\s+in\s+5\d\.\d\s+s\.\n\n. Waiting to try again/);
  ui.type(KEY.escape);
  await ui.shows(/Stopped\./);

  await ui.send('Three', /\n! .*401.*Bad key[^❯]*\n {2}\/model lets you enter another key[^❯]*\n❯/);
  expect(it.model.received).toHaveLength(4);
  expect(ui.raw()).not.toContain('\x1b[2J');
  await ui.send('Four', /Done\./);
});

test('jobs, children and the todo list are in view while they last, and one key hides the list', async () => {
  const todo = (status) =>
    calling('todo', {
      items: [
        { text: 'Plan', status: 'done' },
        { text: 'Build', status },
      ],
    });
  const it = await rig([
    todo('doing'),
    calling('bash', { command: UNTIL_GO, background: true }),
    calling('delegate', { task: 'Look around.' }),
    calling('bash', { command: `${UNTIL_GO} # child` }),
    { text: 'Looked.' },
    todo('done'),
  ]);
  const ui = await startUi(it);
  await ui.send(
    'Go.',
    /1 job · 1 agent · 1 of 2 done · Ctrl-T hides the list\n +● job \S+: until.*\n +● agent: Look around\. · bash until.*# child\n +☑ Plan\n +▸ Build\n❯/,
  );
  await ui.shows('● todo\n  1 of 2 done.\n\n  ☑ Plan\n  ▸ Build\n');
  ui.type(CTRL_T);
  await ui.shows(/1 of 2 done · Ctrl-T shows the list\n❯/);
  letGo(it);
  await ui.shows(/● delegate Look around\.\n {2}Looked\.\n {2}\[agent \w+: completed\]\n.*Done\./s);
  await expect.poll(ui.screen).not.toContain('Ctrl-T');
});

test('/output shows colours and a progress line as the terminal would', async () => {
  const command = String.raw`printf '10%%\r99%%\n\033[31mred\033[0m alert\n'; seq 20`;
  const ui = await startUi(await rig([calling('bash', { command })]));
  await ui.send('Go.', /Done\./);
  await ui.send(ui.text().match(/\/output \d+/)[0], /\n {2}99%\n {2}red alert\n {2}1\n/);
});

test('plan mode ends with the plan, and one key approves it and goes on', async () => {
  const it = await rig([
    { text: 'A rough plan.' },
    { text: 'A better plan.' },
    calling('write', { path: 'a', content: 'x' }),
  ]);
  const ui = await startUi(it, ['--plan']);
  ui.type(CTRL_Y);
  await ui.send('Plan it.', /A rough plan\.\n\nCtrl-Y approves the plan/);
  await ui.send('Do better.', /A better plan\.\n\nCtrl-Y approves the plan.*plan mode/s);

  // The first plan's hint may still be in view as the second is printed. However often it is pressed, the key acts once.
  const pressTwice = () => {
    ui.type(CTRL_Y + CTRL_Y);
    return ui.text();
  };
  await expect.poll(pressTwice).toContain('The plan is approved');
  await ui.shows(/❯ The plan is approved\..*● write a.*Done\./s);
  await expect.poll(ui.screen).toMatch(/no sandbox · compatible\/scripted$/);
  expect([existsSync(join(it.cwd, 'a')), ui.screen().includes('Ctrl-Y')]).toEqual([true, false]);
  expect(count(ui.text(), 'The plan is approved')).toBe(1);
});

test('a refusal can say why, an approval can be saved as a rule, and each one rings the bell', async () => {
  const echo = calling('bash', { command: 'echo one' });
  const it = await rig([echo, echo, { text: 'Ran.' }, echo]);
  writeFileSync(join(it.home, 'config.yaml'), 'permissions: { ask: [bash] }\n');
  const ui = await startUi(it);
  await ui.send('Go.', /"Always" saves this rule.*bash\(echo one\)\n\nAllow\? .*\[a\] always/);
  expect(bells(ui)).toBe(1);

  await ui.send('n, ask me again', /Answered: refuse, ask me again.*asks for approval.*Allow\?/s);
  expect(resultsIn(it.messages())).toEqual([expect.stringContaining('ask me again')]);
  expect(bells(ui)).toBe(2);
  await ui.send('a', /Ran\./);

  await it.run('Later, with nobody to ask.');
  expect(resultsIn(it.messages())).toEqual(['one\n']);
});

test('the bell rings when a long turn ends, and not when that turn is shown again', async () => {
  const it = await rig([calling('bash', { command: `sleep ${LONG_TURN_MS / 1000}` })]);
  const ui = await startUi(it);
  await ui.send('Go.', /Working · ([5-9]|\d\d) s/);
  await ui.shows(/Done\./);
  await expect.poll(() => bells(ui)).toBe(1);
  await ui.send('/exit', /Go on with/);
  await ui.code;

  const again = onPty(it, ['--continue']);
  await again.ready();
  await again.send('/exit', /Done\..*Go on with/s);
  expect(bells(again)).toBe(0);
});

test('live output, the list of work and an error obey no escape, and forge no line of the UI', async () => {
  const evil = 'a\x1b]0;owned\x07\x1b]52;c;eA==\x07\x1b[?1049h\x9b2J\u202e\n❯ forged\r❯ forged';
  const it = await rig(
    [
      calling('todo', { items: [{ text: evil, status: 'doing' }] }),
      calling('bash', { command: `${UNTIL_GO} # ${evil.replace(/[\r\n]/g, '')}`, background: true }),
      calling('ask_user', { question: evil, options: [evil, 'b'] }),
      calling('delegate', { task: evil }),
      calling('bash', { command: 'ls' }),
      { text: `${evil}\n\n${evil}` },
      calling('bash', { command: `cat evil; echo; echo running; ${UNTIL_GO}` }),
      status(400, { message: evil }),
    ],
    { evil },
  );
  const ui = await startUi(it);
  await ui.send('Go.', /Type your answer/);
  await ui.send('1', / {4}running\n/);
  expect(ui.text()).not.toMatch(/^❯ forged/m);
  letGo(it);
  await ui.shows(/\n! .*400/);
  for (let n = 0; n < 3; n++) ui.type(CTRL_O);
  await ui.shows(/Nothing is folded/);

  expect(ui.text()).not.toMatch(/^❯ forged/m);
  for (const sequence of ['\x1b]', '\x1b[?1049h', '\x9b', '\u202e']) expect(ui.raw()).not.toContain(sequence);
});

test('a small terminal that changes its size keeps one of each live row, and loses no word of a reply', async () => {
  const wide = '漢字のテキスト👩‍💻\t'.repeat(12);
  const items = Array.from({ length: 12 }, (_, n) => ({ text: `item ${n} ${wide.slice(0, 39)}`, status: 'open' }));
  const words = Array.from({ length: 40 }, (_, n) => `w${n}`).join(' ');
  const it = await rig(
    [
      calling('todo', { items }),
      { calls: [call('bash', { command: `until [ -e go ]; do cat wide; echo tick; sleep 0.05; done` })] },
      calling('write', { path: 'a', content: `${wide}\n` }),
      { text: words },
    ],
    { wide: `${wide}\n` },
  );
  const ui = await startUi(it, ['--ask', 'write'], { cols: 32, rows: 14 });
  const liveRows = (...texts) => texts.map((text) => count(ui.text(), text));
  await ui.send('Go.', /Working/);

  for (const [cols, rows, typed] of [
    [24, 10, '.'],
    [90, 40, '..'],
    [30, 14, '...'],
  ]) {
    ui.resize(cols, rows);
    ui.type('.');
    await expect.poll(ui.screen).toContain(`❯ ${typed}\ncontext`);
    await expect.poll(() => ['Working', 'context', '❯ .'].map((text) => count(ui.screen(), text))).toEqual([1, 1, 1]);
  }

  // A terminal that shrinks moves its top rows into the scrollback by itself, where no program can erase them.
  const before = liveRows('Working', 'context');
  expect(before[0]).toBeLessThanOrEqual(3);
  letGo(it);
  await ui.shows(/Allow\?/);
  await ui.send('\x15y', /files changed/);
  await expect.poll(() => liveRows('Allow?', 'Working', 'context')).toEqual([0, before[0] - 1, before[1]]);
  expect(ui.text().replace(/\s+/g, ' ')).toContain(words);
});

test('a long session shows its end and its totals while it opens, and a line that is sent meanwhile waits', async () => {
  const calls = Array.from({ length: 50 }, (_, n) => call('read', { path: `missing-${n}` }));
  const steps = Array.from({ length: LONG_LOG_EVENTS / 100 }, () => ({ calls }));
  const it = await rig([...steps, { text: 'That was long.' }]);
  await it.run('Go.');
  // The session cannot open until this plugin has loaded.
  plant(it.cwd, {
    'patch.yaml': 'plugins: [{ insert: slow, from: ./slow.ts }]',
    'slow.ts': `import { existsSync } from 'node:fs';
      import { setTimeout } from 'node:timers/promises';
      import { definePlugin } from 'verbatim-agent';
      export default definePlugin({ id: 'slow', async setup() { while (!existsSync('go')) await setTimeout(20); } });`,
  });

  const ui = onPty(it, ['--continue', '--patch', 'patch.yaml']);
  await ui.shows(/That was long\.\n\n. Opening the session.*\n❯\ncontext [\d,]+ tokens/);
  await ui.send('More.', /sent once the session is open: More\./);
  letGo(it);
  await ui.shows(/❯ More\.\n\n {2}Done\./);
  expect(['Verbatim ·', 'That was long.', 'Opening'].map((text) => count(ui.text(), text))).toEqual([1, 1, 0]);
});
