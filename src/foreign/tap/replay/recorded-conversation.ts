import { foldLog } from '../../../core/log/read-log.js';
import type { JsonObject } from '../../../events/fields.js';
import { parseObject } from '../../../events/json.js';
import { type Event, isOutcome } from '../../../events/vocabulary.js';
import { StoredBodyReader } from '../../../projections/questions/stored-body.js';
import type { Attempt } from '../../../seams/loop.js';
import type { LogSource } from '../../../seams/store.js';
import type { Protocol } from '../exchange.js';
import { parseRequest, type TappedRequest } from '../request.js';

/** A request's body, as text, as JSON and in Verbatim's terms. */
export interface ReadBody {
  protocol: Protocol;
  text: string;
  json: JsonObject;
  request: TappedRequest;
}

/** A request that the tap has recorded, and what the server said to it. */
export interface RecordedExchange extends ReadBody {
  session: string;
  n: number;
  time: string;
  outcome: Attempt | undefined;
}

/** Goes through the requests of one tapped session. A body can be large, so only two are held at a time. */
export class RecordedConversation {
  readonly session: string;
  readonly logs: LogSource;
  /** The request that the program should make next, and the one after it. */
  next: RecordedExchange | undefined;
  following: RecordedExchange | undefined;
  /** Whether the program has made any of the requests. */
  isBegun = false;
  readonly #exchanges: Generator<RecordedExchange, undefined>;

  static async read(logs: LogSource, session: string): Promise<RecordedConversation> {
    const events: Event[] = [];
    await foldLog(logs, session, { visit: (event) => events.push(event) });
    return new RecordedConversation(logs, session, events);
  }

  private constructor(logs: LogSource, session: string, events: Event[]) {
    this.session = session;
    this.logs = logs;
    this.#exchanges = readExchanges(session, events);
    this.following = this.#exchanges.next().value;
    this.#moveOn();
  }

  /** Marks the next request as made. */
  advance(): void {
    this.isBegun = true;
    this.#moveOn();
  }

  #moveOn(): void {
    do {
      this.next = this.following;
      this.following = this.#exchanges.next().value;
    } while (this.next && !wasAnswered(this.next));
  }
}

/** A request that the program gave up on, or that reached no server, has no answer to give again. */
function wasAnswered({ outcome }: RecordedExchange): boolean {
  if (outcome?.type !== 'request/failed') return outcome !== undefined;
  return outcome.data.status !== undefined && outcome.data.error.code !== 'cancelled';
}

function* readExchanges(session: string, events: Event[]): Generator<RecordedExchange, undefined> {
  const outcomes = new Map(events.filter(isOutcome).map((event) => [event.data.request, event]));
  const stored = new StoredBodyReader();
  let protocol: Protocol = 'chat';

  for (const event of events) {
    stored.visit(event);
    if (event.type === 'request/header') protocol = event.data.codec.id.replace('tapped-', '') as Protocol;
    if (event.type !== 'request/sent' || !event.data.stored) continue;

    const { n } = event.data;
    yield { ...readBody(protocol, stored.body), session, n, time: event.time, outcome: outcomes.get(n) };
  }
}

/** A text that is no JSON object reads as an empty request. */
export function readBody(protocol: Protocol, text: string): ReadBody {
  const json = parseObject(text) ?? {};
  return { protocol, text, json, request: parseRequest(protocol, json) };
}

/** The fingerprint of the last reply that a request shows, if it shows any. */
export function lastReplyOf({ request }: ReadBody): string | undefined {
  return request.history.findLast(({ fingerprint }) => fingerprint !== undefined)?.fingerprint;
}
