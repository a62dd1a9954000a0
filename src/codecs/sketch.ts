import { textOf } from '../events/content.js';
import type { Codec } from './codec.js';
import type { ReplyEntry } from './entry.js';
import { taggedJson } from './frozen/segments.js';

/**
 * Stand-ins for the codecs of other programs, so that `why` and `cache` can follow a tapped or imported history. What a
 * sketch encodes is never sent, and never passed off as a request's bytes.
 */
export const SKETCHES: Codec[] = [
  sketch('tapped-messages', { sendsReasoning: true, cachesToolsFirst: true }),
  sketch('tapped-responses', { sendsReasoning: true, cachesToolsFirst: true }),
  sketch('tapped-chat', { sendsReasoning: false, cachesToolsFirst: false }),
  sketch('imported', { sendsReasoning: true, cachesToolsFirst: false }),
];

/** Stands in for a plugin's codec that is not to be had, where a report needs only to know what a request showed. */
export const UNKNOWN_CODEC = sketch('unknown', { sendsReasoning: false, cachesToolsFirst: false });

function sketch(id: string, traits: { sendsReasoning: boolean; cachesToolsFirst: boolean }): Codec {
  return {
    id,
    version: 1,
    isSketch: true,
    cachesToolsFirst: traits.cachesToolsFirst,
    head: () => ({ fields: {}, list: 'history' }),
    items({ entries }, index) {
      const entry = entries[index];
      if (!entry) return [];
      return entry.role === 'user' ? [textOf(entry.content)] : replyItems(entry, traits.sendsReasoning);
    },
  };
}

function replyItems(reply: ReplyEntry, sendsReasoning: boolean): unknown[] {
  const blocks = reply.content
    .filter(({ type }) => sendsReasoning || type !== 'reasoning')
    .map((block) => (block.type === 'call' ? [block.name, block.arguments] : block.text));
  const results = reply.results
    .filter((result) => result !== undefined)
    .map((result) => taggedJson(result, textOf(result.data.content)));
  return [blocks, ...results];
}
