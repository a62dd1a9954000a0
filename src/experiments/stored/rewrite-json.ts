import type { Node } from 'jsonc-parser';
import type { JsonObject } from '../../events/fields.js';
import { escapeForJson } from '../../events/json.js';
import type { Stored } from '../../events/vocabulary.js';

/** The start and the end of a stretch of the original text. */
type Range = [number, number];

/** New text, and ranges of the original. */
export type Rewritten = Extract<Stored[number], string | unknown[]>[];

/** One escape in a JSON string. It captures one that stands for a line end. */
const ESCAPE = /\\(?:(n|u000[aA])|.)/g;

/**
 * Parses a JSON object, lets `change` alter it in place, and writes it again. Whatever was left alone keeps its bytes,
 * down to the lines of a changed string, and is given as a range of the original. `tree` is the syntax of `json`.
 */
export function rewriteJson(json: string, tree: Node, change: (value: JsonObject) => void): Rewritten {
  const value = JSON.parse(json);
  const writer = new JsonWriter(json);
  writer.noteOrigin(value, tree);
  change(value);
  return writer.writeDocument(value, tree);
}

const endOf = (node: Node) => node.offset + node.length;
const isContainer = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;

/** The members of an object by their keys, or the elements of an array by their indexes. */
function membersOf({ type, children = [] }: Node): Map<string, { place: Node; value: Node }> {
  return new Map(
    children.map((child, index) => {
      const [key, value = child] = type === 'object' ? (child.children ?? []) : [];
      return [key?.value ?? String(index), { place: child, value }];
    }),
  );
}

class JsonWriter {
  readonly #json: string;
  readonly #output: Rewritten = [];
  /** Where each object and array stood in the original. */
  readonly #origins = new Map<unknown, Node>();
  /** Where the member after each member begins. A comma lies between them. */
  readonly #nextOffsets = new Map<Node, number>();

  constructor(json: string) {
    this.#json = json;
  }

  noteOrigin(value: unknown, node: Node): void {
    if (!isContainer(value)) return;
    this.#origins.set(value, node);

    const { children = [] } = node;
    for (const [index, child] of children.entries()) {
      const next = children[index + 1];
      if (next) this.#nextOffsets.set(child, next.offset);
    }
    for (const [key, member] of membersOf(node)) this.noteOrigin(value[key], member.value);
  }

  writeDocument(value: JsonObject, tree: Node): Rewritten {
    this.#copy(0, tree.offset);
    this.#write(value, tree);
    this.#copy(endOf(tree), this.#json.length);
    return this.#output;
  }

  /** `former` is what stood in the value's place. */
  #write(value: unknown, former: Node | undefined): void {
    if (isContainer(value)) this.#writeContainer(value, this.#origins.get(value));
    else if (former && former.value === value) this.#copy(former.offset, endOf(former));
    else if (typeof value === 'string' && former?.type === 'string') this.#writeLines(value, former);
    else this.#add(JSON.stringify(value));
  }

  #writeContainer(value: JsonObject, origin: Node | undefined): void {
    const first = origin?.children?.[0];
    const last = origin?.children?.at(-1);
    if (!origin || !first || !last) {
      this.#writeFormerlyEmpty(value, origin);
      return;
    }

    this.#copy(origin.offset, first.offset);
    if (Array.isArray(value)) this.#writeElements(value, origin);
    else this.#writeMembers(value, origin);
    this.#copy(endOf(last), endOf(origin));
  }

  #writeFormerlyEmpty(value: JsonObject, origin: Node | undefined): void {
    if (origin && Object.keys(value).length === 0) this.#copy(origin.offset, endOf(origin));
    else this.#add(JSON.stringify(value));
  }

  #writeElements(elements: unknown[], origin: Node): void {
    let previous: Node | undefined;
    for (const [index, element] of elements.entries()) {
      if (index > 0) this.#writeComma(previous);
      previous = isContainer(element) ? this.#origins.get(element) : origin.children?.[index];
      this.#write(element, previous);
    }
  }

  /** The keys keep the order of the text, which an object forgets for keys that are numbers. */
  #writeMembers(object: JsonObject, origin: Node): void {
    const members = membersOf(origin);
    const keys = [...new Set([...members.keys(), ...Object.keys(object)])].filter((key) => Object.hasOwn(object, key));

    let previous: Node | undefined;
    for (const [index, key] of keys.entries()) {
      if (index > 0) this.#writeComma(previous);
      const member = members.get(key);
      if (member) this.#copy(member.place.offset, member.value.offset);
      else this.#add(`${JSON.stringify(key)}:`);
      this.#write(object[key], member?.value);
      previous = member?.place;
    }
  }

  #writeComma(previous: Node | undefined): void {
    const next = previous && this.#nextOffsets.get(previous);
    if (previous && next) this.#copy(endOf(previous), next);
    else this.#add(',');
  }

  /** Each line that the former string has too is taken from there. The line after the last one taken is tried first. */
  #writeLines(text: string, former: Node): void {
    const formerLines = String(former.value).split('\n');
    const ranges = this.#lineRanges(former);
    const indexes = new Map(formerLines.map((line, index) => [line, index]));

    this.#copy(former.offset, former.offset + 1);
    let taken: number | undefined;
    for (const [position, line] of text.split('\n').entries()) {
      if (position > 0) this.#writeLineEnd(ranges, taken);
      const next = (taken ?? -1) + 1;
      taken = formerLines[next] === line ? next : indexes.get(line);

      const range = ranges[taken ?? -1];
      if (range) this.#copy(...range);
      else this.#add(escapeForJson(line));
    }
    this.#copy(endOf(former) - 1, endOf(former));
  }

  #writeLineEnd(ranges: Range[], lineIndex = Number.NaN): void {
    const line = ranges[lineIndex];
    const next = ranges[lineIndex + 1];
    if (line && next) this.#copy(line[1], next[0]);
    else this.#add('\\n');
  }

  /** Where each line of a string stands, without its line end. */
  #lineRanges(string: Node): Range[] {
    const ranges: Range[] = [];
    let start = string.offset + 1;
    for (const { 0: found, 1: lineEnd, index } of this.#json.slice(string.offset, endOf(string)).matchAll(ESCAPE)) {
      if (!lineEnd) continue;
      ranges.push([start, string.offset + index]);
      start = string.offset + index + found.length;
    }
    return [...ranges, [start, endOf(string) - 1]];
  }

  #copy(start: number, end: number): void {
    const last = this.#output.at(-1);
    if (Array.isArray(last) && last[1] === start) last[1] = end;
    else if (start < end) this.#output.push([start, end]);
  }

  #add(text: string): void {
    const last = this.#output.at(-1);
    if (typeof last === 'string') this.#output[this.#output.length - 1] = last + text;
    else this.#output.push(text);
  }
}
