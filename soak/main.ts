import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import * as z from 'zod';
import { soak } from './soak.js';

const atLeast = (least) => (text) =>
  z.coerce.number().int().min(least).safeParse(text).data ??
  program.error(`error: "${text}" is not a whole number of ${least} or more`);

const program = new Command('npm run soak --')
  .option('--sessions <n>', 'sessions to generate, without their children', atLeast(1), 10_000)
  .option('--kills <n>', 'times that a process gets SIGKILL', atLeast(0), 500)
  .option('--seed <n>', 'decides the sessions and the kills', atLeast(0), Math.floor(Math.random() * 1e9));
const options = program.parse().opts();
const flags = Object.entries(options).map(([name, value]) => `--${name} ${value}`);
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'verbatim-soak-')));
const seconds = () => `${Math.round(process.uptime())} s`;
const listed = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${name} ${count}`)
    .join(', ');

console.log(`Soak: ${flags.join(' ')}`);
try {
  const { problems, killed, served, reached, ...count } = await soak(options, folder, (done) => {
    if (done % 1000 === 0 || done === options.sessions) console.log(`${done} sessions run after ${seconds()}`);
  });
  const groups = { Kills: killed, ...reached };
  for (const [title, counts] of Object.entries(groups)) console.log(`${title}: ${listed(counts)}`);
  console.log(`Checked after ${seconds()}: ${listed(count)}`);
  // The first few of each kind.
  const kindOf = (problem) => problem.split(':')[0];
  const shown = [...new Set(problems.map(kindOf))].flatMap((kind) =>
    problems.filter((it) => kindOf(it) === kind).slice(0, 3),
  );
  if (problems.length > 0) throw new Error(`${problems.length} problems, among them:\n${shown.join('\n')}`);
  const never = Object.values(groups).flatMap((counts) => Object.keys(counts).filter((kind) => counts[kind] === 0));
  if (never.length > 0) throw new Error(`No check failed, but the run never met with: ${never.join(', ')}.`);
  console.log('OK: every check held, and everything that the soak test mixes in has happened.');
  rmSync(folder, { recursive: true });
} catch (error) {
  console.error(`FAILED: ${error.message}\nThe store is kept in ${folder}. Again: npm run soak -- ${flags.join(' ')}`);
  process.exitCode = 1;
}
