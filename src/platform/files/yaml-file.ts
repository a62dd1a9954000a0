import type { Document } from 'yaml';
import type * as z from 'zod';
import { messageOf, VerbatimError } from '../../events/errors.js';
import { isTooDeep, TOO_DEEP } from '../../events/json.js';
import { describeSchemaFault } from '../schema-fault.js';
import { parseYaml, type YamlLibrary } from '../yaml.js';
import { normalizeLineEndings, readOptionalTextFile } from './text-file.js';

/** A value that knows where each part of it was written. */
export interface Located<T = unknown> {
  value: T;
  /** Names the place of the part at this path, such as `config.yaml, line 3`. */
  at(path: PropertyKey[]): string;
}

/** Makes the error for a fault in the configuration. The origin is the place where the fault was written. */
export function configErrorAt(origin: string, fault: string): VerbatimError {
  return new VerbatimError('config', `${origin}: ${fault}`);
}

/** Parses a located value with a schema. The error names the place of the first fault. */
export function parseLocated<T>(schema: z.ZodType<T>, { value, at }: Located): T {
  const parsed = schema.safeParse(value, { jitless: true });
  const issue = parsed.error?.issues[0];
  if (!issue) return parsed.data as T;

  const { path, text } = describeSchemaFault(issue);
  throw configErrorAt(at(path), `${text}.`);
}

/**
 * Reads a YAML file, or returns undefined if there is no such file.
 * The file may hold only data: a tag, which other programs take for code, is an error.
 * `holdsText` picks, by the keys that lead to it, each value that stays as written even if it looks like a number.
 */
export async function readYaml(file: string, holdsText?: (keys: string[]) => boolean): Promise<Located | undefined> {
  const text = readOptionalTextFile(file);
  if (text === undefined) return undefined;

  const yaml = await import('yaml');
  const lineCounter = new yaml.LineCounter();
  const describeOffset = (offset = 0) => `${file}, line ${lineCounter.linePos(offset).line}`;
  const errorAt = (fault: string, offset?: number) => configErrorAt(describeOffset(offset), `${fault}.`);

  const options = { lineCounter, prettyErrors: false, merge: true, resolveKnownTags: false };
  const document = await parseYaml(normalizeLineEndings(text), options, errorAt);
  const [warning] = document.warnings;
  if (warning) throw errorAt(warning.message, warning.pos[0]);
  if (holdsText) keepAsWritten(yaml, document, holdsText);

  return {
    value: toValue(yaml, document, file),
    at: (path) => describeOffset(findOffset(yaml, document, path)),
  };
}

/** As numbers, `1.0`, `007` and a long id would each lose digits. */
function keepAsWritten(yaml: YamlLibrary, document: Document, holdsText: (keys: string[]) => boolean): void {
  yaml.visit(document, {
    Scalar(_place, node, ancestors) {
      if (typeof node.value !== 'number') return;
      const keys = ancestors.filter(yaml.isPair).map(({ key }) => String(key));
      if (holdsText(keys)) node.value = node.source;
    },
  });
}

/** Finds where the key or item at a path begins. If the file lacks it, the nearest one above it stands in. */
function findOffset(yaml: YamlLibrary, document: Document, path: PropertyKey[]): number | undefined {
  const parentPath = path.slice(0, -1);
  const node = findEntry(yaml, document.getIn(parentPath), path.at(-1));
  if (yaml.isNode(node)) return node.range?.[0];
  return path.length > 0 ? findOffset(yaml, document, parentPath) : undefined;
}

/** Finds the item of a sequence that has this index, or the key of a map that has this name. */
function findEntry(yaml: YamlLibrary, parent: unknown, name: PropertyKey | undefined): unknown {
  if (yaml.isSeq(parent)) return parent.items[Number(name)];
  if (yaml.isMap(parent)) return parent.items.find(({ key }) => String(key) === name)?.key;
  return undefined;
}

function toValue(yaml: YamlLibrary, document: Document, file: string): unknown {
  try {
    // A key with nothing after it counts as left out.
    const value: unknown = document.toJS({ reviver: (_key, part) => part ?? undefined }) ?? {};
    if (isTooDeep(value)) throw new Error(`with its aliases it is ${TOO_DEEP}`);
    return value;
  } catch (error) {
    throw configErrorAt(file, `${describeConversionError(yaml, document, error)}.`);
  }
}

function describeConversionError(yaml: YamlLibrary, document: Document, error: unknown): string {
  // The stack overflows on a value that contains itself.
  if (error instanceof RangeError) return 'an alias holds itself';
  // The library throws a ReferenceError for two faults: an alias with no anchor, and too many uses of one anchor.
  if (error instanceof ReferenceError && !hasAliasWithoutAnchor(yaml, document)) {
    return 'its aliases repeat one value more than 99 times';
  }
  return messageOf(error);
}

function hasAliasWithoutAnchor(yaml: YamlLibrary, document: Document): boolean {
  const anchors = new Set<string>();
  let isFound = false;
  yaml.visit(document, {
    Value(_key, node) {
      if (node.anchor) anchors.add(node.anchor);
    },
    Alias(_key, alias) {
      if (!anchors.has(alias.source)) isFound = true;
    },
  });
  return isFound;
}
