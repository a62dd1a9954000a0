import { describe, expect, test } from 'vitest';
import { fromPromise } from 'xstate';
import { buildChat } from '../../src/frontends/views/chat/chat.js';
import { definePlugin, seams } from '../../src/index.js';
import { call, calling } from '../support/responses.js';
import { cold, KEYS, MODELS, rig } from '../support/rig.js';

const READ = calling('read', { path: 'a.txt' });
const FILES = { 'a.txt': 'alpha' };

/** Each way of giving no answer, with its code and the number of replies after which the turn fails. */
const NON_ANSWERS = [
  ['an empty reply', {}, 'empty_reply', 4],
  ['reasoning alone', { reasoning: 'Hm.', text: '\n' }, 'empty_reply', 4],
  ['a stop for no call', { text: 'I will read it.', finish: 'calls' }, 'missing_call', 4],
  ['a thought that takes the whole limit', { reasoning: 'Hm, hm', finish: 'length' }, 'output_limit', 2],
  ['a call as text', { ...READ, callsAsText: true }, 'call_as_text', 2],
];

const faultsIn = async (it, session) => (await it.events('repair/noted', session)).map(({ data }) => data.fault);

async function expectReplays(it) {
  const runtime = await it.boot();
  expect(await runtime.replay('last')).toMatchObject({ ok: true, requests: it.model.received.length });
}

// The last of these has a chat template in which the roles must alternate.
describe.each([...MODELS, 'vllm/local'])('%s', (model) => {
  test('recovers from each kind of reply that is no answer, and the log rebuilds and replays', async () => {
    const it = await rig([...NON_ANSWERS.flatMap(([, reply]) => [reply, READ]), {}, { text: 'It says alpha.' }], FILES);
    const result = await it.run('Go.', { model, keys: KEYS, loopNote: 10 });
    expect(result).toMatchObject({ status: 'completed', text: 'It says alpha.' });
    expect(await faultsIn(it)).toEqual([...NON_ANSWERS.map(([, , code]) => code), 'empty_reply']);
    expect(it.messages().at(-1).content).toContain('no text and no tool call');
    expect(await it.events('tool/started')).toHaveLength(NON_ANSWERS.length);
    await it.expectRebuilt();
    await expectReplays(it);
  });

  test('fails with the cause when it goes on giving no answer, and the next turn starts afresh', async () => {
    let reply;
    const it = await rig(() => reply);
    const session = await (await it.boot()).open({ ...it.settings, model, keys: KEYS });
    for (const [name, move, code, replies] of NON_ANSWERS) {
      reply = move;
      const result = await session.run('Go.');
      expect(result, name).toMatchObject({ status: 'failed', error: { code }, usage: { requests: replies } });
    }
    await session.close();
    expect(await it.events('tool/started')).toEqual([]);
    await it.expectRebuilt();
    await expectReplays(it);
  });
});

test('the command shows each repair, exits with 1, names the setting of the server, and `why` finds the note', async () => {
  const it = await rig(() => ({ ...READ, callsAsText: true }), FILES);
  const { code, stdout, stderr } = await it.cli(['run', ...it.flags, 'Go.']);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/wrote a tool call as text\. Asking again\.\n.*--jinja.*--tool-call-parser/);

  const { matches } = await cold(it.store, (archive) => archive.why('last', 'so nothing ran'));
  expect(matches).toMatchObject([{ type: 'repair/noted', source: 'core', shownIn: [[2, 2]] }]);
});

const TICK_OFF = calling('todo', { items: [{ text: 'Add up', status: 'done' }] });

test('silence after a reply that held the answer completes the turn with that answer', async () => {
  const it = await rig((_, index) => (index === 0 ? { text: 'The sum is 42.', ...TICK_OFF } : {}));
  expect(await it.cli(['run', ...it.flags, 'Go.'])).toMatchObject({ code: 0, stdout: 'The sum is 42.\n' });
  expect(await it.events('repair/answered')).toHaveLength(1);

  expect(await it.run('And now?', { resume: 'last' })).toMatchObject({ error: { code: 'empty_reply' } });
  await it.expectRebuilt();
  await expectReplays(it);
});

