// Generated homes that can be kept between runs of a benchmark, and whose latest logs grow on demand.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { generateHomes, type Totals, totalsOf } from '../tests/support/homes/generate.js';

/** How often the homes can grow. */
export const STAGES = 30;

interface Facts {
  lastWeekStart: string;
  /** The true totals, and the size of each log that ever grows, before any growth and after each. */
  stages: { totals: Totals; sizes: Record<string, number> }[];
  /** The full text of those logs. */
  texts: Record<string, string>;
}

/** Generates homes of this size in a folder, unless an earlier run has. */
export function growingHomes(folder: string, megabytes: number) {
  const factsFile = join(folder, 'facts.json');
  if (!existsSync(factsFile)) writeFileSync(factsFile, JSON.stringify(generate(folder, megabytes)));
  const { lastWeekStart, stages, texts }: Facts = JSON.parse(readFileSync(factsFile, 'utf8'));

  /** Puts the logs as they were after growing so many times, and gives their true totals. */
  function setStage(stage: number): Totals {
    const { totals, sizes } = stages[stage];
    for (const [name, text] of Object.entries(texts)) {
      const path = join(folder, name);
      const size = sizes[name] ?? 0;
      if (size === 0) rmSync(path, { force: true });
      else if (size !== statSync(path, { throwIfNoEntry: false })?.size) writeStart(path, text, size);
    }
    return totals;
  }
  return { folder, lastWeekStart, setStage };
}

function writeStart(path: string, text: string, bytes: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Buffer.from(text).subarray(0, bytes));
}

function generate(folder: string, megabytes: number): Facts {
  for (const home of ['.claude', '.codex']) rmSync(join(folder, home), { recursive: true, force: true });
  const homes = generateHomes(folder, { megabytes });
  const snapshot = () => ({
    totals: totalsOf(homes.billed),
    sizes: Object.fromEntries([...homes.files].map((path) => [relative(folder, path), statSync(path).size])),
  });

  const first = snapshot();
  const stages = [first];
  for (let stage = 1; stage <= STAGES; stage++) {
    homes.grow();
    stages.push(snapshot());
  }

  const growing = Object.entries(stages[STAGES].sizes).flatMap(([name, size]) =>
    size === first.sizes[name] ? [] : name,
  );
  const forGrowing = <T>(read: (name: string) => T) => Object.fromEntries(growing.map((name) => [name, read(name)]));
  return {
    lastWeekStart: homes.lastWeekStart.toISOString(),
    stages: stages.map(({ totals, sizes }) => ({ totals, sizes: forGrowing((name) => sizes[name]) })),
    texts: forGrowing((name) => readFileSync(join(folder, name), 'utf8')),
  };
}
