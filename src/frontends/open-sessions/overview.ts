import { BillFold } from '../../archive/bill-fold.js';
import { figuresOfFold } from '../../archive/figures/fold-figures.js';
import { SHORT_LOG_EVENTS } from '../../archive/figures/open-figures.js';
import { FIGURES_VERSION, FigureWriter } from '../../archive/figures/writer.js';
import { readCosts, readOwnSpending } from '../../archive/spending.js';
import { type IndexedSession, indexedSession, indexedSessions } from '../../core/log/catalog.js';
import { damagedLogError, type FoldedLog, foldLog, readPages } from '../../core/log/read-log.js';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { parseRecord } from '../../events/record.js';
import type { Settings } from '../../events/settings.js';
import { addUsd, type Prices, totalInputTokens } from '../../events/usage.js';
import { timeSlices } from '../../platform/time-slices.js';
import { CostReader, type PricedReport } from '../../projections/questions/cost.js';
import type { Spending } from '../../projections/selectors/cost-report.js';
import type { LogEnd } from '../../projections/selectors/request-figures.js';
import type { State } from '../../projections/session/state.js';
import { isImported, isSharedLog } from '../../projections/session/summary.js';
import { configuredPrices } from '../../runtime/archive.js';
import type { LogSource } from '../../seams/store.js';
import type { SessionServices } from '../../session/services.js';
import { KeptFolds } from './kept-folds.js';

/** The totals of a whole session, as far as its bills tell them. */
export interface Totals extends Pick<Spending, 'usage' | 'knownUsd' | 'savedUsd'> {
  /** The last event that the totals cover. */
  seq: number;
  settings?: Settings;
  /** The share of all input that was read from the cache. */
  cacheHitRate: number | null;
  /** The input of the last step. */
  contextTokens: number | null;
  contextWindow: number | null;
  /** How many descendants the session has. */
  agents: number;
  /** The cost of the session and its descendants. */
  totalUsd: number | null;
}

/** The totals, with what the breaks of the cache have wasted. */
export type Overview = Totals & Spending;

interface CostFold {
  reader: CostReader;
  folded: FoldedLog;
  /** The last event whose figures this fold has given to the store. */
  savedSeq: number;
}

/** A session's totals, without its descendants'. */
interface OwnTotals {
  spending: Spending;
  end: LogEnd;
  settings: Settings | undefined;
}

/** A whole fold slows typing and the next turn, so an unasked one waits until the user has probably gone. */
const REST_MS = 60_000;

/**
 * Computes the totals of sessions. Those of a long log come from the store's figures, or else from its bills. Whatever
 * is folded is folded once, and from then on only what is new.
 */
export class Overviews {
  readonly #services: SessionServices;
  readonly #folds = new KeptFolds<CostFold>((session, kept) => this.#advanceFold(session, kept));
  readonly #billFolds = new KeptFolds<BillFold>((session, kept) => this.#advanceBills(session, kept));
  #restTimer: NodeJS.Timeout | undefined;

  constructor(services: SessionServices) {
    this.#services = services;
  }

