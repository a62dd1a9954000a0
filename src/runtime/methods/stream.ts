import type { Prompting } from '../../core/log/input.js';
import type { TurnOutcome, TurnResult } from '../../core/turn/open-turn.js';
import type { LiveDelta } from '../../core/turn/step-context.js';
import type { Event } from '../../events/vocabulary.js';
import type { SessionOptions } from '../../session/options.js';

/** A piece of a reply, whose `type` is `text`, `reasoning` or `call`, or else an event of the session. */
export type StreamPart = LiveDelta | Event;

/** A turn as it happens. Leaving a loop over it cancels the turn. */
export interface TurnStream<Result = TurnResult> extends AsyncIterable<StreamPart> {
  /** What `run` would have given. It also comes if nobody reads the parts. */
  readonly result: Promise<Result>;
}

type TurnOptions = SessionOptions & Prompting;

/** Starts a turn at once, and keeps its parts until they are read. */
export function streamTurn(
  run: (options: TurnOptions) => Promise<TurnOutcome>,
  options: TurnOptions,
): TurnStream<TurnOutcome> {
  const leaving = new AbortController();
  const parts = new PartQueue(async () => {
    leaving.abort();
    await Promise.allSettled([result]);
  });

  const result = run({
    ...options,
    signal: options.signal ? AbortSignal.any([options.signal, leaving.signal]) : leaving.signal,
    onDelta(delta) {
      parts.add(delta);
      options.onDelta?.(delta);
    },
    onEvent(event) {
      parts.add(event);
      options.onEvent?.(event);
    },
  });
  result.then(
    () => parts.end(),
    (error) => parts.fail(error),
  );
  return { result, [Symbol.asyncIterator]: () => parts.stream.values() };
}

/** The writing end of a stream. It drops what comes after the reader has left. */
class PartQueue {
  readonly stream: ReadableStream<StreamPart>;
  #controller: ReadableStreamDefaultController<StreamPart> | undefined;

  /** The reader's loop waits for `onLeave` before it ends. */
  constructor(onLeave: () => Promise<void>) {
    this.stream = new ReadableStream({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => {
        this.#controller = undefined;
        return onLeave();
      },
    });
  }

  add(part: StreamPart): void {
    this.#controller?.enqueue(part);
  }

  end(): void {
    this.#controller?.close();
  }

  fail(error: unknown): void {
    this.#controller?.error(error);
  }
}
