import { textOf } from '../events/content.js';
import type { Codec } from './codec.js';
import type { Entry, Tag } from './entry.js';
import { taggedJson } from './frozen/segments.js';

interface Traits {
  sendsReasoning: boolean;
  cachesToolsFirst: boolean;
}

/** What a sketch makes of a message or of a result, before it is encoded as JSON. */
export interface SketchItem extends Tag {
  value: unknown;
}

/** The codec that the headers of an imported session name. */
export const IMPORTED_CODEC = 'imported';

const TRAITS = new Map<string, Traits>([
  ['tapped-messages', { sendsReasoning: true, cachesToolsFirst: true }],
  ['tapped-responses', { sendsReasoning: true, cachesToolsFirst: true }],
  ['tapped-chat', { sendsReasoning: false, cachesToolsFirst: false }],
  [IMPORTED_CODEC, { sendsReasoning: true, cachesToolsFirst: false }],
]);

/**
 * Stand-ins for the codecs of other programs, so that `why` and `cache` can follow a tapped or imported history. What a
 * sketch encodes is never sent, and never passed off as a request's bytes.
 */
export const SKETCHES: Codec[] = [...TRAITS.keys()].map(sketch);

/** Stands in for a plugin's codec that is not to be had, where a report needs only to know what a request showed. */
export const UNKNOWN_CODEC = sketch('unknown');

function sketch(id: string): Codec {
  return {
    id,
    version: 1,
    isSketch: true,
    cachesToolsFirst: TRAITS.get(id)?.cachesToolsFirst ?? false,
    head: () => ({ fields: {}, list: 'history' }),
    items({ entries }, index) {
      const entry = entries[index];
      return entry ? sketchItems(id, entry).map((item) => taggedJson(item, item.value)) : [];
    },
  };
}

/** What the sketch with this id makes of an entry: its message, and then each of its results. */
export function sketchItems(id: string, entry: Entry): SketchItem[] {
  const { seq, source } = entry.tag;
  if (entry.role === 'user') return [{ seq, source, value: textOf(entry.content) }];

  const blocks = entry.content
    .filter(({ type }) => type !== 'reasoning' || TRAITS.get(id)?.sendsReasoning)
    .map((block) => (block.type === 'call' ? [block.name, block.arguments] : block.text));
  const results = entry.results
    .filter((result) => result !== undefined)
    .map((result) => ({ seq: result.seq, source: result.source, value: textOf(result.data.content) }));
  return [{ seq, source, value: blocks }, ...results];
}
