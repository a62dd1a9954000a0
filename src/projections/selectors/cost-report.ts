import { NO_USAGE, roundUsd, type Usage } from '../../events/usage.js';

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
  const rows = sumRows(charges, dayOf);
  const { usage, ...overall } = sumSpending(charges);
  const sessions = sumBy(charges, (charge) => charge.session, alwaysListed);
  return {
    total: usage,
    ...overall,
    sessions: sessions.map((group) => Object.assign(group, { contextTokens: contextTokens.get(group.id) ?? null })),
    models: sumBy(rows, (row) => row.model).sort(byId),
    days: sumBy(rows, (row) => row.day).sort(byId),
    rows,
  };
}

/** The day in UTC on which an ISO time falls. */
export const utcDay = (time: string): string => time.slice(0, 'YYYY-MM-DD'.length);

const byId = (a: { id: string }, b: { id: string }) => (a.id < b.id ? -1 : 1);

/** The rows are in order of day, session and model. */
function sumRows(charges: Charge[], dayOf: (time: string) => string): CostReport['rows'] {
  const groups = groupBy(charges, ({ time, session, model }) => `${dayOf(time)} ${session} ${model}`);
  return [...groups.keys()].sort().flatMap((key) => {
    const parts = groups.get(key) ?? [];
    const [first] = parts;
    return first ? { day: dayOf(first.time), session: first.session, model: first.model, ...sumSpending(parts) } : [];
  });
}

/** Sums the parts that have the same key. The `initialKeys` get a group even if no part has them. */
export function sumBy<Part extends Spending>(
  parts: Part[],
  key: (part: Part) => string,
  initialKeys: string[] = [],
): Group[] {
  return [...groupBy(parts, key, initialKeys)].map(([id, group]) => ({ id, ...sumSpending(group) }));
}

/** Collects the items that have the same key. The `initialKeys` come first, and get a list even if it stays empty. */
export function groupBy<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  initialKeys: string[] = [],
): Map<string, Item[]> {
  const groups = new Map(initialKeys.map((key): [string, Item[]] => [key, []]));
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Adds spendings field by field. A sum of dollars with an unknown part is unknown. */
export function sumSpending(parts: Spending[]): Spending {
  const count = (field: (part: Spending) => number) => parts.reduce((sum, part) => sum + field(part), 0);
  const usd = (field: (part: Spending) => number | null) => sumUsd(parts.map(field));
  return {
    usage: {
      requests: count(({ usage }) => usage.requests),
      uncachedInput: count(({ usage }) => usage.uncachedInput),
      cacheRead: count(({ usage }) => usage.cacheRead),
      cacheWrite: count(({ usage }) => usage.cacheWrite),
      output: count(({ usage }) => usage.output),
      usd: usd(({ usage }) => usage.usd),
    },
    knownUsd: usd(({ knownUsd }) => knownUsd) ?? 0,
    savedUsd: usd(({ savedUsd }) => savedUsd),
    wastedTokens: count(({ wastedTokens }) => wastedTokens),
    wastedUsd: usd(({ wastedUsd }) => wastedUsd),
    isWasteEstimated: parts.some(({ isWasteEstimated }) => isWasteEstimated),
  };
}

/** Rounding is slow, so it is done once, and not at all where nothing was added. */
function sumUsd(amounts: (number | null)[]): number | null {
  let sum = 0;
  for (const amount of amounts) {
    if (amount === null) return null;
    sum += amount;
  }
  return amounts.length > 1 ? roundUsd(sum) : sum;
}
