import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { totalInputTokens } from '../../src/events/usage.js';
import { rig } from '../support/rig.js';

const PRICE = { input: 100, output: 400, cacheRead: 10 };
const config = { models: { 'compatible/scripted': { price: PRICE } } };
const refuse = (status) => (response) => response.writeHead(status).end('{"error":{"message":"Not now."}}');
const hang = () => {};

async function started(script = [], serverOptions = {}) {
  const it = await rig(script, {}, serverOptions);
  writeFileSync(join(it.home, 'config.yaml'), JSON.stringify(config));
  const runtime = await it.boot();
  const { session, usage } = await runtime.run('Hello.', { ...it.settings, maxRetries: 1 });
  return { ...it, runtime, session, usdEach: usage.usd, probesSent: () => it.model.received.length - 1 };
}

test('the estimate comes before any request, and the later samples read the cache of the first', async () => {
  const it = await started([], { cache: true });
  const seen = [];
  const { estimate, usage } = await it.runtime.whatif(it.session, 1, {
    samples: 6,
    replace: { 'tool:bash': 'Run a command.' },
    onEstimate: () => seen.push(`estimate after ${it.probesSent()}`),
    onProgress: ({ usage }) => usage.requests < 2 && seen.push(`${usage.requests} answered of ${it.probesSent()}`),
  });

  expect(seen).toEqual(['estimate after 0', '0 answered of 0', '1 answered of 1']);
  // The new description is shorter.
  expect(estimate.uncachedUsd).toBeLessThan(6 * it.usdEach);
  const unchanged = await it.runtime.whatif(it.session, 1, { samples: 6, dryRun: true });
  expect(unchanged.estimate.uncachedUsd).toBeCloseTo(6 * it.usdEach, 9);
  expect(usage.cacheRead).toBeGreaterThan(4 * estimate.inputTokens);
  expect(usage.usd / estimate.usd).toBeCloseTo(1, 0);
});

test('a cost limit stops before it is passed, stays for the next run, and a higher one goes on', async () => {
  const it = await started();
  const ask = (options) => it.runtime.whatif(it.session, 1, { samples: 5, ...options });

  const first = await ask({ maxCost: 2.5 * it.usdEach });
  expect(first).toMatchObject({ samples: [{}, {}], stopped: { code: 'max_cost' } });
  expect(await ask({})).toMatchObject({
    session: first.session,
    samples: first.samples,
    stopped: { code: 'max_cost' },
  });
  expect(it.probesSent()).toBe(2);

  const last = await ask({ maxCost: 5.5 * it.usdEach });
  expect([last.session, last.samples.length, last.stopped, it.probesSent()]).toEqual([first.session, 5, undefined, 5]);
  expect((await ask({ maxCost: 0 })).session).not.toBe(first.session);
  expect(it.probesSent()).toBe(5);
});

test('retries count as requests, and requests that run at once keep the limit', async () => {
  const it = await started([{ text: 'Done.' }, refuse(503)]);
  const { samples, stopped } = await it.runtime.whatif(it.session, 1, { samples: 20, maxRequests: 5 });
  expect([samples.length, stopped.code, it.probesSent()]).toEqual([4, 'max_requests', 5]);
  expect((await it.runtime.verify()).ok).toBe(true);
});

test('a failure and a cancel keep the answers so far, and the same call goes on', async () => {
  const it = await started([{ text: 'Original.' }, { text: 'One.' }, refuse(400), hang, { text: 'Two.' }]);
  const ask = (options) => it.runtime.whatif(it.session, 1, { samples: 2, ...options });
  const failure = { code: 'request_failed', message: expect.stringContaining('Not now.') };
  expect(await ask({})).toMatchObject({ samples: [{ text: 'One.' }], stopped: failure });

  const controller = new AbortController();
  const cancelled = ask({ signal: controller.signal });
  await vi.waitUntil(() => it.probesSent() === 3, 15_000);
  await expect(ask({})).rejects.toMatchObject({ code: 'session_in_use' });
  controller.abort();
  expect(await cancelled).toMatchObject({ samples: [{ text: 'One.' }], stopped: { code: 'cancelled' } });

  expect(await ask({})).toMatchObject({ samples: [{ text: 'One.' }, { text: 'Two.' }] });
  expect((await it.runtime.verify()).ok).toBe(true);
});

test.each(['max-cost', 'max-requests'])('--%s counts a request that was in flight at a kill', async (limit) => {
  const it = await started([{ text: 'Done.' }, { text: 'Done.' }, hang]);
  const flags = limit === 'max-cost' ? ['--max-cost', (3.5 * it.usdEach).toFixed(6)] : ['--max-requests', '2'];
  const { child, done } = it.start(['whatif', 'last', '1', '--samples', '5', ...flags]);
  await vi.waitUntil(() => it.probesSent() === 2, 30_000);
  child.kill('SIGKILL');
  await done;

  const { samples, stopped } = await it.runtime.whatif('last', 1, { samples: 5 });
  const expected = limit === 'max-cost' ? [2, 'max_cost', 3] : [1, 'max_requests', 2];
  expect([samples.length, stopped.code, it.probesSent()]).toEqual(expected);
  expect((await it.runtime.verify()).ok).toBe(true);
});

test('the estimate follows the edits, and says where the probes go', async () => {
  const it = await rig();
  const runtime = await it.boot();
  const { session } = await runtime.run('Hello.', it.settings);
  for (const edits of [
    {},
    { without: ['tool:bash', 'system:coding'] },
    { replace: { user: 'Go on now. '.repeat(3000) } },
  ]) {
    const { estimate, usage } = await runtime.whatif(session, 1, { ...edits, samples: 1 });
    const error = Math.abs(estimate.inputTokens / totalInputTokens(usage) - 1);
    expect(error).toBeLessThan(0.1);
    expect(estimate.baseUrl).toBe(it.model.baseUrl);
  }
});
