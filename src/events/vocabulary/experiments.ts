import * as z from 'zod';
import { counted } from '../texts.js';
import { defineEvent, noTexts } from './define-event.js';
import { route, seq, sessionId } from './values.js';

const edit = z.object({
  /** An event's `seq`, `system:<section>`, `tool:<name>`, or `reasoning` for all that the model has thought. */
  part: z.string(),
  /** The first and the last line, counted from 1. Without them the edit is of the whole part. */
  lines: z.tuple([seq, seq]).optional(),
  /** What takes the place. Without it, the part or its lines are removed. */
  text: z.string().optional(),
});
/** One difference between a probe and the request that it repeats. */
export type Edit = z.infer<typeof edit>;

const answer = z.object({
  text: z.string(),
  calls: z.array(z.object({ name: z.string(), arguments: z.string() })),
});
/** What a model said, without its reasoning. The arguments of a call are the raw text that the model sent. */
export type Answer = z.infer<typeof answer>;

/** The events of a session that repeats another session's request with changes. */
export const experimentEvents = {
  /** It is logged again whenever the experiment goes on. The limits count all that the session has sent. */
  'experiment/opened': defineEvent({
    data: z.object({
      /** The command that runs the experiment, such as `whatif`. */
      kind: z.string(),
      /** What the command was asked. Only an experiment with the same question is gone on with. */
      question: z.record(z.string(), z.unknown()),
      /** The session that sent the original request, and that request's number. It is the last inherited event. */
      origin: sessionId,
      request: seq,
      /** The answer that this request got, if it got one. */
      original: answer.nullable(),
      /** Where the probes go. */
      route,
      maxRequests: seq.optional(),
      maxCost: z.number().nonnegative().optional(),
    }),
    describe: ({ kind, request }) => `${kind} on request ${request}`,
    texts: noTexts,
  }),

  /** A set of edits, which each request that is sent with them names. */
  'probe/defined': defineEvent({
    data: z.object({ edits: z.array(edit) }),
    describe: ({ edits }) => counted(edits.length, 'edit'),
    texts: ({ edits }, source) => edits.flatMap(({ text }) => (text ? [{ kind: 'message', source, text }] : [])),
  }),

  /** The experiment has its result, and will not be gone on with. */
  'experiment/concluded': defineEvent({
    data: z.object({ result: z.record(z.string(), z.unknown()) }),
    texts: noTexts,
  }),
};
