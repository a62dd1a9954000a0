import type { IncomingHttpHeaders } from 'node:http';

/** The model protocols that the tap records. */
export type Protocol = 'chat' | 'messages' | 'responses';

/** A larger body is passed on, but not recorded. */
export const MAX_BODY_MIB = 64;
export const MAX_BODY_BYTES = MAX_BODY_MIB * 2 ** 20;

/** Matches a path that ends in `/chat/completions`, `/messages` or `/responses`, and captures the protocol's name. */
const MODEL_ENDPOINT = /^[^?]*\/(chat(?=\/completions)|messages|responses)(?:\/completions)?\/?(?:\?|$)/;
/** OpenAI's Assistants API stores a message at such a path, and asks no model. */
const THREAD_MESSAGES = /\/threads\/[^/]+\/messages/;

/** Returns the protocol that a request's path belongs to, or undefined if the path is not that of a model. */
export function detectProtocol(path: string): Protocol | undefined {
  if (THREAD_MESSAGES.test(path)) return undefined;
  return path.match(MODEL_ENDPOINT)?.[1] as Protocol | undefined;
}

/** A request that has passed the tap, and its answer to come. */
export interface Exchange {
  protocol: Protocol;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Buffer;
  time: number;
  answer: Promise<Answer>;
}

/** What the server sent back, as far as it got. */
export interface Answer {
  status?: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** When the answer ended. */
  time: number;
  /** Why the answer is incomplete, if it is. */
  interruption?: { code: string; message: string };
}

/** What the proxy's thread tells the main thread. An answer comes after the request with the same id. */
export type ProxyMessage =
  | { type: 'listening'; url: string }
  | { type: 'failed'; message: string }
  | { type: 'warning'; text: string }
  | ({ type: 'request'; id: number; url: string } & Omit<Exchange, 'url' | 'answer'>)
  | ({ type: 'answer'; id: number } & Answer);
