import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { PROTOCOLS } from '../../../src/providers/model/protocols/built-in.js';
import { VENDORS } from '../../../src/providers/model/vendors.js';
import { frame, opening, status } from '../../support/responses.js';
import { KEYS, MODELS, rig } from '../../support/rig.js';

const [DEEPSEEK, ANTHROPIC, OPENAI, GEMINI] = MODELS;
const bodyOf = (it, index = -1) => JSON.parse(it.model.received.at(index).body);

/** The fields that the settings add to a request for a model. */
function fieldsFor(name, settings) {
  const [provider, ...id] = name.split('/');
  const vendor = VENDORS[provider];
  const fields = PROTOCOLS[vendor.protocol].bodyFields({ model: id.join('/'), ...settings }, vendor);
  return JSON.parse(JSON.stringify(fields));
}

const SUMMARIZED = { type: 'adaptive', display: 'summarized' };

describe('Messages', () => {
  test.each([
    ['anthropic/claude-sonnet-5-5', undefined, SUMMARIZED, undefined, 32_000],
    ['anthropic/claude-mythos-preview', undefined, SUMMARIZED, undefined, 32_000],
    ['anthropic/claude-opus-4-8', undefined, undefined, undefined, 32_000],
    ['anthropic/claude-for-work', undefined, undefined, undefined, 32_000],
    ['anthropic/claude-opus-5-6', 'high', SUMMARIZED, 'high', 32_000],
    ['anthropic/claude-opus-5-6', 'xhigh', SUMMARIZED, 'xhigh', 64_000],
    ['anthropic/claude-opus-5-6', 'max', SUMMARIZED, 'max', 128_000],
    ['anthropic/claude-sonnet-4-6', 'xhigh', SUMMARIZED, 'max', 64_000],
    ['anthropic/claude-haiku-5-5', 'none', { type: 'disabled' }, undefined, 32_000],
    ['anthropic/claude-haiku-4-5', 'max', { type: 'enabled', budget_tokens: 24_576 }, undefined, 64_000],
    ['anthropic/claude-opus-4-1', 'max', { type: 'enabled', budget_tokens: 24_000 }, undefined, 32_000],
    ['minimax/MiniMax-M3', undefined, { type: 'adaptive' }, undefined, 32_000],
    ['minimax/MiniMax-M3', 'high', { type: 'adaptive' }, undefined, 32_000],
    ['minimax/MiniMax-M3', 'none', { type: 'disabled' }, undefined, 32_000],
    ['minimax/MiniMax-M3.1-Flash', 'none', { type: 'adaptive' }, 'low', 32_000],
    ['minimax/MiniMax-M2.7', undefined, undefined, undefined, 32_000],
  ])('%s at the effort %s is asked for %j', (model, reasoningEffort, thinking, effort, max_tokens) => {
    const output_config = effort && { effort };
    expect(fieldsFor(model, { reasoningEffort })).toEqual({ thinking, output_config, max_tokens });
  });

  test.each([
    ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'claude-sonnet-4-5'],
    ['anthropic.claude-sonnet-4-20250514-v1:0', 'claude-sonnet-4'],
    ['global.anthropic.claude-opus-4-6-v1', 'claude-opus-4-6'],
    ['claude-haiku-4-5@20251001', 'claude-haiku-4-5'],
    ['claude-opus-4@20250514', 'claude-opus-4'],
    ['anthropic/claude-sonnet-4.5', 'claude-sonnet-4-5'],
    ['anthropic/claude-opus-5.5', 'claude-opus-5-5'],
    ['Claude-4.5-Opus', 'claude-opus-4-5'],
    ['eu.anthropic.claude-3-7-sonnet-20250219-v1:0', 'claude-3-7-sonnet'],
  ])('%s is asked as %s is', (spelling, id) => {
    for (const reasoningEffort of [undefined, 'none', 'max']) {
      const settings = { reasoningEffort };
      expect(fieldsFor(`anthropic/${spelling}`, settings)).toEqual(fieldsFor(`anthropic/${id}`, settings));
    }
  });
});

test.each([
  ['glm/glm-5.2', 'none', { thinking: { type: 'disabled' } }],
  ['glm/glm-5.3', 'none', { reasoning_effort: 'low' }],
  ['glm/glm-5.3-flash', 'xhigh', { reasoning_effort: 'max' }],
  ['kimi/kimi-k2.6', 'none', { thinking: { type: 'disabled' } }],
  ['kimi/kimi-k3', 'none', { reasoning_effort: 'low' }],
  ['groq/openai/gpt-oss-120b', 'none', { reasoning_effort: 'low' }],
  ['groq/qwen/qwen3.8-27b', 'none', { reasoning_effort: 'none' }],
  ['cerebras/gpt-oss-120b', 'max', { reasoning_effort: 'high' }],
  ['mistral/mistral-medium-latest', 'low', { reasoning_effort: 'high' }],
  ['mistral/mistral-large-latest', 'none', { reasoning_effort: 'low' }],
  ['together/Qwen/Qwen3.5-9B', 'none', { reasoning: { enabled: false } }],
  ['together/Qwen/Qwen3.5-9B', 'max', { reasoning: { enabled: true }, reasoning_effort: 'high' }],
  ['together/zai-org/GLM-5.3', 'none', { reasoning_effort: 'low' }],
  ['fireworks/accounts/fireworks/models/glm-5p3', 'none', { reasoning_effort: 'low' }],
  ['fireworks/accounts/fireworks/models/qwen3p8-max', 'none', { reasoning_effort: 'none' }],
  ['qwen/qwen3.8-max', 'none', { enable_thinking: false }],
  ['qwen/qwen3.8-max', 'high', { enable_thinking: true, reasoning_effort: 'xhigh' }],
  ['qwen/qwen3.7-plus', 'medium', { enable_thinking: true, thinking_budget: 8192 }],
  [
    'gemini/gemini-2.5-pro',
    'none',
    { generationConfig: { thinkingConfig: { includeThoughts: false, thinkingBudget: 128 } } },
  ],
])('%s at the effort %s is asked for %j', (model, reasoningEffort, fields) => {
  expect(fieldsFor(model, { reasoningEffort })).toEqual(fields);
});

