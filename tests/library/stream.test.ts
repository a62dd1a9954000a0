import { once } from 'node:events';
import { expect, test } from 'vitest';
import { z } from '../../src/index.js';
import { rig } from '../support/rig.js';

async function streaming(script, options = {}) {
  const it = await rig(script);
  const runtime = await it.boot();
  return { ...it, runtime, stream: runtime.stream('Go.', { ...it.settings, preset: 'bare', ...options }) };
}

async function readAll(stream) {
  const parts = [];
  for await (const part of stream) parts.push(part);
  return parts;
}

/** A reply that begins, and never ends. */
function endless(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: 'Once upon' } }] })}\n\n`);
  return once(response, 'close');
}

test("a stream has the reply's pieces and every event, in order, and then the result", async () => {
  const heard = [];
  const options = { output: z.object({ n: z.int() }), onEvent: (event) => heard.push(event) };
  const { stream, runtime } = await streaming([{ reasoning: 'Hm.', text: '{"n":7}' }], options);
  const parts = await readAll(stream);
  const textOf = (type) => parts.map((part) => (part.type === type ? part.text : '')).join('');

  expect([textOf('reasoning'), textOf('text')]).toEqual(['Hm.', '{"n":7}']);
  expect(parts.map(({ type }) => type).join(' ')).toMatch(/request\/sent reasoning.* text.* assistant\/message/);
  const log = await runtime.log('last');
  expect([parts.filter((part) => 'seq' in part), heard]).toEqual([log, log]);
  expect(await stream.result).toMatchObject({ status: 'completed', output: { n: 7 } });
});

test('once the loop is left, the turn has been cancelled and the session is free', async () => {
  const { stream, runtime, expectRebuilt } = await streaming([endless]);
  for await (const part of stream) if (part.type === 'text') break;

  expect((await runtime.sessions())[0].status).toBe('cancelled');
  expect(await stream.result).toMatchObject({ status: 'cancelled' });
  expect(await runtime.run('Go on.', { resume: 'last' })).toMatchObject({ text: 'Done.' });
  await expectRebuilt();
});

test("the caller's own signal ends the loop", async () => {
  const abort = new AbortController();
  const { stream } = await streaming([endless], { signal: abort.signal });
  for await (const part of stream) if (part.type === 'text') abort.abort();
  expect(await stream.result).toMatchObject({ status: 'cancelled' });
});

test('the result comes without a reader, and a late reader misses nothing', async () => {
  const { stream } = await streaming([]);
  expect(await stream.result).toMatchObject({ text: 'Done.' });
  expect((await readAll(stream)).at(-1).type).toBe('turn/ended');
});

test('wrong options throw from the loop and from the result', async () => {
  const { stream } = await streaming([], { temperature: 9 });
  await expect(readAll(stream)).rejects.toMatchObject({ code: 'usage' });
  await expect(stream.result).rejects.toThrow(/temperature/);
});
