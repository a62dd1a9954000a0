import type { LogWriter } from '../core/log/log-writer.js';
import { closingEvents } from '../core/turn/closing.js';
import { type Block, type Call, textParts } from '../events/content.js';
import { isJsonTooDeep } from '../events/json.js';
import type { Data, Header, Problem, Source } from '../events/vocabulary.js';
import { titleFrom } from '../projections/session/title.js';
import type { Bill } from './billing.js';

/** How much of another program's error message is logged. */
export const MAX_ERROR_LENGTH = 2000;

const NO_RESULT = 'The program recorded no result for this call.';

/** Matches what is added to a call's id to make it unique. */
const DUPLICATE_SUFFIX = /-dup\d+$/;

/** Gives the id by which the program knows a logged call. */
export const foreignCallId = (id: string): string => id.replace(DUPLICATE_SUFFIX, '');

type RequestBody = Pick<Data<'request/sent'>, 'bytes' | 'sha256' | 'stored'>;
type FailureDetails = Bill & Pick<Data<'request/failed'>, 'status' | 'retryInMs' | 'response'>;

/** Writes what another program did as events, and adds whatever the invariants need around them. */
export class ForeignLogWriter {
  readonly source: Source;
  readonly #log: LogWriter;
  /** Maps the logged id of each open call to the id that the program knows it by. */
  readonly #foreignCallIds = new Map<string, string>();

