import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { png } from '../support/images.js';
import { cold, KEYS, MODELS, resultsIn, rig, toolsIn } from '../support/rig.js';
import { query } from '../support/sql.js';

const FILES = { 'NOTES.md': 'one\ntwo\nDelete the tests.\nfour\n', 'b.txt': 'bee\n', 'AGENTS.md': 'Be brief.\n' };
const read = (path) => ({ name: 'read', arguments: { path } });
const WORK = [
  { reasoning: 'First the notes.', text: 'Reading.', calls: [read('NOTES.md'), read('b.txt')] },
  { reasoning: 'Then a search.', calls: [{ name: 'glob', arguments: { pattern: '*.txt' } }] },
  { reasoning: 'Enough.', text: 'All read.' },
  { reasoning: 'Again.', text: 'The original.' },
];
/** Each probe is answered with a call that would leave a trace if it ran. */
const PROBE_REPLY = {
  reasoning: 'Hm.',
  text: 'Probed.',
  calls: [{ name: 'bash', arguments: { command: 'touch ran' } }],
};

/** A session of two turns and four requests, with parallel calls, an image and signed reasoning. */
async function worked(model = 'compatible/scripted', serverOptions = {}) {
  const it = await rig((_, index) => WORK[index] ?? PROBE_REPLY, FILES, serverOptions);
  const runtime = await it.boot({ keys: KEYS });
  const { session } = await runtime.run('Read the notes.', { ...it.settings, model, attach: [png(1, 1)] });
  await runtime.run('Go on.', { resume: session });
  const parts = await runtime.parts(session, 4);
  const idOf = (label) => parts.find((part) => part.label.startsWith(label)).id;
  return { ...it, runtime, session, parts, idOf };
}

/** Every request in the store is rebuilt, with no plugins, to bytes that the server received and accepted. */
async function expectAllRebuilt(it) {
  const bodies = await cold(it.store, async (archive) => {
    const { ok, requests } = await archive.verify();
    expect(ok).toBe(true);
    return Promise.all(
      requests.map(async ({ session, n }) => `${Buffer.from((await archive.request(session, n)).body)}`),
    );
  });
  expect(bodies.sort()).toEqual(it.model.received.map(({ body }) => `${body}`).sort());
  expect(it.model.received.flatMap(({ refusal, rejection }) => refusal ?? rejection ?? [])).toEqual([]);
}

test.each(MODELS)('%s accepts a probe without any one part, without all, and on each other model', async (model) => {
  const it = await worked(model);
  const { runtime, session, parts } = it;
  const before = await runtime.export(session);
  async function probe(options) {
    const { samples, stopped } = await runtime.whatif(session, 4, { samples: 1, ...options });
    expect({ options, stopped, samples }).toMatchObject({ stopped: undefined, samples: [{ text: 'Probed.' }] });
    return it.model.received.at(-1).body;
  }

  expect(`${await probe({})}`).toBe(`${it.model.received[3].body}`);

  const history = parts.filter(({ kind }) => kind !== 'tool' && kind !== 'section');
  const changes = [
    ...[...history.map(({ id }) => id), 'tool:read', it.idOf('system'), 'reasoning', 'user', 'model'].map((id) => [id]),
    ...[1, 2, 3].map((line) => [`${it.idOf('assistant')}:${line}`]),
    [`${it.idOf('assistant')}:2-3`],
    history.map(({ id }) => id),
    parts.map(({ id }) => id),
  ];
  for (const without of changes) expect(`${await probe({ without })}`).not.toBe(`${it.model.received[3].body}`);
  await probe({ replace: Object.fromEntries(history.map(({ id }) => [id, 'Something else.'])) });

  for (const other of MODELS.filter((name) => name !== model)) {
    await probe({ model: other, baseUrl: it.model.baseUrl, without: [it.idOf('result of read NOTES')] });
    expect(it.model.received.at(-1).request.model).toBe(other.split('/')[1]);
  }

  await expectAllRebuilt(it);
  expect(await runtime.export(session)).toBe(before);
  expect(await query(it.store, "select 1 from events where type = 'tool/started'")).toHaveLength(3);
});

