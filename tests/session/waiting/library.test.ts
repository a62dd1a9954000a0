import { describe, expect, test } from 'vitest';
import { standardLoop } from '../../../src/actors/standard-loop.js';
import { definePlugin, defineTool, seams, z } from '../../../src/index.js';
import { inBackground } from '../../support/cast.js';
import { fleet } from '../../support/fleet.js';
import { cold, resultsIn, rig } from '../../support/rig.js';
import { refund, withShop } from './shop.js';

async function expectSound(runtime, session) {
  expect(await runtime.verify(session)).toMatchObject({ ok: true });
  expect(await runtime.replay(session)).toMatchObject({ ok: true });
}

const typesIn = async (runtime, session, pattern) =>
  (await runtime.log(session)).map(({ type }) => type).filter((type) => pattern.test(type));

describe.for(['SQLite', 'PostgreSQL'])('on %s, with a process for each step', (store) => {
  async function shop(test, moves) {
    if (store === 'PostgreSQL') return withShop(await fleet(test, (_said, n) => moves[n] ?? { text: 'Done.' }));
    const it = await rig(moves);
    return withShop({ ...it, runtime: await it.boot() });
  }

  test('a call waits, is approved, and runs once in the same turn', async (test) => {
    const it = await shop(test, [{ text: 'One moment.', calls: [refund('a1')] }]);
    const { session, approvals, ...result } = await it.ask();
    expect(result).toMatchObject({ status: 'waiting', text: 'One moment.', usage: { requests: 1 } });
    expect(approvals).toMatchObject([{ session, tool: 'refund', input: { order: 'a1' }, rule: 'refund' }]);
    expect(await it.runtime.approvals()).toEqual(approvals);
    expect(await it.runtime.sessions()).toMatchObject([{ status: 'waiting' }]);
    expect(await it.resume(session)).toMatchObject({ status: 'waiting', approvals });

    const [{ id }] = approvals;
    expect(await it.runtime.answer(id, 'once')).toEqual({ id, session, needsResume: true });
    expect(await it.runtime.answer(id, 'once')).toEqual({ id, session, needsResume: true });
    expect([await it.runtime.approvals(), it.refunds()]).toEqual([[], []]);

    expect(await it.resume(session)).toMatchObject({ status: 'completed', text: 'Done.', usage: { requests: 2 } });
    expect(await it.runtime.answer(id, 'once')).toMatchObject({ needsResume: false });
    await expect(it.runtime.answer(id, 'refuse')).rejects.toMatchObject({ code: 'already_answered' });
    expect(it.refunds()).toEqual(['a1']);
    expect(it.messages().map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
    expect(await typesIn(it.runtime, session, /^turn/)).toEqual(['turn/started', 'turn/ended']);
    await expectSound(it.runtime, session);
  });

  test('of answers that come at once, one counts and the others are told so', async (test) => {
    const it = await shop(test, [{ calls: [refund('a1')] }]);
    const { session, approvals } = await it.ask();
    const words = ['once', 'refuse', 'session'];
    const outcomes = await Promise.all(words.map((word) => it.cli(['answer', approvals[0].id, word, '--json'])));

    const winner = outcomes.findIndex(({ code }) => code === 0);
    expect(outcomes[winner].json().needsResume).toBe(true);
    const others = outcomes.filter((_, index) => index !== winner).map(({ json }) => json().error?.code);
    expect(others).toEqual(['already_answered', 'already_answered']);
    await it.resume(session);
    expect(it.refunds()).toEqual(words[winner] === 'refuse' ? [] : ['a1']);
    expect(await typesIn(it.runtime, session, /^approval/)).toEqual(['approval/requested', 'approval/answered']);
  });

  test.for([
    { at: 'session/configured', refunds: ['a1'], outcome: 'ok' },
    { at: 'tool/started', refunds: [], outcome: 'interrupted' },
    { at: 'run', refunds: ['a1'], outcome: 'interrupted' },
    { at: 'tool/result', refunds: ['a1'], outcome: 'ok' },
  ])('after kills at the question and at $at, the call never runs twice', async ({ at, refunds, outcome }, test) => {
    const it = await shop(test, [{ calls: [refund('a1')] }]);
    expect(await it.ask({}, { DIE_AT: 'approval/requested' })).toBe('killed');
    const [{ id, session }] = await it.runtime.approvals();
    await it.runtime.answer(id, 'once');

    expect(await it.resume(session, { maxSteps: 9 }, { DIE_AT: at })).toBe('killed');
    await it.resume(session);
    const results = (await it.runtime.log(session)).filter(({ type }) => type === 'tool/result');
    expect([it.refunds(), results.map(({ data }) => data.outcome)]).toEqual([refunds, [outcome]]);
    await expectSound(it.runtime, session);
  });
});

/** A runtime in this process, with tools that note their calls. */
async function desk(script, traits = {}) {
  const it = await rig(script);
  const paid = [];
  const tool = defineTool({
    name: 'refund',
    description: 'Pay an order back.',
    input: z.object({ order: z.string(), cents: z.int().default(5000) }),
    needsApproval: ({ cents }) => cents > 1000,
    run: ({ order }) => `Paid ${paid.push(order)}`,
    ...traits,
  });
  const runtime = await it.boot({ tools: [tool] });
  const options = { ...it.settings, preset: 'bare', waitForApproval: true };
  return { ...it, paid, runtime, options, ask: (more) => runtime.run('Refund.', { ...options, ...more }) };
}

const ordersIn = ({ approvals }) => approvals.map(({ input }) => input.order);

test('without the setting the call is refused, and a callback is asked as ever', async () => {
  const it = await desk((_, index) => (index % 2 ? { text: 'Done.' } : { calls: [refund('a1')] }), {
    needsApproval: true,
  });
  expect(await it.ask({ waitForApproval: undefined })).toMatchObject({ status: 'completed' });
  expect(resultsIn(it.messages())[0]).toMatch(/nobody is there.*--allow 'refund'/);
  expect(await it.ask({ onApproval: () => 'once' })).toMatchObject({ status: 'completed' });
  expect(await it.ask({ allow: ['refund'] })).toMatchObject({ status: 'completed' });
  expect(it.paid).toEqual(['a1', 'a1']);
});

test('a test for approval that throws asks', async () => {
  const it = await desk([{ calls: [refund('a1')] }], { needsApproval: () => Promise.reject(new Error('No.')) });
  expect(await it.ask()).toMatchObject({ status: 'waiting' });
});

test('a refusal gives the model its reason, and holds although a rule now allows the call', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  await it.runtime.answer(approvals[0].id, { answer: 'refuse', reason: 'It was used.' });
  expect(await it.runtime.resume(session, { allow: ['refund'] })).toMatchObject({ status: 'completed' });
  expect([it.paid, resultsIn(it.messages())]).toEqual([[], [expect.stringContaining('wrote: It was used.')]]);
  await expectSound(it.runtime, session);
});

