import type { HourCache } from '../../codecs/cache/hour-cache.js';
import type { Plan } from '../../codecs/codec.js';
import { UNKNOWN_CODEC } from '../../codecs/sketch.js';
import { meantCallsOf } from '../../events/deferred-call.js';
import { VerbatimError } from '../../events/errors.js';
import { billedPrice, NO_USAGE, type Prices, totalInputTokens } from '../../events/usage.js';
import type { Event, EventOf } from '../../events/vocabulary.js';
import { planRequest } from '../selectors/request-plan.js';
import { selectEntries, withheldFrom } from '../session/history.js';
import type { OutcomeEvent } from '../session/requests.js';
import type { State } from '../session/state.js';
import { HourSaving } from './hour-saving.js';
import type { Item } from './item.js';
import { ItemCatalog } from './items/item-catalog.js';
import { ItemMaker } from './items/item-maker.js';
import { OfferedTools } from './items/offered-tools.js';
import { billInput, type InputBill } from './shares/input-bill.js';
import { Layout, type SentRequest } from './shares/layout.js';

/** What one session's input was spent on. */
export interface SessionContext {
  session: string;
  workspace: string;
  /** Whether the session was imported, so that its requests are known only from a transcript. */
  isImported: boolean;
  /** Whether the session is an experiment, which sends past requests again and runs no tool. */
  hasProbes: boolean;
  /** The items that a charged request has shown. */
  items: Item[];
  /** How many requests were charged. */
  requests: number;
  /** Every tool that was called anywhere in the log. */
  calledTools: Set<string>;
  hourCache: HourCache | undefined;
}

/** Which requests a reader charges, and who hears of them. */
export interface ContextReading {
  prices: Prices;
  /** Says whether an outcome counts. By default the session's own do, and those that a fork inherits do not. */
  isCharged?(outcome: OutcomeEvent | EventOf<'external/ended'>): boolean;
  /** Hears of each charged request that the provider counted, while that request is laid out. */
  onCharged?(request: SentRequest, bill: InputBill, layout: Layout): void;
}

/** Folds a log into what each thing in its requests has cost. The work is linear in the number of events. */
export class ContextReader {
  readonly #session: string;
  readonly #reading: ContextReading;
  readonly #maker = new ItemMaker();
  readonly #tools = new OfferedTools();
  readonly #hourSaving = new HourSaving();
  readonly #open = new Map<number, SentRequest>();
  readonly #calledTools = new Set<string>();
  #layout = new Layout(new ItemCatalog(this.#maker, this.#tools));
  #probe: number | undefined;
  #chargedRequests = 0;
  #isImported = false;

  constructor(session: string, reading: ContextReading) {
    this.#session = session;
    this.#reading = reading;
  }

  visit(event: Event, state: State): void {
    this.#tools.visit(event);
    switch (event.type) {
      case 'session/created':
        this.#begin(event);
        break;
      case 'session/configured':
        this.#maker.workspace = event.data.settings.cwd;
        break;
      case 'request/sent':
        this.#open.set(event.data.n, this.#toSentRequest(event, state));
        break;
      case 'assistant/message':
      case 'request/failed':
        this.#closeRequest(event);
        break;
      case 'call/made':
        this.#calledTools.add(event.data.name);
        break;
      case 'external/ended':
        this.#chargeExternalTurn(event);
        break;
    }

    if (event.type !== 'assistant/message' && event.type !== 'assistant/recalled') return;
    for (const { name } of meantCallsOf(event.data.content)) this.#calledTools.add(name);
  }

  /** Charges a request that has no outcome yet. Its tokens are estimated, and their price is unknown. */
  estimate(n: number): void {
    const request = this.#open.get(n);
    if (!request) return;
    this.#layOut(request, undefined, true);
    this.#charge(request, billInput({ ...NO_USAGE, uncachedInput: Math.round(this.#layout.tokens) }, {}));
  }

