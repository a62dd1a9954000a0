import { escapeForJson } from '../events/json.js';
/** The text that takes the place of a credential. */
export const MASK = '[masked credential]';

/** Matches the name of a setting, a variable or a header that may hold a credential. */
export const SECRET_NAME = /key|token|secret|passw|auth|credential/i;

/** Matches a string in JSON text. A pattern that stepped over each escape would run out of stack in a long text. */
const JSON_STRING = /".*?(?<!\\)(?:\\\\)*"/gs;

/** The credentials that a runtime knows. They must never reach the log, an error message or a tool. */
export class Secrets {
  /** The longest key comes first, so that a key which contains another is masked whole. */
  #keys: string[] = [];

  /** Remembers a key, unless it is only a placeholder. */
  add(key: string | undefined): void {
    if (!key || isPlaceholder(key) || this.#keys.includes(key)) return;
    this.#keys = [...this.#keys, key].sort((a, b) => b.length - a.length);
  }

  /** Tells whether a text may be the masked form of one that held a key. */
  isMasked(text: string): boolean {
    return this.#keys.length > 0 && text.includes(MASK);
  }

  /** Tells whether a text holds any of the keys. */
  occurIn(text: string | Buffer): boolean {
    return this.#keys.some((key) => text.includes(key));
  }

  /** Replaces every key in a text with the mask. */
  mask(text: string): string {
    return this.#keys.reduce((masked, key) => masked.replaceAll(key, MASK), text);
  }

  /** Where to cut a text that will go on, so that no key can lie across the cut, whatever comes next. */
  safeCut(text: string): number {
    let cut = text.length - this.#unfinishedKeyLength(text);
    // What looks like the start of one key may be the end of another.
    for (const key of this.#keys) {
      const start = text.indexOf(key, cut - key.length + 1);
      if (start >= 0 && start < cut) cut = start;
    }
    return cut;
  }

  /** How many characters at the end of a text are the start of a key, whose rest may be still to come. */
  #unfinishedKeyLength(text: string): number {
    for (let length = Math.min(text.length, this.#keys[0]?.length ?? 0); length > 0; length--) {
      const end = text.slice(-length);
      if (this.#keys.some((key) => key.length > length && key.startsWith(end))) return length;
    }
    return 0;
  }

  /** Masks bytes that need not be valid text. Latin-1 maps each byte to one character and back. */
  maskBytes(bytes: Buffer): Buffer {
    if (!this.occurIn(bytes)) return bytes;
    return Buffer.from(this.mask(bytes.toString('latin1')), 'latin1');
  }

  /** Writes a value as JSON, with the keys masked in each of its strings. */
  stringify(data: unknown): string {
    const json = JSON.stringify(data ?? null);
    const holdsKey = this.#keys.some((key) => json.includes(escapeForJson(key)));
    if (!holdsKey) return json;
    return json.replace(JSON_STRING, (literal) => JSON.stringify(this.mask(JSON.parse(literal))));
  }
}

/** Recognises a stand-in for a key, such as `ollama` or `not-needed`. Masking one would damage ordinary text. */
function isPlaceholder(key: string): boolean {
  const mixesLettersAndDigits = /\d/.test(key) && /[a-z]/i.test(key);
  const shortestRealKey = mixesLettersAndDigits ? 8 : 12;
  return key === 'sk-no-key-required' || key.length < shortestRealKey;
}
