import { figuresOfFold } from '../../archive/figures/fold-figures.js';
import { SHORT_LOG_EVENTS } from '../../archive/figures/open-figures.js';
import { FIGURES_VERSION, FigureWriter } from '../../archive/figures/writer.js';
import { readCosts, readOwnSpending } from '../../archive/spending.js';
import { type IndexedSession, indexedSession, indexedSessions } from '../../core/log/catalog.js';
import { type FoldedLog, foldLog, readPages } from '../../core/log/read-log.js';
import { parseRecord } from '../../events/record.js';
import type { Settings } from '../../events/settings.js';
import { addUsd, type Prices, totalInputTokens } from '../../events/usage.js';
import { KeyedMutex } from '../../platform/keyed-mutex.js';
import { CostReader, type PricedReport } from '../../projections/questions/cost.js';
import type { Spending } from '../../projections/selectors/cost-report.js';
import type { LogEnd } from '../../projections/selectors/request-figures.js';
import { isSharedLog } from '../../projections/session/summary.js';
import { configuredPrices } from '../../runtime/archive.js';
import type { LogSource } from '../../seams/store.js';
import type { SessionServices } from '../../session/services.js';

/** The totals of a whole session. */
export interface Overview extends Spending {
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

const MAX_CACHED_FOLDS = 4;

/**
 * Computes the totals of sessions. Those of a long log at rest come from the store's figures. Any other log is folded
 * once, and from then on only what is new.
 */
export class Overviews {
  readonly #services: SessionServices;
  readonly #mutexes = new KeyedMutex();
  /** The folds by session, with the least recently used one first. */
  readonly #folds = new Map<string, CostFold>();

  constructor(services: SessionServices) {
    this.#services = services;
  }

  /** Reads the totals of a session as they are now. */
  async read(session: string): Promise<Overview> {
    const indexed = await indexedSession(this.#services.store, session);
    const { spending, end, settings } = (await this.#prefersFigures(indexed))
      ? await this.#readFigures(session)
      : await this.#withFold(session, foldedTotals);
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

  /** Reads the cache report of a session, with prices. */
  cacheReport(session: string): Promise<PricedReport> {
    return this.#withFold(session, ({ reader }) => reader.report);
  }

  get #prices(): Prices {
    return configuredPrices(this.#services.configLoader.defaults);
  }

  async #prefersFigures(session: IndexedSession | undefined): Promise<boolean> {
    if (!session) return false;
    // Only the store's figures know which replies of an imported log are copies of another's.
    if (session.foreign && session.foreign !== 'tap') return true;
    if (this.#folds.has(session.id)) return false;

    const { store } = this.#services;
    const head = await store.head(session.id);
    if (!head || head.seq <= SHORT_LOG_EVENTS) return false;
    const outdated = await store.figures?.outdated(FIGURES_VERSION).catch(() => undefined);
    return outdated !== undefined && !outdated.includes(session.id);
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

  /** Brings the session's fold up to date. `use` runs under the lock, because the next update changes the fold. */
  #withFold<T>(session: string, use: (fold: CostFold) => T): Promise<T> {
    return this.#mutexes.runExclusive(session, async () => {
      const cached = this.#folds.get(session);
      // A fold that fails must leave nothing to go on from.
      this.#folds.delete(session);

      const reader = cached?.reader ?? new CostReader(session, this.#prices);
      const folded = await foldLog(this.#services.store, session, {
        from: cached?.folded,
        visit: (event, state) => reader.visit(event, state),
      });
      const fold = { reader, folded, savedSeq: cached?.savedSeq ?? 0 };

      this.#folds.set(session, fold);
      const evicted = [...this.#folds.keys()].slice(0, -MAX_CACHED_FOLDS);
      for (const id of evicted) this.#folds.delete(id);

      await this.#saveIfAtRest(fold);
      return use(fold);
    });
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

function foldedTotals({ reader: { spending, end }, folded: { state } }: CostFold): OwnTotals {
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
