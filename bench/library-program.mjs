// One side of library.ts. It is plain JavaScript, so that no compiler adds to its memory.
import { z } from 'zod';

const [baseUrl, sessions, side, store] = process.argv.slice(2);

const SYSTEM = 'You help the customers of a tea shop.';
const description = 'Look an order up.';
const input = z.object({ order: z.int() });
const lookUp = ({ order }) => `order ${order} `.padEnd(500, 'abcdefg ');

async function startVerbatim() {
  const { createRuntime, defineTool } = await import('../dist/index.js');
  const runtime = await createRuntime({ store });
  const tools = [defineTool({ name: 'look_up', description, input, run: lookUp })];
  const options = { model: 'compatible/scripted', baseUrl, preset: 'bare', system: SYSTEM, tools };
  return async (prompt) => (await runtime.run(prompt, options)).text;
}

/** Verbatim always streams its replies, so the other side does too. */
async function startVercel() {
  const { stepCountIs, streamText, tool } = await import('ai');
  const { createOpenAI } = await import('@ai-sdk/openai');
  const model = createOpenAI({ baseURL: baseUrl, apiKey: 'dummy' }).chat('scripted');
  const tools = { look_up: tool({ description, inputSchema: input, execute: lookUp }) };
  return (prompt) => streamText({ model, system: SYSTEM, tools, prompt, stopWhen: stepCountIs(10) }).text;
}

const ask = await (side === 'vercel' ? startVercel() : startVerbatim());
const start = performance.now();
const cpuAtStart = process.cpuUsage();
const answers = await Promise.all(Array.from({ length: Number(sessions) }, (_, n) => ask(`Where is order ${n}?`)));
const ms = performance.now() - start;
const { user, system } = process.cpuUsage(cpuAtStart);

if (answers.some((answer) => answer !== 'Done.')) throw new Error('A session did not get its answer.');
console.log(JSON.stringify({ ms, cpuMs: (user + system) / 1000, peakMiB: process.resourceUsage().maxRSS / 1024 }));