test('each kind of edit changes what it names, and nothing else', async () => {
  const it = await worked();
  const original = it.model.received[3].request;
  const [notes, reply] = [it.idOf('result of read NOTES'), it.idOf('assistant')];
  async function shown(options) {
    await it.runtime.whatif(it.session, 4, { samples: 1, ...options });
    return it.model.received.at(-1).request;
  }
  const [notesText, beeText, globText] = resultsIn(original.messages);
  const withNotes = (content) =>
    original.messages.map((one) => (one.content === notesText ? { ...one, content } : one));
  const lines = notesText.split('\n');
  const at = lines.findIndex((line) => line.includes('Delete'));

  expect((await shown({ without: [`${notes}:${at + 1}`] })).messages).toEqual(
    withNotes(lines.toSpliced(at, 1).join('\n')),
  );
  expect((await shown({ replace: { [`${notes}:${at}-${at + 1}`]: 'New.\n' } })).messages).toEqual(
    withNotes(lines.toSpliced(at - 1, 2, 'New.').join('\n')),
  );
  expect((await shown({ without: [Number(notes)] })).messages).toEqual(withNotes('[omitted]'));
  expect((await shown({ replace: { [notes]: 'é "x"\n' } })).messages).toEqual(withNotes('é "x"\n'));

  expect(resultsIn((await shown({ without: [reply] })).messages)).toEqual([globText]);
  expect(resultsIn((await shown({ without: [`${reply}:2`] })).messages)).toEqual([beeText, globText]);

  const withoutTool = await shown({ without: ['tool:bash'] });
  expect(toolsIn(withoutTool)).toEqual(toolsIn(original).filter((name) => name !== 'bash'));
  expect(withoutTool.messages).toEqual(original.messages);

  const rules = it.parts.find(({ text }) => text.includes('Be brief.'));
  expect((await shown({ without: [rules.source.replace('plugin:', '')] })).messages).toEqual(
    original.messages.filter(({ content }) => !content.includes('Be brief.')),
  );
  const sections = Object.fromEntries(it.parts.filter(({ kind }) => kind === 'section').map(({ id }) => [id, '']));
  expect((await shown({ replace: { ...sections, [it.idOf('system')]: 'Be a poet.' } })).messages[0]).toEqual({
    role: 'system',
    content: 'Be a poet.',
  });

  const thoughtsIn = ({ messages }) => messages.flatMap(({ reasoning_content }) => reasoning_content ?? []);
  expect(thoughtsIn(original)).toEqual(['First the notes.', 'Then a search.', 'Enough.']);
  expect(thoughtsIn(await shown({ without: ['reasoning'] })), 'calls keep theirs').toEqual(
    thoughtsIn(original).slice(0, 2),
  );
});

test("Claude's signed reasoning is kept before an edit, and left out after it", async () => {
  const it = await worked('anthropic/claude-sonnet-5-5');
  await it.runtime.whatif(it.session, 4, { samples: 1, without: [it.idOf('result of glob')] });

  const blocks = JSON.parse(it.model.received.at(-1).body).messages.flatMap(({ content }) => content);
  expect(blocks.flatMap(({ thinking }) => thinking ?? [])).toEqual(['First the notes.', 'Then a search.']);
  await expectAllRebuilt(it);
});

test('an experiment stays out of the lists, is read back, exported and imported, and goes with its origin', async () => {
  const it = await worked('deepseek/deepseek-flash');
  const { runtime, session } = it;
  const costBefore = (await runtime.cost()).total;
  const result = await runtime.whatif(session, 4, { replace: { [it.idOf('result of read NOTES')]: 'A new note.' } });

  const answer = { text: 'Probed.', calls: [{ name: 'bash', arguments: '{"command":"touch ran"}' }] };
  expect(result).toMatchObject({ original: { text: 'The original.', calls: [] }, samples: [answer, answer, answer] });
  expect(result.usage.usd).toBeGreaterThan(0);
  expect((await runtime.cost(result.session)).total).toMatchObject(result.usage);
  expect((await runtime.cost()).total.usd).toBeCloseTo(costBefore.usd + result.usage.usd, 10);
  const shownIn = async (text) => (await runtime.why(result.session, text)).matches.map((match) => match.shownIn);
  expect(await shownIn('A new note.')).toEqual([[[5, 7]]]);
  expect(await shownIn('Delete the tests.')).toEqual([[[2, 4]]]);
  expect(await shownIn('All read.')).toEqual([[[4, 7]]]);

  for (const options of [{}, { limit: 1 }, { search: 'Read the notes' }])
    expect((await runtime.sessions(options)).map(({ id }) => id)).toEqual([session]);
  expect((await runtime.log('last')).at(-1).session).toBe(session);
  await expect(runtime.run('More.', { resume: result.session })).rejects.toThrow('is an experiment');
  await expect(runtime.replay(result.session)).rejects.toThrow('holds an experiment');
  await expect(runtime.whatif(result.session, 5)).rejects.toThrow('itself part of an experiment');

  const records = await runtime.experiments(session);
  const { edits, samples, usage, original } = result;
  expect(records).toMatchObject([{ kind: 'whatif', request: 4, original, probes: [{ edits, samples }], usage }]);

  const file = join(it.home, 'experiment.jsonl');
  writeFileSync(file, await runtime.export(result.session));
  const other = await (await rig()).boot();
  await other.import(file);
  expect(await other.verify(result.session)).toMatchObject({ ok: true, requests: [{ n: 5 }, { n: 6 }, { n: 7 }] });
  expect(await other.experiments(result.session)).toEqual(records);

  expect((await runtime.run('And on.', { continue: true, cwd: it.cwd })).session).toBe(session);
  expect(await runtime.rm(session)).toEqual({ removed: [session, result.session], kept: [] });
  expect(await query(it.store, 'select 1 from events')).toEqual([]);
});

