import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withPeers } from '../support/peers.js';
import { BIN, MODELS, rig } from '../support/rig.js';
import { plant } from '../support/scratch.js';
import { answering, tapped, upstream } from '../support/tap.js';

const PEERS = {
  claude: {
    shell: (command) => ({ call: { name: 'Bash', input: { command } } }),
    args: ['claude', '--print', '--allowedTools=Bash', '--model=claude-sonnet-4-5', 'Find the word.'],
  },
  codex: {
    shell: (cmd) => ({ call: { name: 'exec_command', input: { cmd, yield_time_ms: 30_000 } } }),
    args: ['codex', 'exec', '--skip-git-repo-check', '--sandbox=danger-full-access', '--model=gpt-5', 'Find the word.'],
  },
};

const readReport = ({ cwd }) => JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));

test.for(Object.keys(PEERS))(
  'the real %s runs again from its recording, with no key and its model stopped',
  async (name, context) => {
    const { shell, args } = PEERS[name];
    const it = await rig([], { word: 'xylophone' });
    const moves = [shell('cat word'), shell('touch made'), { text: 'It is found.' }];
    const model = await withPeers(context, it, moves, { isBuiltInProvider: true });
    const recorded = await it.cli(['tap', '--upstream', it.env.ANTHROPIC_BASE_URL, '--', ...args]);
    expect(recorded).toMatchObject({ code: 0, stdout: 'It is found.\n' });

    await model.stop();
    for (const key of ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'CODEX_API_KEY']) delete it.env[key];
    rmSync(join(it.cwd, 'made'));
    writeFileSync(join(it.cwd, 'word'), 'marimba');
    const again = await it.cli(['tap', '--replay', 'last', '--report', 'report.json', '--', ...args]);

    expect(again).toMatchObject({ code: 0, stdout: 'It is found.\n' });
    expect(readFileSync(join(it.cwd, 'made'), 'utf8')).toBe('');
    expect(again.stderr).toMatch(/^-xylophone\n\+marimba$/m);
    const report = readReport(it);
    expect(report).toMatchObject({ ok: false, answered: 3, unknown: 0, missing: [] });
    const changed = report.differences.filter(({ changes }) => changes.some(({ sent }) => sent.includes('marimba')));
    expect(changed.map(({ request }) => request)).toEqual([2]);
    expect((await it.cli(['cost', '--json'])).json().total.requests).toBe(3);
  },
);

test('the real claude runs again from an export, with its thinking and a subagent, whatever its settings name', async (context) => {
  const { shell, args } = PEERS.claude;
  const it = await rig([], { word: 'xylophone' });
  const task = { description: 'Find it', prompt: 'Read the file named word.', run_in_background: false };
  const model = await withPeers(context, it, [
    { thinking: 'Somebody else can look.', call: { name: 'Agent', input: task } },
    { thinking: 'I will read it.', ...shell('cat word > copy') },
    { thinking: 'That was all.', text: 'It is copied.' },
    { thinking: 'The helper is done.', text: 'It is found.' },
  ]);
  expect(await it.cli(['tap', '--', ...args])).toMatchObject({ code: 0, stdout: 'It is found.\n' });
  expect(JSON.stringify(model[3].messages)).toMatch(/signature-1.*It is copied/);
  await it.cli(['export', 'last', '-o', 'run.jsonl']);

  rmSync(join(it.cwd, 'copy'));
  plant(it.home, {
    '.claude/settings.json': JSON.stringify({ env: { ANTHROPIC_BASE_URL: it.env.ANTHROPIC_BASE_URL } }),
  });
  const again = await it.cli(['tap', '--replay', 'run.jsonl', '--report', 'report.json', '--', ...args]);

  expect(model).toHaveLength(4);
  expect(again).toMatchObject({ code: 0, stdout: 'It is found.\n' });
  expect(readFileSync(join(it.cwd, 'copy'), 'utf8')).toBe('xylophone');
  expect(readReport(it)).toMatchObject({ answered: 4, unknown: 0, missing: [] });
  expect(JSON.stringify(readReport(it).differences)).not.toMatch(/signature|thinking/);
});