describe('summaries of the reasoning', () => {
  test.each([
    [OPENAI, undefined, { summary: 'auto' }],
    [OPENAI, 'high', { effort: 'high', summary: 'auto' }],
    [OPENAI, 'none', { effort: 'none' }],
    ['openai/gpt-4.1', undefined, undefined],
    ['xai/grok-4.7', undefined, undefined],
  ])('%s at the effort %s is asked for %j', (model, reasoningEffort, reasoning) => {
    expect(fieldsFor(model, { reasoningEffort }).reasoning).toEqual(reasoning);
  });

  test('an account that may not have them is asked again without, and from then on', async () => {
    const message = 'Your organization must be verified to generate reasoning summaries.';
    const it = await rig([status(400, { type: 'invalid_request_error', param: 'reasoning.summary', message })]);
    const options = { model: OPENAI, keys: KEYS, maxRetries: 0 };
    expect((await it.run('Go.', options)).status).toBe('completed');
    await it.run('Go on.', { ...options, continue: true, reasoningEffort: 'low' });

    const asked = [0, 1, 2].map((index) => bodyOf(it, index).reasoning);
    expect(asked).toEqual([{ summary: 'auto' }, undefined, { effort: 'low' }]);
    await it.expectRebuilt();
    expect(await (await it.boot()).replay('last')).toMatchObject({ ok: true, requests: 3 });
  });
});

describe('a thought without text', () => {
  const thinking = { type: 'content_block_start', index: 0, content_block: { type: 'thinking' } };
  const reasoning = { type: 'response.output_item.added', item: { type: 'reasoning' } };
  const answer = { type: 'message', content: [{ type: 'text', text: 'Found it.' }], stop_reason: 'end_turn' };
  const completed = { type: 'response.completed', response: { output: [answer] } };

  /** Sends only pings for twice the stall timeout, and then the end. */
  const pinging = (start, ping, end) => async (response) => {
    await opening(...start)(response);
    const timer = setInterval(() => response.write(frame({ type: ping })), 20);
    await setTimeout(2000);
    clearInterval(timer);
    response.end(frame(end));
  };

  test.each([
    ['inside a thought', ANTHROPIC, pinging([thinking], 'ping', answer), 'Found it.'],
    ['after a thought', ANTHROPIC, pinging([thinking, { type: 'content_block_stop' }], 'ping', answer), 'Done.'],
    ['inside a thought', OPENAI, pinging([reasoning], 'keepalive', completed), 'Found it.'],
    ['before any thought', OPENAI, pinging([], 'keepalive', completed), 'Done.'],
  ])('pings %s of %s', async (_when, model, move, text) => {
    const it = await rig([move]);
    expect((await it.run('Go.', { model, keys: KEYS, stallTimeout: 1 })).text).toBe(text);
  });
});

describe('temperature', () => {
  test.each([
    ['compatible/m', undefined],
    [DEEPSEEK, 'none'],
    ['anthropic/claude-haiku-4-5', undefined],
    [OPENAI, 'none'],
    ['openai/gpt-4.1', undefined],
    [GEMINI, undefined],
  ])('%s is sent a temperature of 0', async (model, reasoningEffort) => {
    const it = await rig();
    await it.run('Go.', { model, keys: KEYS, temperature: 0, reasoningEffort, contextWindow: 100_000 });
    const body = bodyOf(it);
    expect((body.generationConfig ?? body).temperature).toBe(0);
    expect(it.model.received[0].headers['anthropic-version']).not.toBe('2026-10-21');
    expect((await it.events('model/described'))[0].data.warning).toBeUndefined();
    await it.expectRebuilt();
  });

  test.each([
    [ANTHROPIC, 'low', undefined, /claude-sonnet-5-5 takes no temperature, so yours is not sent/],
    ['anthropic/claude-haiku-4-5', 'low', undefined, /no temperature while it thinks.*--reasoning-effort none/],
    [OPENAI, 'low', undefined, /takes no temperature while it reasons/],
    [DEEPSEEK, 'low', 0.2, /ignores the temperature while it thinks/],
  ])('the user is told that %s at the effort %s will not follow it', async (model, effort, sent, warning) => {
    const it = await rig();
    const env = { ANTHROPIC_API_KEY: 'dummy', DEEPSEEK_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy' };
    const flags = ['--model', model, '--base-url', it.model.baseUrl, '--reasoning-effort', effort];
    const { code, stderr } = await it.cli(['run', ...flags, '--temperature', '0.2', 'Go.'], { env });
    expect([code, bodyOf(it).temperature]).toEqual([0, sent]);
    expect(stderr).toMatch(warning);
  });
});
