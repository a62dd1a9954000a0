/** A larger group would keep other processes from the store for too long. */
const MAX_GROUP = 256;

/** Serves several inputs at once. It gives an outcome for each, or nothing for one that has to be served alone. */
export type ServeTogether<Input, Output> = (inputs: Input[]) => Promise<({ output: Output } | undefined)[]>;

interface Waiting<Input, Output> {
  input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/**
 * Serves a call at once if no other is being served. The calls that come meanwhile are then served together.
 * `together` must change nothing if it fails. Each call is then served alone, and so gets an error of its own.
 */
export class Coalescer<Input, Output> {
  readonly #alone: (input: Input) => Promise<Output>;
  readonly #together: ServeTogether<Input, Output>;
  readonly #waiting: Waiting<Input, Output>[] = [];
  #isServing = false;

  constructor(alone: (input: Input) => Promise<Output>, together: ServeTogether<Input, Output>) {
    this.#alone = alone;
    this.#together = together;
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

  async #serve(group: Waiting<Input, Output>[]): Promise<void> {
    const inputs = group.map(({ input }) => input);
    const outcomes = group.length > 1 ? await this.#together(inputs).catch(() => []) : [];

    const answers = group.map(({ input, resolve, reject }, index) => {
      const outcome = outcomes[index];
      return outcome ? resolve(outcome.output) : this.#alone(input).then(resolve, reject);
    });
    await Promise.all(answers);
  }
}
