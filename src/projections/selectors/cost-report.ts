import { addUsage, addUsd, NO_USAGE, type Usage } from '../../events/usage.js';

/** What some requests cost, and what the cache did to that cost. */
export interface Spending {
  usage: Usage;
  /** The cost of the requests whose price is known, which is all that can be said when `usage.usd` is null. */
  knownUsd: number;
  /** How much more the same tokens would have cost with no cache. */
  savedUsd: number | null;
  wastedTokens: number;
  /** What the cache breaks cost. */
  wastedUsd: number | null;
  /** True if some of the waste rests on a prediction, because its provider reports no hits. */
  isWasteEstimated: boolean;
}

/** One billed request, or the sum of some that share a session, a model and a day. */
export interface Charge extends Spending {
  session: string;
  model: string;
  time: string;
}

/** The spending of one session, model, day or project. */
export type Group = Spending & { id: string };

/** Charges, summed in several ways. */
export interface CostReport extends Omit<Spending, 'usage'> {
  total: Usage;
  /** `contextTokens` is the input of the session's last step, where `usage` is the sum of all that was billed. */
  sessions: (Group & { contextTokens: number | null })[];
  models: Group[];
  /** Days are in UTC, unless a time zone was asked for. */
  days: Group[];
  /** There is one row for each day, session and model. */
  rows: (Spending & Pick<Charge, 'session' | 'model'> & { day: string })[];
}

/** What tells the user which session an id stands for. Both are empty for a removed session that a fork keeps a part of. */
export interface SessionLabel {
  title: string;
  /** The folder in which the session's topmost ancestor worked. A child's own may be a temporary copy of that. */
  project: string;
}

/** A report that says more of each session than its id. */
export interface LabelledCostReport extends CostReport {
  /** `copies` counts the replies in the session's whole log that are billed to another session, if there are any. */
  sessions: (CostReport['sessions'][number] & SessionLabel & { copies?: number })[];
  /** Present if asked for, the dearest first. An `id` is a folder. */
  projects?: Group[];
}

/** The spending of no requests, from which a sum starts. */
export const NO_SPENDING: Spending = {
  usage: NO_USAGE,
  knownUsd: 0,
  savedUsd: 0,
  wastedTokens: 0,
  wastedUsd: 0,
  isWasteEstimated: false,
};

/** Sums charges. The sessions in `alwaysListed` get a row even if they were billed nothing. */
export function costReport(
  charges: Charge[],
  contextTokens: Map<string, number | null>,
  alwaysListed: string[],
  dayOf = utcDay,
): CostReport {
  const { usage, ...overall } = charges.reduce(addSpending, NO_SPENDING);
  const sessions = sumBy(charges, (charge) => charge.session, alwaysListed);
  const rows = sumBy(charges, (charge) => rowKey(charge, dayOf(charge.time))).sort(byId);
  return {
    total: usage,
    ...overall,
    sessions: sessions.map((group) => ({ ...group, contextTokens: contextTokens.get(group.id) ?? null })),
    models: sumBy(charges, (charge) => charge.model).sort(byId),
    days: sumBy(charges, (charge) => dayOf(charge.time)).sort(byId),
    rows: rows.map(({ id, ...spending }) => ({ ...JSON.parse(id), ...spending })),
  };
}

/** The day in UTC on which an ISO time falls. */
export const utcDay = (time: string): string => time.slice(0, 'YYYY-MM-DD'.length);

/** The key is the JSON of the row's own fields, so it sorts by day first and can be parsed back. */
const rowKey = ({ session, model }: Charge, day: string) => JSON.stringify({ day, session, model });

const byId = (a: Group, b: Group) => (a.id < b.id ? -1 : 1);

/** Sums the parts that have the same key. The `initialKeys` get a group even if no part has them. */
export function sumBy<Part extends Spending>(
  parts: Part[],
  key: (part: Part) => string,
  initialKeys: string[] = [],
): Group[] {
  const sums = new Map(initialKeys.map((id) => [id, NO_SPENDING]));
  for (const part of parts) {
    const id = key(part);
    sums.set(id, addSpending(sums.get(id) ?? NO_SPENDING, part));
  }
  return [...sums].map(([id, spending]) => ({ id, ...spending }));
}

/** Adds two spendings field by field. */
export function addSpending(a: Spending, b: Spending): Spending {
  return {
    usage: addUsage(a.usage, b.usage),
    knownUsd: addUsd(a.knownUsd, b.knownUsd) ?? 0,
    savedUsd: addUsd(a.savedUsd, b.savedUsd),
    wastedTokens: a.wastedTokens + b.wastedTokens,
    wastedUsd: addUsd(a.wastedUsd, b.wastedUsd),
    isWasteEstimated: a.isWasteEstimated || b.isWasteEstimated,
  };
}
