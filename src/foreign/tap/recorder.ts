import { isUtf8 } from 'node:buffer';
import { setTimeout } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { type LogServices, LogWriter } from '../../core/log/log-writer.js';
import { collectRenames } from '../../core/log/mailbox.js';
import { messageOf } from '../../events/errors.js';
import { isJsonTooDeep, parseObject, TOO_DEEP } from '../../events/json.js';
import type { Tags } from '../../events/tags.js';
import type { Route } from '../../events/vocabulary.js';
import { VENDORS } from '../../providers/model/vendors.js';
import { LEASE_MS } from '../../seams/store.js';
import { type PriceSources, priceUsage } from '../billing.js';
import { Conversation } from './conversation.js';
import { decompress } from './decompress.js';
import { toEndpoint } from './endpoint.js';
import type { Exchange } from './exchange.js';
import { parseRequest, type TappedRequest } from './request.js';
import { decodeResponse } from './response.js';

export interface RecorderOptions extends PriceSources {
  upstream: URL;
  cwd: string;
  /** Keeps the bytes of every response, and not only those of a failed one. */
  keepResponses?: boolean;
  tags?: Tags;
  warn(text: string): void;
  onSession(id: string): void;
}

/** A response that the log does not have yet. */
interface PendingResponse {
  /** Whether all of it has come, so that it only remains to be read. */
  hasArrived: boolean;
  /** Resolves when it has been logged, or has failed to be. */
  settled: Promise<void>;
}

/** How many conversations are followed at once. Past that, the one that has been quiet longest is closed. */
const MAX_CONVERSATIONS = 200;

/**
 * A program can act on a reply just before its stream ends. So a request that fits no conversation waits a little for
 * the responses in flight, and longer if it shows that it goes on from a reply. The time counts from when the request
 * is handed in, so that the waits of many requests do not add up.
 */
const WAIT_MS = { afterReply: 500, otherwise: 10 };
const POLL_MS = 5;
const RENAME_POLL_MS = 1000;

/** Matches the names of credentials. Other keys, as for routing or idempotency, may be words that a body must keep. */
const CREDENTIAL = /^key$|(api|access|subscription|virtual)[-_]?key|token|secret|passw|auth|credential/i;
/** Matches a scheme before a credential, such as `Bearer `. */
const AUTH_SCHEME = /^\w+ +/;

/** The provider that a protocol's requests are logged under when the upstream is no known vendor. */
const DEFAULT_PROVIDERS = { chat: 'compatible', messages: 'anthropic', responses: 'openai' };

/** Returns the name of the vendor whose API is at a URL's host, if Verbatim knows one. */
export function findVendorByUrl({ host }: URL): string | undefined {
  const found = Object.entries(VENDORS).find(([, { baseUrl }]) => baseUrl && new URL(baseUrl).host === host);
  return found?.[0];
}

/** Sorts exchanges into sessions, and logs them. Nothing that goes wrong here reaches a client. */
export class Recorder {
  /** Every session so far, in order. */
  readonly sessions: string[] = [];
  readonly #services: LogServices;
  readonly #options: RecorderOptions;
  /** The conversation that was used last comes last. */
  readonly #conversations = new Set<Conversation>();
  readonly #pendingResponses = new Map<Conversation, PendingResponse>();
  readonly #unfinishedRecordings = new Set<Promise<void>>();
  /** Requests are matched and logged one at a time, in the order in which they arrived. */
  readonly #mutex = new Mutex();
  readonly #leaseTimer: NodeJS.Timeout;
  readonly #renameTimer: NodeJS.Timeout;
  /** Events get the time at which the proxy saw the request or the answer, and not the time of their recording. */
  #now = 0;

  constructor(services: LogServices, options: RecorderOptions) {
    this.#services = { ...services, ambient: { ...services.ambient, now: () => this.#now } };
    this.#options = options;
    this.#leaseTimer = setInterval(() => this.#renewLeases(), LEASE_MS / 6).unref();
    this.#renameTimer = setInterval(() => this.#collectRenames(), RENAME_POLL_MS).unref();
  }