test.for([
  ['its config file', []],
  ['a profile', ['--profile', 'work']],
  ['a flag', ['-c', 'model_provider="work"']],
])('the real codex is recorded and run again with a provider that %s names', async ([, flags], context) => {
  const it = await rig();
  const model = await withPeers(context, it, [{ text: 'It is found.' }]);
  const configFile = join(it.home, '.codex/config.toml');
  const work = `name = "work"\nbase_url = "${it.env.ANTHROPIC_BASE_URL}/v1"\nenv_key = "OPENAI_API_KEY"\n`;
  writeFileSync(configFile, `${readFileSync(configFile, 'utf8')}\n[model_providers.work]\n${work}`);
  plant(it.home, { '.codex/work.config.toml': 'model_provider = "work"\n' });

  const args = [...PEERS.codex.args, ...flags];
  expect(await it.cli(['tap', '--', ...args])).toMatchObject({ code: 0, stdout: 'It is found.\n' });
  const again = await it.cli(['tap', '--replay', 'last', '--report', 'report.json', '--', ...args]);
  expect(again).toMatchObject({ code: 0, stdout: 'It is found.\n' });
  expect([model.length, readReport(it).answered]).toEqual([1, 1]);
});

test.each(MODELS.slice(0, 3))('a program on %s sends the same again, signed reasoning included', async (model) => {
  const script = [
    { reasoning: 'Look first.', text: 'Reading.', calls: [{ name: 'read', arguments: { path: 'word' } }] },
    { reasoning: 'Now tell.', text: 'It is é.' },
  ];
  const it = await rig(script, { word: 'é' });
  const variable = model.startsWith('anthropic') ? 'ANTHROPIC_BASE_URL' : 'OPENAI_BASE_URL';
  const run = `VERBATIM_HOME="$HOME/own" node ${BIN} run --model ${model} --base-url "$${variable}" Go.`;
  const env = { ANTHROPIC_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy', DEEPSEEK_API_KEY: 'dummy' };
  const origin = new URL(it.model.baseUrl).origin;
  expect(await it.cli(['tap', '--upstream', origin, '--', 'sh', '-c', run], { env })).toMatchObject({ code: 0 });

  const sessionId = '^[0-9a-z]{8,}$|^"[0-9a-z]{8,}"$';
  const again = await it.cli(['tap', '--replay', 'last', '--strict', '--mask', sessionId, '--', 'sh', '-c', run]);
  expect(again.stderr).toContain('OK: The recording answered 2 requests, with no difference.');
  expect(again).toMatchObject({ code: 0, stdout: 'It is é.\n' });
  expect(it.model.received).toHaveLength(2);
});

const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const chat = (...messages) => ({ model: 'm', messages });
const dated = (date, ...messages) => chat({ role: 'system', content: `Be brief.\nToday is ${date}.` }, ...messages);

/** Records each body. The answer to the nth is "Answer n." */
async function record(
  bodies,
  flags = [],
  answer = (response, _body, n) => answering(response, assistant(`Answer ${n + 1}.`)),
) {
  const it = await rig();
  const tap = await tapped(it, ['--upstream', (await upstream(answer)).url, ...flags]);
  for (const body of bodies) await (await tap.post('/v1/chat/completions', body)).text();
  await tap.stop();
  return it;
}

/** Sends each body to a replay, and gives the answers, or their statuses, and how the tap ended. */
async function replay(it, flags, bodies) {
  const tap = await tapped(it, [...flags, '--report', 'report.json']);
  const answers = [];
  for (const body of bodies) {
    const response = await tap.post('/v1/chat/completions', body);
    answers.push(response.ok ? (await response.json()).choices[0].message.content : response.status);
  }
  const { code, stderr } = await tap.stop();
  return { answers, code, stderr, report: readReport(it) };
}

const talk = (date, second = 'And?') => [
  dated(date, user('Hello')),
  dated(date, user('Hello'), assistant('Answer 1.'), user(second)),
];

test('a changed date is reported once, and hides no later change', async () => {
  const it = await record(talk('Monday'));
  const { answers, code, stderr, report } = await replay(it, ['--replay', 'last'], talk('Tuesday', 'So?\x1b[2J'));

  expect({ answers, code }).toEqual({ answers: ['Answer 1.', 'Answer 2.'], code: 0 });
  expect(report.differences).toMatchObject([
    {
      request: 1,
      changes: [{ path: 'messages[0].content', recorded: ['Today is Monday.'], sent: ['Today is Tuesday.'] }],
    },
    { request: 2, changes: [{ path: 'messages[3].content', recorded: ['And?'], sent: ['So?\x1b[2J'] }] },
  ]);
  expect(stderr).toMatch(/DIFFERS first at request 1 of session \w+\. The recording answered 2 requests\./);
  expect(stderr).not.toContain('\x1b');
});

test('a strict replay of an export refuses a difference, unless a mask covers it', async () => {
  const it = await record(talk('Monday'));
  await it.cli(['export', 'last', '-o', 'talk.jsonl']);
  await it.cli(['rm', 'last']);
  const flags = ['--replay', 'talk.jsonl', '--strict'];

  expect(await replay(it, flags, talk('Tuesday'))).toMatchObject({ answers: [400, 400], code: 1 });
  expect((await replay(it, flags, [])).stderr).toContain('The tap saw no request.');
  const masked = [...flags, '--mask', '\\w+day\\.'];
  expect(await replay(it, masked, talk('Tuesday'))).toMatchObject({ code: 0, report: { ok: true, answered: 2 } });
  expect(await replay(it, masked, talk('Tuesday').slice(0, 1))).toMatchObject({
    code: 1,
    report: { ok: false, missing: [{ request: 2 }] },
  });
});

test('the conversations of one run may come in any order, and a request that is like none is refused', async () => {
  const [first, second] = talk('Monday');
  const aboutCats = (date) => dated(date, user('Cats?'));
  const it = await record([first, aboutCats('Monday'), second]);
  const withTools = { ...chat(user('Something else')), tools: [{ type: 'function', function: { name: 'x' } }] };

  const { answers, report } = await replay(
    it,
    ['--replay', 'last'],
    [withTools, aboutCats('Friday'), first, second, second],
  );
  expect(answers).toEqual([400, 'Answer 2.', 'Answer 1.', 'Answer 3.', 400]);
  expect(report).toMatchObject({ answered: 3, unknown: 2, missing: [] });
});

test('an error comes again as it came, and so does a kept response', async () => {
  const whole = '{"choices":[{"message":{"content":"Hi"},"logprobs":[1],"finish_reason":"stop"}]}';
  const body = chat(user('Hello'));
  const it = await record([body, body], ['--keep-responses'], (response, _body, n) =>
    response.writeHead(n ? 200 : 429, { 'content-type': 'application/json' }).end(n ? whole : '{"error":"Slow down"}'),
  );

  const tap = await tapped(it, ['--replay', 'last']);
  const refused = await tap.post('/v1/chat/completions', body);
  expect([refused.status, await refused.text()]).toEqual([429, '{"error":"Slow down"}']);
  expect(await (await tap.post('/v1/chat/completions', body)).text()).toBe(whole);
  expect((await fetch(`${tap.url}/v1/models`)).status).toBe(404);
  expect((await tap.post('/v1/chat/completions', body, { origin: 'https://example.com' })).status).toBe(403);
  expect((await tap.stop()).stderr).toContain('OK');
});

test('wrong use is refused with its cause', async () => {
  const it = await rig();
  await it.run('Go.');
  const experiment = await (await it.boot()).whatif('last', 1, { samples: 1 });
  for (const [flags, cause] of [
    [['--replay', experiment.session], /holds an experiment/],
    [['--replay', 'last'], /not recorded by the tap\. "verbatim replay \w+" replays it/],
    [['--replay', 'last', '--upstream', it.model.baseUrl], /cannot be used with/],
    [['--replay', 'last', '--mask', '('], /Unterminated group/],
    [['--strict', '--upstream', it.model.baseUrl], /--strict needs --replay/],
  ]) {
    expect(await it.cli(['tap', ...flags])).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  }
});
