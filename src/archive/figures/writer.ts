import { crc32 } from 'node:zlib';
import { sha256 } from '../../platform/hash.js';
import { keysOf } from '../../projections/selectors/copies.js';
import type { RequestFigures, SessionFigures } from '../../projections/selectors/request-figures.js';
import { sessionTotals } from '../../projections/selectors/session-totals.js';
import type { FigureEntry, FigureTable } from '../../seams/figure-table.js';
import type { Store } from '../../seams/store.js';
import { readTotals } from './stored-figures.js';

/** Raise this whenever the same log would give other figures or totals. Every store then derives them again. */
export const FIGURES_VERSION = 3;

/** Each transaction rewrites much of the index of keys, so they are few. None may hold up a running session for long. */
const REQUESTS_PER_SAVE = 5000;

const PRINT_HASH_LENGTH = 20;

/** Saves the figures of sessions in batches. With a store that has no figure table, it does nothing. */
export class FigureWriter {
  readonly #table: FigureTable | undefined;
  #entries: FigureEntry[] = [];
  #requestCount = 0;
  #hasSaved = false;

  constructor({ figures }: Pick<Store, 'figures'>) {
    this.#table = figures;
  }

  /** `hash` is that of the last event that went into the figures. */
  async add(figures: SessionFigures, hash: string): Promise<void> {
    if (!this.#table) return;

    const otherEntries = this.#entries.filter(({ session }) => session !== figures.session);
    this.#entries = [...otherEntries, toEntry(figures, hash)];
    this.#requestCount += figures.requests.length + 1;
    if (this.#requestCount >= REQUESTS_PER_SAVE) await this.flush();
  }

  /** Saves all that has been added. */
  async flush(): Promise<void> {
    const entries = this.#entries;
    if (entries.length === 0) return;
    // More may be added while these are saved.
    this.#entries = [];
    this.#requestCount = 0;
    await this.#table?.save(FIGURES_VERSION, entries);
    this.#hasSaved = true;
  }

  /** Saves what is left, and counts the totals that have become void, so that the next question need not. */
  async finish(): Promise<void> {
    await this.flush();
    if (this.#table && this.#hasSaved) await readTotals(this.#table, {});
  }
}

function toEntry(figures: SessionFigures, hash: string): FigureEntry {
  const { session, requests } = figures;
  const times = requests.map(({ time }) => time);
  return {
    session,
    hash,
    lastTime: times.sort().at(-1) ?? '',
    requests: JSON.stringify({ ...figures, requests: requests.map(withHashedPrint) }),
    totals: JSON.stringify(sessionTotals(figures)),
    // A key only says which sessions to compare, so a collision does no harm. "| 0" makes it a signed number.
    keys: requests.flatMap(keysOf).map((key) => crc32(key) | 0),
  };
}

/** A print may quote the reply, and the table holds no text. */
function withHashedPrint(request: RequestFigures): RequestFigures {
  const { key } = request;
  if (!key?.print) return request;
  return { ...request, key: { id: key.id, print: sha256(key.print).slice(0, PRINT_HASH_LENGTH) } };
}
