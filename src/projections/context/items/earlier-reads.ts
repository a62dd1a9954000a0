import type { Part } from '../../../events/content.js';
import type { Item } from '../item.js';

/** The tap and the importers log an image as such a line, so two reads that are logged alike may have differed. */
const LEFT_OUT_CONTENT = /^\[\w+\]$/m;

/** Codex begins the output of a command with lines that differ each time. These are those of a command that worked. */
const CODEX_PREAMBLE =
  /^(?:(?:Chunk ID: |Wall time|Original token count: ).*\n|(?:Process exited with code|Exit code:) 0\n)+Output:\n/;

/** Remembers what the reads of each file gave, so as to recognise a read that gives the same again. */
export class EarlierReads {
  /** For each file, the last read of each part of it. A part is known by the arguments of the call. */
  readonly #readsByFile = new Map<string, Map<string, { digest: string; item: Item }>>();

  /** Notes a read, and gives the result of the last read of that part if it was exactly the same. */
  add(file: string, part: string, content: Part[], item: Item): Item | undefined {
    const texts = content.map((piece) => (piece.type === 'text' ? piece.text : piece.blob.sha256));
    if (texts.some((text) => LEFT_OUT_CONTENT.test(text))) return undefined;

    const reads = this.#readsByFile.get(file) ?? new Map();
    const last = reads.get(part);
    const digest = texts.map((text) => digestOf(text.replace(CODEX_PREAMBLE, ''))).join();
    this.#readsByFile.set(file, reads.set(part, { digest, item }));
    return last?.digest === digest ? last.item : undefined;
  }

  /** Notes a write. To read a file after writing it is no repetition, whatever the write did. */
  forget(file: string): void {
    this.#readsByFile.delete(file);
  }
}

/** A text's length and two 32-bit hashes of it. The text itself need then not be kept. */
function digestOf(text: string): string {
  let first = 0;
  let second = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    first = Math.imul(first ^ code, 0x01000193);
    second = Math.imul(second + code, 0x5bd1e995) ^ (second >>> 15);
  }
  return `${text.length} ${first} ${second}`;
}
