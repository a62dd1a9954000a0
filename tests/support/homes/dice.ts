import { createHash } from 'node:crypto';

const WORDS = `request cache buffer stream index value result options config client server schema table column offset
  invoice price total queue timer token route handler filter parse format write read update create delete user
  account order retry limit batch report export session window length count`.split(/\s+/);

const POOL_LINES = 40_000;
let pool: string | undefined;

/** Seeded chance: the same name always gives the same numbers, ids and texts. */
export class Dice {
  #a: number;
  #b: number;
  #c: number;
  #count = 0;

  constructor(name: string) {
    const seed = createHash('sha1').update(name).digest();
    this.#a = seed.readInt32LE(0);
    this.#b = seed.readInt32LE(4);
    this.#c = seed.readInt32LE(8);
  }

  /** A number from 0 up to 1, by the SFC32 algorithm. Its state is wide enough that no two sessions share an id. */
  next(): number {
    const bits = (this.#a + this.#b + this.#count++) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + bits) | 0;
    return (bits >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  /** A whole number that is mostly small and now and then large, as sizes are. */
  skewed(low: number, high: number): number {
    return Math.round(low * (high / low) ** this.next());
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  hex(length: number): string {
    let digits = '';
    while (digits.length < length) digits += (2 ** 24 + this.between(0, 2 ** 24 - 1)).toString(16).slice(1);
    return digits.slice(0, length);
  }

  uuid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  word(): string {
    return this.pick(WORDS);
  }

  sentence(words: number): string {
    return `${Array.from({ length: words }, () => this.word()).join(' ')}.`;
  }

  /** Text that looks like source code. It is cut from one long text, which is much quicker than making it. */
  code(length: number): string {
    pool ??= makeCode(new Dice('code'));
    const start = this.between(0, pool.length - length);
    return pool.slice(start, start + length);
  }
}

function makeCode(dice: Dice): string {
  const name = () => `${dice.word()}_${dice.word()}`;
  const line = () => `  const ${name()} = ${dice.word()}.${dice.word()}("${name()}", ${dice.between(0, 99_999)});`;
  return Array.from({ length: POOL_LINES }, line).join('\n');
}