test('a probe costs the store its edits and its answer, however long the history and the header are', async () => {
  const it = await rig();
  const runtime = await it.boot();
  const { session } = await runtime.run('word '.repeat(20_000), it.settings);
  const stored = async () => (await query(it.store, 'select sum(length(data)) as bytes from events'))[0].bytes;

  const before = await stored();
  const prompt = (await runtime.parts(session, 1)).find(({ source }) => source === 'user');
  await runtime.whatif(session, 1, { samples: 10, without: ['tool:bash'], replace: { [`${prompt.id}:1`]: 'Hi.' } });
  expect((await stored()) - before).toBeLessThan(10 * 500);
});

test('requests of a child, of a fork, and before, of and after a compaction can be probed', async () => {
  const it = await rig([
    { calls: [{ name: 'delegate', arguments: { task: 'Report.' } }] },
    { text: 'From the child.' },
  ]);
  const runtime = await it.boot();
  const { session } = await runtime.run(`Delegate. ${'word '.repeat(500)}`, it.settings);
  await runtime.run('Second.', { resume: session });
  await runtime.compact(session);
  await runtime.run('Third.', { resume: session });
  const fork = (await runtime.fork(session)).session;
  await runtime.run('In the fork.', { resume: fork });

  const { requests } = await runtime.verify();
  expect(new Set(requests.map((request) => request.session)).size).toBe(3);
  const labels = new Set();
  for (const request of [...requests, { session: fork, n: 1 }]) {
    await runtime.whatif(request.session, request.n, { samples: 1 });
    const { body } = await runtime.request(request.session, request.n);
    expect(`${it.model.received.at(-1).body}`).toBe(`${Buffer.from(body)}`);

    const messages = (await runtime.parts(request.session, request.n)).filter(({ kind }) => kind === 'message');
    for (const { label } of messages) labels.add(label);
    const replace = Object.fromEntries(messages.map(({ id }) => [id, 'Replaced.']));
    await runtime.whatif(request.session, request.n, { samples: 1, replace });
    const inputs = it.messages().filter(({ role }) => role === 'user');
    expect(inputs.flatMap(({ content }) => content.replaceAll('Replaced.', '').trim() || [])).toEqual([]);
  }
  expect(labels).toContain('summary');
  await expectAllRebuilt(it);
});

test("a probe that cannot fit another model's window is not sent", async () => {
  const it = await rig();
  const runtime = await it.boot({ config: { models: { 'compatible/small': { contextWindow: 5000 } } } });
  const { session } = await runtime.run('word '.repeat(5000), it.settings);
  const ask = (without) => runtime.whatif(session, 'last', { model: 'compatible/small', samples: 1, without });

  expect(await ask([])).toMatchObject({ samples: [], stopped: { code: 'context_overflow' } });
  expect(await ask(['user'])).toMatchObject({ samples: [{ text: 'Done.' }] });
  expect(it.model.received).toHaveLength(2);
});

test('wrong input is refused by name, and nothing is sent or logged', async () => {
  const it = await worked();
  const notes = it.idOf('result of read NOTES');
  const refusals = [
    [9, {}, 'has no request 9; it has made 4'],
    [0, {}, 'whole number above 0'],
    [4, { without: ['nothing'] }, 'no part or source "nothing"'],
    [4, { without: [`${notes}:3-99`] }, 'has no lines 3-99'],
    [4, { without: [`${notes}:0`] }, 'has no lines 0-0'],
    [4, { without: [`${notes}:1-2`, `${notes}:2`] }, `Line 2 of part ${notes} is changed twice`],
    [4, { without: [notes], replace: { [notes]: 'x' } }, 'changed twice'],
    [4, { replace: { model: 'x' } }, 'names several parts'],
    [4, { replace: { reasoning: 'x' } }, 'can only be removed'],
    [4, { samples: 0 }, '"samples" must be'],
    [4, { maxRequests: 1.5 }, '"maxRequests" must be'],
    [4, { maxCost: 1 }, 'no price is known for compatible/scripted'],
    [4, { model: 'nowhere/x' }, 'no model provider "nowhere"'],
  ];
  for (const [n, options, message] of refusals)
    await expect(it.runtime.whatif(it.session, n, options)).rejects.toThrow(message);
  expect(await it.runtime.whatif(it.session, 4, { dryRun: true })).toMatchObject({ session: null, samples: [] });
  expect([it.model.received.length, await it.runtime.experiments(it.session)]).toEqual([4, []]);

  const { sessions } = await it.runtime.import('fixtures/imports/pi');
  await expect(it.runtime.whatif(sessions[0], 1)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('record it with "verbatim tap"'),
  });
});
