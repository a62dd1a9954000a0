import { type Call, callsOf, textOf } from '../../events/content.js';
import { callText } from '../../events/texts.js';
import { SHELL_ORIGIN } from '../../events/vocabulary/shell.js';
import { callFromEvent, type Event, type EventOf } from '../../events/vocabulary.js';
import type { OutcomeEvent } from '../session/requests.js';
import type { State } from '../session/state.js';
import type { TurnState } from '../session/turn.js';

/** One step back from a text towards its first cause. */
export interface Link {
  kind: 'call' | 'request' | 'prompt' | 'file' | 'section' | 'tool' | 'summary' | 'agent' | 'origin';
  seq: number;
  /** For an `agent`, the session in which `seq` lies. */
  text: string;
}

/** Folds a log so that it can say what led to the latest event: this call, in this request, after this prompt. */
export class CauseReader {
  /** The number and the `seq` of the last step's request. */
  lastStep = { n: 0, seq: 0 };

  #prompt: Link[] = [];
  /** The items that are no prompts: what a slash command stood for, and the output of the user's shell commands. */
  readonly #itemsWithOrigin = new Set<number>();
  /** The chain of each call that code or the loop has made since the last request, by the call's id. */
  readonly #madeCallChains = new Map<string, Link[]>();

  visit(event: Event, state: State): void {
    switch (event.type) {
      case 'inbox/added':
        if (event.data.origin !== undefined) this.#itemsWithOrigin.add(event.seq);
        break;
      case 'inbox/claimed':
        this.#notePrompt(event.data.item, state);
        break;
      case 'request/sent':
        this.#madeCallChains.clear();
        if (event.data.purpose === 'step') this.lastStep = { n: event.data.n, seq: event.seq };
        break;
      case 'call/made': {
        const call: Link = { kind: 'call', seq: event.seq, text: callText(callFromEvent(event)) };
        this.#madeCallChains.set(event.data.id, [call, ...this.chain(event, state)]);
        break;
      }
    }
  }

  /** What led to the event that was visited last, nearest cause first. */
  chain(event: Event, { turn }: State): Link[] {
    switch (event.type) {
      case 'tool/result':
        return this.#resultChain(event.data.call, turn);
      case 'call/made':
        return this.#callerChain(event, turn);
      case 'assistant/message':
      case 'assistant/stopped':
      case 'request/failed':
        return this.#outcomeChain(event);
      case 'external/activity':
      case 'external/ended':
        return this.#prompt;
      case 'inbox/added':
        return this.#inputChain(event);
      case 'context/added': {
        const isFile = event.data.key.startsWith('/');
        return isFile ? [{ kind: 'file', seq: event.seq, text: event.data.key }] : [];
      }
      case 'history/compacted':
        return [{ kind: 'summary', seq: event.seq, text: `events ${event.data.from} to ${event.data.to}` }];
      default:
        return [];
    }
  }

  /** After a command, the prompt is still the line that the user typed. */
  #notePrompt(item: number, { history }: State): void {
    const entry = history.entries.at(-1);
    if (entry?.tag.seq !== item || this.#itemsWithOrigin.has(item)) return;
    this.#prompt = [{ kind: 'prompt', seq: item, text: textOf(entry.content) }];
  }

  #inputChain({ seq, data: { from, origin } }: EventOf<'inbox/added'>): Link[] {
    if (from) return [{ kind: 'agent', seq: from.seq, text: from.session }];
    if (origin === undefined) return [];
    if (origin === SHELL_ORIGIN) return [{ kind: 'origin', seq, text: origin }];
    return [{ kind: origin.startsWith('/') ? 'file' : 'origin', seq, text: origin }, ...this.#prompt];
  }

  #resultChain(callId: string, turn: TurnState | undefined): Link[] {
    if (turn?.madeCalls.some(({ id }) => id === callId)) return this.#madeCallChains.get(callId) ?? [];
    if (!turn?.reply) return [];

    const call = callsOf(turn.reply.data.content).find(({ id }) => id === callId);
    return call ? this.#modelCallChain(call, turn.reply) : [];
  }

  /** A call by code leads back to the call that ran the code, and a call by the loop to the prompt. */
  #callerChain({ data }: EventOf<'call/made'>, turn: TurnState | undefined): Link[] {
    const parent = data.parent ? turn?.calls.get(data.parent)?.call : undefined;
    if (!parent || !turn?.reply) return this.#prompt;
    return this.#madeCallChains.get(parent.id) ?? this.#modelCallChain(parent, turn.reply);
  }

  #modelCallChain(call: Call, reply: EventOf<'assistant/message'>): Link[] {
    return [{ kind: 'call', seq: reply.seq, text: callText(call) }, ...this.#outcomeChain(reply)];
  }

  #outcomeChain({ seq, data }: OutcomeEvent | EventOf<'assistant/stopped'>): Link[] {
    const request: Link = { kind: 'request', seq, text: String(data.request) };
    // A side request, such as one for a summary, answers no prompt.
    return data.request === this.lastStep.n ? [request, ...this.#prompt] : [request];
  }
}