  /** The result so far. The fold can go on afterwards. */
  get context(): SessionContext {
    this.#layout.settle();
    return {
      session: this.#session,
      workspace: this.#maker.workspace,
      isImported: this.#isImported,
      hasProbes: this.#probe !== undefined,
      items: this.#maker.items.filter(({ spend }) => spend.requests > 0),
      requests: this.#chargedRequests,
      calledTools: new Set([...this.#calledTools].flatMap((name) => this.#tools.namesFor(name))),
      hourCache: this.#hourSaving.result,
    };
  }

  #begin({ seq, data: { foreign } }: EventOf<'session/created'>): void {
    this.#maker.foreignUntil = foreign ? Infinity : Math.min(this.#maker.foreignUntil, seq);
    if (foreign) this.#maker.workspace = foreign.cwd;
  }

  #toSentRequest({ seq, time, data }: EventOf<'request/sent'>, state: State): SentRequest {
    const { n, purpose, probe } = data;
    const plan = planRequest(state, data) ?? planWithSketch(state, data);
    const tools = this.#tools.of(plan);
    return { n, seq, time, isStep: purpose === 'step', plan, tools, probe, entryCount: plan.entries.length };
  }

  #isCharged(outcome: OutcomeEvent | EventOf<'external/ended'>): boolean {
    return this.#reading.isCharged?.(outcome) ?? outcome.session === this.#session;
  }

  #closeRequest(outcome: OutcomeEvent): void {
    const request = this.#open.get(outcome.data.request);
    if (!request) return;
    this.#open.delete(request.n);

    const { usage } = outcome.data;
    const isAnswered = outcome.type === 'assistant/message';
    const isCharged = this.#isCharged(outcome);
    if (!usage || totalInputTokens(usage) === 0) {
      if (isCharged && isAnswered && !usage) this.#chargeUnlogged(outcome.seq, 'requests with no count', 0, 0);
      return;
    }

    // A request that is not charged still shows how large its items are.
    this.#layOut(request, totalInputTokens(usage), isCharged);
    const price = billedPrice(outcome.data, this.#reading.prices(request.plan.header.data.route));
    const bill = { ...outcome.data, price };
    const hasChanged = isAnswered && request.isStep && this.#layout.takeHasChanged();
    if (isAnswered) this.#hourSaving.add(request, bill, { hasChanged, isCharged });
    if (isCharged) this.#charge(request, billInput(usage, bill));
  }

  /** A probe changes the text of events, so the items that were made of them do not serve for it. */
  #layOut(request: SentRequest, tokens: number | undefined, isCharged: boolean): void {
    if (request.probe !== this.#probe) {
      this.#layout.settle();
      this.#layout = new Layout(new ItemCatalog(this.#maker, this.#tools));
      this.#probe = request.probe;
    }
    this.#layout.show(request, tokens, isCharged);
  }

  #charge(request: SentRequest, bill: InputBill): void {
    this.#layout.pay(bill);
    this.#chargedRequests++;
    this.#isImported ||= request.plan.codec.id === 'imported';
    this.#reading.onCharged?.(request, bill, this.#layout);
  }

  /** An external agent reports its tokens, but neither what they were nor what its input alone has cost. */
  #chargeExternalTurn(ended: EventOf<'external/ended'>): void {
    const { usage } = ended.data;
    if (!usage || !this.#isCharged(ended)) return;
    this.#chargeUnlogged(ended.seq, 'external agents', usage.cacheRead, usage.uncachedInput + usage.cacheWrite);
  }

  #chargeUnlogged(seq: number, name: string, cachedTokens: number, uncachedTokens: number): void {
    const item = this.#maker.item({ seq, source: 'core', kind: 'unlogged', name }, 0);
    item.spend = { cachedTokens, uncachedTokens, knownUsd: 0, requests: 1, unpricedRequests: 1 };
    this.#chargedRequests++;
  }
}

/** A plugin's codec may be gone. The log still says what its requests showed. */
function planWithSketch(state: State, request: EventOf<'request/sent'>['data']): Plan {
  const header = state.headers.bySeq.get(request.header);
  if (!header) throw new VerbatimError('invariant', `Event ${request.header} is not a header.`);
  const entries = selectEntries(state.history, request.view);
  return { codec: UNKNOWN_CODEC, header, entries, withheld: withheldFrom(state.history, header.data.route) };
}
