import { expect, test } from 'vitest';
import { decode } from '../../support/decoding.js';
import { messagesEvents } from '../../support/peer-programs.js';
import { delta, stream } from '../../support/responses.js';
import { KEYS, rig } from '../../support/rig.js';
import { plant } from '../../support/scratch.js';
import { upstream } from '../../support/tap.js';

const completed = (fields) => ({ type: 'response.completed', response: { usage: { input_tokens: 1 }, ...fields } });
const generated = (fields) => ({ usageMetadata: { promptTokenCount: 1, ...fields } });

test.each([
  ['chat', [{ ...delta({}), service_tier: 'flex' }, { usage: { prompt_tokens: 1 } }], 'flex'],
  ['chat', [{ usage: { prompt_tokens: 1 }, service_tier: 'on_demand' }], undefined],
  ['responses', [completed({ service_tier: 'priority' })], 'priority'],
  ['responses', [completed({ service_tier: 'default' })], undefined],
  ['gemini', [generated({ trafficType: 'ON_DEMAND_FLEX' })], 'flex'],
  ['gemini', [generated({ trafficType: 'ON_DEMAND' })], undefined],
  ['gemini', [generated({ serviceTier: 'priority' })], 'priority'],
])('in %s, %j is the tier %s', async (protocol, chunks, tier) => {
  expect((await decode(protocol, chunks)).report.tier).toBe(tier);
});

/** Claude names its speed only at the start of a stream. The reply has 100 tokens of input and 10 of output. */
function fastReply() {
  const [start, ...rest] = messagesEvents({ text: 'Yes.', input: 100, cached: 0 }, 1);
  const usage = { ...start.message.usage, speed: 'fast' };
  return stream({ ...start, message: { ...start.message, usage } }, ...rest);
}

const OWN_PRICE = { price: { input: 1, output: 1 } };
const ASKS_FOR_FAST = { anthropic: { body: { speed: 'fast' } } };

test.each([
  ['a known tier', 'claude-opus-4-6', {}, {}, 0.0045],
  ["the user's standard price in a known tier", 'claude-opus-4-6', OWN_PRICE, {}, 0.00066],
  ['an unknown tier', 'claude-sonnet-4-5', OWN_PRICE, {}, null],
  ["the user's price for the tier that they ask for", 'claude-sonnet-4-5', OWN_PRICE, ASKS_FOR_FAST, 0.00011],
])('a fast request is billed by %s', async (_, id, entry, providers, usd) => {
  const [it, { url }] = [await rig(), await upstream(fastReply())];
  const model = `anthropic/${id}`;
  plant(it.home, { 'config.yaml': JSON.stringify({ providers, models: { [model]: entry } }) });
  const { session, usage } = await it.run('Open?', { model, baseUrl: url, keys: KEYS });

  expect((await it.events('assistant/message'))[0].data.tier).toBe('fast');
  expect([usage.usd, (await (await it.boot()).cost(session)).total.usd]).toEqual([usd, usd]);
});
