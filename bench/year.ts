// Imports, totals and searches a year of generated Claude Code and Codex logs, beside the last release and ccusage.
//
//   tsx bench/year.ts [--release <a built checkout>] [--megabytes 100,1000] [--rounds 7] [--slow-rounds 1] [--homes <folder>]
//
// ccusage is looked for in $PEERS. `--homes` keeps the generated logs for the next run. `--slow-rounds` is for the
// first import and the search, which the release needs minutes for. Nothing is extrapolated.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Totals } from '../tests/support/homes/generate.js';
import { growingHomes, STAGES } from './growing-homes.js';
import { BIN, check, command, emptyHome, middle, PEAK, peakMiB } from './harness.js';

const CCUSAGE_VERSION = '20.0.24';
const MAX_MIB = 300;
/** The launcher learns from the first 8 runs of each bundle, and only an import with new replies runs that of prices. */
const WARM_UP_ROUNDS = 4;
const QUESTIONS = ['cost', 'context', 'cache'];
/** No log holds the first, so the whole store is searched. Most hold the second, and early. */
const SEARCHES = ['connection refused by upstream', 'invoice'];

const { values: flags } = parseArgs({
  options: {
    release: { type: 'string' },
    megabytes: { type: 'string', default: '100,1000' },
    rounds: { type: 'string', default: '7' },
    'slow-rounds': { type: 'string', default: '1' },
    homes: { type: 'string', default: emptyHome() },
  },
});
const sizes = flags.megabytes.split(',').map(Number);
const rounds = Math.min(Number(flags.rounds), STAGES);
const slowRounds = Number(flags['slow-rounds']);
const releaseBin = flags.release && resolve(flags.release, 'dist/cli/main.cjs');
const ccusage = findCcusage();

type Homes = ReturnType<typeof growingHomes>;
type Command = ReturnType<typeof command>;

/** Gives the native program, so that the start of Node does not count against it. */
function findCcusage(): string | undefined {
  const modules = resolve(process.env.PEERS ?? '', 'node_modules');
  const launcher = join(modules, '.bin/ccusage');
  if (!process.env.PEERS || !existsSync(launcher)) return undefined;

  // The launcher also makes the program executable.
  const version = execFileSync(process.execPath, [launcher, '--version'], { env: { HOME: emptyHome() } }).toString();
  check(version.includes(CCUSAGE_VERSION), `ccusage is ${CCUSAGE_VERSION}`);
  return join(modules, `@ccusage/ccusage-${process.platform}-${process.arch}/bin/ccusage`);
}

function openHomes(megabytes: number): Homes {
  const folder = resolve(flags.homes, String(megabytes));
  mkdirSync(folder, { recursive: true });
  return growingHomes(folder, megabytes);
}

/** A user who has these logs, and an empty store. */
function userOf({ folder }: Homes, bin = BIN): Command {
  const home = emptyHome();
  for (const name of ['.claude', '.codex']) symlinkSync(join(folder, name), join(home, name));
  return command(home, bin);
}

function timeCcusage(program: string, home: string, flags: string[]): number {
  const start = performance.now();
  execFileSync(program, ['daily', '--offline', ...flags], { env: { HOME: home }, maxBuffer: 2 ** 28 });
  return performance.now() - start;
}

/** Compares the medians of two lists of times. With no limit, the ratio is only shown. */
function compare(what: string, ours: number[], other: number[], maxRatio?: number): void {
  const ratio = middle(ours) / middle(other);
  const claim = `${what}: ${Math.round(middle(ours))} ms against ${Math.round(middle(other))} ms, a ratio of ${ratio.toFixed(3)}`;
  if (maxRatio) check(ratio <= maxRatio, `${claim} (at most ${maxRatio.toFixed(3)})`);
  else console.log(`       ${claim}`);
}

function checkPeak(what: string, { stderr }: { stderr: string }): void {
  check(peakMiB(stderr) < MAX_MIB, `${what} peaks at ${peakMiB(stderr)} MiB (under ${MAX_MIB})`);
}

function checkTotals(what: string, json: string, expected: Totals): void {
  const { total } = JSON.parse(json);
  const isSame = ([name, value]: [string, number]) => Math.abs(total[name] - value) < 0.01;
  check(Object.entries(expected).every(isSame), `${what}, the totals are the generator's`);
}

/** Each round starts from an empty store. The last round's stores are left for the other parts. */
async function firstImport(label: string, homes: Homes, ours: Command, release?: Command): Promise<void> {
  const expected = homes.setStage(0);
  const times = { ours: [] as number[], release: [] as number[] };
  for (let round = 0; round < slowRounds; round++) {
    for (const user of [ours, release])
      if (user) rmSync(join(user.home, '.verbatim'), { recursive: true, force: true });
    if (release) times.release.push((await release(['import', homes.folder], PEAK)).ms);

    const imported = await ours(['import'], PEAK);
    checkPeak(`${label}: the first import`, imported);
    // Its time shows whether the import has left work to the first question.
    const cost = await ours(['cost', '--json']);
    checkTotals(`${label}: after the first import`, cost.stdout, expected);
    console.log(
      `       ${label}: the first import takes ${Math.round(imported.ms)} ms, and the first cost ${Math.round(cost.ms)} ms`,
    );
    times.ours.push(imported.ms);
  }
  if (release) compare(`${label}: the first import, beside the release`, times.ours, times.release, 1 / 3);
}