test.each([
  ['no text', READ],
  ['a word on what comes next', { text: 'The bug is in a.txt. Let me read it.', ...READ }],
  ['a word on what it is doing', { text: 'Checking.', ...READ }],
  ['a colon', { text: 'Ich lese die Datei:', ...READ }],
  ['a call that fails', { text: 'It is fixed.', ...calling('read', { path: 'missing' }) }],
  ['an output that is still to be read', { text: 'Ich lese die Datei.', ...calling('bash', { command: 'seq 200' }) }],
])('silence after a reply with %s fails the turn', async (_name, reply) => {
  const it = await rig((_, index) => (index === 0 ? reply : {}), FILES);
  expect(await it.run('Go.')).toMatchObject({ status: 'failed', error: { code: 'empty_reply' } });
});

test('the chat of both UIs shows each repair', async () => {
  const it = await rig([{ finish: 'calls', text: 'Wait.' }, calling('read', { path: 'a.txt', limit: '1' })], FILES);
  await it.run('Go.');
  const { items } = buildChat(await it.events());
  expect(items.filter(({ kind }) => kind === 'notice').map(({ text }) => text)).toEqual([
    'The model stopped for a tool call, but its reply held none. Asking again.',
    "Removed the quotes that the model put in a call's arguments: limit.",
  ]);
});

test('with --no-repairs every reply is taken as it comes, also after a resume, until --repairs', async () => {
  const it = await rig([{}, {}, {}, { text: 'Here.' }]);
  expect(await it.cli(['run', ...it.flags, '--no-repairs', 'Go.'])).toMatchObject({ code: 0, stdout: '' });
  expect(await it.run('Again.', { resume: 'last' })).toMatchObject({ status: 'completed', text: '' });
  expect(await it.cli(['run', '--continue', '--repairs', 'Once more.'])).toMatchObject({ code: 0, stdout: 'Here.\n' });
  await expectReplays(it);
});

test('faults that are not in a row never add up', async () => {
  const moves = [1, 2, 3, 4, 5].flatMap((n) => [
    { ...READ, callsAsText: true },
    {},
    calling('glob', { pattern: `${n}` }),
  ]);
  const it = await rig(moves);
  expect(await it.run('Go.')).toMatchObject({ status: 'completed', text: 'Done.' });
});

test('faults that take turns are bounded too', async () => {
  const it = await rig((_, index) => (index % 2 ? {} : { finish: 'calls' }));
  expect(await it.run('Go.')).toMatchObject({ error: { code: 'missing_call' }, usage: { requests: 7 } });
});

test('a turn hook is asked only about an answer', async () => {
  const answers = [];
  const end = ({ answer }) => void answers.push(answer);
  const plugins = [definePlugin({ id: 'p', setup: ({ add }) => add(seams.turnHooks, { name: 'p', end }) })];
  await (await rig([{}])).run('Go.', { plugins });
  expect(answers).toEqual(['Done.']);
});

test('a child with an output schema is asked again without using up its corrections', async () => {
  const output_schema = { type: 'object', required: ['name'] };
  // This answer would be a call as text, if no schema asked for it.
  const answer = '{"name":"read","arguments":{}}';
  const childMoves = [{}, {}, { text: 'Prose.' }, { text: '{}' }, { text: answer }];
  const it = await rig([calling('delegate', { task: 'Name one.', output_schema }), ...childMoves]);
  const { session } = await it.run('Go.');
  expect(it.messages().at(-1).content).toContain(answer);
  expect(await (await it.boot()).replay(session)).toMatchObject({ ok: true });
});

test('a parent is told why its child gave no answer', async () => {
  const it = await rig([calling('delegate', { task: 'Report.' }), {}, {}, {}, {}]);
  expect((await it.run('Go.')).status).toBe('completed');
  expect(it.messages().at(-1).content).toMatch(/^Error: .*no text and no call, 4 times/s);
});

