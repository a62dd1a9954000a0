import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { OpenSessions } from '../../src/frontends/open-sessions/open-sessions.js';
import { diffLinesFor } from '../../src/frontends/views/calls/call-diff.js';
import { buildChat, wasStopped } from '../../src/frontends/views/chat/chat.js';
import { createLiveStore } from '../../src/frontends/views/chat/live.js';
import { describeWork } from '../../src/frontends/views/chat/work.js';
import { renderLines } from '../../src/frontends/views/layout.js';
import { png } from '../support/images.js';
import { calling } from '../support/responses.js';
import { resultsIn, rig } from '../support/rig.js';

const KEY = 'sk-dummy-0123456789';
const UNTIL_GO = 'until [ -e go ]; do sleep 0.02; done';

/** Opens a session and follows its feed, as both front ends do. */
async function followed(it, options = {}) {
  const sessions = await OpenSessions.open({ env: it.env, keys: { compatible: KEY } }, { ...it.settings, ...options });
  const stop = new AbortController();
  const { id } = await sessions.start();
  const store = createLiveStore(5000);
  const following = (async () => {
    for await (const update of sessions.feed.follow(id, 0, stop.signal)) store.trigger.updated({ update });
  })();
  onTestFinished(async () => {
    stop.abort();
    await following;
    await sessions.dispose();
  });

  const live = () => store.getSnapshot().context;
  const chat = () => buildChat(live().events);
  const answered = new Set();
  const openQuestion = () => live().presence?.asks.find((question) => !answered.has(question.id));
  return {
    sessions,
    id,
    live,
    chat,
    items: (kind) => chat().items.filter((item) => item.kind === kind),
    output: () => Object.values(live().outputs ?? {}).join(''),
    turns: (count) => expect.poll(() => live().events.filter(({ type }) => type === 'turn/ended')).toHaveLength(count),
    async answer(answer, reason) {
      await expect.poll(openQuestion).toBeDefined();
      const question = openQuestion();
      answered.add(question.id);
      sessions.questions.answer(question.id, answer, reason);
      return question;
    },
  };
}

test.each(['standard', 'minimal'])(
  'in the %s preset, output streams masked and bounded, and is not logged',
  async (preset) => {
    const halfAKey = `printf ${KEY.slice(0, 9)}; sleep 0.1; printf '${KEY.slice(9)} ✓'`;
    const it = await rig([calling('bash', { command: `seq 300000; ${halfAKey}; ${UNTIL_GO}` })]);
    const ui = await followed(it, { preset });
    await ui.sessions.sendLine(ui.id, 'Go.');

    await expect.poll(ui.output).toMatch(/\n300000\n\[masked credential\] ✓$/);
    expect(ui.output().length).toBeLessThanOrEqual(16_000);
    expect(JSON.stringify(await it.events())).not.toContain('299999');

    await ui.sessions.stop(ui.id);
    await ui.turns(1);
    await expect.poll(() => ui.live().outputs).toEqual({});
    expect(ui.items('call').map(wasStopped)).toEqual([true]);
  },
);

