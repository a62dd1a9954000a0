import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { stepCountIs, streamText, tool } from 'ai';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { messagesEvents, responsesEvents } from '../support/peer-programs.js';
import { rig, startNode } from '../support/rig.js';
import { answering, upstream } from '../support/tap.js';

const KEY = 'sk-secret-1234567890';
const CALL = { name: 'weather', input: { city: 'Oslo' } };
const SCHEMA = { type: 'object', properties: { city: { type: 'string' } } };

const streaming = (eventsOf) => (response, _body, n) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(
    eventsOf(n === 0 ? { call: CALL } : { text: 'It rains.' }, n)
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join(''),
  );

const chatCall = { id: 'c1', type: 'function', function: { name: CALL.name, arguments: JSON.stringify(CALL.input) } };
const chatAnswers = (response, _body, n) =>
  answering(
    response,
    n === 0 ? { role: 'assistant', content: null, tool_calls: [chatCall] } : { content: 'It rains.' },
  );

/** Each program asks about the weather, runs the model's call, and gives the answer. */
const PROGRAMS = {
  async 'OpenAI’s Chat Completions'(options, isStreamed) {
    const { completions } = new OpenAI(options).chat;
    const body = { model: 'gpt-5', messages: [{ role: 'user', content: `Weather? ${KEY}` }] };
    const ask = () => (isStreamed ? completions.stream(body).finalChatCompletion() : completions.create(body));
    const [call] = (await ask()).choices[0].message.tool_calls;
    body.messages.push({ role: 'assistant', tool_calls: [call] });
    body.messages.push({
      role: 'tool',
      tool_call_id: call.id,
      content: `Rain in ${JSON.parse(call.function.arguments).city}`,
    });
    return (await ask()).choices[0].message.content;
  },
  async 'OpenAI’s Responses'(options, isStreamed) {
    const { responses } = new OpenAI(options);
    const body = { model: 'gpt-5', input: [{ role: 'user', content: `Weather? ${KEY}` }] };
    const ask = () => (isStreamed ? responses.stream(body).finalResponse() : responses.create(body));
    const [{ type, call_id, name, arguments: input }] = (await ask()).output;
    body.input.push({ type, call_id, name, arguments: input });
    body.input.push({ type: 'function_call_output', call_id, output: `Rain in ${JSON.parse(input).city}` });
    return (await ask()).output[0].content[0].text;
  },
  async Anthropic(options, isStreamed) {
    const { messages } = new Anthropic(options);
    const tools = [{ name: 'weather', input_schema: SCHEMA }];
    const body = {
      model: 'claude-sonnet-4-5',
      max_tokens: 99,
      tools,
      messages: [{ role: 'user', content: `Weather? ${KEY}` }],
    };
    const ask = () => (isStreamed ? messages.stream(body).finalMessage() : messages.create(body));
    const [{ type, id, name, input }] = (await ask()).content;
    body.messages.push({ role: 'assistant', content: [{ type, id, name, input }] });
    body.messages.push({
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: id, content: `Rain in ${input.city}` }],
    });
    return (await ask()).content[0].text;
  },
};

const wholeResponses = (response, _body, n) => {
  const [, { item }, { response: last }] = responsesEvents(n === 0 ? { call: CALL } : { text: 'It rains.' }, n);
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ ...last, object: 'response', status: 'completed', output: [item] }));
};

