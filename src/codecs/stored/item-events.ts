import { callsOf, textOf } from '../../events/content.js';
import type { Plan } from '../codec.js';
import type { ReplyEntry, Tag } from '../entry.js';
import type { BodyItem } from './body-items.js';

/** An item of a stored body, with the event in which the tap logged it. */
export interface TaggedItem extends BodyItem, Tag {
  /** The reply that the item is in, or else the last one before it. */
  reply?: ReplyEntry;
}

/** Matches what the log adds to a call's id to make it unique. */
const DUPLICATE_SUFFIX = /-dup\d+$/;
const SURROGATE = /\p{Surrogate}/gu;

/** Whether the model wrote an item. */
export const isOfReply = ({ role }: BodyItem): boolean => ['assistant', 'reasoning', 'call'].includes(role);

/**
 * Finds the event of each item. The search goes from the end, because a body lacks the start of its history if the
 * server keeps that. Whatever is not in the history belongs to the header.
 */
export function tagItems(items: BodyItem[], { header, entries }: Pick<Plan, 'header' | 'entries'>): TaggedItem[] {
  const headerTag: Tag = { seq: header.seq, source: 'plugin:tap' };
  const inputs = inputsByText(entries);
  const replies = entries.filter((entry) => entry.role === 'assistant');

  function findTag(item: BodyItem, reply: ReplyEntry | undefined): Tag | undefined {
    if (item.role === 'tool') return undefined;
    if (isOfReply(item)) return reply?.tag;
    const result = item.role === 'result' ? findResult(reply, item.callId) : undefined;
    return result ?? inputs.get(asLogged(item.text))?.pop();
  }

  const tagged: TaggedItem[] = [];
  for (const [index, item] of [...items.entries()].reverse()) {
    const reply = replies.at(-1);
    const { seq, source } = findTag(item, reply) ?? headerTag;
    tagged.push({ ...item, seq, source, reply });

    const previous = items[index - 1];
    const beginsReply = isOfReply(item) && !(previous && isOfReply(previous));
    if (beginsReply) replies.pop();
  }
  return tagged.reverse();
}

function inputsByText(entries: Plan['entries']): Map<string, Tag[]> {
  const inputs = new Map<string, Tag[]>();
  for (const entry of entries) {
    if (entry.role !== 'user') continue;
    const text = textOf(entry.content);
    const tags = inputs.get(text) ?? [];
    tags.push(entry.tag);
    inputs.set(text, tags);
  }
  return inputs;
}

function findResult(reply: ReplyEntry | undefined, callId: string | undefined): Tag | undefined {
  const index = callsOf(reply?.content ?? []).findIndex(({ id }) => id.replace(DUPLICATE_SUFFIX, '') === callId);
  return reply?.results[index];
}

/** The log holds no half of a surrogate pair. */
const asLogged = (text: string) => text.replace(SURROGATE, '\ufffd');
