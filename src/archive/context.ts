import type { ReadableLogs } from '../core/log/plugin-codecs.js';
import { foldLog } from '../core/log/read-log.js';
import { hasErrorCode, VerbatimError } from '../events/errors.js';
import { type Prices, totalInputTokens } from '../events/usage.js';
import { type Event, isOutcome } from '../events/vocabulary.js';
import { type ContextProfile, type Grouping, ProfileBuilder } from '../projections/context/profile.js';
import { ContextReader } from '../projections/context/reader.js';
import { type ContextSeries, SeriesReader } from '../projections/context/series.js';
import type { State } from '../projections/session/state.js';
import type { FigureFilter } from '../seams/figure-table.js';
import type { Store } from '../seams/store.js';
import { openFigures } from './figures/open-figures.js';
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

/** Profiles the requests of some sessions or of a period. Only the logs that have a request in it are read. */
export async function profileSessions(
  { store, logs, prices }: ContextSources,
  filter: FigureFilter,
  by: Grouping,
): Promise<ContextReport> {
  const figures = await openFigures(store, logs, filter);
  const sessions = figures.sessions.map(({ session }) => session);
  const labels = await describeSessions(store, sessions, filter.since);
  const needsFullPaths = new Set([...labels.values()].map(({ project }) => project)).size > 1;

  const builder = new ProfileBuilder(by);
  const problems: string[] = [];
  for (const session of sessions) {
    const chargedSeqs = new Set((await figures.requests(session)).map(({ seq }) => seq));
    const reader = new ContextReader(session, { prices, isCharged: ({ seq }) => chargedSeqs.has(seq) });
    problems.push(...(await foldAsFarAsPossible(logs, session, reader)));
    builder.add(reader.context, { folder: labels.get(session)?.project ?? '', needsFullPaths });
  }
  return { ...builder.profile, problems };
}

/** Profiles one request, which may be one that a fork inherits. */
export async function profileRequest(
  { store, logs, prices }: ContextSources,
  session: string,
  request: number | 'last',
  by: Grouping,
): Promise<ContextReport> {
  const { n, isCounted } = await findRequest(logs, session, request);
  const isWanted = (event: Event) => isOutcome(event) && event.data.request === n;

  const reader = new ContextReader(session, { prices, isCharged: isWanted });
  await foldLog(logs, session, {
    visit(event, state) {
      reader.visit(event, state);
      if (isCounted) return isWanted(event);
      return event.type === 'request/sent' && event.data.n === n;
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

/** Gives the number of a request, and says whether the provider has counted its input. */
async function findRequest(logs: ReadableLogs, session: string, request: number | 'last') {
  const counted = new Set<number>();
  const { state } = await foldLog(logs, session, {
    visit(event) {
      if (!isOutcome(event)) return false;
      const { usage } = event.data;
      if (usage && totalInputTokens(usage) > 0) counted.add(event.data.request);
      return event.data.request === request;
    },
  });

  const { count } = state.requests;
  const n = request === 'last' ? count : request;
  if (count === 0) throw new VerbatimError('not_found', `Session ${session} has made no request.`);
  if (n > count) throw new VerbatimError('not_found', `Session ${session} has no request ${n}. Its last is ${count}.`);
  return { n, isCounted: counted.has(n) };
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
