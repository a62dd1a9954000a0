import { expect, test } from 'vitest';
import { claudeLog, importing } from '../support/foreign-logs.js';

const block = (content, output_tokens, id = 'msg_1') => ({
  id,
  model: 'claude-sonnet-4-5',
  content: [content],
  stop_reason: null,
  usage: { input_tokens: 100, output_tokens },
});
const text = (text, ...rest) => block({ type: 'text', text }, ...rest);
const call = (id, output) => block({ type: 'tool_use', id, name: 'Read', input: { id } }, output);
const result = (id) => ({ content: [{ type: 'tool_result', tool_use_id: id, content: `Result ${id}` }] });

/** Claude Code runs each call as soon as it has it, so results come while the reply goes on. */
const MESSAGES = [
  { content: 'Why is the shop closed?' },
  text('Looking.', 1),
  text('Closely.', 1),
  call('a', 5),
  call('b', 5),
  result('a'),
  call('c', 40),
  result('b'),
  result('c'),
  text('A flag.', 1, 'msg_2'),
  text('It is set.', 7, 'msg_2'),
];
const TOTAL = { requests: 2, uncachedInput: 200, output: 47, usd: expect.closeTo((200 * 3 + 47 * 15) / 1e6, 9) };

test('a log that is imported after each line ends with the history and the cost of one import', async () => {
  const [whole, grown] = [await importing(), await importing()];
  const [session] = (await whole.take('log', claudeLog('shop', MESSAGES))).sessions;

  let earlierEvents = [];
  for (let count = 1; count <= MESSAGES.length; count++) {
    await grown.take('log', claudeLog('shop', MESSAGES.slice(0, count)));
    const events = await grown.runtime.log(session);
    expect(events.slice(0, earlierEvents.length)).toEqual(earlierEvents);
    earlierEvents = events;
  }

  expect([await whole.total(), await grown.total()]).toMatchObject([TOTAL, TOTAL]);
  expect(await grown.runtime.tree(session)).toMatchObject({ status: 'completed', usage: TOTAL });
  expect((await grown.runtime.cache(session)).breaks).toEqual(
    (await whole.runtime.cache(session)).breaks.map(({ cause }) => expect.objectContaining({ cause })),
  );
  expect((await grown.runtime.verify()).ok).toBe(true);
  expect((await grown.runtime.cache(session)).requests.map(({ inputTokens }) => inputTokens)).toEqual([100, 100]);
  expect(await grown.runtime.context(session, { request: 'last' })).toMatchObject({
    request: { isCounted: true },
    total: { tokens: 100 },
  });

  await grown.take('branch', claudeLog('branch', MESSAGES));
  expect(await grown.total()).toMatchObject(TOTAL);
  expect(await grown.history(session)).toBe(await whole.history(session));
});

test('a reply that a log has twice is billed once', async () => {
  const it = await importing();
  await it.take('log', claudeLog('shop', [MESSAGES[0], text('Looking.', 1), { content: 'Hurry.' }, text('Done.', 9)]));
  expect(await it.total()).toMatchObject({ requests: 1, uncachedInput: 100, output: 9 });
});