async function search(label: string, ours: Command, release: Command, isJudged: boolean): Promise<void> {
  const found = (json: string) =>
    JSON.stringify(
      JSON.parse(json)
        .map(({ id, match }) => [id, match.excerpt])
        .sort(),
    );
  for (const text of SEARCHES) {
    const args = ['sessions', '--search', text, '--json'];
    const times = { ours: [] as number[], release: [] as number[] };
    for (let round = 0; round < slowRounds; round++) {
      // A search that finds nothing exits with 1.
      const before = await release(args, [], [0, 1]);
      const now = await ours(args, [], [0, 1]);
      times.release.push(before.ms);
      times.ours.push(now.ms);
      check(
        found(now.stdout) === found(before.stdout),
        `${label}: "${text}" finds the release's ${JSON.parse(before.stdout).length} sessions`,
      );
    }
    const maxRatio = isJudged ? 1 / 5 : undefined;
    compare(`${label}: the search for "${text}", beside the release`, times.ours, times.release, maxRatio);
    checkPeak(`${label}: that search`, await ours(args, PEAK, [0, 1]));
  }
}

/** Before each round, the latest session of each program gets another turn. */
async function importAndCost(label: string, homes: Homes, ours: Command, isJudged: boolean): Promise<void> {
  const forms = [[], ['--json']].map((flags) => ({ flags, ours: [] as number[], ccusage: [] as number[] }));
  for (let round = 1; round <= rounds; round++) {
    const expected = homes.setStage(round);
    const imported = await ours(['import']);
    for (const form of forms) {
      const cost = await ours(['cost', ...form.flags]);
      form.ours.push(imported.ms + cost.ms);
      if (ccusage) form.ccusage.push(timeCcusage(ccusage, ours.home, form.flags));
      if (round === rounds && form.flags.length > 0) checkTotals(`${label}: after growing`, cost.stdout, expected);
    }
  }

  for (const form of forms) {
    const what = [`${label}: importing what is new and then cost`, ...form.flags].join(' ');
    if (ccusage) compare(`${what}, beside ccusage`, form.ours, form.ccusage, isJudged ? 1 / 2 : undefined);
    else console.log(`       ${what} takes ${Math.round(middle(form.ours))} ms`);
  }
  for (const name of ['import', 'cost']) checkPeak(`${label}: ${name}`, await ours([name], PEAK));
}

/** The last week is the same in homes of every size. */
async function lastWeek(since: string, smaller: Command, larger: Command): Promise<void> {
  for (const question of QUESTIONS) {
    const args = [question, '--since', since];
    const times = { smaller: [] as number[], larger: [] as number[] };
    for (let round = 0; round < rounds; round++) {
      times.smaller.push((await smaller(args)).ms);
      times.larger.push((await larger(args)).ms);
    }
    compare(`${question} for the last week, the larger store beside the smaller`, times.larger, times.smaller, 2);
    checkPeak(`${question} for the last week`, await larger(args, PEAK));
  }
}

/** Runs what is going to be timed, so that no timed run has its code to compile and save. */
async function warmUp(bin: string, questions: string[]): Promise<void> {
  const homes = openHomes(2);
  for (let round = 0; round < WARM_UP_ROUNDS; round++) {
    const user = userOf(homes, bin);
    for (const stage of [0, 1]) {
      homes.setStage(stage);
      await user(['import', homes.folder]);
    }
    await user(['sessions', '--search', 'invoice', '--json']);
    if (round === 0) for (const question of questions) await user([question, '--since', homes.lastWeekStart]);
  }
}

if (!releaseBin) console.log('skipped: the comparisons with the release, for which --release names a built checkout');
if (!ccusage) console.log('skipped: the comparison with ccusage, which is not installed in $PEERS');
await warmUp(BIN, QUESTIONS);
if (releaseBin) await warmUp(releaseBin, []);

const stores: { ours: Command; homes: Homes }[] = [];
for (const megabytes of sizes) {
  const label = `${megabytes} MB`;
  const homes = openHomes(megabytes);
  const ours = userOf(homes);
  const release = releaseBin ? userOf(homes, releaseBin) : undefined;
  // On a small store, a quick command's time is mostly that of starting Node.
  const isLargest = megabytes === Math.max(...sizes);

  await firstImport(label, homes, ours, release);
  if (release) await search(label, ours, release, isLargest);
  await importAndCost(label, homes, ours, isLargest);
  stores.push({ ours, homes });
}

const [smallest] = stores;
const largest = stores.at(-1);
if (largest && largest !== smallest) await lastWeek(largest.homes.lastWeekStart, smallest.ours, largest.ours);
