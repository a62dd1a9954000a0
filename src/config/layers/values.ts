import { isObject } from '../../events/json.js';
import type { Located } from '../../platform/files/yaml-file.js';

/** Merges values from first to last. Maps merge by key, and any other value replaces the earlier one. */
export function mergeValues(values: unknown[]): unknown {
  return values.reduce(mergePair, undefined);
}

function mergePair(earlier: unknown, later: unknown): unknown {
  if (!isObject(earlier) || !isObject(later)) return later ?? earlier;

  const merged = new Map(Object.entries(earlier));
  for (const [key, value] of Object.entries(later)) {
    merged.set(key, mergePair(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** Whether a value has something at this path. */
export function hasPath(value: unknown, path: PropertyKey[]): boolean {
  let current = value;
  for (const key of path) {
    if (typeof current !== 'object' || current === null) return false;
    current = Reflect.get(current, key);
  }
  return current !== undefined;
}

/** Says where the value at a path was last set. If no source sets it, says where its nearest parent was. */
export function findOrigin(sources: Located[], path: PropertyKey[]): string | undefined {
  const source = sources.findLast(({ value }) => hasPath(value, path));
  if (source) return source.at(path);
  return path.length > 0 ? findOrigin(sources, path.slice(0, -1)) : undefined;
}
