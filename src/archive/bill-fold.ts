import { setImmediate } from 'node:timers/promises';
import { readPages } from '../core/log/read-log.js';
import { parseRecord } from '../events/record.js';
import type { Prices } from '../events/usage.js';
import { typesOtherThan } from '../events/vocabulary.js';
import { BILL_EVENTS, CostReader } from '../projections/questions/cost.js';
import { evolveHeaders } from '../projections/session/header.js';
import { evolveRequests } from '../projections/session/requests.js';
import { emptyState } from '../projections/session/state.js';
import type { LogSource, Store } from '../seams/store.js';

/**
 * Folds only those events of a log that say what was billed, which takes a small part of the time of a whole fold.
 * It finds no breaks of the cache, and does not check the log.
 */
export class BillFold {
  readonly reader: CostReader;
  /** Only its headers, its requests and its `seq` are kept up to date. */
  readonly state = emptyState();
  readonly #session: string;

  constructor(session: string, prices: Prices) {
    this.#session = session;
    this.reader = new CostReader(session, prices);
  }

  /** Folds in what is new in the log. Between pages it lets the process do other work. */
  async advance(store: Store): Promise<void> {
    const { state } = this;
    const last = (await store.head(this.#session))?.seq ?? 0;

    for await (const page of readPages(preferringBills(store), this.#session, state.seq, last)) {
      for (const record of page.filter(({ type }) => BILL_EVENTS.includes(type))) {
        const event = parseRecord(record);
        evolveHeaders(state.headers, event);
        evolveRequests(state.requests, event, state.headers);
        this.reader.visitBill(event, state);
      }
      await setImmediate();
    }
    state.seq = last;
  }
}

/** A store that can pick out records leaves the others out of its pages. */
function preferringBills(store: Store): LogSource {
  const exceptTypes = typesOtherThan(BILL_EVENTS);
  return {
    head: (session) => store.head(session),
    blob: (sha256) => store.blob(sha256),
    read: (...range) => store.readMatching?.(...range, [{ pattern: '', exceptTypes }]) ?? store.read(...range),
  };
}
