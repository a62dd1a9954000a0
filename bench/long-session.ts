// Makes sessions of any length in seconds: two turns are run, and the second is written again and again. The copies keep
// the hashes of the requests that they copy, so `verify` would refuse them. Nothing that a UI does compares those.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { LogWriter } from '../src/core/log/log-writer.js';
import { SYSTEM_AMBIENT } from '../src/core/log/system-ambient.js';
import type { Event } from '../src/events/vocabulary.js';
import { createRuntime } from '../src/index.js';
import { Secrets } from '../src/platform/secrets.js';
import { openSqlite } from '../src/providers/store/sqlite/open.js';
import { renumber } from '../src/replay/update/renumber.js';
import { check, command, emptyHome, median, type Reply, serve } from './harness.js';

const STEPS_PER_TURN = 100;
const RUN_TURNS = 2;

export const LAST_REPLY = 'The steps are done.';
/** Only the first call of a session has this text. */
export const FIRST_CALL = 'the very first step';

/** A stored session, and the scripted model that it goes on with. */
export interface StoredSession {
  id: string;
  requests: number;
  /** Gives a new home that holds the session as a turn leaves it, with no figures. */
  afterTurn(): string;
  /** Gives a new home in which the session's figures are up to date. */
  atRest(): string;
  /** Sets the model's next reply. It resolves as that is given, with the time and the tokens of the request. */
  answerNext(reply: Reply): Promise<{ at: number; tokens: number }>;
}

const MOMENTS = {
  openedAtRest: 'opened at rest',
  openedAfterTurn: 'opened right after a turn',
  afterAnswer: "after the model's answer",
};

/** How many milliseconds a front end took to show a session's totals. */
type TotalsTimes = Record<keyof typeof MOMENTS, number>;

/** Holds the totals of the long session to twice the time of the short one's. */
export function checkTotals(rounds: { short: TotalsTimes; long: TotalsTimes }[]): void {
  for (const [key, moment] of Object.entries(MOMENTS) as [keyof TotalsTimes, string][]) {
    const few = median(rounds.map(({ short }) => short[key]));
    const many = median(rounds.map(({ long }) => long[key]));
    const ratio = many / few;
    check(ratio <= 2, `the totals, ${moment}: ${many} ms for 10,000 steps, and ${few} ms for 100: ${ratio.toFixed(2)}`);
  }
}

/** Each step prints 2,000 bytes, and each turn but the first follows a compaction. */
export async function storedSession(steps: number): Promise<StoredSession> {
  let answer: (prompt: string, tokens: number) => Reply = stepper();
  const [, name, , baseUrl] = await serve(async (request) => {
    const body = Buffer.concat(await request.toArray());
    return answer(JSON.parse(body.toString()).messages.at(-1).content, Math.ceil(body.length / 4));
  });

  const home = emptyHome();
  const turns = steps / STEPS_PER_TURN;
  const runtime = await createRuntime({ env: { HOME: home, PATH: process.env.PATH } });
  const session = await runtime.open({ model: name, baseUrl, cwd: emptyHome(), sandbox: 'off' });
  for (let turn = 0; turn < Math.min(turns, RUN_TURNS); turn++) {
    if (turn > 0) await session.compact();
    const { error } = await session.run('Go.');
    if (error) throw new Error(error.message);
  }
  await session.close();
  const events = await runtime.log(session.id);
  await runtime.dispose();

  const requests = await repeatLastTurn(home, session.id, events, turns - RUN_TURNS);
  const homeWithFigures = copyOf(home);
  await command(homeWithFigures)(['cost', session.id]);
  return {
    id: session.id,
    requests,
    afterTurn: () => copyOf(home),
    atRest: () => copyOf(homeWithFigures),
    answerNext: (reply) =>
      new Promise((resolve) => {
        answer = (_prompt, tokens) => {
          resolve({ at: performance.now(), tokens });
          return reply;
        };
      }),
  };
}

function stepper(): (prompt: string) => Reply {
  let step = 0;
  let isFirstCall = true;
  return (prompt) => {
    if (/summary/i.test(prompt)) return 'So far, so good.';
    step = (step + 1) % (STEPS_PER_TURN + 1);
    if (step === 0) return LAST_REPLY;

    const text = isFirstCall ? FIRST_CALL : `step ${step}`;
    isFirstCall = false;
    return [{ name: 'bash', input: { command: `printf '%-2000s' '${text}'` } }];
  };
}

/** Appends the last compaction and the turn after it so many times, and gives the number of the session's requests. */
async function repeatLastTurn(home: string, id: string, events: Event[], times: number): Promise<number> {
  const store = await openSqlite(join(home, '.verbatim/sessions.db'));
  const log = await LogWriter.open({ store, secrets: new Secrets(), ambient: SYSTEM_AMBIENT }, id);

  const start = events.findLastIndex((event) => event.type === 'inbox/added' && event.data.kind === 'compact');
  const round = events.slice(start);
  const requestsPerRound = round.filter(({ type }) => type === 'request/sent').length;
  for (let time = 1; time <= times; time++) {
    for (const event of round) log.append(moved(event, time, { events: round.length, requests: requestsPerRound }));
    await log.commit();
  }

  await log.close();
  await store.close();
  return log.state.requests.count;
}

/** The same event, so many rounds later. A request keeps its header, and its view still starts at 1. */
function moved(event: Event, rounds: number, perRound: { events: number; requests: number }): Event {
  const place = (seq: number) => seq + rounds * perRound.events;
  const number = (request: number) => request + rounds * perRound.requests;

  switch (event.type) {
    case 'request/sent': {
      const { n, view } = event.data;
      const ranges = view.ranges.map(([from, to]): [number, number] => [from, place(to)]);
      return { ...event, data: { ...event.data, n: number(n), view: { ranges, extra: view.extra?.map(place) } } };
    }
    case 'assistant/message':
      return { ...event, data: { ...event.data, request: number(event.data.request) } };
    case 'history/compacted': {
      // Each summary begins with the one before.
      const to = place(event.data.to);
      const request = number(Number(event.data.request));
      return { ...event, data: { ...event.data, request, from: to - perRound.events, to } };
    }
    default:
      return renumber(event, place, (_session, seq) => seq);
  }
}

function copyOf(home: string): string {
  const copy = emptyHome();
  cpSync(home, copy, { recursive: true });
  return copy;
}
