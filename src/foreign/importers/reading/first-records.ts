import type { JsonObject } from '../../../events/fields.js';
import { readRecords } from './json-lines.js';

/** A log must show its format within this many records, and before this many damaged lines. */
const MAX_RECORDS = 100;
const MAX_DAMAGED_LINES = 20;

/** Stops the reading of a file that is clearly not JSON Lines. */
class TooMuchDamage extends Error {}

/** The first records of a file. They are read on demand and only once, however many importers look at them. */
export class FirstRecords {
  damagedLines = 0;
  readonly #records: JsonObject[] = [];
  readonly #reader: AsyncGenerator<JsonObject>;

  constructor(path: string) {
    this.#reader = readRecords(path, { skip: () => this.#countDamage() });
  }

  async *read(): AsyncGenerator<JsonObject> {
    for (let index = 0; index < MAX_RECORDS; index++) {
      const record = this.#records[index] ?? (await this.#readNext());
      if (!record) return;
      yield record;
    }
  }

  async close(): Promise<void> {
    await this.#reader.return(undefined);
  }

  async #readNext(): Promise<JsonObject | undefined> {
    try {
      const next = await this.#reader.next();
      if (next.done) return undefined;
      this.#records.push(next.value);
      return next.value;
    } catch (error) {
      if (error instanceof TooMuchDamage) return undefined;
      throw error;
    }
  }

  #countDamage(): void {
    this.damagedLines++;
    if (this.damagedLines > MAX_DAMAGED_LINES) throw new TooMuchDamage();
  }
}