test('calls that run in order wait in order, and an old answer does not pass the next', async () => {
  const it = await desk([{ calls: [refund('small', { cents: 1 }), refund('a1'), refund('a2'), refund('a3')] }]);
  const first = await it.ask();
  expect([ordersIn(first), it.paid]).toEqual([['a1'], ['small']]);
  await it.runtime.answer(first.approvals[0].id, 'once');

  const second = await it.runtime.resume(first.session);
  expect(await it.runtime.answer(first.approvals[0].id, 'once')).toMatchObject({ needsResume: false });
  expect(ordersIn(await it.runtime.resume(first.session))).toEqual(['a2']);

  await it.runtime.answer(second.approvals[0].id, 'session');
  expect(await it.runtime.resume(first.session)).toMatchObject({ status: 'completed' });
  expect(it.paid).toEqual(['small', 'a1', 'a2', 'a3']);
  await expectSound(it.runtime, first.session);
});

test('parallel calls wait side by side, after those that need no approval have ended', async () => {
  const it = await desk([{ calls: [refund('a1'), refund('small', { cents: 1 }), refund('a2')] }], {
    parallel: true,
    async run({ order }) {
      await expect.poll(() => it.runtime.approvals()).not.toEqual([]);
      return `Paid ${it.paid.push(order)}`;
    },
  });
  const first = await it.ask();
  expect([ordersIn(first), it.paid]).toEqual([['a1', 'a2'], ['small']]);

  await it.runtime.answer(first.approvals[1].id, 'once');
  expect([ordersIn(await it.runtime.resume(first.session)), it.paid]).toEqual([['a1'], ['small', 'a2']]);
  await it.runtime.answer(first.approvals[0].id, 'refuse');
  expect(await it.runtime.resume(first.session)).toMatchObject({ status: 'completed' });
  await expectSound(it.runtime, first.session);
});

test('an id or an answer that is wrong changes nothing', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  const codeOf = (id, answer) => it.runtime.answer(id, answer).catch(({ code }) => code);
  expect(await codeOf(session, 'once')).toBe('usage');
  expect(await codeOf(undefined, 'once')).toBe('usage');
  expect(await codeOf(approvals[0].id, true)).toBe('usage');
  expect(await codeOf(approvals[0].id, 'always')).toBe('usage');
  expect(await codeOf(`${session}:1`, 'once')).toBe('not_found');
  expect(await codeOf('nosuch:9', 'once')).toBe('not_found');
  expect(await it.runtime.approvals(session)).toEqual(approvals);
});