test.each([
  ['OpenAI’s Chat Completions', chatAnswers, false],
  ['OpenAI’s Responses', wholeResponses, false],
  ['Anthropic', streaming(messagesEvents), true],
])('%s is logged through its own SDK, and answered again, streamed or whole', async (name, answer, isStreamed) => {
  const runtime = await (await rig()).boot({ env: { SOME_API_KEY: KEY } });
  const server = await upstream(answer);
  const options = { apiKey: KEY, baseURL: server.url, maxRetries: 0 };
  const tap = runtime.tap();
  expect(await PROGRAMS[name]({ ...options, fetch: tap.fetch }, isStreamed)).toBe('It rains.');

  const [session] = tap.sessions();
  expect(await runtime.verify()).toMatchObject({ ok: true, requests: [{ session }, { session, kind: 'stored' }] });
  const { body } = await runtime.request(session, 2);
  expect(Buffer.from(body).toString()).toBe(server.received[1].body.toString().replace(KEY, '[masked credential]'));
  expect((await runtime.why(session, 'Rain in Oslo')).matches).toMatchObject([
    { type: 'tool/result', firstRequest: 2 },
  ]);
  expect((await runtime.cost()).total).toMatchObject({ requests: 2, uncachedInput: 200 });

  for (const streams of [true, false]) {
    const replay = runtime.tap({ replay: session });
    expect(await PROGRAMS[name]({ ...options, fetch: replay.fetch }, streams)).toBe('It rains.');
    expect(await replay.report()).toMatchObject({ ok: streams === isStreamed, answered: 2 });
  }
  expect(server.received).toHaveLength(2);
});

test.each(['chat', 'responses'])('the Vercel AI SDK’s loop is logged and answered again over %s', async (api) => {
  const it = await rig([
    { reasoning: 'Look it up.', calls: [{ name: 'weather', arguments: CALL.input }] },
    { text: 'It rains.' },
  ]);
  const runtime = await it.boot();
  // The scripted server is strict about our own fields, so the SDK's body is trimmed on its way there.
  const send = (url, init) => {
    const { model, input, messages } = JSON.parse(init.body);
    const prompt =
      api === 'chat' ? { messages: messages.slice(0, 1) } : { store: false, input: [{ type: 'message', ...input[0] }] };
    return fetch(url, { ...init, body: JSON.stringify({ model, stream: true, ...prompt }) });
  };
  const ask = ({ fetch }) =>
    streamText({
      model: createOpenAI({ apiKey: 'dummy', baseURL: it.model.baseUrl, fetch })[api]('gpt-5'),
      prompt: 'Weather?',
      tools: {
        weather: tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `Rain in ${city}` }),
      },
      providerOptions: { openai: { store: false } },
      stopWhen: stepCountIs(3),
    }).text;

  expect(await ask(runtime.tap({ fetch: send }))).toBe('It rains.');
  expect((await runtime.sessions()).map(({ title }) => title)).toEqual(['Weather?']);
  const replay = runtime.tap({ replay: 'last', strict: true });
  expect(await ask(replay)).toBe('It rains.');
  expect(await replay.report()).toEqual({ ok: true, answered: 2, differences: [], unknown: 0, missing: [] });
});

