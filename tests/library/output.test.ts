import { expect, test } from 'vitest';
import { z as zod3 } from 'zod/v3';
import { defineTool, z } from '../../src/index.js';
import { KEYS, MODELS, rig } from '../support/rig.js';

const output = z.object({ name: z.string().min(1), born: z.iso.date().transform((day) => new Date(day)) });
const ADA = { text: '{"name":"Ada","born":"1815-12-10"}' };
const closed = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});
const schema = closed({ name: { type: 'string' }, born: { type: 'string' } });
const lookUp = defineTool({
  name: 'look_up',
  description: 'Look up.',
  input: z.object({ n: z.int() }),
  run: ({ n }) => `fact ${n} `.repeat(900),
});

const bodyOf = (it, index = -1) => JSON.parse(it.model.received.at(index).body);
const isNative = (it, index = -1) => /json_schema|responseJsonSchema/.test(it.model.received.at(index).body);

async function ask(script, options) {
  const it = await rig(script);
  const runtime = await it.boot({ keys: { ...KEYS, mistral: 'dummy' } });
  const result = await runtime.run('Who?', { ...it.settings, preset: 'bare', output, ...options });
  return { ...it, runtime, result };
}

test.each([
  ['openai/gpt-5.6', { text: { format: { type: 'json_schema', name: 'output', strict: true, schema } } }],
  ['anthropic/claude-sonnet-5-5', { output_config: { effort: 'low', format: { type: 'json_schema', schema } } }],
  [
    'gemini/gemini-3.8-flash',
    { generationConfig: { responseMimeType: 'application/json', responseJsonSchema: schema } },
  ],
  [
    'mistral/mistral-medium-latest',
    { response_format: { type: 'json_schema', json_schema: { strict: true, schema } } },
  ],
])('%s holds the answer to the schema itself', async (model, fields) => {
  const it = await ask([ADA], { model, reasoningEffort: 'low' });
  expect(it.result).toMatchObject({ status: 'completed', output: { name: 'Ada', born: new Date('1815-12-10') } });
  expect(bodyOf(it)).toMatchObject(fields);
  await it.expectRebuilt();
  for (const current of [false, true]) expect(await it.runtime.replay('last', { current })).toMatchObject({ ok: true });
});

const tree = z.object({
  get children() {
    return z.array(tree);
  },
});
const manyChoices = z.enum(Array.from({ length: 1001 }, (_, n) => `c${n}`));
const manyOptional = z.object(Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`p${n}`, z.int().optional()])));

test.each([
  ['a vendor without it', { model: 'deepseek/deepseek-flash' }, ADA.text],
  ['an older Claude', { model: 'anthropic/claude-sonnet-4-0' }, ADA.text],
  ['an older Gemini with tools', { model: 'gemini/gemini-2.5-flash', tools: [lookUp] }, ADA.text],
  ['a chat server with tools', { model: 'mistral/mistral-medium-latest', tools: [lookUp] }, ADA.text],
  ['nativeOutput: false', { nativeOutput: false }, ADA.text],
  ['outputSchema', { output: undefined, outputSchema: schema }, ADA.text],
  ['a list', { output: z.array(z.int()) }, '[1]'],
  ['a map', { output: z.object({ counts: z.record(z.string(), z.int()) }) }, '{"counts":{"a":1}}'],
  ['a schema that holds itself', { output: tree }, '{"children":[]}'],
  ['too many choices', { output: z.object({ code: manyChoices }) }, '{"code":"c7"}'],
  ['too many optional properties', { model: 'anthropic/claude-sonnet-5-5', output: manyOptional }, '{}'],
])('with %s, the prompt alone asks for the schema', async (_case, options, text) => {
  const it = await ask([{ text }], { model: 'openai/gpt-5.6', ...options });
  expect([it.result.status, isNative(it)]).toEqual(['completed', false]);
  expect(it.result.output).toBeDefined();
  expect(it.messages()[0].content).toMatch(/must be one JSON value/);
});

test('an answer that fails a refinement is sent back, and the third such answer fails the turn', async () => {
  const even = z.object({ n: z.int().refine(async (n) => n % 2 === 0, 'must be even') });
  const mended = await ask([{ text: 'It is {"n":2}.' }, { text: '{"n":1}' }, { text: '{"n":2}' }], {
    output: even,
  });
  expect(mended.result).toMatchObject({ status: 'completed', output: { n: 2 } });
  expect(mended.messages(1).at(-1).content).toMatch(/no text or fence/);
  expect(mended.messages(2).at(-1).content).toMatch(/n: must be even/);
  expect(await mended.runtime.replay('last')).toMatchObject({ ok: true });

  const { result } = await ask(() => ({ text: '{"n":1}' }), { output: even });
  expect(result).toMatchObject({ status: 'failed', text: '{"n":1}', error: { code: 'output_schema' } });
  expect([result.usage.requests, 'output' in result]).toEqual([3, false]);
});

