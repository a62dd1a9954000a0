import type { LogWriter } from '../../core/log/log-writer.js';
import { callsOf } from '../../events/content.js';
import type { Header } from '../../events/vocabulary.js';
import { sha256 } from '../../platform/hash.js';
import type { Bill } from '../billing.js';
import { ForeignLogWriter, MAX_ERROR_LENGTH } from '../log-writer.js';
import { fingerprintReply, type HistoryEntry, type Message, type ToolResult } from './history-entry.js';
import { type ConversationMemory, hasDelegated, joinToolNames, scoreMatch } from './matching.js';
import type { TappedRequest } from './request.js';
import type { TappedResponse } from './response.js';
import { Segmenter } from './segmenter.js';

/** How much of a failed response is kept. */
const MAX_FAILED_BODY_BYTES = 2 ** 20;

/** One conversation that passes the tap, and the session that records it. */
export class Conversation {
  readonly log: LogWriter;
  readonly #writer: ForeignLogWriter;
  readonly #keepsResponses: boolean;
  readonly #segmenter = new Segmenter();
  readonly #memory: ConversationMemory = { keys: [], toolNames: '', arrivedReplies: new Set() };
  /** The number of the request that waits for its response. */
  #requestInFlight: number | undefined;

  constructor(log: LogWriter, { keepResponses = false } = {}) {
    this.log = log;
    this.#keepsResponses = keepResponses;
    this.#writer = new ForeignLogWriter(log, 'tap');
    log.appended.subscribe((event) => this.#segmenter.noteEvent(event));
  }

  get isAwaitingResponse(): boolean {
    return this.#requestInFlight !== undefined;
  }

  /** Scores how well a request fits. It returns undefined if the request is not of this conversation. */
  score(request: TappedRequest): number | undefined {
    return this.isAwaitingResponse ? undefined : scoreMatch(this.#memory, request);
  }

  /** Whether a request begins a conversation that this one has delegated to. */
  isParentOf(request: TappedRequest): boolean {
    return hasDelegated(this.#memory, request);
  }

  /** Logs what is new in a request, and then the request itself. */
  logRequest(request: TappedRequest, destination: Pick<Header, 'route' | 'codec' | 'endpoint'>, body: string): void {
    const { options, tools, history, previousResponseId } = request;
    // A server that keeps the history keeps the leading system messages too.
    const keepsSystem = previousResponseId && request.system.length === 0;
    const system = keepsSystem ? (this.log.state.headers.latest?.data.system ?? []) : request.system;
    const header = this.#writer.setHeader({ ...destination, options, tools, system });

    this.#memory.keys = previousResponseId ? this.#appendToHistory(history) : this.#replaceHistory(history);
    this.#memory.lastReply = undefined;
    this.#memory.toolNames = joinToolNames(request);

    this.#requestInFlight = this.#writer.addRequest(header, 'step', {
      bytes: Buffer.byteLength(body),
      sha256: sha256(body),
      stored: this.#segmenter.encode(body),
    });
  }

  /** Logs the reply to the request in flight, or its failure. */
  logResponse({ outcome, status, body, id }: TappedResponse, bill: Bill): void {
    const request = this.#requestInFlight ?? 0;
    this.#requestInFlight = undefined;

    if (outcome.type === 'failure') {
      const error = { code: outcome.code, message: outcome.message.slice(0, MAX_ERROR_LENGTH) };
      const response = body.length > 0 ? this.log.blob(body.subarray(0, MAX_FAILED_BODY_BYTES)) : undefined;
      this.#writer.addFailure(request, error, { ...bill, status, response });
      this.#writer.endTurn({ status: outcome.code === 'cancelled' ? 'cancelled' : 'failed', error });
      return;
    }

    const blocks = outcome.content;
    const fingerprint = fingerprintReply(blocks);
    const details = { ...bill, response: this.#keepsResponses ? this.log.blob(body) : undefined };
    this.#writer.addReply(request, blocks, outcome.stop, details);
    this.#memory.lastReply = { blocks, fingerprint, responseId: id };
    this.#memory.arrivedReplies.add(fingerprint);
    if (callsOf(blocks).length === 0) this.#writer.endTurn({ status: 'completed' });
  }

  async close(): Promise<void> {
    if (!this.log.broken.aborted) this.#writer.endTurn({ status: 'interrupted' });
    await this.log.close();
  }

  /** Logs a request that holds only what is new, because the server keeps the rest. Returns the history's keys. */
  #appendToHistory(entries: HistoryEntry[]): string[] {
    // The result of an open call joins its reply, and is no entry of its own.
    const added: HistoryEntry[] = [];
    for (const entry of entries) {
      const answersCall = entry.message.role === 'result' && this.#logResult(entry.message);
      if (!answersCall) added.push(entry);
    }
    for (const { message } of added) this.#logMessage(message);

    // No request shows the last reply, so an empty key holds its position.
    const replyKeys = this.#memory.lastReply ? [''] : [];
    return [...this.#memory.keys, ...replyKeys, ...added.map(({ key }) => key)];
  }

  /** Logs a request that holds its whole history, of which the log has much already. Returns the history's keys. */
  #replaceHistory(entries: HistoryEntry[]): string[] {
    const { keys, lastReply } = this.#memory;
    const knownPositions = positionsByKey(keys);
    const echo = this.#findEcho(entries, knownPositions);
    if (echo?.message.role === 'assistant') this.#logResults(echo.message.results);

    let loggedCount = keys.length + (lastReply ? 1 : 0);
    const positions: number[] = [];
    for (const entry of entries) {
      const known = entry === echo ? keys.length : knownPositions.get(entry.key)?.shift();
      positions.push(known ?? loggedCount);
      if (known !== undefined) continue;
      this.#logMessage(entry.message);
      loggedCount++;
    }

    const isAsLogged = positions.length >= loggedCount && positions.every((position, index) => position === index);
    if (!isAsLogged) this.#writer.rewriteHistory(toRuns(positions));
    return entries.map(({ key }) => key);
  }

  /** Finds the entry in which a request sends the last reply back. An older reply that looks the same is not it. */
  #findEcho(entries: HistoryEntry[], knownPositions: Map<string, number[]>): HistoryEntry | undefined {
    const candidate = entries.findLast(({ fingerprint }) => fingerprint !== undefined);
    if (!candidate || candidate.fingerprint !== this.#memory.lastReply?.fingerprint) return undefined;

    const timesKnown = knownPositions.get(candidate.key)?.length ?? 0;
    const timesShown = entries.filter(({ key }) => key === candidate.key).length;
    return timesShown > timesKnown ? candidate : undefined;
  }

  #logMessage(message: Message): void {
    switch (message.role) {
      case 'assistant':
        this.#writer.addRecalledReply(message.blocks);
        this.#logResults(message.results);
        break;
      case 'user':
        this.#writer.addPrompt(message.text);
        break;
      case 'context':
      case 'result':
        this.#writer.addContext(message.text);
        break;
    }
  }

  #logResults(results: ToolResult[]): void {
    for (const result of results) this.#logResult(result);
  }

  #logResult({ id, text, isError }: ToolResult): boolean {
    return this.#writer.addResult(id, text, isError);
  }
}

function positionsByKey(keys: string[]): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  for (const [position, key] of keys.entries()) {
    const earlier = positions.get(key);
    if (earlier) earlier.push(position);
    else positions.set(key, [position]);
  }
  return positions;
}

/** Joins consecutive positions into runs. The positions 0, 1, 2 and 5 become [0, 3] and [5, 6]. */
function toRuns(positions: number[]): [number, number][] {
  const runs: [number, number][] = [];
  for (const position of positions) {
    const last = runs.at(-1);
    if (last?.[1] === position) last[1]++;
    else runs.push([position, position + 1]);
  }
  return runs;
}