test('a refusal that the SDK tries again, a stream that it leaves, and a dead server are logged as such', async () => {
  const runtime = await (await rig()).boot();
  let isClosed = false;
  const server = await upstream((response, _body, n) => {
    if (n === 0) return response.writeHead(429, { 'retry-after-ms': '1' }).end('{"error":{"message":"Slow down"}}');
    if (n === 2) return response.destroy();
    response.on('close', () => {
      isClosed = true;
    });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${JSON.stringify({ choices: [{ delta: { content: 'It' } }] })}\n\n`);
  });
  const tap = runtime.tap();
  const { completions } = new OpenAI({ apiKey: 'dummy', baseURL: server.url, fetch: tap.fetch }).chat;
  const body = { model: 'm', stream: true, messages: [{ role: 'user', content: 'Weather?' }] };

  for await (const _chunk of await completions.create(body)) break;
  await expect.poll(() => isClosed).toBe(true);
  await expect(completions.create(body, { maxRetries: 0 })).rejects.toThrow('Connection error');

  const events = (await Promise.all(tap.sessions().map((session) => runtime.log(session)))).flat();
  expect(events.filter(({ type }) => type === 'request/failed').map(({ data }) => data.error)).toMatchObject([
    { message: expect.stringContaining('Slow down') },
    { code: 'cancelled' },
    { code: 'unreachable' },
  ]);
});

test('a program that never disposes its runtime still exits, with its requests logged and others passed by', async () => {
  const it = await rig();
  const server = await upstream((response) => answering(response, { content: 'Hi' }));
  const program = `
    const { createRuntime } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
    const { fetch } = (await createRuntime()).tap();
    await (await fetch('${server.url}/v1/embeddings', { method: 'POST', body: '{}' })).text();
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hello' }] });
    await (await fetch(new Request('${server.url}/v1/chat/completions', { method: 'POST', body }))).text();`;

  expect(await startNode(['--input-type=module', '-e', program], it).done).toMatchObject({ code: 0, stderr: '' });
  expect(server.received).toHaveLength(2);
  expect((await it.cli(['verify', '--all', '--json'])).json()).toMatchObject({ ok: true, requests: [{ n: 1 }] });
});

const saying = (...texts) => ({
  model: 'm',
  messages: texts.map((content, index) => ({ role: index % 2 ? 'assistant' : 'user', content })),
});
const clientOf = (server, { fetch }) => new OpenAI({ apiKey: 'dummy', baseURL: server.url, fetch, maxRetries: 0 });

test('an abort stops a stream, also after a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const runtime = await (await rig()).boot();
  const server = await upstream((response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${JSON.stringify({ choices: [{ delta: { content: 'It' } }] })}\n\n`);
  });
  const stream = await clientOf(server, runtime.tap()).chat.completions.create({ ...saying('Weather?'), stream: true });

  for await (const _chunk of stream) {
    await expect.poll(() => runtime.sessions()).toHaveLength(1);
    collectGarbage();
    stream.controller.abort();
  }
  expect(await runtime.sessions()).toMatchObject([{ status: 'cancelled' }]);
});

test('many conversations at once are logged while they wait, and each then goes on in its own session', async () => {
  // If each waited for the others' responses in turn, the log would have them only after 40 s.
  const USERS = 80;
  const runtime = await (await rig()).boot({ store: ':memory:' });
  const held = [];
  const server = await upstream((response, _body, n) => {
    const answer = () => answering(response, { content: `Reply number ${n}.` });
    if (n < USERS) held.push(answer);
    else answer();
  });
  const tap = runtime.tap();
  const { completions } = clientOf(server, tap).chat;

  const chats = Array.from({ length: USERS }, async (_, user) => {
    const history = ['Hello', 'Welcome!', `I am user ${user}.`];
    const { choices } = await completions.create(saying(...history));
    await completions.create(saying(...history, choices[0].message.content, 'Thanks.'));
  });
  await expect.poll(() => [tap.sessions().length, held.length]).toEqual([USERS, USERS]);
  for (const answer of held) answer();
  await Promise.all(chats);

  expect(tap.sessions()).toHaveLength(USERS);
});

test('a tap tags its sessions, frees them when it is closed, and then still passes requests on', async () => {
  const runtime = await (await rig()).boot();
  const server = await upstream((response) => answering(response, { content: 'Hi' }));
  const notices = [];
  const tap = runtime.tap({ tags: { user: 'ada' }, replay: undefined, onNotice: (text) => notices.push(text) });
  const client = clientOf(server, tap);
  await client.chat.completions.create(saying('Hello'));
  await client.beta.threads.messages.create('thread_1', { role: 'user', content: 'No model reads this.' });
  expect((await runtime.cost(undefined, { by: 'tag:user' })).tags).toMatchObject([
    { id: 'ada', usage: { requests: 1 } },
  ]);
  expect(() => runtime.tap({ tags: { user: 42 } })).toThrow('Wrong tags');

  await tap.close();
  await runtime.rm(tap.sessions()[0]);
  expect(await runtime.sessions()).toEqual([]);
  await runtime.dispose();
  expect(await client.chat.completions.create(saying('Hello'))).toMatchObject({
    choices: [{ message: { content: 'Hi' } }],
  });
  expect(notices).toEqual([expect.stringMatching(/not recorded: the tap is closed/)]);
});
