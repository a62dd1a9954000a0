import type { Entry, Tag } from '../../codecs/entry.js';
import { callsOf, textOf } from '../../events/content.js';
import { callText, partsText } from '../../events/texts.js';
import type { Event } from '../../events/vocabulary.js';
import { emptyState, evolve } from '../session/state.js';

/** A message of the history, and what a compaction did with it. */
export interface CompactedMessage extends Tag {
  /** Such as `prompt`, `reply` or `result of bash`. */
  label: string;
  /** The start of its text. */
  excerpt: string;
  characters: number;
  isKept: boolean;
}

const EXCERPT_CHARACTERS = 160;

/** Lists the messages that the history held before the compaction at `seq`. For any other event the list is empty. */
export function compactedMessages(events: Event[], seq: number): CompactedMessage[] {
  const compaction = events.find((event) => event.seq === seq);
  if (compaction?.type !== 'history/compacted') return [];

  const state = emptyState();
  for (const event of events.slice(0, events.indexOf(compaction))) evolve(state, event);
  const before = [...state.history.entries];
  evolve(state, compaction);

  const kept = new Set(state.history.entries.map(({ tag }) => tag.seq));
  return before.flatMap(messagesOf).map(({ text, entry, ...message }) => ({
    ...message,
    excerpt: text.slice(0, EXCERPT_CHARACTERS).toWellFormed(),
    characters: text.length,
    isKept: kept.has(entry.tag.seq),
  }));
}

function messagesOf(entry: Entry): (Tag & { entry: Entry; label: string; text: string })[] {
  if (entry.role === 'user') {
    const label = entry.tag.source === 'user' ? 'prompt' : 'note';
    return [
      { ...entry.tag, entry, label: entry.isSummary ? 'earlier summary' : label, text: partsText(entry.content) },
    ];
  }

  const calls = callsOf(entry.content);
  const text = [textOf(entry.content), ...calls.map(callText)].filter(Boolean).join('\n');
  const results = calls.flatMap(({ name }, index) => {
    const result = entry.results[index];
    if (!result) return [];
    return {
      seq: result.seq,
      source: result.source,
      entry,
      label: `result of ${name}`,
      text: partsText(result.data.content),
    };
  });
  return [{ ...entry.tag, entry, label: 'reply', text }, ...results];
}