test.for(['before', 'after'])('a cancel %s the answer ends the turn, and the call never runs', async (when) => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  if (when === 'after') await it.runtime.answer(approvals[0].id, 'once');
  await it.cli(['cancel', session]);
  if (when === 'before') await expect(it.runtime.answer(approvals[0].id, 'once')).rejects.toThrow(/cancelled/);

  await it.runtime.resume(session);
  expect([it.paid, await it.runtime.sessions()]).toMatchObject([[], [{ status: 'cancelled' }]]);
  await expectSound(it.runtime, session);
});

test('a fork takes neither the question nor the answer', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  const early = await it.runtime.fork(session);
  expect(await it.runtime.approvals()).toEqual(approvals);
  await it.runtime.answer(approvals[0].id, 'once');

  for (const fork of [early, await it.runtime.fork(session)]) {
    const id = approvals[0].id.replace(session, fork.session);
    await expect(it.runtime.answer(id, 'once')).rejects.toMatchObject({ code: 'not_found' });
    expect(await it.ask({ resume: fork.session })).toMatchObject({ status: 'completed' });
  }
  expect(it.paid).toEqual([]);
});

test('a prompt for a waiting session gets its turn after the answer', async () => {
  const it = await desk([{ calls: [refund('a1')] }, { text: 'Paid.' }, { text: '{"isPaid":true}' }]);
  const { session, approvals } = await it.ask();
  expect(await it.runtime.run('Any news?', { resume: session })).toMatchObject({ status: 'waiting', approvals });
  expect(await it.runtime.compact(session)).toMatchObject({ status: 'waiting' });
  await it.runtime.answer(approvals[0].id, 'once');

  expect(await it.runtime.resume(session)).toMatchObject({ status: 'completed', text: '{"isPaid":true}' });
  expect(it.messages().at(-1).content).toBe('Any news?');
  await expectSound(it.runtime, session);
});

test('a typed answer comes after the wait', async () => {
  const it = await desk([{ calls: [refund('a1')] }, { text: '{"isPaid":true}' }]);
  const output = z.object({ isPaid: z.boolean() });
  const { session, approvals } = await it.ask({ output });
  await it.runtime.answer(approvals[0].id, 'once');
  expect((await it.runtime.resume(session, { output })).output).toEqual({ isPaid: true });
});

test.for([
  { limit: { maxSteps: 1 }, code: 'max_steps' },
  { limit: { maxCost: 0.5, model: 'openrouter/some/model', keys: { openrouter: 'dummy' } }, code: 'max_cost' },
])('$code counts the turn from before the wait', async ({ limit, code }) => {
  const it = await desk([{ calls: [refund('a1')], usd: 1 }]);
  const { session, approvals } = await it.ask(limit);
  await it.runtime.answer(approvals[0].id, 'once');
  expect(await it.runtime.resume(session, { keys: limit.keys })).toMatchObject({ status: 'limit', error: { code } });
  expect(it.paid).toEqual(['a1']);
});

test('the day of waiting does not count against the time limit', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const yesterday = await it.boot({ ambient: { now: () => Date.now() - 86_400_000 } });
  const tools = [defineTool({ name: 'refund', description: 'Pay.', input: z.object({}), needsApproval: true })];
  const { session, approvals } = await yesterday.run('Refund.', { ...it.options, tools, timeout: 600 });
  await it.runtime.answer(approvals[0].id, 'once');
  expect(await it.runtime.resume(session)).toMatchObject({ status: 'completed' });
});

test('a session that stays open goes on by itself, and its callback is told of an answer from outside', async () => {
  const it = await desk([{ calls: [refund('a1')] }, { text: 'Done.' }, { calls: [refund('a2')] }]);
  const session = await it.runtime.open(it.options);
  const { approvals } = await session.run('Refund.');
  expect(await it.runtime.answer(approvals[0].id, 'once')).toMatchObject({ needsResume: false });
  await expect.poll(() => it.runtime.sessions()).toMatchObject([{ status: 'completed' }]);

  let asked: AbortSignal | undefined;
  const running = it.ask({ onApproval: ({ signal }) => new Promise(() => (asked = signal)) });
  await expect.poll(() => asked).toBeDefined();
  await it.runtime.answer((await it.runtime.approvals())[0].id, 'once');
  expect([(await running).status, asked?.aborted, it.paid]).toEqual(['completed', true, ['a1', 'a2']]);
});

test('an answer whose sender died after posting it is taken by the next owner', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  const body = JSON.stringify({ request: Number(approvals[0].id.split(':')[1]), decision: 'once' });
  await cold(it.store, (_archive, store) => store.post(session, { id: 'answer/1', body }));

  await expect(it.runtime.answer(approvals[0].id, 'refuse')).rejects.toMatchObject({ code: 'already_answered' });
  await it.runtime.resume(session);
  expect(it.paid).toEqual(['a1']);
});