test('a fence around the answer costs no request, unless the caller has only its text to parse', async () => {
  const fenced = { text: `\`\`\`json\n${ADA.text}\n\`\`\`\n` };
  const parsed = await ask([fenced]);
  expect(parsed.result).toMatchObject({ output: { name: 'Ada' }, usage: { requests: 1 } });
  expect(await parsed.runtime.replay('last')).toMatchObject({ ok: true });

  const { result } = await ask([fenced, ADA], { output: undefined, outputSchema: schema });
  expect(result).toMatchObject({ text: ADA.text, usage: { requests: 2 } });
});

test('the model and the caller are told that an answer was cut off', async () => {
  const it = await ask(() => ({ text: '{"name":"A', finish: 'length' }));
  expect(it.messages().at(-1).content).toMatch(/output limit cut the answer off/);
  expect(it.result.error).toEqual({ code: 'output_schema', message: expect.stringMatching(/output limit/) });
});

test('a coerced date is asked for as a text', async () => {
  const it = await ask([ADA], { output: z.object({ born: z.coerce.date() }) });
  expect(it.result.output).toEqual({ born: new Date('1815-12-10') });
  expect(it.messages()[0].content).toContain('{"type":"string","format":"date-time"}');
});

test.each([
  [z.object({ at: z.date() }), /Date cannot be represented/],
  [zod3.object({ name: zod3.string() }), /not made with zod 4/],
  [{ type: 'object' }, /not made with zod 4/],
])('a schema that cannot be used is refused: %#', (wrong, message) =>
  expect(ask([], { output: wrong })).rejects.toMatchObject({ code: 'usage', message: expect.stringMatching(message) }),
);

test.each(MODELS.slice(1))('%s may write a summary in plain words, and that replays', async (model) => {
  let calls = 0;
  const script = ({ messages }) => {
    if (/summary/i.test(messages.at(-1).content) && messages.at(-1).role === 'user' && messages.length > 3) {
      return { text: 'Some facts were looked up.' };
    }
    return calls < 8 ? { calls: [{ name: 'look_up', arguments: { n: calls++ } }] } : ADA;
  };
  const it = await ask(script, { model, tools: [lookUp], contextWindow: 8000 });
  const steps = (await it.events('request/sent')).map(({ data }) => data.purpose === 'step');
  expect([it.result.status, steps.includes(false)]).toEqual(['completed', true]);
  expect(steps.map((_, index) => isNative(it, index))).toEqual(steps);
  expect(await it.runtime.replay('last')).toMatchObject({ ok: true });
  await it.expectRebuilt();
});

test('--output-schema takes a schema as pydantic writes it, and "none" lifts it', async () => {
  const pydantic = {
    $defs: { Pet: { title: 'Pet', type: 'object', properties: { kind: { enum: ['cat'], type: 'string' } } } },
    type: 'object',
    properties: { pet: { anyOf: [{ $ref: '#/$defs/Pet' }, { type: 'null' }], default: null } },
    required: ['pet'],
  };
  const it = await rig([{ text: '{"pet":{"kind":"cat"}}' }], { 'schema.json': JSON.stringify(pydantic) });
  const run = async (...flags) =>
    (await it.cli(['run', '--json', ...flags, 'Who?'], { env: { OPENAI_API_KEY: 'dummy' } })).json();

  const first = await run(
    '--model',
    'openai/gpt-5.6',
    '--base-url',
    it.model.baseUrl,
    '--output-schema',
    'schema.json',
  );
  expect(first.output).toEqual({ pet: { kind: 'cat' } });
  const pet = closed({ kind: { type: 'string', enum: ['cat'] } }, []);
  expect(bodyOf(it).text.format).toMatchObject({
    strict: false,
    schema: closed({ pet: { anyOf: [pet, { type: 'null' }] } }),
  });

  expect(await run('--continue', '--output-schema', 'none')).toMatchObject({ status: 'completed', text: 'Done.' });
  expect(isNative(it)).toBe(false);
});
