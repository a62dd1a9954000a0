import * as z from 'zod';
import { type Block, blobRef, blocks, sha256 } from '../content.js';
import { keysAndValues } from '../json.js';
import { price } from '../price.js';
import { callTitle, counted, searchableCallText, shortHash } from '../texts.js';
import { defineEvent, type EventText, noTexts } from './define-event.js';
import { amount, problem, qualifiedModel, route, type Source, seq, source, tokens } from './values.js';

const view = z.strictObject({
  /** The history entries whose `seq` lies in one of these inclusive ranges. A reply brings its tool results along. */
  ranges: z.array(z.tuple([seq, seq])),
  /** Entries within the ranges to leave out. */
  omit: z.array(seq).optional(),
  /** What is shown after the history: asides, replies to side requests, and results of the loop's own calls. */
  extra: z.array(seq).optional(),
});
/** Which part of the log a request shows. A view names events and holds no text. */
export type View = z.infer<typeof view>;

const stored = z.array(z.union([z.string(), z.tuple([amount, amount]), z.object({ seq, text: amount })]));
/**
 * A body as the tap keeps it. A segment is new text, a range of the body before, or the JSON of a text in an event.
 * The ranges of a probe are those of the body that it repeats.
 */
export type Stored = z.infer<typeof stored>;

/** What an attempt was billed. */
const billing = {
  usage: tokens.optional(),
  /** The part of `usage.cacheWrite` that the server keeps for an hour. */
  hourWrite: amount.optional(),
  /** The speed or service tier, such as `fast` or `flex`, unless it was the standard one. */
  tier: z.string().optional(),
  /** Identifies another program's response, so that it counts once however many sessions hold it. */
  responseId: z.string().optional(),
  /** The rates for the attempt's time, size, tier and cache lifetime. They are missing if unknown. */
  price: price.optional(),
  /** What the server says that it has charged, in US dollars. Where this is present, it is the attempt's cost. */
  usd: z.number().nonnegative().optional(),
};

/** Requests to the model, and how they came out. */
export const requestEvents = {
  /** What the user, the server or the price list says of a model. */
  'model/described': defineEvent({
    data: z.object({
      route,
      contextWindow: z.int().positive().optional(),
      /** The number of input tokens past which a request is billed at higher rates. */
      priceRisesAt: z.int().positive().optional(),
      maxOutputTokens: z.int().positive().optional(),
      warning: z.string().optional(),
    }),
    describe: ({ route, contextWindow }) => `${qualifiedModel(route)}, context window ${contextWindow ?? 'unknown'}`,
    texts: noTexts,
  }),

  /** Everything in a request but the history. It is logged again only when it changes. */
  'request/header': defineEvent({
    data: z.object({
      route,
      codec: z.object({ id: z.string(), version: z.int().positive() }),
      options: z.record(z.string(), z.unknown()),
      system: z.array(z.object({ name: z.string(), source, text: z.string() })),
      tools: z.array(
        z.object({ name: z.string(), source, description: z.string(), parameters: z.record(z.string(), z.unknown()) }),
      ),
      /** The path of a tapped request, with those HTTP headers and parameters that choose a version of the API. */
      endpoint: z
        .object({
          path: z.string(),
          query: z.record(z.string(), z.string()),
          headers: z.record(z.string(), z.string()),
        })
        .optional(),
    }),
    describe: ({ route, system, tools }) =>
      `${qualifiedModel(route)}, ${counted(system.length, 'section')}, ${counted(tools.length, 'tool')}`,
    texts({ system, tools }) {
      const sectionTexts = system.map((section): EventText => ({ kind: 'section', ...section }));
      const toolTexts = tools.map(({ name, source, description, parameters }): EventText => {
        const text = [name, description, ...keysAndValues(parameters)].join('\n');
        return { kind: 'tool', name, source, text };
      });
      return [...sectionTexts, ...toolTexts];
    },
  }),

  /** One attempt, which is logged before it is sent. */
  'request/sent': defineEvent({
    data: z.object({
      n: seq,
      /** `step` for the conversation itself. The reply to any other purpose stays out of the history. */
      purpose: z.string().min(1),
      header: seq,
      /** The `session/configured` under which the step ran. Another program's request has none. */
      settings: seq.optional(),
      view,
      /** The `probe/defined` whose edits are made to the header and the view. */
      probe: seq.optional(),
      /** The length of the body. An imported request has neither a length nor a hash. */
      bytes: amount.optional(),
      sha256: sha256.optional(),
      stored: stored.optional(),
      /** A guess at the request's tokens from its text alone, to set beside the provider's count. */
      weight: amount,
    }),
    describe: ({ n, bytes, sha256 }) =>
      sha256 ? `request ${n}, ${bytes} bytes, sha256 ${shortHash(sha256)}` : `request ${n}`,
    texts: noTexts,
  }),

  'request/failed': defineEvent({
    data: z.object({
      request: seq,
      error: problem,
      /** The HTTP status. */
      status: z.int().optional(),
      ...billing,
      /** The context window, if the error names it. */
      contextWindow: z.int().positive().optional(),
      response: blobRef.optional(),
      /** Present when another attempt is allowed. */
      retryInMs: amount.optional(),
    }),
    describe: ({ error }) => error.message,
    texts: ({ error }, source) => [{ kind: 'record', source, text: error.message }],
  }),

  'assistant/message': defineEvent({
    data: z.object({
      request: seq,
      content: blocks,
      /** Why the reply ended: `stop`, `calls`, `length`, or the provider's own word. */
      stop: z.string(),
      ...billing,
      /** An imported request whose reply has grown since. This event bills the rest of it, and is no request of its own. */
      continues: seq.optional(),
      response: blobRef.optional(),
    }),
    describe: describeReply,
    texts: replyTexts,
  }),

  /** A reply in another program's history that this log did not see arrive. */
  'assistant/recalled': defineEvent({
    data: z.object({ content: blocks }),
    describe: describeReply,
    texts: replyTexts,
  }),
};

function describeReply({ content }: { content: Block[] }): string {
  return content
    .filter((block) => block.type !== 'reasoning')
    .map((block) => (block.type === 'call' ? `→ ${callTitle(block)}` : block.text))
    .join(' ');
}

function replyTexts({ content }: { content: Block[] }, source: Source): EventText[] {
  return content.map((block) => {
    if (block.type === 'call') return { kind: 'call', name: block.name, source, text: searchableCallText(block) };
    return { kind: block.type === 'text' ? 'message' : 'reasoning', source, text: block.text };
  });
}
