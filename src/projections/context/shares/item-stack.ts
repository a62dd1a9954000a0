import { type Amounts, addAmounts, addSpend, emptySpend, type Item, type Spend } from '../item.js';

/** An item's place in the stack. Sizes are in units, of which each stands for the stack's `scale` in tokens. */
interface Slot {
  item: Item;
  size: number;
  /** The size of this item and of all below it. */
  end: number;
  /** Where this item's own payments go: to its spend, and for a repeated read also to its repeated spend. */
  accounts: Spend[];
  /** What this item and all below it have not been given yet. The amounts are for each unit of size. */
  owed: Spend;
}

/** Beyond this scale, or below its inverse, sums of old and new sizes would lose precision. */
const MAX_SCALE = 1e6;

/**
 * The items of a part of a request, in order. A request pays for a prefix of the items at each rate, so a payment is
 * noted only at the last item of its prefix, and is handed down when that item leaves. A request therefore takes the
 * same work however long the history is.
 */
export class ItemStack {
  readonly #slots: Slot[] = [];
  readonly #sizeBySource = new Map<string, number>();
  #scale = 1;

  get length(): number {
    return this.#slots.length;
  }

  get tokens(): number {
    return (this.#slots.at(-1)?.end ?? 0) * this.#scale;
  }

  /** The tokens of each `sourceKey` that the stack holds or has held. */
  get tokensBySource(): [string, number][] {
    return [...this.#sizeBySource].map(([key, size]) => [key, size * this.#scale]);
  }

  /** Puts an item on top, at the size that it has been given. */
  push(item: Item): void {
    const size = (item.tokens ?? 0) / this.#scale;
    const accounts = [item.spend];
    if (item.sameAs?.isShown) {
      item.repeatedSpend ??= emptySpend();
      accounts.push(item.repeatedSpend);
    }

    const end = (this.#slots.at(-1)?.end ?? 0) + size;
    this.#slots.push({ item, size, end, accounts, owed: emptySpend() });
    this.#addToSource(item, size);
    item.isShown = true;
  }

  /** Keeps only the first `length` items. Those that leave remember their sizes. */
  truncate(length: number): void {
    this.settle(length);
    for (const { item, size } of this.#slots.splice(length)) {
      item.tokens = size * this.#scale;
      item.isShown = false;
      this.#addToSource(item, -size);
    }
    if (length > 0) return;
    this.#scale = 1;
    this.#sizeBySource.clear();
  }

  /** Multiplies the size of every item. */
  resize(factor: number): void {
    this.#scale *= factor;
    if (this.#scale < MAX_SCALE && this.#scale > 1 / MAX_SCALE) return;

    const items = this.#slots.map(({ item }) => item);
    this.truncate(0);
    for (const item of items) this.push(item);
  }

  /** Counts one more request that showed every item. */
  countRequest(isPriced: boolean): void {
    const owed = this.#slots.at(-1)?.owed;
    if (!owed) return;
    owed.requests++;
    if (!isPriced) owed.unpricedRequests++;
  }

  /** Pays `rate` for each of the first `tokens`. The last item that they reach may be paid for in part. */
  payForPrefix(tokens: number, rate: Amounts): void {
    if (tokens <= 0) return;
    const end = tokens / this.#scale;
    const wholeCount = this.#countEndingBy(end);

    const lastWhole = this.#slots[wholeCount - 1];
    if (lastWhole) addAmounts(lastWhole.owed, rate, this.#scale);

    const restTokens = (end - (lastWhole?.end ?? 0)) * this.#scale;
    for (const account of this.#slots[wholeCount]?.accounts ?? []) addAmounts(account, rate, restTokens);
  }

  /** Gives each item from the index `from` on all that has been paid for it. */
  settle(from = 0): void {
    const owed = emptySpend();
    for (const slot of this.#slots.slice(from).reverse()) {
      addSpend(owed, slot.owed);
      slot.owed = emptySpend();
      for (const account of slot.accounts) addSpend(account, owed, slot.size);
    }

    const below = this.#slots[from - 1];
    if (below) addSpend(below.owed, owed);
  }

  /** Counts the items that end at or before a position, by binary search. */
  #countEndingBy(position: number): number {
    let low = 0;
    let high = this.#slots.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if ((this.#slots[middle]?.end ?? 0) <= position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #addToSource({ sourceKey }: Item, size: number): void {
    this.#sizeBySource.set(sourceKey, (this.#sizeBySource.get(sourceKey) ?? 0) + size);
  }
}