  /** Reads the totals of a session as they are now, with the waste. That may take a fold of the whole log. */
  async read(session: string): Promise<Overview> {
    const indexed = await indexedSession(this.#services.store, session);
    return this.#withDescendants(session, indexed, await this.#readWithWaste(session, indexed));
  }

  /** Reads the totals of a session as they are now. A long log does not have to be folded whole for that. */
  async totals(session: string): Promise<Totals> {
    const indexed = await indexedSession(this.#services.store, session);
    const needsOnlyBills = indexed && !isImported(indexed) && (await this.#isLong(session));
    const own = needsOnlyBills ? await this.#readBills(indexed) : await this.#readWithWaste(session, indexed);

    const { wastedTokens, wastedUsd, isWasteEstimated, ...totals } = await this.#withDescendants(session, indexed, own);
    return totals;
  }

  /** Reads the cache report of a session, with prices. */
  cacheReport(session: string): Promise<PricedReport> {
    return this.#folds.use(session, ({ reader }) => reader.report);
  }

  get #prices(): Prices {
    return configuredPrices(this.#services.configLoader.defaults);
  }

  async #readWithWaste(session: string, indexed: IndexedSession | undefined): Promise<OwnTotals> {
    const mayUseFigures = !this.#folds.has(session) && (await this.#isLong(session));
    // Only the store's figures know which replies of an imported log are copies of another's.
    const prefersFigures = indexed && (isImported(indexed) || (mayUseFigures && (await this.#hasFigures(session))));
    if (prefersFigures) return this.#readFigures(session);
    return this.#folds.use(session, ({ reader, folded }) => foldedTotals(reader, folded.state));
  }

  async #readBills({ id, isBusy, isOpen }: IndexedSession): Promise<OwnTotals> {
    const hasFigures = !this.#billFolds.has(id) && (await this.#hasFigures(id));
    const own = hasFigures
      ? await this.#readFigures(id)
      : await this.#billFolds.use(id, ({ reader, state }) => foldedTotals(reader, state));

    // The next turn will outdate the figures, and should find the bills folded and summed.
    if (hasFigures) this.#billFolds.catchUp(id, ({ reader }) => reader.spending);
    if (isOpen) this.#foldOnceAtRest(id, isBusy);
    return own;
  }

  /** In a long pause the whole fold catches up, so that a question about the cost or the cache finds it ready. */
  #foldOnceAtRest(session: string, isBusy: boolean): void {
    clearTimeout(this.#restTimer);
    if (!isBusy) this.#restTimer = setTimeout(() => this.#folds.catchUp(session), REST_MS).unref();
  }

  async #isLong(session: string): Promise<boolean> {
    const head = await this.#services.store.head(session);
    return (head?.seq ?? 0) > SHORT_LOG_EVENTS;
  }

  /** Whether the store has figures that cover all of the log. */
  async #hasFigures(session: string): Promise<boolean> {
    const outdated = await this.#services.store.figures?.outdated(FIGURES_VERSION).catch(() => undefined);
    return outdated !== undefined && !outdated.includes(session);
  }

  async #withDescendants(session: string, indexed: IndexedSession | undefined, own: OwnTotals): Promise<Overview> {
    const { spending, end, settings } = own;
    const descendants = await this.#findDescendants(session, indexed?.foreign ? undefined : indexed?.root);

    const { usage } = spending;
    const inputTokens = totalInputTokens(usage);
    return {
      ...spending,
      seq: end.seq,
      settings,
      cacheHitRate: inputTokens > 0 ? usage.cacheRead / inputTokens : null,
      contextTokens: end.contextTokens,
      contextWindow: end.contextWindow,
      agents: descendants.length,
      totalUsd: addUsd(usage.usd, await this.#costOf(descendants)),
    };
  }

  async #readFigures(session: string): Promise<OwnTotals> {
    const { store } = this.#services;
    const { spending, end } = await readOwnSpending(store, session, this.#prices);
    return { spending, end, settings: end.configured ? await readSettings(store, session, end.configured) : undefined };
  }

  /** The index has a sum too, but that knows only the logged prices, and counts an unknown one as nothing. */
  async #costOf(sessions: IndexedSession[]): Promise<number | null> {
    if (sessions.length === 0) return 0;
    const { store } = this.#services;
    const { total } = await readCosts(store, store, this.#prices, { sessions: sessions.map(({ id }) => id) });
    return total.usd;
  }

  async #findDescendants(session: string, root: string | undefined) {
    const candidates = await indexedSessions(this.#services.store, { root });

    // A loop over a set also visits what is added on the way.
    const subtree = new Set([session]);
    for (const id of subtree) {
      const children = candidates.filter((candidate) => candidate.parent === id && !isSharedLog(candidate));
      for (const child of children) subtree.add(child.id);
    }
    return candidates.filter(({ id }) => id !== session && subtree.has(id));
  }

  async #advanceFold(session: string, kept: CostFold | undefined): Promise<CostFold> {
    const reader = kept?.reader ?? new CostReader(session, this.#prices);
    const giveWay = timeSlices();
    const folded = await foldLog(this.#services.store, session, {
      from: kept?.folded,
      visit(event, state) {
        reader.visit(event, state);
        return giveWay();
      },
    });

    const fold = { reader, folded, savedSeq: kept?.savedSeq ?? 0 };
    await this.#saveIfAtRest(fold);
    return fold;
  }

  async #advanceBills(session: string, kept: BillFold | undefined): Promise<BillFold> {
    const fold = kept ?? new BillFold(session, this.#prices);
    try {
      await fold.advance(this.#services.store);
      return fold;
    } catch (error) {
      if (error instanceof VerbatimError) throw error;
      throw damagedLogError(session, `Its bills cannot be read. ${messageOf(error)}`);
    }
  }

  /** Between the turns of a long session, its figures go to the store, so that no other process has to fold it. */
  async #saveIfAtRest(fold: CostFold): Promise<void> {
    const { seq, summary } = fold.folded.state;
    if (summary.isBusy || seq <= SHORT_LOG_EVENTS || seq === fold.savedSeq) return;
    fold.savedSeq = seq;

    const { figures, hash } = figuresOfFold(fold.reader, fold.folded);
    const writer = new FigureWriter(this.#services.store);
    try {
      await writer.add(figures, hash);
      await writer.flush();
    } catch {
      // The totals are right whether or not the store can be written.
    }
  }
}

function foldedTotals({ spending, end }: CostReader, state: State): OwnTotals {
  return { spending, end, settings: state.headers.configured?.data.settings };
}

/** Reads the settings in one `session/configured`, which a fork may have inherited. */
async function readSettings(store: LogSource, session: string, seq: number): Promise<Settings | undefined> {
  for await (const page of readPages(store, session, seq - 1, seq)) {
    const [event] = page.map(parseRecord);
    if (event?.type === 'session/configured') return event.data.settings;
  }
  return undefined;
}
