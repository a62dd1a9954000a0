// How fast `@` finds a path in the terminal UI, in a workspace of 100,000 files beside one of 100: tsx bench/paths.ts
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { BIN, check, emptyHome, median, serve } from './harness.js';

const FILES = Number(process.env.FILES ?? 100_000);
const ROUNDS = 5;
const TIMEOUT_MS = 60_000;
const QUERY = 'srvroutz';
const TARGET = 'packages/app/src/server/route-zones.ts';
const WORDS = ['store', 'view', 'parser', 'session', 'render', 'server', 'router', 'utils', 'model', 'events'];

const flags = await serve(async () => 'Done.');

function plantWorkspace(count: number): string {
  const workspace = emptyHome();
  const word = (n: number) => WORDS[Math.floor(n) % WORDS.length];
  const pathOf = (n: number) =>
    `packages/${word(n / 1000)}-${Math.floor(n / 1000)}/src/${word(n / 100)}/${word(n)}-${word(n / 10)}-${n}.ts`;

  for (const path of [TARGET, ...Array.from({ length: count - 1 }, (_, n) => pathOf(n))]) {
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), '');
  }
  return workspace;
}

function openUi(cwd: string) {
  const env = { HOME: emptyHome(), PATH: process.env.PATH ?? '', NO_COLOR: '1' };
  const child = spawn(process.execPath, [BIN, ...flags], { cwd, env, cols: 100, rows: 30 });

  /** Types keys, and gives the milliseconds until the terminal has been sent a text. */
  function timeUntil(text: string, keys = ''): Promise<number> {
    const start = performance.now();
    let output = '';
    child.write(keys);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`The terminal did not show ${text}`)), TIMEOUT_MS);
      const listener = child.onData((data) => {
        output += data;
        if (!output.includes(text)) return;
        listener.dispose();
        clearTimeout(timer);
        resolve(performance.now() - start);
      });
    });
  }
  return { timeUntil, close: () => child.kill() };
}

/** The list is drawn in the same frame as the letter, so a letter's echo times the search too. */
async function measure(count: number) {
  const ui = openUi(plantWorkspace(count));
  await ui.timeUntil('context');
  const firstList = await ui.timeUntil('›', '@');

  const letters: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, letter] of [...QUERY].entries()) {
      letters.push(await ui.timeUntil(`@${QUERY.slice(0, index + 1)}`, letter));
    }
    await ui.timeUntil(`@${TARGET}`, '\t');
    await ui.timeUntil('›', '\x15@');
  }
  ui.close();

  const slowest = Math.round(Math.max(...letters));
  console.log(`${count} files: listed ${Math.round(firstList)} ms after the start`);
  console.log(`${count} files: ${median(letters)} ms a letter, and ${slowest} ms for the slowest`);
  return median(letters);
}

const [few, many] = [await measure(100), await measure(FILES)];
check(many <= 5 * few, `a letter among ${FILES} files takes at most five times as long as among 100`);
