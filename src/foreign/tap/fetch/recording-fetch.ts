import type { Answer, Exchange } from '../exchange.js';
import { copyResponse, interruptionBy } from './copy-response.js';
import { type Fetch, type ModelRequest, readModelRequest } from './model-request.js';

/** Matches the end of a model's URL, which an SDK adds to its base URL. */
const ENDPOINT = /\/(chat\/completions|v1\/messages|messages|responses)\/?$/;

/** Logs an exchange with the server at this base URL. It never rejects. */
type RecordExchange = (upstream: URL, exchange: Exchange) => Promise<void>;

/** Wraps `send`, so that each request to a model is recorded. */
export function recordingFetch(send: Fetch, record: RecordExchange): Fetch {
  return async (input, init) => {
    const modelRequest = await readModelRequest(input, init);
    if (!modelRequest) return send(input, init);

    const { request, body } = modelRequest;
    const { url, method, headers, signal } = request;
    const finish = startRecording(modelRequest, record);
    try {
      return copyResponse(await send(url, { ...init, method, headers, signal, body }), request, finish);
    } catch (error) {
      const interruption = interruptionBy(error, request, 'unreachable');
      await finish({ headers: {}, bytes: Buffer.alloc(0), time: Date.now(), interruption });
      throw error;
    }
  };
}

/** Hands a request to the recorder. The function that it returns takes the answer, and waits until that is logged. */
function startRecording({ protocol, request, body }: ModelRequest, record: RecordExchange) {
  const url = new URL(request.url);
  const upstream = new URL(url.origin + url.pathname.replace(ENDPOINT, ''));

  let giveAnswer: (answer: Answer) => void;
  const answer = new Promise<Answer>((resolve) => {
    giveAnswer = resolve;
  });
  const headers = Object.fromEntries(request.headers);
  const recorded = record(upstream, { protocol, url, headers, body, time: Date.now(), answer });

  return (given: Answer): Promise<void> => {
    giveAnswer(given);
    return recorded;
  };
}
