import { decompress } from '../decompress.js';
import { NOT_FOR_A_MODEL, type TapPlayer } from '../replay/player.js';
import type { PlayedAnswer } from '../replay/recorded-answer.js';
import { type Fetch, readModelRequest } from './model-request.js';

/** Makes a `fetch` that answers from a recording, and connects to nothing. */
export function replayingFetch(player: () => Promise<TapPlayer>): Fetch {
  return async (input, init) => {
    const modelRequest = await readModelRequest(input, init);
    if (!modelRequest) return toResponse(NOT_FOR_A_MODEL);

    const { protocol, request, body } = modelRequest;
    request.signal.throwIfAborted();
    const text = decompress(body, Object.fromEntries(request.headers)).toString();
    return toResponse(await (await player()).answer(protocol, text));
  };
}

function toResponse({ status, contentType, body }: PlayedAnswer): Response {
  return new Response(Buffer.from(body), { status, headers: { 'content-type': contentType } });
}
