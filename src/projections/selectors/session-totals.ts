import { addSpending, type Charge, utcDay } from './cost-report.js';
import { type RequestFigures, type SessionFigures, toCharge } from './request-figures.js';

/** The charges of one session, model and day. `time` is that of the earliest. */
export interface DaySum extends Charge {
  lastTime: string;
}

/** A session's figures, summed at the logged prices. Copies of other sessions' responses are left out. */
export interface SessionTotals extends Omit<SessionFigures, 'requests'> {
  /** The days are in UTC. */
  sums: DaySum[];
  /** The models of which some request was logged without rates. */
  awaitingPrice: string[];
  /** The `seq` of each request that another session is billed for. */
  copies: number[];
}

/** Sums a session's figures, without those of its `copies`. */
export function sessionTotals({ requests, ...facts }: SessionFigures, copies: number[] = []): SessionTotals {
  const counted = withoutCopies(requests, copies);
  const unpriced = counted.filter(({ awaitsPrice }) => awaitsPrice);
  return {
    ...facts,
    sums: sumByDay(facts.session, counted, utcDay),
    awaitingPrice: [...new Set(unpriced.map(({ model }) => model))],
    copies,
  };
}

/** The requests that count. */
export function withoutCopies(requests: RequestFigures[], copies: number[]): RequestFigures[] {
  const copied = new Set(copies);
  return requests.filter(({ seq }) => !copied.has(seq));
}

/** Sums a session's requests by model and day. */
export function sumByDay(session: string, requests: RequestFigures[], dayOf: (time: string) => string): DaySum[] {
  const sums = new Map<string, DaySum>();
  for (const request of requests) {
    const charge = toCharge(session, request);
    const key = `${dayOf(charge.time)} ${charge.model}`;
    const sum = sums.get(key);
    if (sum) addCharge(sum, charge);
    else sums.set(key, { ...charge, lastTime: charge.time });
  }
  return [...sums.values()];
}

function addCharge(sum: DaySum, charge: Charge): void {
  Object.assign(sum, addSpending(sum, charge));
  if (charge.time < sum.time) sum.time = charge.time;
  if (charge.time > sum.lastTime) sum.lastTime = charge.time;
}
