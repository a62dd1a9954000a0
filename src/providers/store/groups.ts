/** A larger group would keep other processes from the store for too long. */
const MAX_GROUP = 256;

/** Serves several inputs at once, and gives their outputs in the same order. It must change nothing if it fails. */
export type ServeGroup<Input, Output> = (inputs: Input[]) => Promise<Output[]>;

/** Serves one input. */
export type Serve<Input, Output> = (input: Input) => Promise<Output>;

/**
 * Serves a call at once if no other is being served. The calls that come meanwhile are then served as one group. Each
 * statement is a trip to another thread or to a server, and with many sessions those trips would take most of the time.
 */
export function inGroups<Input, Output>(serveGroup: ServeGroup<Input, Output>): Serve<Input, Output> {
  const coalescer = new Coalescer(serveGroup);
  return (input) => coalescer.call(input);
}

/** Serves each call by itself, however many come at once. */
export function oneByOne<Input, Output>(serveGroup: ServeGroup<Input, Output>): Serve<Input, Output> {
  return async (input) => (await serveGroup([input]))[0] as Output;
}

interface Call<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

class Coalescer<Input, Output> {
  readonly #serveGroup: ServeGroup<Input, Output>;
  readonly #waiting: Call<Input, Output>[] = [];
  #isServing = false;

  constructor(serveGroup: ServeGroup<Input, Output>) {
    this.#serveGroup = serveGroup;
  }

  call(input: Input): Promise<Output> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ input, resolve, reject });
      if (!this.#isServing) void this.#serveAll();
    });
  }

  async #serveAll(): Promise<void> {
    this.#isServing = true;
    while (this.#waiting.length > 0) await this.#serve(this.#waiting.splice(0, MAX_GROUP));
    this.#isServing = false;
  }

  async #serve(calls: Call<Input, Output>[]): Promise<void> {
    try {
      const outputs = await this.#serveGroup(calls.map(({ input }) => input));
      for (const [index, output] of outputs.entries()) calls[index]?.resolve(output);
    } catch (error) {
      if (calls.length === 1) return calls[0]?.reject(error);
      // One call's fault must not fail the others.
      await Promise.all(calls.map((call) => this.#serve([call])));
    }
  }
}
