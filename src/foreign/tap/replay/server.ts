import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { messageOf } from '../../../events/errors.js';
import { listenOnLoopback } from '../../../platform/listen.js';
import { decompress } from '../decompress.js';
import { detectProtocol, MAX_BODY_MIB } from '../exchange.js';
import { isLocalRequest, type RunningProxy, SERVER_OPTIONS } from '../proxy.js';
import { BodyCopy } from '../relay.js';
import { NOT_FOR_A_MODEL, refusal, type TapPlayer } from './player.js';
import type { PlayedAnswer } from './recorded-answer.js';

/** Starts a server that answers from a recording. It connects to nothing. */
export async function startReplayServer(player: TapPlayer, port: number): Promise<RunningProxy> {
  const server = createServer(SERVER_OPTIONS, async (request, response) => {
    const { status, contentType, body } = await answer(player, request).catch((error) => refusal(messageOf(error)));
    response.writeHead(status, { 'content-type': contentType }).end(body);
  });
  await listenOnLoopback(server, port);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: async () => void server.close().closeAllConnections(),
  };
}

async function answer(player: TapPlayer, request: IncomingMessage): Promise<PlayedAnswer> {
  const { method, url = '', headers } = request;
  if (!isLocalRequest(request)) return refusal('it serves programs on this machine.', 403);
  // Codex takes this status as the sign to go on over HTTP.
  if (headers.upgrade?.toLowerCase() === 'websocket') return refusal('it takes no WebSocket.', 426);

  const protocol = method === 'POST' ? detectProtocol(url) : undefined;
  if (!protocol) return NOT_FOR_A_MODEL;

  const copy = new BodyCopy(request);
  await finished(request);
  if (copy.isTooLarge) return refusal(`a request of over ${MAX_BODY_MIB} MiB is never recorded.`, 413);
  return player.answer(protocol, decompress(copy.toBuffer(), headers).toString());
}
