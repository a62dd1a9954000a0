import type { LiveOutput } from '../../core/pipeline/live-output.js';
import type { Event } from '../../events/vocabulary.js';
import type { Outputs } from '../views/chat/live.js';

const MAX_CHARACTERS = 16_000;

/** The end of what each command that runs in this process has written. However much that is, it takes little memory. */
export class RunningOutputs {
  /** Each change makes a new object, so that a feed can tell a change without comparing texts. */
  readonly #bySession = new Map<string, Outputs>();

  read(session: string): Outputs | undefined {
    return this.#bySession.get(session);
  }

  add({ session, call, text }: LiveOutput): void {
    const outputs = this.#bySession.get(session) ?? {};
    const earlier = Object.hasOwn(outputs, call) ? outputs[call] : '';
    this.#bySession.set(session, { ...outputs, [call]: endOf(earlier + text) });
  }

  /** Forgets an output once the log has its result. */
  track(event: Event): void {
    if (event.type === 'tool/result') this.#forget(event.session, event.data.call);
    else if (event.type === 'shell/ended') this.#forget(event.session, event.data.id);
  }

  #forget(session: string, call: string): void {
    const others = Object.entries(this.#bySession.get(session) ?? {}).filter(([id]) => id !== call);
    if (others.length > 0) this.#bySession.set(session, Object.fromEntries(others));
    else this.#bySession.delete(session);
  }
}

/** The cut is at the start of a line if there is one, so that it goes through no escape. */
function endOf(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  const end = text.slice(-MAX_CHARACTERS);
  return end.slice(end.search(/[\r\n][^\r\n]/) + 1).toWellFormed();
}
