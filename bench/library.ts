// Many bare sessions at once in one process, beside the Vercel AI SDK's own loop: tsx bench/library.ts [sessions] [rounds]
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { check, emptyHome, middle, serve } from './harness.js';

const SESSIONS = Number(process.argv[2] ?? 1000);
const ROUNDS = Number(process.argv[3] ?? 3);
const CALLS = 3;
const MAX_RATIO = 2;
const PROGRAM = fileURLToPath(new URL('library-program.mjs', import.meta.url));

interface Measure {
  ms: number;
  cpuMs: number;
  peakMiB: number;
}

let requests = 0;
const flags = await serve(async (request) => {
  const { messages } = (await json(request)) as { messages: { role: string }[] };
  const results = messages.filter(({ role }) => role === 'tool').length;
  requests++;
  return results < CALLS ? [{ name: 'look_up', input: { order: results } }] : 'Done.';
});
const baseUrl = flags[flags.indexOf('--base-url') + 1] ?? '';

const SIDES = {
  'Vercel AI SDK': () => ['vercel'],
  'Verbatim, in memory': () => ['verbatim', ':memory:'],
  'Verbatim, in a file': (home: string) => ['verbatim', join(home, 'sessions.db')],
};

/** Each side has a process of its own, so that its peak memory is its own. */
async function measure(argumentsIn: (home: string) => string[]): Promise<Measure> {
  const home = emptyHome();
  const args = [PROGRAM, baseUrl, String(SESSIONS), ...argumentsIn(home)];
  requests = 0;
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: home, env: { HOME: home } });
  if (requests !== SESSIONS * (CALLS + 1)) throw new Error(`${args.join(' ')} made ${requests} requests.`);
  return JSON.parse(stdout);
}

const sides = Object.entries(SIDES).map(([name, argumentsIn]) => ({ name, argumentsIn, measures: [] as Measure[] }));
for (let round = 0; round < ROUNDS; round++) {
  for (const side of round % 2 ? sides.toReversed() : sides) side.measures.push(await measure(side.argumentsIn));
}

console.log(`${SESSIONS} sessions at once, each with ${CALLS} calls and an answer from a scripted model`);
const [peer, ...ours] = sides;
for (const { name, measures } of ours) {
  for (const figure of ['ms', 'cpuMs', 'peakMiB'] as const) {
    const own = measures.map((one) => one[figure]);
    const other = peer?.measures.map((one) => one[figure]) ?? [];
    const ratio = middle(own.map((value, round) => value / (other[round] ?? NaN)));
    const amounts = `${middle(own).toFixed(0)} ${figure} beside ${middle(other).toFixed(0)}`;
    check(ratio <= MAX_RATIO, `${name}: ${amounts}, a median ratio of ${ratio.toFixed(2)}`);
  }
}
