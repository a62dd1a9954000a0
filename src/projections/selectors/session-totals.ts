import { type Charge, groupBy, sumSpending, utcDay } from './cost-report.js';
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
  const charges = requests.map((request) => toCharge(session, request));
  const groups = groupBy(charges, ({ time, model }) => `${dayOf(time)} ${model}`);

  return [...groups.values()].map((parts) => {
    const times = parts.map(({ time }) => time).sort();
    return {
      session,
      model: parts[0]?.model ?? '',
      time: times[0] ?? '',
      lastTime: times.at(-1) ?? '',
      ...sumSpending(parts),
    };
  });
}
