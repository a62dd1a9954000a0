// Runs the terminal UI on a real PTY, and times the echo of keys and how soon a session's totals appear.
import { setTimeout } from 'node:timers/promises';
import { spawn } from '@lydell/node-pty';
import { BIN, check, median, middle } from './harness.js';
import { checkTotals, LAST_REPLY, type StoredSession, storedSession } from './long-session.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const KEYS = 60;
/** As fast as a held key repeats, and out of step with the UI's timers. */
const KEY_PAUSE_MS = 37;
/** The status line has this once it shows the totals. */
const TOTALS = ' tokens ·';
const TIMEOUT_MS = 120_000;
const KEPT_OUTPUT = 20_000;

/** Resumes a session. Nothing draws the output, so that the times are the UI's own. */
function resume({ id }: StoredSession, home: string) {
  const env = { HOME: home, PATH: process.env.PATH };
  const startedAt = performance.now();
  const child = spawn(process.execPath, [BIN, '--resume', id], { cwd: home, env, cols: 100, rows: 30 });
  const exited = new Promise((resolve) => child.onExit(resolve));

  /** Gives the time at which the UI next writes this text. */
  function next(text: string): Promise<number> {
    let output = '';
    return new Promise((resolve, reject) => {
      const timer = globalThis.setTimeout(() => reject(new Error(`No "${text}" came after:\n${output}`)), TIMEOUT_MS);
      const listener = child.onData((data) => {
        output = output.slice(-KEPT_OUTPUT) + data;
        if (!output.includes(text)) return;
        resolve(performance.now());
        listener.dispose();
        clearTimeout(timer);
      });
    });
  }

  return {
    startedAt,
    next,
    type: (keys: string) => child.write(keys),
    async leave() {
      child.kill('SIGHUP');
      await exited;
    },
  };
}

type Terminal = ReturnType<typeof resume>;

/** Types a line without sending it, and gives the delay from each key to its echo. */
async function echoDelays(terminal: Terminal): Promise<number[]> {
  const delays = [];
  for (let count = 1; count <= KEYS; count++) {
    const echoed = terminal.next('Z'.repeat(count));
    const pressedAt = performance.now();
    terminal.type('Z');
    delays.push((await echoed) - pressedAt);
    await setTimeout(KEY_PAUSE_MS);
  }
  terminal.type('\x15');
  return delays;
}

/** Times the request from the start of the UI, and the status line that counts it from the model's answer. */
async function timeTurn(session: StoredSession, terminal: Terminal) {
  terminal.type('Again.\r');
  const { at, tokens } = await session.answerNext(LAST_REPLY);
  const shownAt = await terminal.next(`context ${tokens.toLocaleString('en')} tokens`);
  return { requestedAfter: at - terminal.startedAt, afterAnswer: shownAt - at };
}

/** The keys are typed between two turns. */
async function measure(session: StoredSession) {
  const first = resume(session, session.afterTurn());
  const openedAfterTurn = (await first.next(TOTALS)) - first.startedAt;
  await first.leave();

  const terminal = resume(session, session.atRest());
  const openedAtRest = (await terminal.next(TOTALS)) - terminal.startedAt;
  const { requestedAfter } = await timeTurn(session, terminal);
  const echoes = await echoDelays(terminal);
  // A long session's first turn starts the moment that it is open, beside start-up work that a short one has behind it.
  const { afterAnswer } = await timeTurn(session, terminal);
  await terminal.leave();
  return { openedAtRest, openedAfterTurn, afterAnswer, firstRequest: requestedAfter, echoes };
}

async function measureFlood(session: StoredSession): Promise<number[]> {
  const terminal = resume(session, session.atRest());
  await terminal.next(TOTALS);
  terminal.type('Again.\r');
  await session.answerNext([{ name: 'bash', input: { command: 'yes flooding: | cat -n' } }]);

  await terminal.next('  flooding:');
  const echoes = await echoDelays(terminal);
  // The flood has to have lasted for all the keys.
  await terminal.next('Working');
  await terminal.leave();
  return echoes;
}

function checkEchoes(when: string, delays: number[], idleDelays: number[]): void {
  const ratio = middle(delays) / middle(idleDelays);
  const both = (figure: (values: number[]) => number) =>
    `${figure(delays).toFixed(1)} ms, and ${figure(idleDelays).toFixed(1)} ms when idle`;
  check(ratio <= 2, `a key's echo ${when}: ${both(middle)}: ${ratio.toFixed(2)}`);
  console.log(`       19 of 20 keys take at most ${both(percentile95)}`);
}

const percentile95 = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.95)] ?? NaN;

const short = await storedSession(100);
const long = await storedSession(10_000);
const rounds = [];
for (let round = 0; round < ROUNDS; round++) {
  rounds.push({ short: await measure(short), long: await measure(long), flood: await measureFlood(short) });
}

const idle = rounds.flatMap(({ short }) => short.echoes);
const inFlood = rounds.flatMap(({ flood }) => flood);
const inLongSession = rounds.flatMap(({ long }) => long.echoes);
checkEchoes('in a flood of output', inFlood, idle);
checkEchoes('in 10,000 steps', inLongSession, idle);
checkTotals(rounds);

const few = median(rounds.map(({ short }) => short.firstRequest));
const many = median(rounds.map(({ long }) => long.firstRequest));
console.log(`       a prompt that is typed at once is sent after ${many} ms for 10,000 steps, and ${few} ms for 100`);