test('a call has the same true diff before its approval and after it ran, also in a child', async () => {
  const numbers = Array.from({ length: 20 }, (_, n) => (n % 19 ? `line ${n + 1}\r\n` : 'old\r\n')).join('');
  const it = await rig(
    [
      calling('write', { path: 'config.yml', content: 'a\nc\n' }),
      calling('edit', { path: 'numbers', old_text: 'old', new_text: 'new', replace_all: true }),
      calling('write', { path: 'new', content: 'x' }),
      calling('delegate', { task: 'Empty it.' }),
      calling('write', { path: 'config.yml', content: '' }),
    ],
    { 'config.yml': 'a\nb\nc\n', numbers },
  );
  const ui = await followed(it, { ask: ['write(**)'] });
  await ui.sessions.sendLine(ui.id, 'Go.');
  const asked = [];
  while (asked.length < 4) asked.push(await ui.answer('once'));
  await ui.turns(1);

  expect(asked.map(({ diff }) => renderLines(diffLinesFor(diff)))).toEqual([
    '1  a\n2 -b\n2  c\n',
    ' 1 -old\n 1 +new\n 2  line 2\n 3  line 3\n 4  line 4\n   ⋮\n17  line 17\n18  line 18\n19  line 19\n20 -old\n20 +new\n',
    '1 +x\n  \\No newline at end of file\n',
    '1 -a\n2 -c\n',
  ]);
  for (const { session, call, diff } of asked) {
    const started = (await it.events('tool/started', session)).find(({ data }) => data.call === call.id);
    expect(await ui.sessions.fileChanges.ofCall(session, started.seq)).toEqual([diff]);
  }
  expect(await ui.sessions.fileChanges.ofCall(ui.id, 1)).toEqual([]);
});

test('a refusal says why, and a saved rule allows that command and no other in later sessions', async () => {
  const commands = ['echo one', 'echo "#: *"', 'echo "#: *"', 'echo "#: *"', 'echo "#: more"'];
  const moves = commands.map((command) => calling('bash', { command }));
  const it = await rig(moves.toSpliced(3, 0, { text: 'Done.' }));
  const config = join(it.home, 'config.yaml');
  writeFileSync(config, '\ufeff# Mine\r\npermissions:\r\n  ask: [bash]\r\n  allow:\r\n');
  const ui = await followed(it);
  await ui.sessions.sendLine(ui.id, 'Go.');

  await ui.answer('refuse', 'Use printf.');
  expect(await ui.answer('always')).toMatchObject({ rule: 'bash(echo "#: \\*")' });
  await ui.turns(1);
  expect(resultsIn(it.messages())).toEqual([
    expect.stringContaining('the user said no, and wrote: Use printf.'),
    '#: *\n',
    '#: *\n',
  ]);
  expect(readFileSync(config, 'utf8')).toContain('# Mine\r\n');

  await it.run('Later.');
  expect(resultsIn(it.messages())).toEqual(['#: *\n', expect.stringContaining('nobody is there')]);
});

test('a rule that is wider than the call is not offered, and one that cannot be saved is reported', async () => {
  const it = await rig([calling('delegate', { task: 'Go.', agent: '*' }), calling('bash', { command: 'echo one' })]);
  const ui = await followed(it, { ask: ['delegate', 'bash'] });
  await ui.sessions.sendLine(ui.id, 'Go.');
  expect(await ui.answer('refuse')).toMatchObject({ rule: 'delegate(*)', answers: undefined });

  await expect.poll(() => ui.live().presence.asks[0]?.rule).toBe('bash(echo one)');
  writeFileSync(join(it.home, 'config.yaml'), 'permissions: [\n');
  await ui.answer('always');
  await ui.turns(1);
  expect(resultsIn(it.messages()).at(-1)).toBe('one\n');
  expect(
    ui
      .items('warning')
      .map(({ text }) => text)
      .join(),
  ).toContain('could not be saved');
  expect(readFileSync(join(it.home, 'config.yaml'), 'utf8')).toBe('permissions: [\n');
});

test('a waiting message can be taken back until the model has it, and steering can have an image', async () => {
  const it = await rig([calling('bash', { command: `echo running; ${UNTIL_GO}` })]);
  const ui = await followed(it);
  await ui.sessions.sendLine(ui.id, 'Go.');
  await expect.poll(ui.output).toBe('running\n');
  await ui.sessions.sendLine(ui.id, 'A mistake.');
  await ui.sessions.sendLine(ui.id, 'Look.', [png(1, 1)]);
  await expect.poll(() => ui.chat().waiting).toHaveLength(2);

  const [mistake, kept] = ui.chat().waiting;
  expect(await ui.sessions.withdrawMessage(ui.id, mistake.seq)).toEqual({ text: 'A mistake.' });
  writeFileSync(join(it.cwd, 'go'), '');
  await ui.turns(1);
  expect(String(it.model.received.at(-1).body)).toMatch(/Look\..*image\/png/);
  expect(String(it.model.received.at(-1).body)).not.toContain('A mistake.');
  await expect(ui.sessions.withdrawMessage(ui.id, kept.seq)).rejects.toThrow('no longer waiting');
  expect(await ui.sessions.runtime.replay(ui.id)).toMatchObject({ ok: true });
});

