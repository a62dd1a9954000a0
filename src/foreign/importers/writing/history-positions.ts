import type { ForeignItem, ForeignRewind, ForeignSummary } from '../../../seams/importer.js';

/** A summary or a rewind can name an anchor at least this far back. */
const MAX_ANCHORS = 50_000;

/** The serial number of a summary, which is lower than that of any other entry. */
const SUMMARY_SERIAL = -1;

/** The serial numbers of an anchor's entries. `to` is the first one after them. */
interface Span {
  from: number;
  to: number;
}

/** Follows a session's items, and knows where in the history the entries of each anchor lie. */
export class HistoryPositions {
  /** For each entry of the history, its serial number: how many entries had been added before it. */
  #serials: number[] = [];
  #nextSerial = 0;
  readonly #anchors = new Map<string, Span>();
  #currentSpan: Span = { from: 0, to: 0 };

  /**
   * Takes the next item. For a summary it returns how many entries are replaced, and for a rewind how many stay,
   * or undefined if the rewind changes nothing. For any other item it returns 0.
   */
  follow(item: ForeignItem): number | undefined {
    switch (item.type) {
      case 'summary':
        return this.#summarize(item);
      case 'rewind':
        return this.#rewind(item);
      case 'anchor':
        this.#startAnchor(item.id);
        return 0;
      default:
        if (isHistoryEntry(item)) this.#addEntry();
        this.#currentSpan.to = this.#nextSerial;
        return 0;
    }
  }

  #addEntry(): void {
    this.#serials.push(this.#nextSerial);
    this.#nextSerial++;
  }

  #startAnchor(id: string): void {
    this.#currentSpan = { from: this.#nextSerial, to: this.#nextSerial };
    this.#anchors.set(id, this.#currentSpan);
    if (this.#anchors.size < MAX_ANCHORS * 2) return;

    const oldest = [...this.#anchors.keys()].slice(0, MAX_ANCHORS);
    for (const oldId of oldest) this.#anchors.delete(oldId);
  }

  #summarize({ keepFrom = '', upTo = '' }: ForeignSummary): number {
    const replaced = this.#countEntriesBefore(this.#anchors.get(keepFrom)?.from ?? this.#anchors.get(upTo)?.to);
    // With nothing to replace, a summary is added like any message.
    if (replaced === 0) this.#addEntry();
    else this.#serials = [SUMMARY_SERIAL, ...this.#serials.slice(replaced)];
    return replaced;
  }

  #rewind({ to }: ForeignRewind): number | undefined {
    const kept = to === null ? 0 : this.#countEntriesBefore(this.#anchors.get(to)?.to);
    const dropped = this.#serials.splice(kept);
    return dropped.length > 0 ? kept : undefined;
  }

  /** Without a serial number, this counts every entry. */
  #countEntriesBefore(limit = Infinity): number {
    return this.#serials.findLastIndex((serial) => serial < limit) + 1;
  }
}

const isHistoryEntry = (item: ForeignItem) =>
  item.type === 'prompt' || item.type === 'context' || (item.type === 'reply' && !item.purpose);