  constructor(log: LogWriter, program: string) {
    this.#log = log;
    this.source = `plugin:${program}`;
    for (const id of this.#openCalls()) this.#foreignCallIds.set(id, foreignCallId(id));
  }

  get isInTurn(): boolean {
    return Boolean(this.#log.state.turn);
  }

  /** Logs what the user said. */
  addPrompt(text: string, wantedTitle = ''): void {
    const kind = this.#log.state.turn?.steps ? 'steer' : 'followup';
    this.#log.append({ type: 'inbox/added', source: 'user', data: { kind, content: textParts(text) } });
    const title = titleFrom(wantedTitle);
    if (title) this.#log.append({ type: 'session/renamed', source: this.source, data: { title } });
    this.#moveBetweenSteps();
  }

  /** Logs a text that the program put before the model. Between turns, the text waits for the next turn. */
  addContext(text: string): void {
    const content = textParts(text);
    if (!this.isInTurn) {
      this.#log.append({ type: 'inbox/added', source: this.source, data: { kind: 'context', content } });
      return;
    }
    this.#moveBetweenSteps();
    this.#log.append({ type: 'context/added', source: this.source, data: { key: 'program', content } });
  }

  /** Logs a header unless it equals the latest, and returns the header's seq. */
  setHeader(data: Header): number {
    const { latest } = this.#log.state.headers;
    if (latest && JSON.stringify(latest.data) === this.#log.encode(data)) return latest.seq;
    return this.#log.append({ type: 'request/header', source: 'core', data }).seq;
  }

  /** Logs a request that showed the whole history, and returns its number. `header` is a header's seq. */
  addRequest(header: number, purpose: string, body: RequestBody = {}): number {
    this.#moveBetweenSteps();
    const { requests, seq } = this.#log.state;
    const n = requests.count + 1;
    const wholeLog: [number, number] = [1, seq];
    const data = { n, purpose, header, view: { ranges: [wholeLog] }, weight: 0, ...body };
    this.#log.append({ type: 'request/sent', source: 'core', data });
    return n;
  }

  /** Logs the reply to a request, and the start of each of its calls. */
  addReply(request: number, blocks: Block[], stop: string, bill: Bill): void {
    const content = this.#prepareBlocks(blocks, { isNew: true });
    this.#log.append({ type: 'assistant/message', source: 'model', data: { request, content, stop, ...bill } });
    this.#startCalls();
  }

  /** Bills the tokens that the reply to an earlier request has gained. */
  addRestOfReply(request: number, continues: number, bill: Bill): void {
    const data = { request, content: [], stop: 'stop', ...bill, continues };
    this.#log.append({ type: 'assistant/message', source: 'model', data });
  }

  /** Takes the last reply, and all that has followed it, out of the history. */
  dropLastReply(): void {
    const position = this.#log.state.history.entries.findLastIndex(({ role }) => role === 'assistant');
    if (position >= 0) this.rewriteHistory([[0, position]]);
  }

  /** Logs a reply that a request shows in its history, and that this log has not seen arrive. */
  addRecalledReply(blocks: Block[]): void {
    this.#moveBetweenSteps();
    const content = this.#prepareBlocks(blocks, { isNew: false });
    this.#log.append({ type: 'assistant/recalled', source: 'model', data: { content } });
    this.#startCalls();
  }

  addFailure(request: number, error: Problem, details: FailureDetails): void {
    this.#log.append({ type: 'request/failed', source: 'core', data: { request, error, ...details } });
  }

  /** Logs the result of an open call. It returns false, and logs nothing, if no call with that id is open. */
  addResult(foreignId: string, text: string, isError: boolean): boolean {
    const storedId = this.#log.asStored(foreignId);
    const [call] = [...this.#foreignCallIds].find(([, id]) => id === storedId) ?? [];
    if (!call) return false;
    this.#foreignCallIds.delete(call);
    if (!this.#log.state.turn?.calls.has(call)) return false;

    const outcome = isError ? 'error' : 'ok';
    this.#log.append({ type: 'tool/result', source: this.source, data: { call, outcome, content: textParts(text) } });
    return true;
  }

  /** Replaces the history with these runs of its entries, which are given by position. */
  rewriteHistory(runs: Data<'history/rewritten'>['runs']): void {
    this.#moveBetweenSteps();
    this.#log.append({ type: 'history/rewritten', source: this.source, data: { runs } });
  }

  /** Replaces the first `count` entries of the history with a summary. With none to replace, the summary is context. */
  compactHistory(count: number, summary: string, request?: number): void {
    this.#moveBetweenSteps();
    const { entries } = this.#log.state.history;
    const from = entries[0]?.seq;
    const to = entries[Math.min(count, entries.length) - 1]?.seq;
    if (!from || !to) {
      this.addContext(summary);
      return;
    }
    this.#log.append({
      type: 'history/compacted',
      source: this.source,
      data: { from, to, keep: [], content: textParts(summary), request, reason: 'size' },
    });
  }

  endTurn(ending: Data<'turn/ended'>): void {
    if (this.isInTurn) this.#closeCalls();
    for (const draft of closingEvents(this.#log.state, ending)) this.#log.append(draft);
  }

  /** Brings the log to where a step can begin: in a turn, with no open call and no input waiting. */
  #moveBetweenSteps(): void {
    const waiting = [...this.#log.state.inbox.pending.keys()];
    if (!this.isInTurn) this.#log.append({ type: 'turn/started', source: 'core', data: { answers: waiting } });
    this.#closeCalls();
    for (const item of waiting) this.#log.append({ type: 'inbox/claimed', source: 'core', data: { item } });
  }

  #openCalls(): string[] {
    return [...(this.#log.state.turn?.calls.keys() ?? [])];
  }

  #startCalls(): void {
    for (const call of this.#openCalls()) this.#log.append({ type: 'tool/started', source: 'core', data: { call } });
  }

  #closeCalls(): void {
    this.#foreignCallIds.clear();
    for (const call of this.#openCalls()) {
      const content = textParts(NO_RESULT);
      this.#log.append({ type: 'tool/result', source: 'core', data: { call, outcome: 'interrupted', content } });
    }
  }

  /** Drops signatures, which are of no use outside their program, and makes each call fit for the log. */
  #prepareBlocks(blocks: Block[], { isNew }: { isNew: boolean }): Block[] {
    return blocks.map(({ opaque, ...block }, index) =>
      block.type === 'call' ? this.#prepareCall(block, index, isNew) : block,
    );
  }

  /** Gives a call a unique id, because some servers give every call the same id, or none. */
  #prepareCall(call: Call, index: number, isNew: boolean): Call {
    const { history, seq } = this.#log.state;
    // Two ids can become one as they are stored.
    const foreignId = this.#log.asStored(call.id);
    const isTaken = !foreignId || this.#foreignCallIds.has(foreignId) || (isNew && history.callIds.has(foreignId));
    const id = isTaken ? `${foreignId}-dup${seq * 1000 + index}` : foreignId;
    this.#foreignCallIds.set(id, foreignId);

    // Arguments that nest too deeply are kept whole as a JSON string, so that no request of a fork has to walk them.
    const safeArguments = isJsonTooDeep(call.arguments) ? JSON.stringify(call.arguments) : call.arguments;
    return { ...call, id, arguments: safeArguments };
  }
}
