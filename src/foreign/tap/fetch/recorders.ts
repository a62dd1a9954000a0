import type { LogServices } from '../../../core/log/log-writer.js';
import type { Exchange } from '../exchange.js';
import { Recorder, type RecorderOptions } from '../recorder.js';

type SharedOptions = Omit<RecorderOptions, 'upstream'>;

/** The recorders behind one `fetch`, which has one for each server that it is used for. */
export class Recorders {
  readonly #services: LogServices;
  readonly #options: SharedOptions;
  readonly #byUpstream = new Map<string, Recorder>();
  #closing: Promise<unknown> | undefined;

  constructor(services: LogServices, options: SharedOptions) {
    this.#services = services;
    this.#options = options;
  }

  async record(upstream: URL, exchange: Exchange): Promise<void> {
    if (this.#closing) return this.#options.warn('A request was passed on, but not recorded: the tap is closed.');

    const recorder =
      this.#byUpstream.get(upstream.href) ?? new Recorder(this.#services, { ...this.#options, upstream });
    this.#byUpstream.set(upstream.href, recorder);
    await recorder.record(exchange);
  }

  /** Waits for the answers that are on their way, and closes the sessions. */
  async close(): Promise<void> {
    this.#closing ??= Promise.all([...this.#byUpstream.values()].map((recorder) => recorder.close()));
    await this.#closing;
  }
}
