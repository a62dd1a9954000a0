import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Conversation } from './conversation.js';

/** A reply for the scripted model to stream, in whichever protocol the request used. */
export interface ScriptedReply {
  reasoning?: string;
  text?: string;
  /** Arguments that are given as a string are sent as they are, even if they are not JSON. */
  calls?: { id?: string; name: string; arguments: object | string }[];
  /**
   * Why the reply ends, if not in the usual way: `length`, `calls`, or a word of the protocol's own. With `calls` and
   * no call, the model stops for a call that it never makes.
   */
  finish?: string;
  /** @internal Starts the text with the reasoning, between `<think>` tags that are split over chunks. Chat only. */
  reasoningInTags?: boolean;
  /** @internal Counts the reasoning in the total, but not in `completion_tokens`, as xAI does. Chat only. */
  reasoningOutsideCount?: boolean;
  /** @internal Writes the calls into the text in `<tool_call>` tags, as a server with no tool parser does. */
  callsAsText?: boolean;
  /** @internal Puts each argument that is not a string in quotes, as JSON. */
  argumentsInQuotes?: boolean;
  /** @internal Sends only this share of the stream's bytes. Then the response ends, or the connection is reset. */
  breaks?: { after: number; how: 'end' | 'reset' };
  /** How many tokens of the input to report as read from the cache. */
  cachedTokens?: number;
  /** How many tokens of the input to report as written to the cache. Not for Gemini. */
  cacheWriteTokens?: number;
  /** The charge to report, in US dollars: in Chat as OpenRouter does, and in Responses as xAI does. */
  usd?: number;
}

/** What a script answers with: a reply, or a function that writes the HTTP response itself. */
export type Move = ScriptedReply | ((response: ServerResponse) => unknown);

/** Decides the answer to each request. The index counts the requests that the model has received, from 0. */
export type Script = (request: Conversation, index: number) => Move | Promise<Move>;

/** How the scripted model behaves apart from its script. */
export interface ScriptOptions {
  /** The model refuses requests that have more tokens than this. It counts four characters as a token. */
  contextWindow?: number;
  /** Whether to report as cached the longest start that a request shares with any of the 8 requests before it. */
  cache?: boolean;
  /** @internal Answers any HTTP request that is not a request to a model. The default answer is 404. */
  otherwise?(request: IncomingMessage, response: ServerResponse): unknown;
}

/** A request as the scripted model received it. */
export interface Received {
  url: string;
  body: Buffer;
  headers: IncomingHttpHeaders;
  /** The parsed request, if the body was well formed. */
  request?: Conversation;
  /** What was wrong with the body, if it was not well formed. */
  rejection?: string;
  /** Why a well-formed request was not served: it was too long, or held a signature that is not valid there. */
  refusal?: string;
}