  /** Records an exchange in the background. A failure to record it becomes a warning, so the promise never rejects. */
  record(exchange: Exchange): Promise<void> {
    const recording = this.#record(exchange)
      .catch((error) => this.#warnNotRecorded(error))
      .finally(() => this.#unfinishedRecordings.delete(recording));
    this.#unfinishedRecordings.add(recording);
    return recording;
  }

  async close(): Promise<void> {
    await Promise.all(this.#unfinishedRecordings);
    clearInterval(this.#leaseTimer);
    clearInterval(this.#renameTimer);
    this.#now = Date.now();
    await Promise.allSettled([...this.#conversations].map((conversation) => conversation.close()));
  }

  async #record(exchange: Exchange): Promise<void> {
    const { protocol, time, url, headers } = exchange;
    this.#rememberCredentials(exchange);
    const { body, request } = this.#readRequest(exchange);
    const deadline = Date.now() + (followsReply(request) ? WAIT_MS.afterReply : WAIT_MS.otherwise);
    const { upstream } = this.#options;
    const route = {
      provider: findVendorByUrl(upstream) ?? DEFAULT_PROVIDERS[protocol],
      model: request.model,
      baseUrl: upstream.href.replace(/\/$/, ''),
    };
    const codec = { id: `tapped-${protocol}`, version: 1 };
    const endpoint = toEndpoint(url.pathname, Object.fromEntries(url.searchParams), headers);

    let conversation: Conversation | undefined;
    try {
      // The promise is wrapped, because the mutex must not be held until the response comes.
      const { responseLogged, log } = await this.#mutex.runExclusive(async () => {
        conversation = await this.#chooseConversation(request, time, deadline);
        this.#now = time;
        conversation.logRequest(request, { route, codec, endpoint }, body);

        const responseLogged = this.#logResponse(conversation, exchange, route);
        this.#pendingResponses.set(conversation, pendingResponse(exchange, responseLogged));
        return { responseLogged, log: conversation.log };
      });
      await responseLogged;
      await log.commit();
    } catch (error) {
      // The conversation's next request starts a new session, with the history so far.
      if (conversation) await this.#forget(conversation);
      throw error;
    }
  }

  #rememberCredentials({ headers, url }: Exchange): void {
    for (const [name, value] of [...Object.entries(headers), ...url.searchParams]) {
      if (CREDENTIAL.test(name)) this.#services.secrets.add(String(value).replace(AUTH_SCHEME, ''));
    }
  }

  /** Returns a request's body as it will be stored, unpacked and masked, and what that body says. */
  #readRequest(exchange: Exchange): { body: string; request: TappedRequest } {
    const bytes = decompress(exchange.body, exchange.headers);
    const body = this.#services.secrets.mask(bytes.toString());
    const json = isUtf8(bytes) ? parseObject(body) : undefined;
    if (!json) throw new Error(`its body is ${isJsonTooDeep(body) ? TOO_DEEP : 'not a JSON object'}.`);
    return { body, request: parseRequest(exchange.protocol, json) };
  }

  async #logResponse(conversation: Conversation, exchange: Exchange, route: Route): Promise<void> {
    const answer = await exchange.answer;
    const response = await decodeResponse(exchange.protocol, answer);
    const bill = await priceUsage(this.#options, route, response.usage, answer.time);

    this.#now = answer.time;
    this.#pendingResponses.delete(conversation);
    conversation.logResponse(response, bill);
  }

  /** Returns the conversation that a request belongs to, which is a new one if the request fits none. */
  async #chooseConversation(request: TappedRequest, time: number, deadline: number): Promise<Conversation> {
    const chosen = (await this.#waitForMatch(request, deadline)) ?? (await this.#startConversation(request, time));
    this.#conversations.delete(chosen);
    this.#conversations.add(chosen);

    if (this.#conversations.size > MAX_CONVERSATIONS) {
      const quietest = [...this.#conversations].find((other) => other !== chosen && !other.isAwaitingResponse);
      if (quietest) await this.#forget(quietest);
    }
    return chosen;
  }

  /** Past the deadline, this waits only for the responses that have arrived. */
  async #waitForMatch(request: TappedRequest, deadline: number): Promise<Conversation | undefined> {
    for (;;) {
      const match = this.#findBestMatch(request);
      const isEarly = Date.now() < deadline;
      const awaited = [...this.#pendingResponses.values()].filter(({ hasArrived }) => hasArrived || isEarly);
      if (match || awaited.length === 0) return match;
      await Promise.race([...awaited.map(({ settled }) => settled), setTimeout(POLL_MS)]);
    }
  }

  /** Of two conversations that fit equally well, the one that was used last wins. */
  #findBestMatch(request: TappedRequest): Conversation | undefined {
    let best: Conversation | undefined;
    let bestScore = -Infinity;
    for (const conversation of this.#conversations) {
      const score = conversation.score(request);
      if (score === undefined || score < bestScore) continue;
      best = conversation;
      bestScore = score;
    }
    return best;
  }

  async #startConversation(request: TappedRequest, time: number): Promise<Conversation> {
    const parent = [...this.#conversations].findLast((other) => other.isParentOf(request))?.log.state;
    const id = this.#services.ambient.id();
    this.#now = time;
    const log = await LogWriter.create(this.#services, id, {
      parent: parent?.session ?? null,
      depth: parent ? parent.summary.depth + 1 : 0,
      foreign: { tool: 'tap', cwd: this.#options.cwd },
      tappedWith: this.sessions[0],
      tags: this.#options.tags,
    });

    const conversation = new Conversation(log, this.#options);
    this.sessions.push(id);
    this.#options.onSession(id);
    return conversation;
  }

  async #forget(conversation: Conversation): Promise<void> {
    this.#conversations.delete(conversation);
    this.#pendingResponses.delete(conversation);
    await conversation.close().catch(() => {});
  }

  #renewLeases(): void {
    for (const { log } of this.#conversations) {
      this.#services.store.renew(log.lease).catch((error) => log.break(error));
    }
  }

  #collectRenames(): void {
    // Whoever asked for a rename is told if it does not happen.
    for (const { log } of this.#conversations) collectRenames(this.#services.store, log).catch(() => {});
  }

  #warnNotRecorded(error: unknown): void {
    const warning = `A request was passed on, but not recorded: ${messageOf(error)}`;
    this.#options.warn(this.#services.secrets.mask(warning));
  }
}

function followsReply({ previousResponseId, history }: TappedRequest): boolean {
  return previousResponseId !== '' || history.some(({ message }) => message.role === 'assistant');
}

function pendingResponse({ answer }: Exchange, logged: Promise<void>): PendingResponse {
  const pending = { hasArrived: false, settled: logged.catch(() => {}) };
  void answer.then(() => {
    pending.hasArrived = true;
  });
  return pending;
}
