import { firstValueFrom, Subject } from 'rxjs';
import type { TurnOutcome } from '../../core/turn/open-turn.js';
import type { Call } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import type { FileChange } from '../../events/vocabulary/files.js';
import type { Event, EventOf } from '../../events/vocabulary.js';
import { definePlugin } from '../../kernel/plugin.js';
import { type ModelEvent, models } from '../../seams/model.js';
import type { LiveSession } from '../../session/live-session.js';
import { openSession } from '../../session/open-session.js';
import type { SessionOptions } from '../../session/options.js';
import type { SessionServices } from '../../session/services.js';
import { recordedModel } from '../recorded-model.js';

const PROVIDER = 'replayed-calls';

/** The model waits while other agents' calls run, and that is no stall. */
const STALL_SECONDS = 86_400;

/** What a call has done. */
export interface CallEffects {
  result: EventOf<'tool/result'>;
  /** The changes to files since the call before, as far as they are this session's doing. */
  changes: FileChange[];
}

/**
 * Runs calls in a real session, so that each takes the real pipeline, rules and sandbox. The session has one long turn.
 * Its model opens no connection, and answers each request with the next call that it is handed.
 */
export class CallRunner {
  /** Emits, for each request, the function that answers it. */
  readonly #requests = new Subject<(call: Call) => void>();
  readonly #events: Event[] = [];
  #session: LiveSession | undefined;
  #turn: Promise<TurnOutcome> | undefined;
  #answer: ((call: Call) => void) | undefined;

  async open(services: SessionServices, options: SessionOptions): Promise<void> {
    const session = await openSession(services, {}, this.#withOwnModel(options));
    this.#session = session;
    await this.#untilAsked(() => {
      this.#turn = session.run('Make the recorded calls again.');
    });
  }

  async run(call: Call): Promise<CallEffects> {
    await this.#untilAsked(() => this.#answer?.(call));

    const events = this.#events.splice(0);
    // The results of the calls that code has made come before its own.
    const result = events.findLast((event) => event.type === 'tool/result');
    if (!result) throw new VerbatimError('plugin', `Today's loop did not run the call of ${call.name}.`);
    const changes = events.flatMap((event) => (isByCall(event) ? event.data.changes : []));
    return { result, changes };
  }

  async close(): Promise<void> {
    await this.#session?.close();
  }

  /** Takes an action, and waits for the request that follows it. */
  async #untilAsked(act: () => void): Promise<void> {
    const asked = firstValueFrom(this.#requests);
    act();
    const next = await Promise.race([asked, this.#turn]);
    if (typeof next !== 'function') {
      throw new VerbatimError('unavailable', `The tools could not be run: ${next?.error?.message ?? next?.status}`);
    }
    this.#answer = next;
  }

  #withOwnModel(options: SessionOptions): SessionOptions {
    const provider = {
      ...recordedModel({ name: PROVIDER, codec: { id: 'chat', version: 2 } }, {}, () => undefined),
      baseUrl: 'http://replay.invalid',
      decode: () => this.#replyWithNextCall(),
    };
    const plugin = definePlugin({ id: PROVIDER, setup: ({ add }) => add(models, provider) });
    return {
      ...options,
      plugins: [...(options.plugins ?? []), plugin],
      model: `${PROVIDER}/none`,
      stallTimeout: STALL_SECONDS,
      // The recorded model has been judged already, and may have repeated a call often.
      repairs: false,
      onlyPrompted: true,
      onEvent: (event) => this.#events.push(event),
    };
  }

  async *#replyWithNextCall(): AsyncGenerator<ModelEvent> {
    const call = await new Promise<Call>((answer) => this.#requests.next(answer));
    yield { type: 'reply', content: [call], stop: 'calls' };
  }
}

function isByCall(event: Event): event is EventOf<'files/changed'> {
  if (event.type !== 'files/changed' || event.data.cause.type !== 'agent') return false;
  return event.data.cause.authors.some(({ call }) => call !== undefined);
}
