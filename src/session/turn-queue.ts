import { type Observable, Subject } from 'rxjs';
import type { TurnKind } from '../actors/agent.js';
import type { LogWriter } from '../core/log/log-writer.js';
import type { OpenTurn, TurnOutcome, TurnResult, WaitingResult } from '../core/turn/open-turn.js';
import { toProblem, VerbatimError } from '../events/errors.js';
import { ownText } from '../events/image-notes.js';
import { NO_USAGE } from '../events/usage.js';
import { pendingItems, wantsTurn } from '../projections/session/inbox.js';
import { waitingApprovals } from '../projections/session/waiting.js';

export interface DueTurn {
  kind: TurnKind;
  /** The inbox items that the turn answers, by `seq`. */
  answers: number[];
}

/** Knows which turn of a session is running, which is due next, and which caller waits for each result. */
export class TurnQueue {
  readonly #log: LogWriter;
  /** Take only the turns that a caller waits for, and leave other follow-ups to the next owner. */
  readonly #onlyPrompted: boolean;
  /** By the `seq` of the prompt, oldest first. */
  readonly #callers = new Map<number, (result: TurnOutcome) => void>();
  readonly #ended = new Subject<void>();
  #running: OpenTurn | undefined;
  #lastResult: TurnOutcome | undefined;

  constructor(log: LogWriter, onlyPrompted: boolean) {
    this.#log = log;
    this.#onlyPrompted = onlyPrompted;
  }

  get running(): OpenTurn | undefined {
    return this.#running;
  }

  /** Before any turn has ended, this is an empty success. */
  get lastResult(): TurnOutcome {
    return this.#lastResult ?? this.emptyResult('completed');
  }

  /** Emits when a turn has ended, or has come to a standstill. */
  get ended(): Observable<void> {
    return this.#ended;
  }

  /** A turn serves one caller, and also takes the follow-ups before that caller's prompt which nobody waits for. */
  next(): DueTurn | undefined {
    if (this.#log.broken.aborted) return undefined;
    const { inbox, turn } = this.#log.state;
    if (turn && !this.#running) return { kind: 'resumption', answers: [] };

    const prompt: number | undefined = this.#callers.keys().next().value;
    const followups = () => pendingItems(inbox, 'followup').map(({ seq }) => seq);
    if (prompt === undefined) {
      return !this.#onlyPrompted && wantsTurn(inbox) ? { kind: 'turn', answers: followups() } : undefined;
    }
    if (inbox.pending.get(prompt)?.data.kind === 'compact') return { kind: 'compaction', answers: [prompt] };
    return { kind: 'turn', answers: followups().filter((seq) => seq <= prompt) };
  }

  markRunning(turn: OpenTurn): void {
    this.#running = turn;
  }

  /** Gives the result to the turn's callers. */
  markEnded(turn: OpenTurn, result: TurnResult): void {
    this.#running = undefined;
    this.#lastResult = result;
    for (const prompt of turn.answers) this.#answer(prompt, result);
    if (this.#log.broken.aborted) this.withdrawAll();
    this.#ended.next();
  }

  /** Tells every caller that the running turn waits for approvals. Their prompts stay in the inbox, for later turns. */
  markWaiting(): void {
    const { state } = this.#log;
    const { answer: text = '', usage = NO_USAGE } = state.turn ?? {};
    const { session } = this.#log.lease;
    const approvals = waitingApprovals(state);
    const result: WaitingResult = { session, status: 'waiting', text, usage: { ...usage }, approvals };
    this.#lastResult = result;

    for (const prompt of this.#callers.keys()) {
      // No turn would take a request to compact that nobody waits for.
      if (state.inbox.pending.get(prompt)?.data.kind === 'compact') this.withdraw(prompt, result);
      else this.#answer(prompt, result);
    }
    this.#ended.next();
  }

  /** Waits for the turn that answers the prompt with this `seq`. */
  resultFor(prompt: number): Promise<TurnOutcome> {
    return new Promise((resolve) => this.#callers.set(prompt, resolve));
  }

  /** Takes back a prompt that no turn has reached. */
  withdraw(prompt: number, result: TurnOutcome = this.emptyResult('cancelled')): void {
    if (!this.#callers.has(prompt)) return;
    try {
      this.#log.append({ type: 'inbox/dropped', source: 'user', data: { item: prompt } });
      this.#answer(prompt, result);
    } catch (error) {
      this.#answer(prompt, { ...this.emptyResult('failed'), error: toProblem(error) });
    }
  }

  /** Takes back any message of the user's that still waits, and gives its text. */
  takeBack(seq: number): string {
    const item = this.#log.state.inbox.pending.get(seq);
    if (item?.source !== 'user' || this.#running?.dependsOn(seq)) {
      throw new VerbatimError('not_found', 'That message is no longer waiting. The model may have it already.');
    }
    this.#log.append({ type: 'inbox/dropped', source: 'user', data: { item: seq } });
    this.#answer(seq, this.emptyResult('cancelled'));
    return ownText(item.data.content);
  }

  /** Takes back every prompt that a caller waits for, apart from those that are `underWay`. */
  withdrawAll(underWay: number[] = []): void {
    for (const prompt of this.#callers.keys()) {
      if (!underWay.includes(prompt)) this.withdraw(prompt);
    }
  }

  #answer(prompt: number, result: TurnOutcome): void {
    this.#callers.get(prompt)?.(result);
    this.#callers.delete(prompt);
  }

  /** The result of a prompt that has had no turn. */
  emptyResult(status: TurnResult['status']): TurnResult {
    return { session: this.#log.lease.session, status, text: '', usage: { ...NO_USAGE } };
  }
}
