import type { ReadableLogs } from '../core/log/plugin-codecs.js';
import { foldLog } from '../core/log/read-log.js';
import { hasErrorCode } from '../events/errors.js';
import { type Prices, totalInputTokens } from '../events/usage.js';
import { type Event, isOutcome } from '../events/vocabulary.js';
import { type ContextProfile, type Grouping, ProfileBuilder, type Project } from '../projections/context/profile.js';
import { ContextReader, type SessionContext } from '../projections/context/reader.js';
import { type ContextSeries, SeriesReader } from '../projections/context/series.js';
import type { OutcomeEvent } from '../projections/session/requests.js';
import type { State } from '../projections/session/state.js';
import type { FigureFilter } from '../seams/figure-table.js';
import type { Store } from '../seams/store.js';
import { openFigures } from './figures/open-figures.js';
import { findRequestNumber, type RequestNumber } from './request-number.js';
import { describeSessions } from './session-labels.js';

/** What the input of some requests was spent on. */
export interface ContextReport extends ContextProfile {
  /** Present if the report is of one request. The tokens of a request that was not counted are estimates. */
  request?: { session: string; n: number; isCounted: boolean };
  /** The context of the session over time, if that was asked for. */
  series?: ContextSeries;
  /** Logs that could be read only in part. Their later requests are missing from the sums. */
  problems: string[];
}

/** What a profile is read from. */
export interface ContextSources {
  store: Store;
  logs: ReadableLogs;
  prices: Prices;
}

/** Profiles the requests of some sessions or of a period. */
export async function profileSessions(
  sources: ContextSources,
  filter: FigureFilter,
  by: Grouping,
): Promise<ContextReport> {
  const builder = new ProfileBuilder(by);
  const problems = await visitContexts(sources, filter, (context, project) => builder.add(context, project));
  return { ...builder.profile, problems };
}

/** Reads the logs that have a request in the period, one at a time. It gives what is wrong with any of them. */
export async function visitContexts(
  { store, logs, prices }: ContextSources,
  filter: FigureFilter,
  visit: (context: SessionContext, project: Project) => void,
): Promise<string[]> {
  const figures = await openFigures(store, logs, filter);
  const sessions = figures.sessions.map(({ session }) => session);
  const labels = await describeSessions(store, sessions, filter.since);
  const needsFullPaths = new Set([...labels.values()].map(({ project }) => project)).size > 1;

  const problems: string[] = [];
  for (const session of sessions) {
    const chargedSeqs = new Set((await figures.requests(session)).map(({ seq }) => seq));
    const reader = new ContextReader(session, { prices, isCharged: ({ seq }) => chargedSeqs.has(seq) });
    problems.push(...(await foldAsFarAsPossible(logs, session, reader)));
    visit(reader.context, { folder: labels.get(session)?.project ?? '', needsFullPaths });
  }
  return problems;
}

/** Profiles one request, which may be one that a fork inherits. */
export async function profileRequest(
  { store, logs, prices }: ContextSources,
  session: string,
  request: RequestNumber,
  by: Grouping,
): Promise<ContextReport> {
  const n = await findRequestNumber(logs, session, request);
  const isItsOutcome = (event: Event): event is OutcomeEvent => isOutcome(event) && event.data.request === n;

  const reader = new ContextReader(session, { prices, isCharged: isItsOutcome });
  let isCounted = false;
  await foldLog(logs, session, {
    visit(event, state) {
      const isLast = isItsOutcome(event);
      isCounted = isLast && hasCountedInput(event);
      if (!isLast || isCounted) reader.visit(event, state);
      return isLast;
    },
  });
  if (!isCounted) reader.estimate(n);

  const folder = (await describeSessions(store, [session])).get(session)?.project ?? '';
  const builder = new ProfileBuilder(by);
  builder.add(reader.context, { folder, needsFullPaths: false });
  // What could have been saved shows only over many requests.
  return { ...builder.profile, advice: [], request: { session, n, isCounted }, problems: [] };
}

/** Gives a session's context over time. A damaged log is followed as far as it can be read. */
export async function readSeries({ logs, prices }: ContextSources, session: string): Promise<ContextSeries> {
  const reader = new SeriesReader(session, prices);
  await foldAsFarAsPossible(logs, session, reader);
  return reader.series;
}

function hasCountedInput({ data: { usage } }: OutcomeEvent): boolean {
  return usage !== undefined && totalInputTokens(usage) > 0;
}

/** Gives what is wrong with the log, if anything is. */
async function foldAsFarAsPossible(
  logs: ReadableLogs,
  session: string,
  reader: { visit(event: Event, state: State): void },
): Promise<string[]> {
  try {
    await foldLog(logs, session, { visit: (event, state) => reader.visit(event, state) });
    return [];
  } catch (error) {
    if (!hasErrorCode(error, 'damaged_log')) throw error;
    return [error.message];
  }
}