test('a call that would now do something else is asked about again', async () => {
  let account = 'the old account';
  const approval = () => ({ title: `Pay to ${account}`, subject: 'a1' });
  const it = await desk([{ calls: [refund('a1')] }], { approval });
  const { session, approvals } = await it.ask();
  await it.runtime.answer(approvals[0].id, 'once');

  account = 'a new account';
  expect((await it.runtime.resume(session)).approvals).toMatchObject([{ title: 'Pay to a new account' }]);
  expect(it.paid).toEqual([]);
});

test("a loop of the user's goes on in a new turn", async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const ownLoop = definePlugin({ id: 'own', setup: ({ provide }) => provide(seams.loop, standardLoop.provide({})) });
  const composition = { plugins: [ownLoop], without: ['loop'] };
  const { session, approvals } = await it.ask(composition);
  await it.runtime.answer(approvals[0].id, 'once');

  expect(await it.runtime.resume(session, composition)).toMatchObject({ status: 'completed', text: 'Done.' });
  expect([it.paid, await typesIn(it.runtime, session, /^turn.ended/)]).toEqual([['a1'], ['turn/ended', 'turn/ended']]);
});

test('a call made by code is refused, and the model is told why', async () => {
  const it = await desk([
    { calls: [{ name: 'run_code', arguments: { code: 'await tools.refund({ order: "a1" })' } }] },
  ]);
  expect(await it.ask({ preset: 'code' })).toMatchObject({ status: 'completed' });
  expect([it.paid, resultsIn(it.messages())]).toEqual([[], [expect.stringMatching(/only a direct call/)]]);
});

test('an answer for the session does not settle what a hook asks later', async () => {
  const it = await desk([{ calls: [refund('a1')] }, { calls: [refund('odd')] }]);
  const hook = {
    name: 'odd',
    before: (call) => (call.arguments.includes('odd') ? { question: 'It is odd.' } : undefined),
  };
  const plugins = [definePlugin({ id: 'odd', setup: ({ add }) => add(seams.toolHooks, hook) })];
  const { session, approvals } = await it.ask({ plugins });
  await it.runtime.answer(approvals[0].id, 'session');
  expect(ordersIn(await it.runtime.resume(session, { plugins }))).toEqual(['odd']);
});

test('the result comes after a child in the background has ended, and its report is kept', async () => {
  const it = await desk(async ({ messages }) => {
    if (JSON.stringify(messages).includes('Refund.')) {
      return messages.some(({ role }) => role === 'assistant')
        ? { text: 'Done.' }
        : { calls: [...inBackground('Look it up.').calls, refund('a1')] };
    }
    await expect.poll(() => it.runtime.approvals()).toHaveLength(1);
    return { text: 'Found it.' };
  });
  const { session, approvals } = await it.ask({ preset: 'standard' });
  expect(await it.runtime.tree(session)).toMatchObject({ status: 'waiting', children: [{ status: 'completed' }] });
  await it.runtime.answer(approvals[0].id, 'once');
  expect(await it.runtime.resume(session)).toMatchObject({ status: 'completed' });
  expect(JSON.stringify(it.messages())).toContain('Found it.');
  await expectSound(it.runtime, session);
});

test('a stream ends at the wait, and the log verifies and replays while it waits', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const stream = it.runtime.stream('Refund.', it.options);
  const types = [];
  for await (const { type } of stream) types.push(type);
  const { session, status } = await stream.result;
  expect([status, types.at(-1)]).toEqual(['waiting', 'approval/requested']);
  await expectSound(it.runtime, session);
});

test('a process that lacks the tool leaves the call alone', async () => {
  const it = await desk([{ calls: [refund('a1')] }]);
  const { session, approvals } = await it.ask();
  await it.runtime.answer(approvals[0].id, 'once');
  expect(await it.cli(['resume', session])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/lacks that tool/),
  });
  await it.runtime.resume(session);
  expect(it.paid).toEqual(['a1']);
});

test('a child is told to leave the call to its parent, which then waits', async () => {
  const moves = [
    { calls: [{ name: 'delegate', arguments: { task: 'Refund a1.' } }] },
    { calls: [refund('a1')] },
    { text: 'The refund is left to you.' },
    { calls: [refund('a1')] },
  ];
  const it = await desk(moves);
  const { session, approvals } = await it.ask({ preset: 'standard' });
  expect(resultsIn(it.messages(2))[0]).toMatch(/only a direct call of the top agent can wait/);
  expect(approvals).toMatchObject([{ session }]);
  await it.runtime.answer(approvals[0].id, 'once');
  await it.runtime.resume(session);
  expect(it.paid).toEqual(['a1']);
  await expectSound(it.runtime, session);
});
