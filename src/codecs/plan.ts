import { asObject } from '../events/fields.js';
import type { Plan } from './codec.js';
import { type Entry, userSideParts, type Withheld } from './entry.js';
import { acceptsOpaque, hasImage, visibleParts } from './frozen/history-rules.js';
import { type Segment, taggedJson } from './frozen/segments.js';

/** Encodes a whole request from scratch. Its body is the segments, joined. */
export function encodeRequest(plan: Plan): Segment[] {
  const { codec, header, entries } = plan;
  const { fields, list, first = [] } = codec.head(header, plan.withheld);
  const items = entries.flatMap((entry, index) => codec.items(plan, index).map((item) => taggedJson(entry.tag, item)));
  return taggedJson(header, { ...fields, [list]: [...first, ...items] }).segments;
}

/** How many of a plan's entries are settled, which means that no later entry can change their bytes. */
export const countSettled = (plan: Plan): number => plan.codec.settled?.(plan) ?? plan.entries.length;

/** Whether a plan encodes its first `count` entries exactly as an earlier plan did, in which those were settled. */
export function extendsPlan(plan: Plan, earlier: Plan, count: number): boolean {
  if (plan.header !== earlier.header || plan.withheld !== earlier.withheld) return false;
  if (count > countSettled(plan)) return false;
  if (plan.entries === earlier.entries) return true;
  return earlier.entries.every((entry, index) => index >= count || entry === plan.entries[index]);
}

/** Whether a request holds content of a kind that its route could refuse. */
export function planContains(plan: Plan, kind: keyof Withheld): boolean {
  if (kind === 'summaries') return asksForSummaries(plan);
  if (kind === 'images') return entriesWithImages(plan).length > 0;
  if (plan.codec.isSketch) return storedBodyHasReasoning(plan);
  return plan.entries.some(
    (entry) => entry.role === 'assistant' && acceptsOpaque(plan, entry) && entry.content.some((block) => block.opaque),
  );
}

/** The entries of a request whose images are sent. */
export function entriesWithImages(plan: Plan): Entry[] {
  return plan.entries.filter((entry) => hasImage(visibleParts(plan, entry, userSideParts(entry))));
}

/** The signatures of another program's reasoning are in its stored body alone, and not in the entries. */
function storedBodyHasReasoning({ entries, withheld }: Plan): boolean {
  return withheld.reasoning === 0 && entries.some(({ content }) => content.some(({ type }) => type === 'reasoning'));
}

function asksForSummaries({ header, withheld }: Plan): boolean {
  const { reasoning } = asObject(header.data.options.body);
  return withheld.summaries === 0 && Boolean(asObject(reasoning).summary);
}
