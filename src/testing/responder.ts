import { createHash } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { messageOf, systemCode } from '../events/errors.js';
import { parseObject, wellFormedJson } from '../events/json.js';
import { type Conversation, checkConversation } from './conversation.js';
import { withMalformedCalls } from './malformed-calls.js';
import {
  type CallOrigin,
  type ParsedRequest,
  Refusal,
  type Reply,
  type ServerProtocol,
  type StreamEvent,
} from './protocols/protocol.js';
import type { Received, Script, ScriptedReply, ScriptOptions } from './script.js';
import { countSharedTokens, countTextTokens, countTokens } from './tokens.js';

/** How many earlier requests the scripted cache holds. */
const CACHED_REQUESTS = 8;

/** The part of the scripted model that checks each request, asks the script, and streams the answer. */
export class Responder {
  readonly received: Received[] = [];
  readonly #script: Script;
  readonly #options: ScriptOptions;
  /** The reply that each call id came from. An id that has been used twice maps to undefined. */
  readonly #callOrigins = new Map<string, CallOrigin | undefined>();

  constructor(script: Script, options: ScriptOptions) {
    this.#script = script;
    this.#options = options;
  }

  /** Records a request and answers it. A request that breaks a rule is answered with status 400. */
  async respond(protocol: ServerProtocol, record: Received, response: ServerResponse): Promise<void> {
    const index = this.received.length;
    this.received.push(record);
    try {
      await this.#serve(protocol, record, index, response);
    } catch (error) {
      const message = messageOf(error);
      if (error instanceof Refusal) record.refusal = message;
      else record.rejection = message;

      const code = error instanceof Refusal ? error.code : systemCode(error);
      if (!response.headersSent) response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify(protocol.errorBody(message, code)));
    }
  }

  async #serve(protocol: ServerProtocol, record: Received, index: number, response: ServerResponse): Promise<void> {
    const { request, stream } = this.#parse(protocol, record);
    checkConversation(request);
    record.request = request;

    const { contextWindow = Infinity } = this.#options;
    const input = countTokens([request.tools, request.messages]);
    if (input > contextWindow) {
      throw new Refusal(protocol.overflowMessage(input, contextWindow), 'context_length_exceeded');
    }

    const move = await this.#script(request, index);
    if (typeof move === 'function') {
      await move(response);
      return;
    }

    const reply = withMalformedCalls(move);
    const calls = completeCalls(reply, index);
    this.#rememberCalls(calls, { model: request.model, reasoning: reply.reasoning?.toWellFormed() });
    const usage = {
      input,
      cached: reply.cachedTokens ?? this.#cachedTokens(request, index),
      output: countTokens([reply.reasoning, reply.text, calls]),
      reasoning: countTextTokens(reply.reasoning ?? ''),
    };

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const frames = Array.from(stream({ ...reply, calls, usage }), formatEvent);
    if (reply.breaks) return sendPart(response, Buffer.from(frames.join('')), reply.breaks);
    for (const frame of frames) response.write(frame);
    response.end();
  }

  #parse(protocol: ServerProtocol, { url, body, headers }: Received): ParsedRequest {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(body);
    if (wellFormedJson(text) !== text) throw new Error('schema: a string holds a lone surrogate');

    const key = headers.authorization ?? headers['x-api-key'] ?? headers['x-goog-api-key'];
    return protocol.parse(parseObject(text, Infinity), {
      url,
      sign: (...values) => signature(key, values),
      findCallOrigin: (id) => this.#callOrigins.get(id),
    });
  }

  #rememberCalls(calls: Reply['calls'], origin: CallOrigin): void {
    for (const { id } of calls) {
      const isAmbiguous = this.#callOrigins.has(id);
      this.#callOrigins.set(id, isAmbiguous ? undefined : origin);
    }
  }

  #cachedTokens(request: Conversation, index: number): number {
    if (!this.#options.cache) return 0;
    const recent = this.received.slice(Math.max(0, index - CACHED_REQUESTS), index);
    return Math.max(0, ...recent.map((earlier) => countSharedTokens(earlier.request, request)));
  }
}

/** Gives each of a scripted reply's calls an id, and its arguments as text. */
function completeCalls({ calls }: ScriptedReply, requestIndex: number): Reply['calls'] {
  return (calls ?? []).map((call, callIndex) => ({
    id: call.id ?? `call_${requestIndex}_${callIndex}`,
    name: call.name,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
  }));
}

function sendPart(response: ServerResponse, bytes: Buffer, { after, how }: NonNullable<ScriptedReply['breaks']>): void {
  const part = bytes.subarray(0, Math.floor(bytes.length * after));
  response.write(part, () => (how === 'reset' ? response.destroy() : response.end()));
}

function signature(key: unknown, values: unknown[]): string {
  const signed = JSON.stringify([key, values]);
  return createHash('sha1').update(signed).digest('base64');
}

function formatEvent(event: StreamEvent): string {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  const nameLine = 'type' in event ? `event: ${event.type}\n` : '';
  return `${nameLine}data: ${JSON.stringify(event)}\n\n`;
}
