import { listFamily } from '../../core/log/catalog.js';
import type { ReadableLogs } from '../../core/log/plugin-codecs.js';
import { hasErrorCode } from '../../events/errors.js';
import { CopyFinder } from '../../projections/selectors/copies.js';
import type { RequestFigures, SessionFigures } from '../../projections/selectors/request-figures.js';
import { type SessionTotals, sessionTotals, withoutCopies } from '../../projections/selectors/session-totals.js';
import type { FigureFilter, FigureTable } from '../../seams/figure-table.js';
import type { Store } from '../../seams/store.js';
import { foldFigures } from './fold-figures.js';
import { readStoredFigures, readTotals } from './stored-figures.js';
import { FIGURES_VERSION, FigureWriter } from './writer.js';

/** Folding this many events is as quick as asking the table, and it writes nothing. */
export const SHORT_LOG_EVENTS = 500;

/** The figures of some sessions, in which each billed response counts once. */
export interface Figures {
  /** The sessions that were asked for, in that order, or else the oldest first. */
  sessions: SessionTotals[];
  /** Those of a session's own requests that count, and that lie in the period. */
  requests(session: string): Promise<RequestFigures[]>;
}

/** Where figures come from: the store's table, or the logs themselves. */
interface Source {
  totals: SessionTotals[];
  figuresOf(session: string): Promise<SessionFigures | undefined>;
}

/**
 * Gives the figures of some sessions, or of the whole store. The store's table is first brought up to date. If the store
 * has none, or it cannot be brought up to date, the logs are folded.
 */
export async function openFigures(store: Store, logs: ReadableLogs, filter: FigureFilter = {}): Promise<Figures> {
  const { sessions, since = '' } = filter;
  const source = await chooseSource(store, logs, filter);
  const totalsBySession = new Map(source.totals.map((totals) => [totals.session, totals]));

  const ordered = sessions ? sessions.flatMap((id) => totalsBySession.get(id) ?? []) : source.totals.sort(oldestFirst);
  const isInPeriod = ({ sums, problem }: SessionTotals) => problem || sums.some(({ lastTime }) => lastTime >= since);
  return {
    sessions: sessions ? ordered : ordered.filter(isInPeriod),
    async requests(session) {
      const requests = (await source.figuresOf(session))?.requests ?? [];
      return withoutCopies(requests, totalsBySession.get(session)?.copies ?? []).filter(({ time }) => time >= since);
    },
  };
}

function oldestFirst(a: SessionTotals, b: SessionTotals): number {
  if (a.createdAt !== b.createdAt) return a.createdAt < b.createdAt ? -1 : 1;
  return a.session < b.session ? -1 : 1;
}

async function chooseSource(store: Store, logs: ReadableLogs, filter: FigureFilter): Promise<Source> {
  const { sessions } = filter;
  if (sessions && (await areShort(store, sessions))) {
    const folded = await foldEach(logs, sessions);
    if (!folded.some(mayHoldCopies)) return countOnce(folded);
  }
  return (await tryTable(store, logs, filter)) ?? foldLogs(store, logs, sessions);
}

async function areShort(store: Store, sessions: string[]): Promise<boolean> {
  let events = 0;
  for (const session of sessions) {
    events += (await store.head(session))?.seq ?? 0;
    if (events > SHORT_LOG_EVENTS) return false;
  }
  return true;
}

async function tryTable(store: Store, logs: ReadableLogs, filter: FigureFilter): Promise<Source | undefined> {
  const table = store.figures;
  if (!table) return undefined;

  try {
    const outdated = await table.outdated(FIGURES_VERSION);
    if (store.readOnly && outdated.length > 0) return undefined;
    const totals = await catchUpAndRead(table, logs, outdated, filter);
    return { totals, figuresOf: (session) => readStoredFigures(table, session) };
  } catch (error) {
    // The user may lack the right to write, or the disk may be full. A fault in the logs themselves shows again.
    if (hasErrorCode(error, 'store_failed')) return undefined;
    throw error;
  }
}

async function catchUpAndRead(table: FigureTable, logs: ReadableLogs, outdated: string[], filter: FigureFilter) {
  const { sessions } = filter;
  if (!sessions) {
    await catchUp(table, logs, outdated);
    return readTotals(table, filter);
  }

  const asked = new Set(sessions);
  const others = outdated.filter((session) => !asked.has(session));
  const own = outdated.filter((session) => asked.has(session));
  await catchUp(table, logs, own);
  const totals = await readTotals(table, { sessions });
  if (others.length === 0 || !totals.some(mayHoldCopies)) return totals;

  await catchUp(table, logs, others);
  return readTotals(table, { sessions });
}

async function catchUp(table: FigureTable, logs: ReadableLogs, sessions: string[]): Promise<void> {
  const writer = new FigureWriter({ figures: table });
  for (const session of sessions) {
    const { figures, hash } = await foldFigures(logs, session);
    await writer.add(figures, hash);
  }
  await writer.flush();
}

async function foldLogs(store: Store, logs: ReadableLogs, sessions: string[] | undefined): Promise<Source> {
  const asked = await foldEach(logs, sessions ?? []);
  if (sessions && !asked.some(mayHoldCopies)) return countOnce(asked);

  const others = (await listFamily(store)).filter((session) => !sessions?.includes(session));
  return countOnce([...asked, ...(await foldEach(logs, others))]);
}

async function foldEach(logs: ReadableLogs, sessions: string[]): Promise<SessionFigures[]> {
  const folded: SessionFigures[] = [];
  for (const session of sessions) folded.push((await foldFigures(logs, session)).figures);
  return folded;
}

function countOnce(folded: SessionFigures[]): Source {
  const finder = new CopyFinder();
  for (const figures of folded) finder.add(figures);

  const bySession = new Map(folded.map((figures) => [figures.session, figures]));
  return {
    totals: folded.map((figures) => sessionTotals(figures, finder.copiesIn(figures))),
    figuresOf: async (session) => bySession.get(session),
  };
}

/** Only other programs copy responses. For Verbatim's own sessions, the rest of the store does not matter. */
const mayHoldCopies = ({ program }: Pick<SessionFigures, 'program'>) => program !== undefined;
