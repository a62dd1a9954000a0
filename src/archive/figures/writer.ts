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
const CHARACTERS_PER_SAVE = 2 * 2 ** 20;

const PRINT_HASH_LENGTH = 20;

/** Saves the figures of sessions in batches. With a store that has no figure table, it does nothing. */
export class FigureWriter {
  readonly #table: FigureTable | undefined;
  #entries: FigureEntry[] = [];
  #characters = 0;
  readonly #savedSessions: string[] = [];

  constructor({ figures }: Pick<Store, 'figures'>) {
    this.#table = figures;
  }

  /** `hash` is that of the last event that went into the figures. */
  async add(figures: SessionFigures, hash: string): Promise<void> {
    if (this.#table) await this.addEntry(toFigureEntry(figures, hash));
  }

  async addEntry(entry: FigureEntry): Promise<void> {
    if (!this.#table) return;

    const otherEntries = this.#entries.filter(({ session }) => session !== entry.session);
    this.#entries = [...otherEntries, entry];
    this.#characters += entry.requests.length + entry.totals.length;
    if (this.#characters >= CHARACTERS_PER_SAVE) await this.flush();
  }

  /** Saves all that has been added. */
  async flush(): Promise<void> {
    const entries = this.#entries;
    if (entries.length === 0) return;
    // More may be added while these are saved.
    this.#entries = [];
    this.#characters = 0;
    await this.#table?.save(FIGURES_VERSION, entries);
    for (const { session } of entries) this.#savedSessions.push(session);
  }

  /** Saves what is left, and counts the totals that have become void, so that the next question need not. */
  async finish(): Promise<void> {
    await this.flush();
    if (!this.#table || this.#savedSessions.length === 0) return;

    const rivals = await this.#table.rivals(this.#savedSessions);
    if (rivals.length > 0) await readTotals(this.#table, { sessions: rivals });
  }
}

/** Puts figures in the form that the table keeps. */
export function toFigureEntry(figures: SessionFigures, hash: string): FigureEntry {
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
