import type { Bill } from '../../../events/bill.js';
import { idKey } from '../../../events/response-key.js';
import type { Event } from '../../../events/vocabulary.js';

/** A request of the session, and how much output it has been billed so far. */
export interface BilledReply {
  request: number;
  output: number;
}

/** Knows the responses that a session has been billed, so that one which its log repeats is not billed again. */
export class BilledReplies {
  readonly #byKey = new Map<string, BilledReply>();
  /** The last reply that had content. */
  latest: BilledReply | undefined;

  /** Takes an event that an earlier import has stored. */
  visit({ type, data }: Event): void {
    if (type !== 'assistant/message') return;
    if (!data.continues) {
      this.add(data.request, data, data.content.length);
      return;
    }
    const continued = [this.latest, ...this.#byKey.values()].find((reply) => reply?.request === data.continues);
    if (continued) continued.output += data.usage?.output ?? 0;
  }

  add(request: number, bill: Bill, blockCount: number): void {
    const reply = { request, output: bill.usage?.output ?? 0 };
    const key = idKey(bill);
    if (key) this.#byKey.set(key, reply);
    if (blockCount > 0) this.latest = reply;
  }

  find(bill: Bill): BilledReply | undefined {
    return this.#byKey.get(idKey(bill) ?? '');
  }
}
