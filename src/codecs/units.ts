import type { Plan } from './codec.js';
import { type Entry, entryImages, type Tag } from './entry.js';
import { type Segment, taggedJson } from './frozen/segments.js';
import { countSettled, extendsPlan } from './plan.js';
import { IMPORTED_CODEC, type SketchItem, sketchItems } from './sketch.js';
import { weighContent, weighText } from './weights.js';

/** A piece of a request as a provider's cache sees it: without cache markers, and without fields that are not prompt. */
export interface Unit extends Tag {
  part: 'system' | 'tools' | 'history';
  /** The name of a section or a tool. */
  name?: string;
  /** The unit of an image has the image's hash here. */
  text: string;
  weight: number;
}

const CACHE_MARKER = /,"cache_control":\{"type":"ephemeral"(,"ttl":"1h")?\}/g;

/** The total weight of some units. */
export const sumWeights = (units: readonly Unit[]): number => units.reduce((sum, { weight }) => sum + weight, 0);

/** The units of a header, in the order in which the provider builds its prompt, whatever their order in the body. */
function headerUnits({ codec, header: { seq, data } }: Plan): Unit[] {
  const system = data.system.map(({ name, source, text }): Unit => {
    return { part: 'system', name, seq, source, text, weight: weighText(text) };
  });
  const tools = data.tools.map(({ source, ...tool }): Unit => {
    const text = JSON.stringify(tool);
    return { part: 'tools', name: tool.name, seq, source, text, weight: weighText(text) };
  });
  return codec.cachesToolsFirst ? [...tools, ...system] : [...system, ...tools];
}

/** The units of the entry at `index`, one for each segment that the codec makes of it. */
export function entryUnits(plan: Plan, entry: Entry, index: number): Unit[] {
  const segments = plan.codec.items(plan, index).flatMap((item) => taggedJson(entry.tag, item).segments);
  return segments.map((segment) => historyUnit(entry, segment));
}

function historyUnit(entry: Entry, segment: Segment): Unit {
  const { seq, source } = segment;
  if ('text' in segment) {
    const text = segment.text.replaceAll(CACHE_MARKER, '');
    return { part: 'history', seq, source, text, weight: weighText(text) };
  }
  const { sha256 } = segment.blob;
  const image = entryImages(entry).find(({ blob }) => blob.sha256 === sha256);
  return { part: 'history', seq, source, text: sha256, weight: image ? weighContent([image]) : 0 };
}

/** A unit of another program's history. It is encoded only if it is compared or weighed, which in most logs few are. */
class SketchUnit implements Unit {
  readonly part = 'history';
  readonly seq: number;
  readonly source: Tag['source'];
  #value: unknown;
  #text: string | undefined;
  #weight: number | undefined;

  constructor({ seq, source, value }: SketchItem) {
    this.seq = seq;
    this.source = source;
    this.#value = value;
  }

  get text(): string {
    this.#text ??= JSON.stringify(this.#value);
    return this.#text;
  }

  get weight(): number {
    this.#weight ??= weighText(this.text);
    return this.#weight;
  }

  /** Frees the text. The unit keeps its weight, and from now on is equal only to itself. */
  forgetText(): void {
    this.#weight ??= weighText(this.text);
    this.#value = undefined;
    this.#text = `event ${this.seq}`;
  }
}

/** The units of imported entries. The key is the tag, which stays the same when an entry is copied. */
const importedUnits = new WeakMap<Tag, SketchUnit[]>();

function sketchUnits(codec: string, entry: Entry): SketchUnit[] {
  const create = () => sketchItems(codec, entry).map((item) => new SketchUnit(item));
  if (codec !== IMPORTED_CODEC) return create();

  const units = importedUnits.get(entry.tag) ?? create();
  importedUnits.set(entry.tag, units);
  return units;
}

/** Frees the texts in an imported entry's units. Later requests get the same units, even if the entry is emptied. */
export function forgetUnitTexts(entry: Entry): void {
  for (const unit of sketchUnits(IMPORTED_CODEC, entry)) unit.forgetText();
}

/** A list of units that only grows. Requests that grew from one another share it. */
class SharedUnits {
  readonly units: Unit[] = [];
  /** At each index, the weight of all units before that index, as far as anyone has asked. */
  readonly #weightsBefore = [0];

  add(units: Unit[]): void {
    for (const unit of units) this.units.push(unit);
  }

  /** The weight of the first `count` units. */
  weight(count: number): number {
    const weights = this.#weightsBefore;
    for (const unit of this.units.slice(weights.length - 1, count)) weights.push((weights.at(-1) ?? 0) + unit.weight);
    return weights[count] ?? 0;
  }
}

/** The units of one request. The first `settled` lie in a shared list, and only the rest are the request's own. */
export class RequestUnits {
  readonly shared: SharedUnits;
  readonly settled: number;
  readonly length: number;
  readonly #tail: Unit[];

  constructor(shared: SharedUnits, tail: Unit[]) {
    this.shared = shared;
    this.settled = shared.units.length;
    this.length = this.settled + tail.length;
    this.#tail = tail;
  }

  at(index: number): Unit | undefined {
    return index < this.settled ? this.shared.units[index] : this.#tail[index - this.settled];
  }

  /** The weight of the first `count` units. */
  weight(count = this.length): number {
    const sharedCount = Math.min(count, this.settled);
    return this.shared.weight(sharedCount) + sumWeights(this.#tail.slice(0, count - sharedCount));
  }
}

/** Gives the units of successive requests, and encodes only what is new in each. */
export class UnitReader {
  #previous: { plan: Plan; settled: number; shared: SharedUnits } | undefined;

  read(plan: Plan): RequestUnits {
    const start = this.#startingPoint(plan);
    const { shared } = start;
    const settled = countSettled(plan);

    shared.add(unitsBetween(plan, start.settled, settled));
    this.#previous = { plan, settled, shared };
    return new RequestUnits(shared, unitsBetween(plan, settled, plan.entries.length));
  }

  /** The previous request's settled units if this plan grew from it, and otherwise the header's alone. */
  #startingPoint(plan: Plan): { settled: number; shared: SharedUnits } {
    const previous = this.#previous;
    if (previous && extendsPlan(plan, previous.plan, previous.settled)) return previous;

    const shared = new SharedUnits();
    shared.add(headerUnits(plan));
    return { settled: 0, shared };
  }
}

function unitsBetween(plan: Plan, from: number, to: number): Unit[] {
  const { codec } = plan;
  const entries = plan.entries.slice(from, to);
  if (codec.isSketch) return entries.flatMap((entry) => sketchUnits(codec.id, entry));
  return entries.flatMap((entry, offset) => entryUnits(plan, entry, from + offset));
}

/** The start of a request: so many whole units, and so many characters of the next. */
export interface Prefix {
  units: number;
  characters: number;
}

/** The longest prefix that two requests have in common. */
export function commonPrefix(a: RequestUnits, b: RequestUnits): Prefix {
  let units = a.shared === b.shared ? Math.min(a.settled, b.settled) : 0;
  while (units < a.length && isSameUnit(a.at(units), b.at(units))) units++;
  if (units === a.length) return { units, characters: 0 };

  const left = a.at(units)?.text ?? '';
  const right = b.at(units)?.text ?? '';
  let characters = 0;
  while (characters < left.length && left[characters] === right[characters]) characters++;
  return { units, characters };
}

/** A unit may have to be encoded to give its text. */
const isSameUnit = (a: Unit | undefined, b: Unit | undefined) => a === b || a?.text === b?.text;
