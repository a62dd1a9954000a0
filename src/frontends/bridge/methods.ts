import { VerbatimError } from '../../events/errors.js';
import type { Runtime } from '../../runtime/interface.js';
import type { SessionOptions } from '../../session/options.js';
import type { Session } from '../../session/session.js';

const OF_SESSION = 'session.';

/** The methods whose options take a signal. */
const CANCELLABLE = ['run', 'resume', 'compact', 'open', 'eval', 'session.run', 'session.compact', 'session.shell'];

/** Calls the methods of a runtime by name, and as `session.<name>` those of the session that `open` has opened. */
export class Methods {
  readonly #runtime: Runtime;
  readonly #signal: AbortSignal;
  #session: Session | undefined;

  constructor(runtime: Runtime, signal: AbortSignal) {
    this.#runtime = runtime;
    this.#signal = signal;
  }

  /** The library checks the arguments, as it does those of a program in JavaScript. */
  async call(method: string, args: unknown[], given?: object): Promise<unknown> {
    const options = CANCELLABLE.includes(method) ? { ...given, signal: this.#signal } : given;
    if (method === 'open') return this.#open(options);

    const isOfSession = method.startsWith(OF_SESSION);
    const target = isOfSession ? this.#session : this.#runtime;
    const found: unknown = target && Reflect.get(target, method.replace(OF_SESSION, ''));
    if (typeof found !== 'function') {
      throw new VerbatimError('usage', `This Verbatim has no method ${method}. Install the SDK of the same release.`);
    }
    return found.call(target, ...args, options);
  }

  async #open(options?: SessionOptions): Promise<string> {
    this.#session = await this.#runtime.open(options);
    return this.#session.id;
  }
}
