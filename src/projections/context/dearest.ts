import { type Amounts, dearestFirst } from './item.js';

/** Keeps the few dearest of any number of values. */
export class Dearest<Value> {
  readonly #limit: number;
  readonly #kept: { amounts: Amounts; value: Value }[] = [];

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The values, dearest first. */
  get values(): Value[] {
    return this.#kept.map(({ value }) => value);
  }

  add(amounts: Amounts, value: Value): void {
    const index = this.#kept.findLastIndex((kept) => dearestFirst(kept.amounts, amounts) <= 0) + 1;
    this.#kept.splice(index, 0, { amounts, value });
    this.#kept.splice(this.#limit);
  }
}
