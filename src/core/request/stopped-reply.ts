import type { Observer } from 'rxjs';
import { exceededReplyLimit } from '../../events/reply-limits.js';
import { isOpenStep } from '../../projections/session/requests.js';
import type { LogWriter } from '../log/log-writer.js';
import type { LiveDelta } from '../turn/step-context.js';

/**
 * Gathers the text of a reply as it streams, in case the turn is stopped. Half a call cannot run, and providers refuse
 * reasoning that lacks its signature, so neither is kept.
 */
export class StreamedReply implements Observer<LiveDelta> {
  readonly #log: LogWriter;
  readonly #request: number;
  readonly #listener: Observer<LiveDelta>;
  readonly #isStep: boolean;
  #text = '';

  constructor(log: LogWriter, request: number, listener: Observer<LiveDelta>) {
    this.#log = log;
    this.#request = request;
    this.#listener = listener;
    this.#isStep = isOpenStep(log.state.requests, request);
  }

  next(delta: LiveDelta): void {
    if (delta.type === 'text') this.#text += delta.text;
    this.#listener.next(delta);
  }

  error(error: unknown): void {
    this.#listener.error(error);
  }

  complete(): void {
    this.#listener.complete();
  }

  /** Puts the text so far into the history. The reply to a side request stays out, as a whole one would. */
  logAsStopped(): void {
    const text = this.#text;
    if (!this.#isStep || !text.trim() || exceededReplyLimit([{ type: 'text', text }])) return;
    this.#log.append({ type: 'assistant/stopped', source: 'model', data: { request: this.#request, text } });
  }
}