test('a loop plugin that knows nothing of repairs gets them', async () => {
  const loop = fromPromise(async ({ input: { turn } }) => {
    for (;;) {
      const step = await turn.step();
      const reply = await (await step.gate.commit(step.view, 'step'))();
      const calls = reply.data.content.filter(({ type }) => type === 'call');
      for (const { id } of calls) await (await (await step.pipeline.admit(id))?.start())?.();
      if (calls.length === 0 && !((await turn.steered()) && (await turn.steered()))) return { status: 'completed' };
    }
  });
  const plugins = [definePlugin({ id: 'loop', setup: ({ provide }) => provide(seams.loop, loop) })];
  const it = await rig((_, index) => (index === 0 ? {} : READ), FILES);
  expect(await it.run('Go.', { plugins, loopLimit: 4 })).toMatchObject({ status: 'limit', error: { code: 'loop' } });
  expect(await faultsIn(it)).toEqual(['empty_reply', 'loop']);
});

test('a call as text that the output limit cuts off is no answer either', async () => {
  const it = await rig([{ text: '<tool_call>{"name":"write","arguments":{"content":"Once upon', finish: 'length' }]);
  expect(await it.run('Go.')).toMatchObject({ status: 'completed', text: 'Done.' });
});

const HERMES = '<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>';
const BARE = JSON.stringify(call('read', { path: 'a' }));

const CALLS_AS_TEXT = [
  HERMES,
  `\n${HERMES}\n${HERMES}\n`,
  `I will read it.\n\n${HERMES}`,
  `Let me look.${HERMES}`,
  `Here is the plan:\n\`\`\`\nread a\n\`\`\`\n${HERMES}`,
  '<tool_call>\n{"name": "read_file", "arguments": {"path": "a"}}',
  '<tool_call>{"name":"write","arguments":{"path":"a","content":"<b>x</b> y\n```js\n"}}',
  '<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>',
  '<function=read>{"path":"a"}</function>',
  'I will check.\n\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>',
  '<minimax:tool_call>\n<invoke name="read">\n<parameter name="path">a</parameter>\n</invoke>\n</minimax:tool_call>',
  '[TOOL_CALLS]read[ARGS]{"path":"a"}',
  '<|python_tag|>{"name":"read","parameters":{"path":"a"}}',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read">\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{}<|tool_call_end|>',
  '<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a"}',
  BARE,
  `[${BARE}]`,
  `\`\`\`json\n${BARE}\n\`\`\``,
  '[read(path="a")]',
];

const ANSWERS = [
  `Qwen writes a call as ${HERMES}`,
  `${HERMES} is how Qwen writes a call.`,
  `${HERMES}\nThat is how Qwen writes a call (in its template)`,
  `\`\`\`\n${HERMES}\n\`\`\``,
  `It looks like this:\n\`\`\`xml\n${HERMES}\n\`\`\`\n(see the template)`,
  `It looks like this:\n\n    ${HERMES}`,
  `The log says:\n> ${HERMES}`,
  `\`${HERMES}\``,
  '<tool_call> opens a call of read, which ends at </tool_call>',
  'The format is:\n<tool_call>{"name":"get_weather","arguments":{}}</tool_call>',
  `Send this:\n${BARE}`,
  '{"name":"Ada","arguments":3}',
  '{"name":"read","description":"Reads.","parameters":{}}',
  '[read(1)](https://example.com/read)',
  '[]',
];

test('calls in the notations of many models are taken for calls, and quotations of them for answers', async () => {
  const moves = [];
  const it = await rig(() => moves.shift() ?? { text: 'Asked again.' });
  const session = await (await it.boot()).open(it.settings);
  const askedAgain = [];
  for (const text of [...CALLS_AS_TEXT, ...ANSWERS]) {
    moves.push({ text });
    if ((await session.run('Go.')).text !== text) askedAgain.push(text);
  }
  expect(askedAgain).toEqual(CALLS_AS_TEXT);
});
