/** A damaged log can have any number of unknown types, so only this many kinds are listed by name. */
const MAX_KINDS = 20;
const OTHER_KINDS = 'of other kinds';

/** Counts the records of one file that were left out, by kind. */
export class SkippedRecords {
  readonly #byKind = new Map<string, { count: number; firstDetail?: string }>();

  add(kind: string, detail?: string): void {
    const isListed = this.#byKind.size < MAX_KINDS || this.#byKind.has(kind);
    if (isListed) this.#count(kind, detail);
    else this.#count(OTHER_KINDS);
  }

  /** Returns one sentence for each kind. */
  describe(path: string): string[] {
    return [...this.#byKind].map(([kind, { count, firstDetail }]) => {
      const records = count === 1 ? '1 record' : `${count} records`;
      const where = count === 1 ? firstDetail : `from ${firstDetail}`;
      return `${path}: skipped ${records} ${kind}${firstDetail ? ` (${where})` : ''}.`;
    });
  }

  #count(kind: string, detail?: string): void {
    const entry = this.#byKind.get(kind) ?? { count: 0, firstDetail: detail };
    entry.count++;
    this.#byKind.set(kind, entry);
  }
}
