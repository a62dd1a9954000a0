import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../events/errors.js';
import type { Environment } from '../../platform/files/home.js';
import { listenOnLoopback } from '../../platform/listen.js';
import { HttpClient } from '../../providers/model/http.js';
import { detectProtocol, MAX_BODY_MIB, type ProxyMessage } from './exchange.js';
import { BodyCopy, endToEndHeaders, refuse, relayAnswer } from './relay.js';

const LOOPBACK = /^(\w+:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/i;
export const SERVER_OPTIONS = { noDelay: true, requestTimeout: 0, keepAliveTimeout: 600_000 };

interface ProxyOptions {
  upstream: URL;
  port: number;
  env: Environment;
  report(message: ProxyMessage): void;
}

/** A proxy that is listening. */
export interface RunningProxy {
  url: string;
  close(): Promise<void>;
}

/** Starts a server that passes every request on to one upstream as it arrives, and every answer back. */
export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const forwarder = new Forwarder(options);
  const inFlight = new Set<Promise<void>>();
  const server = createServer(SERVER_OPTIONS, (request, response) => {
    const done = forwarder.handle(request, response).finally(() => inFlight.delete(done));
    inFlight.add(done);
  });
  await listenOnLoopback(server, options.port);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(inFlight);
      await forwarder.close();
    },
  };
}

/** Forwards requests, and reports those that are for a model. */
class Forwarder {
  readonly #upstream: URL;
  readonly #report: ProxyOptions['report'];
  readonly #client: HttpClient;
  #lastId = 0;

  constructor({ upstream, env, report }: ProxyOptions) {
    this.#upstream = upstream;
    this.#report = report;
    this.#client = new HttpClient(env);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      if (!isLocalRequest(request)) {
        refuse(response, 403, `it serves programs on this machine, and leads only to ${this.#upstream.host}.`);
      } else if (request.headers.upgrade?.toLowerCase() === 'websocket') {
        // Codex takes this status as the sign to go on over HTTP.
        refuse(response, 426, 'it passes no WebSocket.');
      } else {
        await this.#forward(request, response);
      }
    } catch (error) {
      if (!response.headersSent) refuse(response, 502, messageOf(error));
    }
  }

  async close(): Promise<void> {
    await this.#client.close();
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path = '', headers } = request;
    const url = upstreamUrl(this.#upstream, path);
    const protocol = method === 'POST' ? detectProtocol(path) : undefined;

    const upstreamRequest = await this.#client.open(url, { method, headers: upstreamHeaders(request, url) });
    const answer = relayAnswer(upstreamRequest, response, { host: this.#upstream.host, keepBody: Boolean(protocol) });
    const copy = protocol && new BodyCopy(request);
    request.pipe(upstreamRequest);
    // A server that fails before it has read all of a request must not leave the rest unread.
    upstreamRequest.on('close', () => request.resume());
    if (!copy) return;

    await once(request, 'end');
    if (copy.isTooLarge) {
      this.#report({ type: 'warning', text: `A request of over ${MAX_BODY_MIB} MiB was passed on, but not recorded.` });
      return;
    }
    const id = ++this.#lastId;
    this.#report({ type: 'request', id, protocol, url: url.href, headers, body: copy.toBuffer(), time: Date.now() });
    this.#report({ type: 'answer', id, ...(await answer) });
  }
}

/** This keeps out web pages, and clients that take the tap for a proxy to any host. */
export function isLocalRequest({ url = '', headers }: IncomingMessage): boolean {
  return url.startsWith('/') && LOOPBACK.test(headers.host ?? '') && LOOPBACK.test(headers.origin ?? 'localhost');
}

/** A client may or may not repeat the upstream's own path, or its `/v1`. */
function upstreamUrl(upstream: URL, path: string): URL {
  const base = upstream.pathname.replace(/\/$/, '');
  if (path.startsWith(`${base}/`)) return new URL(upstream.origin + path);

  const belowBase = base.endsWith('/v1') ? path.replace(/^\/v1(?=\/)/, '') : path;
  return new URL(upstream.origin + base + belowBase);
}

function upstreamHeaders(request: IncomingMessage, url: URL): string[] {
  const headers = ['Host', url.host, ...endToEndHeaders(request)];
  if (request.headers['transfer-encoding']) headers.push('Transfer-Encoding', 'chunked');
  return headers;
}
