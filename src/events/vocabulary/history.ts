import * as z from 'zod';
import { parts } from '../content.js';
import { describeParts } from '../texts.js';
import { defineEvent, messageTexts, noTexts } from './define-event.js';
import { amount, route, seq } from './values.js';

/** Changes to the history other than input, whole replies and tool results. */
export const historyEvents = {
  /** A plugin's message. A later one with the same key supersedes it, but both stay in the history. */
  'context/added': defineEvent({
    data: z.object({ key: z.string(), content: parts, warning: z.string().optional() }),
    describe: ({ content }) => describeParts(content),
    texts: messageTexts,
  }),

  /** What had streamed of a step's reply when the turn was stopped. It follows that request's failure. */
  'assistant/stopped': defineEvent({
    data: z.object({ request: seq, text: z.string() }),
    describe: ({ text }) => text,
    texts: ({ text }, source) => [{ kind: 'message', source, text }],
  }),

  /** A message outside the history, shown only by views that name it. */
  'aside/added': defineEvent({
    data: z.object({ content: parts }),
    describe: ({ content }) => describeParts(content),
    texts: messageTexts,
  }),

  /** A summary replaces the entries from `from` to `to`. The entries in `keep` stay, and come before the summary. */
  'history/compacted': defineEvent({
    data: z.object({
      from: seq,
      to: seq,
      keep: z.array(seq),
      content: parts,
      /** The request that wrote the summary. */
      request: seq.optional(),
      reason: z.enum(['size', 'overflow', 'request']),
      /** Estimates of the next request, without and with the compaction. */
      tokens: z.object({ before: amount, after: amount }).optional(),
      warning: z.string().optional(),
    }),
    describe({ from, to, tokens }) {
      const saving = tokens ? `: about ${tokens.before} tokens are now ${tokens.after}` : '';
      return `A summary replaced events ${from} to ${to}${saving}.`;
    },
    texts: messageTexts,
  }),

  'compaction/failed': defineEvent({
    data: z.object({
      message: z.string(),
      /** Whether the history no longer fitted the window. */
      urgent: z.boolean(),
      /** The `session/configured` under which the compaction was tried. */
      settings: seq,
    }),
    describe: ({ message }) => `Compaction failed. ${message}`,
    texts: noTexts,
  }),

  /** Another program changed its history. */
  'history/rewritten': defineEvent({
    data: z.object({
      /** The new history, as runs of positions in the old one. A run includes its start and not its end. */
      runs: z.array(z.tuple([amount, amount])),
    }),
    describe: () => 'The program left out or changed earlier messages.',
    texts: noTexts,
  }),

  /** The route refused the history's opaque reasoning or its images, and is not sent those again. */
  'history/withheld': defineEvent({
    data: z.object({
      what: z.enum(['reasoning', 'images', 'summaries']),
      route,
      request: seq,
      /** Present if only the images of the entries before this one are left out. */
      before: seq.optional(),
    }),
    describe({ what, route, before }) {
      if (before) return `All but the latest images will be left out for ${route.model}.`;
      if (what === 'summaries') return `${route.model} will not be asked for summaries of its reasoning again.`;
      const subject = what === 'images' ? 'images' : 'signed or encrypted reasoning';
      return `The ${subject} so far will be left out for ${route.model}.`;
    },
    texts: noTexts,
  }),
};
