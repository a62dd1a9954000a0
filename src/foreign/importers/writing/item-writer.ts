import { callsOf } from '../../../events/content.js';
import type { Header } from '../../../events/vocabulary.js';
import type {
  ForeignAnchor,
  ForeignFailure,
  ForeignItem,
  ForeignReply,
  ForeignSetup,
  ForeignSummary,
  ImportContext,
} from '../../../seams/importer.js';
import type { Bill } from '../../billing.js';
import { type ForeignLogWriter, MAX_ERROR_LENGTH } from '../../log-writer.js';
import type { BilledReplies, BilledReply } from './billed-replies.js';
import type { ImportClock } from './import-clock.js';

/** An item that becomes events. The others only affect the items after them. */
export type LoggedItem = Exclude<ForeignItem, ForeignSetup | ForeignAnchor>;

/** An item, with what the items before it mean for it. */
export interface PlacedItem {
  item: LoggedItem;
  header: Header;
  /** How many entries of the history a summary replaces, or a rewind keeps. */
  entryCount: number;
  /** Whether this is the last reply of an earlier import, which has got more blocks since. */
  hasGrown?: boolean;
}

/** An item with all that it takes to write it, so that writing awaits nothing. */
export interface PreparedItem extends PlacedItem {
  bill: Bill;
}

/** Turns items into events, each at its own time. */
export class ItemWriter {
  readonly #writer: ForeignLogWriter;
  readonly #clock: ImportClock;
  readonly #billed: BilledReplies;
  readonly #skip: ImportContext['skip'];
  #latest: { header: Header; seq: number } | undefined;

  constructor(writer: ForeignLogWriter, clock: ImportClock, billed: BilledReplies, skip: ImportContext['skip']) {
    this.#writer = writer;
    this.#clock = clock;
    this.#billed = billed;
    this.#skip = skip;
  }

  write(prepared: PreparedItem): void {
    const { item, entryCount } = prepared;
    const writer = this.#writer;
    const wasInTurn = writer.isInTurn;
    this.#clock.advanceTo(item.type === 'reply' ? item.sentAt : item.time);

    switch (item.type) {
      case 'prompt':
        writer.addPrompt(item.text, item.title);
        break;
      case 'context':
        writer.addContext(item.text);
        break;
      case 'reply':
        this.#writeReply(item, prepared);
        break;
      case 'failure':
        this.#writeFailure(item, prepared);
        break;
      case 'result':
        if (!writer.addResult(item.callId, item.text, item.isError)) {
          this.#skip('with the result of a call that is not open');
        }
        break;
      case 'summary':
        this.#writeSummary(item, prepared);
        break;
      case 'rewind':
        writer.rewriteHistory([[0, entryCount]]);
        break;
      case 'end':
        writer.endTurn({ status: item.status });
        break;
    }

    // These items need a turn around them, but they do not begin a turn of the user's.
    const isSideWork = item.type === 'summary' || (item.type === 'reply' && item.purpose);
    if (isSideWork && !wasInTurn) writer.endTurn({ status: 'completed' });
  }

  #writeReply(reply: ForeignReply, prepared: PreparedItem): void {
    const { purpose, time, blocks, isRecalled } = reply;
    const { header, bill, hasGrown } = prepared;
    const earlier = hasGrown ? this.#billed.latest : this.#billed.find(bill);
    if (!earlier && !isRecalled) {
      this.#writeNewReply(reply, prepared);
      return;
    }

    this.#clock.advanceTo(time);
    if (hasGrown) this.#writer.dropLastReply();
    if (earlier && !isRecalled) this.#billRest(earlier, header, bill);
    if (purpose) return;
    this.#writeHeader(header);
    this.#writer.addRecalledReply(blocks);
  }

  /** The first records of a reply may have counted only a part of its output. */
  #billRest(earlier: BilledReply, header: Header, { usage, tier, price }: Bill): void {
    const output = (usage?.output ?? 0) - earlier.output;
    if (output <= 0) return;

    earlier.output += output;
    const rest = { usage: { uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output }, tier, price };
    this.#writer.addRestOfReply(this.#writeRequest(header, 'other'), earlier.request, rest);
  }

  #writeNewReply({ purpose = 'step', time, blocks }: ForeignReply, { header, bill }: PreparedItem): void {
    const request = this.#writeRequest(header, purpose);
    this.#clock.advanceTo(time);
    this.#writer.addReply(request, blocks, callsOf(blocks).length > 0 ? 'calls' : 'stop', bill);
    this.#billed.add(request, bill, blocks.length);
  }

  #writeFailure({ message, status, isRetried }: ForeignFailure, { header, bill }: PreparedItem): void {
    const request = this.#writeRequest(header, 'step');
    const error = { code: 'imported', message: message.slice(0, MAX_ERROR_LENGTH) };
    this.#writer.addFailure(request, error, { ...bill, status, retryInMs: isRetried ? 0 : undefined });
    if (!isRetried) this.#writer.endTurn({ status: 'failed', error });
  }

  #writeSummary({ text, usage }: ForeignSummary, { header, bill, entryCount }: PreparedItem): void {
    const request = usage ? this.#writeRequest(header, 'compaction') : undefined;
    if (request) this.#writer.addReply(request, [{ type: 'text', text }], 'stop', bill);
    this.#writer.compactHistory(entryCount, text, request);
  }

  #writeRequest(header: Header, purpose: string): number {
    return this.#writer.addRequest(this.#writeHeader(header), purpose);
  }

  /** Most requests share their header with the one before, and comparing headers takes long. */
  #writeHeader(header: Header): number {
    if (header !== this.#latest?.header) this.#latest = { header, seq: this.#writer.setHeader(header) };
    return this.#latest.seq;
  }
}
