import * as z from 'zod';
import { blobRef, parts } from '../content.js';
import { callTitle, describeParts, searchableCallText } from '../texts.js';
import { defineEvent, messageTexts, noTexts } from './define-event.js';
import { seq } from './values.js';

/** Tool calls, and the approvals that they wait for. */
export const toolEvents = {
  /** A call that is not the model's. Its result stays out of the history. */
  'call/made': defineEvent({
    data: z.object({
      id: z.string().min(1),
      name: z.string(),
      arguments: z.string(),
      /** The call whose code made this one. Without a parent, the loop made it. */
      parent: z.string().optional(),
    }),
    describe: (call) => `${call.id} → ${callTitle(call)}`,
    texts: (call, source) => [{ kind: 'record', name: call.name, source, text: searchableCallText(call) }],
  }),

  'tool/started': defineEvent({
    data: z.object({
      call: z.string(),
      /** The arguments that the tool got, if a hook has replaced the model's. */
      arguments: z.string().optional(),
    }),
    describe: (data) => (data.arguments ? `${data.call}, as a hook changed it: ${data.arguments}` : data.call),
    texts: noTexts,
  }),

  'tool/result': defineEvent({
    data: z.object({
      call: z.string(),
      /** A `refused` tool never ran. An `interrupted` one started, and its effects are unknown. */
      outcome: z.enum(['ok', 'error', 'refused', 'interrupted']),
      /** The whole output, where the model was shown only part of it. */
      whole: blobRef.optional(),
      /** The tool's own output, where a hook changed it. */
      original: blobRef.optional(),
      /** What the model is shown. */
      content: parts,
      /** The inbox items that this result delivers, in the place of a claim. */
      takes: z.array(seq).optional(),
      /** Set if the failure shows a denial by the sandbox, so that the call may be retried with wider rights. */
      denied: z.literal(true).optional(),
      /** Set if the call waited for something, or found it still under way. To repeat such a call is no loop. */
      waiting: z.literal(true).optional(),
      /**
       * A file that the call has shown or written. In the hashes of its lines as the model last saw them,
       * `hashes` takes the place of the characters from `start` up to `end`.
       */
      seen: z
        .object({
          path: z.string(),
          start: z.int().min(0),
          end: z.int().min(0),
          hashes: z.string(),
          /** Whether the call wrote the file, rather than showed it. */
          written: z.literal(true).optional(),
        })
        .optional(),
    }),
    describe: ({ outcome, content }) => `${outcome}: ${describeParts(content)}`,
    texts: messageTexts,
  }),

  /** The user is asked. A question with no `call` is about an external agent. */
  'approval/requested': defineEvent({
    data: z.object({
      call: z.string().optional(),
      title: z.string(),
      rule: z.string(),
      justification: z.string().optional(),
    }),
    describe: ({ title }) => title,
    texts: noTexts,
  }),

  'approval/answered': defineEvent({
    data: z.object({
      request: seq,
      /** `unanswered` means that nobody was there, and `withdrawn` that the rules no longer ask after a restart. */
      decision: z.enum(['once', 'session', 'refused', 'unanswered', 'cancelled', 'withdrawn']),
      /** Why the user has refused. */
      reason: z.string().optional(),
      /** Set if the rule was also saved to the user's config. */
      saved: z.literal(true).optional(),
    }),
    describe: ({ decision, request }) => `${decision}, to event ${request}`,
    texts: noTexts,
  }),
};