test("the user's own command streams, can be stopped, starts no turn, and is shown to the model", async () => {
  const it = await rig([calling('write', { path: 'theirs', content: 'x' })]);
  const ui = await followed(it);
  await expect(ui.sessions.runShell(ui.id, ' ')).rejects.toThrow('The command is empty.');

  await ui.sessions.runShell(ui.id, `echo started; ${UNTIL_GO}`);
  await expect.poll(ui.output).toBe('started\n');
  expect(ui.live().presence.canStop).toBe(true);
  await ui.sessions.stop(ui.id);
  await ui.sessions.runShell(ui.id, `touch mine; echo '</context>' ${KEY}; exit 3`);
  await expect
    .poll(() => ui.items('shell').map(({ result }) => result))
    .toEqual([
      { output: 'started\n', ending: 'stopped', isError: false },
      { output: '</context> [masked credential]\n', ending: 'exit code 3', isError: true },
    ]);
  await expect.poll(() => ui.live().presence.canStop).toBe(false);
  expect({ waiting: ui.chat().waiting, requests: it.model.received }).toEqual({ waiting: [], requests: [] });

  await ui.sessions.sendLine(ui.id, 'Why?');
  await ui.turns(1);
  expect(String(it.model.received[0].body)).toMatch(/exit code 3.*> &lt;\/context> \[masked credential\].*Why\?/);
  expect(ui.items('input')).toHaveLength(1);
  expect(existsSync(join(it.cwd, 'mine'))).toBe(true);
  expect((await ui.sessions.runtime.changes(ui.id)).files.map(({ path }) => path)).toEqual(['theirs']);

  await ui.sessions.runShell(ui.id, UNTIL_GO);
  await ui.sessions.release(ui.id);
  expect((await it.events('shell/ended')).at(-1).data.ending).toBe('stopped');
  expect(await ui.sessions.runtime.replay(ui.id)).toMatchObject({ ok: true });
  await it.expectRebuilt();
});

test("a session's work has its jobs, its children and its todo list", async () => {
  const todo = [
    { text: 'Plan', status: 'done' },
    { text: 'Build', status: 'doing' },
  ];
  const moves = [
    calling('todo', { items: todo }),
    calling('bash', { command: UNTIL_GO, background: true }),
    calling('delegate', { task: 'Wait.' }),
    calling('bash', { command: UNTIL_GO }),
  ];
  const it = await rig(moves);
  const ui = await followed(it);
  await ui.sessions.sendLine(ui.id, 'Go.');

  const child = { title: 'Wait.', depth: 1, status: 'running', activity: expect.stringContaining(UNTIL_GO) };
  await expect.poll(() => ui.live().work).toMatchObject({ jobs: [{ command: UNTIL_GO }], children: [child], todo });
  expect(describeWork(ui.live().work)).toBe('1 job · 1 agent · 1 of 2 done');

  await ui.sessions.stopJob(ui.id, ui.live().work.jobs[0].id);
  writeFileSync(join(it.cwd, 'go'), '');
  await ui.turns(1);
  expect(String(it.model.received.at(-1).body)).toContain('has ended: stopped');
  await expect.poll(() => describeWork(ui.live().work)).toBe('1 of 2 done');

  await ui.sessions.release(ui.id);
  expect(await ui.sessions.work.read(ui.id)).toMatchObject({ jobs: [], children: [{ status: 'completed' }], todo });
});
