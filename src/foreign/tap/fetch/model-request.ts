import { detectProtocol, type Protocol } from '../exchange.js';

export type Fetch = typeof globalThis.fetch;

/** A call of `fetch` that is for a model. */
export interface ModelRequest {
  protocol: Protocol;
  request: Request;
  body: Buffer<ArrayBuffer>;
}

/** Reads the arguments of `fetch`. Those of a request that is not for a model are left as they are. */
export async function readModelRequest(...[input, init]: Parameters<Fetch>): Promise<ModelRequest | undefined> {
  const given = input instanceof Request ? input : { url: String(input), method: 'GET' };
  const isPost = (init?.method ?? given.method).toUpperCase() === 'POST';
  const protocol = isPost ? detectProtocol(given.url) : undefined;
  if (!protocol) return undefined;

  const request = new Request(input, init);
  return { protocol, request, body: Buffer.from(await request.arrayBuffer()) };
}
