import type { ReadableLogs } from '../core/log/plugin-codecs.js';
import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import { hasTags, type Tags, tagValue } from '../events/tags.js';
import type { Prices } from '../events/usage.js';
import { CacheReader, type CacheReport } from '../projections/questions/cache.js';
import { type BreakCause, BreakTally } from '../projections/selectors/break-report.js';
import {
  type Charge,
  type CostReport,
  costReport,
  type Group,
  type LabelledCostReport,
  sumBy,
  sumSpending,
  utcDay,
} from '../projections/selectors/cost-report.js';
import { type DayOf, daysIn } from '../projections/selectors/days.js';
import { type RequestFigures, routeOf, withOwnPrice } from '../projections/selectors/request-figures.js';
import { type DaySum, type SessionTotals, sumByDay } from '../projections/selectors/session-totals.js';
import type { FigureFilter } from '../seams/figure-table.js';
import type { LogSource, Store } from '../seams/store.js';
import { type Figures, openFigures } from './figures/open-figures.js';
import { describeSessions } from './session-labels.js';

/** What some sessions cost. */
export type Costs = LabelledCostReport & {
  /** Logs that could be read only in part. Their later requests are missing from the sums. */
  problems: string[];
};

/** Why the cache broke in many sessions. */
export interface CacheCauses {
  /** The dearest comes first. */
  causes: (BreakCause & { worstTitle: string })[];
  /** Logs that could be read only in part. */
  problems: string[];
}

/** What to sum, and how. Sessions that are named are listed even if they were billed nothing. */
export interface CostQuestion extends FigureFilter {
  /** Only the sessions that have all of these. */
  tags?: Tags;
  byProject?: boolean;
  /** The name of the tag by whose values to sum. */
  byTag?: string;
  timeZone?: string;
  /** If only so many of the newest sessions will be shown, the others are not looked up for their labels. */
  listed?: number;
  /** Gives a request other rates than those that apply to it. */
  reprice?(request: RequestFigures): RequestFigures;
}

/** Reports how a session used the provider's cache. */
export async function readCacheReport(store: LogSource, session: string, prices: Prices): Promise<CacheReport> {
  const reader = new CacheReader(prices);
  await foldLog(store, session, { visit: (event, state) => reader.visit(event, state) });
  return reader.report;
}

/** Adds up the breaks of the cache by cause. */
export async function readCacheCauses(
  store: Store,
  logs: ReadableLogs,
  prices: Prices,
  filter: FigureFilter,
): Promise<CacheCauses> {
  const figures = await openFigures(store, logs, filter);
  const tally = new BreakTally();
  for (const { session } of figures.sessions) {
    const requests = (await figures.requests(session)).map((request) => withOwnPrice(request, prices));
    tally.add(session, requests);
  }

  const worstSessions = tally.causes.map(({ worstSession }) => worstSession);
  const labels = await describeSessions(store, worstSessions, filter.since);
  const causes = tally.causes.map((cause) => ({ ...cause, worstTitle: labels.get(cause.worstSession)?.title ?? '' }));
  return { causes, problems: problemsOf(figures) };
}

/** Sums what some sessions cost, or the whole store. A damaged log counts as far as it can be read. */
export async function readCosts(
  store: Store,
  logs: ReadableLogs,
  prices: Prices,
  question: CostQuestion,
): Promise<Costs> {
  const dayOf = daysIn(question.timeZone);
  const { byTag } = question;
  const figures = await openTaggedFigures(store, logs, question);
  const charges = await readCharges(figures, prices, question, dayOf);

  const contextTokens = new Map(figures.sessions.map((totals) => [totals.session, totals.contextTokens]));
  const alwaysListed = question.sessions?.filter((id) => !question.tags || contextTokens.has(id));
  const report = costReport(charges, contextTokens, alwaysListed ?? [], dayOf);
  const sessions = await labelSessions(store, report, figures, question);
  return {
    ...report,
    sessions,
    ...(question.byProject && { projects: sumBy(sessions, ({ project }) => project).sort(dearestFirst) }),
    ...(byTag && { tags: sumBy(sessions, ({ tags }) => tagValue(tags, byTag)).sort(dearestFirst) }),
    problems: problemsOf(figures),
  };
}

async function openTaggedFigures(store: Store, logs: ReadableLogs, question: CostQuestion): Promise<Figures> {
  const { sessions, since, tags } = question;
  const figures = await openFigures(store, logs, { sessions, since });
  if (!tags) return figures;

  const ids = figures.sessions.map(({ session }) => session);
  const labels = await describeSessions(store, ids, since);
  return { ...figures, sessions: figures.sessions.filter(({ session }) => hasTags(labels.get(session)?.tags, tags)) };
}

/** Sums one session's own requests, without those of its descendants. */
export async function readOwnSpending(store: Store, session: string, prices: Prices) {
  const figures = await openFigures(store, store, { sessions: [session] });
  const [totals] = figures.sessions;
  if (!totals) throw new VerbatimError('not_found', `Session ${session} has just been removed.`);
  if (totals.problem) throw new VerbatimError('damaged_log', totals.problem);

  const charges = await readCharges(figures, prices, {}, utcDay);
  return { spending: sumSpending(charges), end: totals.end };
}

/** Takes a session's ready sums where they answer the question, and else goes through its requests. */
async function readCharges(figures: Figures, prices: Prices, question: CostQuestion, dayOf: DayOf): Promise<Charge[]> {
  const { since = '', reprice } = question;
  const isUndivided = ({ time, lastTime }: DaySum) => time >= since && dayOf(time) === dayOf(lastTime);
  const keepsItsPrices = ({ awaitingPrice }: SessionTotals) =>
    !reprice && !awaitingPrice.some((model) => prices(routeOf(model)));
  const price = reprice ?? ((request) => withOwnPrice(request, prices));

  const charges: Charge[] = [];
  for (const totals of figures.sessions) {
    const { session } = totals;
    const sums = totals.sums.filter(({ lastTime }) => lastTime >= since);
    if (keepsItsPrices(totals) && sums.every(isUndivided)) charges.push(...sums);
    else charges.push(...sumByDay(session, (await figures.requests(session)).map(price), dayOf));
  }
  return charges;
}

async function labelSessions(store: Store, { sessions }: CostReport, figures: Figures, question: CostQuestion) {
  const { listed = Infinity, since } = question;
  const ids = sessions.slice(-listed).map(({ id }) => id);
  const labels = await describeSessions(store, ids, since);
  const copyCounts = new Map(figures.sessions.map(({ session, copies }) => [session, copies.length]));

  return sessions.map((session): Costs['sessions'][number] => {
    const label = labels.get(session.id) ?? { title: '', project: '' };
    const copies = copyCounts.get(session.id);
    return copies ? { ...session, ...label, copies } : { ...session, ...label };
  });
}

const dearestFirst = (a: Group, b: Group) => b.knownUsd - a.knownUsd || (a.id < b.id ? -1 : 1);

const problemsOf = ({ sessions }: Figures) => sessions.flatMap(({ problem }) => problem ?? []);
