import { messageOf } from '../../../events/errors.js';
import { type Answer, MAX_BODY_BYTES } from '../exchange.js';
import { TOO_LARGE } from '../relay.js';

type Controller = ReadableStreamDefaultController<Uint8Array>;
type OnEnd = (answer: Answer) => Promise<void>;

const CANCELLED = { code: 'cancelled', message: 'The program closed the connection.' };

/** Says why a request got no whole answer. */
export function interruptionBy(error: unknown, { signal }: Request, code: string): Answer['interruption'] {
  return signal.aborted ? CANCELLED : { code, message: messageOf(error) };
}

/**
 * Gives a response that streams the same bytes as they arrive, whether or not anyone reads them. Its body ends only
 * when `onEnd` is through, so a program that has read a reply finds it in the log.
 */
export function copyResponse(response: Response, request: Request, onEnd: OnEnd): Response {
  const body = new ReadableStream(new CopyingSource(response, request, onEnd));
  if (!response.body) return response;
  return Object.defineProperty(new Response(body, response), 'url', { value: response.url });
}

class CopyingSource {
  readonly #response: Response;
  /** The signal of a request that has been garbage collected no longer follows the caller's, so the request is kept. */
  readonly #request: Request;
  readonly #onEnd: OnEnd;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #chunks: Uint8Array[] = [];
  #size = 0;
  #isCancelled = false;

  constructor(response: Response, request: Request, onEnd: OnEnd) {
    this.#response = response;
    this.#request = request;
    this.#onEnd = onEnd;
    this.#reader = (response.body ?? new Blob([]).stream()).getReader();
  }

  async start(controller: Controller): Promise<void> {
    try {
      await this.#pump(controller);
      await this.#end(this.#isCancelled && this.#response.ok ? CANCELLED : undefined);
      if (!this.#isCancelled) controller.close();
    } catch (error) {
      await this.#end(interruptionBy(error, this.#request, 'transport'));
      controller.error(error);
    }
  }

  async cancel(reason: unknown): Promise<void> {
    this.#isCancelled = true;
    // An SDK drops an error unread when it tries again, but the log still wants the server's words.
    if (this.#response.ok) await this.#reader.cancel(reason);
  }

  async #pump(controller: Controller): Promise<void> {
    while (true) {
      const { done, value } = await this.#reader.read();
      if (done) return;

      this.#size += value.length;
      if (this.#size <= MAX_BODY_BYTES) this.#chunks.push(value.slice());
      if (!this.#isCancelled) controller.enqueue(value);
    }
  }

  #end(interruption: Answer['interruption']): Promise<void> {
    // `fetch` has already undone the encoding.
    const { 'content-encoding': _encoding, ...headers } = Object.fromEntries(this.#response.headers);
    return this.#onEnd({
      status: this.#response.status,
      headers,
      bytes: Buffer.concat(this.#chunks),
      time: Date.now(),
      interruption: this.#size > MAX_BODY_BYTES ? TOO_LARGE : interruption,
    });
  }
}
