// The wire between the Python SDK and the command: one JSON message a line, with calls in both directions.
import * as z from 'zod';
import { toProblem } from '../../events/errors.js';

const call = z.object({
  id: z.int(),
  method: z.string(),
  args: z.array(z.unknown()),
  options: z.record(z.string(), z.unknown()).optional(),
});
const reply = z.object({ replyTo: z.int(), result: z.unknown().optional(), failure: z.string().optional() });
const message = z.union([call, reply]);

/** A method that the program calls. `options` is its last argument, if it takes any. */
export type Call = z.infer<typeof call>;
type Reply = z.infer<typeof reply>;

/** The program at the other end. */
export class Peer {
  readonly #send: (message: object) => void;
  readonly #stopped: AbortSignal;
  readonly #awaited = new Map<number, (reply: Reply) => void>();
  readonly #running = new Set<Promise<void>>();
  #lastId = 0;

  /** Once `stopped` aborts, no reply of the program's is waited for. */
  constructor(send: (message: object) => void, stopped: AbortSignal) {
    this.#send = send;
    this.#stopped = stopped;
  }

  /** Takes one line from the program. Calls run side by side. */
  receive(line: string, perform: (call: Call) => Promise<unknown>): void {
    const received = message.parse(JSON.parse(line));
    if ('replyTo' in received) {
      this.#awaited.get(received.replyTo)?.(received);
      return;
    }

    const running = perform(received)
      .then((result) => this.#send({ replyTo: received.id, result: result ?? null }))
      .catch((error) => this.#send({ replyTo: received.id, failure: toProblem(error) }))
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  /** Waits until each of the program's calls has its reply. */
  async finishCalls(): Promise<void> {
    await Promise.all(this.#running);
  }

  /** Gives a value to one of the program's listeners. */
  tell(listener: string, value: unknown): void {
    this.#send({ listener, value });
  }

  /** Calls one of the program's functions. After an abort, the function's result is dropped. */
  ask(name: string, value: unknown, signal?: AbortSignal): Promise<unknown> {
    const unwanted = AbortSignal.any(signal ? [signal, this.#stopped] : [this.#stopped]);
    this.#lastId += 1;
    const id = this.#lastId;

    return new Promise((resolve, reject) => {
      unwanted.throwIfAborted();
      const giveUp = () => reject(unwanted.reason);
      unwanted.addEventListener('abort', giveUp);
      this.#awaited.set(id, ({ result, failure }) => {
        unwanted.removeEventListener('abort', giveUp);
        if (failure === undefined) resolve(result ?? undefined);
        else reject(new Error(failure));
      });
      this.#send({ id, function: name, value });
    }).finally(() => this.#awaited.delete(id));
  }
}
