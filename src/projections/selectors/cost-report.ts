import type { Tags } from '../../events/tags.js';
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
  tags?: Tags;
}

/** A report that says more of each session than its id. */
export interface LabelledCostReport extends CostReport {
  /** `copies` counts the replies in the session's whole log that are billed to another session, if there are any. */
  sessions: (CostReport['sessions'][number] & SessionLabel & { copies?: number })[];
  /** Present if asked for, the dearest first. An `id` is a folder. */
  projects?: Group[];
  /** Present if asked for, the dearest first. An `id` is a value of the tag, and is empty for sessions without it. */
  tags?: Group[];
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
  // A store has thousands of sessions, and most have a single row.
  const [first = NO_SPENDING] = parts;
  return parts.length > 1 ? roundSpending(addUp(parts)) : spendingOf(first);
}

function spendingOf({ usage, knownUsd, savedUsd, wastedTokens, wastedUsd, isWasteEstimated }: Spending): Spending {
  return { usage, knownUsd, savedUsd, wastedTokens, wastedUsd, isWasteEstimated };
}

function addUp(parts: Spending[]): Spending {
  const usage = { ...NO_USAGE };
  const sum = { ...NO_SPENDING, usage };
  for (const part of parts) {
    usage.requests += part.usage.requests;
    usage.uncachedInput += part.usage.uncachedInput;
    usage.cacheRead += part.usage.cacheRead;
    usage.cacheWrite += part.usage.cacheWrite;
    usage.output += part.usage.output;
    usage.usd = addIfKnown(usage.usd, part.usage.usd);
    sum.knownUsd += part.knownUsd;
    sum.savedUsd = addIfKnown(sum.savedUsd, part.savedUsd);
    sum.wastedTokens += part.wastedTokens;
    sum.wastedUsd = addIfKnown(sum.wastedUsd, part.wastedUsd);
    sum.isWasteEstimated ||= part.isWasteEstimated;
  }
  return sum;
}

const addIfKnown = (a: number | null, b: number | null) => (a === null || b === null ? null : a + b);

/** Rounding is slow, so a sum is rounded only at the end. */
function roundSpending(sum: Spending): Spending {
  const round = (usd: number | null) => (usd === null ? null : roundUsd(usd));
  return {
    ...sum,
    usage: { ...sum.usage, usd: round(sum.usage.usd) },
    knownUsd: roundUsd(sum.knownUsd),
    savedUsd: round(sum.savedUsd),
    wastedUsd: round(sum.wastedUsd),
  };
}
