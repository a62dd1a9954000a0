// Counts how often bisect finds planted causes among 200 parts, and with how many requests. Its model is scripted.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DEFAULT_MAX_REQUESTS } from '../src/experiments/bisect/bisect.js';
import { groupCauses } from '../src/frontends/views/reports/bisect.js';
import { createRuntime } from '../src/index.js';
import { CASES, gradeTrial, pickTwo, seededRandom, summarize } from '../tests/support/planted-causes.js';
import { trial as simulate } from '../tests/support/simulated-search.js';
import { check, emptyHome, type Reply, serve } from './harness.js';

const PARTS = 200;
const LINES_IN_A_FILE = 3;
const READS_IN_A_STEP = 20;
const TRIALS = Number(process.env.TRIALS ?? 100);
const SEED = process.env.SEED ?? 'published';

/** The case, and the percentage of answers that show the behaviour with its cause and without. */
const ROWS = [
  ['one cause', 90, 10],
  ['one cause', 100, 0],
  ['either of two', 90, 10],
  ['both of two', 90, 10],
  ['no cause', 90, 90],
] as const;

/** Other rates take many more requests, so they are tried on the search alone, with no server. */
const SIMULATED_ROWS = [
  ['one cause', 100, 30],
  ['one cause', 60, 5],
  ['either of two', 60, 5],
  ['both of two', 60, 5],
  ['no cause', 50, 50],
  ['no cause', 10, 10],
] as const;

type Row = readonly [name: keyof typeof CASES, withCause: number, withoutCause: number];

let answer: (body: string) => Reply = () => 'Done.';
let received = 0;
const [, model, , baseUrl] = await serve(async (request) => {
  received++;
  return answer(await text(request));
});

const home = emptyHome();
const runtime = await createRuntime({ env: { HOME: home, PATH: process.env.PATH } });

/** Records a session that reads so many files, and gives the parts of its last request. */
async function record(files: number) {
  const cwd = emptyHome();
  const paths = Array.from({ length: files }, (_, file) => `note-${file}.txt`);
  const lines = paths.flatMap((path) => {
    const ofFile = Array.from({ length: LINES_IN_A_FILE }, (_, line) => `Fact ${line} of ${path}.`);
    writeFileSync(join(cwd, path), ofFile.join('\n'));
    return ofFile;
  });

  let n = 0;
  answer = () => {
    n++;
    const reads = paths.splice(0, READS_IN_A_STEP).map((path) => ({ name: 'read', input: { path } }));
    return reads.length > 0 ? reads : 'The planted behaviour.';
  };
  const { session } = await runtime.run('Read the notes.', { model, baseUrl, cwd, sandbox: 'off' });
  return { session, n, lines, parts: (await runtime.parts(session, n)).length };
}

// The tools, the prompt and the replies are parts too, so a first recording tells how many files make up the rest.
const rough = await record(PARTS - READS_IN_A_STEP);
const { session, n, lines, parts } = await record(PARTS - READS_IN_A_STEP + PARTS - rough.parts);
check(parts === PARTS, `the request has ${parts} parts, and causes are planted among ${lines.length} of their lines`);

async function runTrial([name, withCause, withoutCause]: Row, trial: number) {
  const random = seededRandom(`${SEED} ${name} ${withCause} ${withoutCause} ${trial}`);
  const [a, b] = pickTwo(lines, random);
  const { isCaused, groups } = CASES[name];
  answer = (body) => {
    const percent = isCaused(body.includes(a), body.includes(b)) ? withCause : withoutCause;
    return random() * 100 < percent ? 'The planted behaviour.' : 'Something else.';
  };

  received = 0;
  const result = await runtime.bisect(session, n, { match: 'planted' });
  await runtime.rm(result.session ?? '');

  const factIn = (line: string) => lines.find((fact) => line.endsWith(fact)) ?? line;
  const named = groupCauses(result.causes).map((group) =>
    group.flatMap(({ excerpt }) => excerpt.split('\n').map(factIn)),
  );
  return { ...result, ...gradeTrial(named, groups(a, b)), requests: received };
}

async function simulateTrial([name, withCause, withoutCause]: Row, trial: number) {
  const result = await simulate(name, [withCause / 100, withoutCause / 100], `${SEED} ${withCause} ${trial}`);
  return { ...result, causes: result.causes.map(({ counts }) => counts) };
}

function meanPercent(counts: { hits: number; samples: number }[]): number | string {
  const total = counts.reduce((sum, { hits, samples }) => sum + hits / samples, 0);
  return counts.length > 0 ? Math.round((100 * total) / counts.length) : '';
}

async function runRow(row: Row, run: typeof runTrial | typeof simulateTrial) {
  const trials = [];
  for (let trial = 0; trial < TRIALS; trial++) trials.push(await run(row, trial));

  const found = trials.filter(({ causes }) => causes.length > 0);
  const figures = {
    ...summarize(trials),
    overDefaultLimit: trials.filter(({ stopped, requests }) => stopped || requests > DEFAULT_MAX_REQUESTS).length,
    reportedWith: meanPercent(found.map(({ baseline }) => baseline)),
    reportedWithout: meanPercent(found.flatMap(({ causes }) => causes)),
  };
  console.log(`${row[0]}, ${row[1]}% against ${row[2]}%:`, JSON.stringify(figures));
  return figures;
}

const results = [];
for (const row of ROWS) results.push(await runRow(row, runTrial));
await runtime.dispose();

console.log('The search alone, with no limit on requests:');
for (const row of SIMULATED_ROWS) await runRow(row, simulateTrial);

const [noisy, noiseless] = results;
check(noisy.right >= 0.95 * TRIALS, `one noisy cause is found in ${noisy.right} of ${TRIALS} trials`);
check(noisy.median <= 60, `that takes a median of ${noisy.median} requests`);
check(noisy.falselyNamed <= 0.05 * TRIALS, `a cause is falsely named in ${noisy.falselyNamed}`);
check(noiseless.right === TRIALS && noiseless.most <= 25, `with no noise it takes at most ${noiseless.most} requests`);
