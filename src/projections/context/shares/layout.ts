import { hasSameOptions } from '../../../codecs/cache/cache-model.js';
import type { Plan } from '../../../codecs/codec.js';
import type { Entry } from '../../../codecs/entry.js';
import { type Header, routeKey } from '../../../events/vocabulary.js';
import { type Amounts, addAmounts, type Item, tokensOf } from '../item.js';
import type { ItemCatalog } from '../items/item-catalog.js';
import type { OfferedTool } from '../items/offered-tools.js';
import type { InputBill } from './input-bill.js';
import { ItemStack } from './item-stack.js';
import { sizeNewItems } from './sizes.js';

/** A request that has been sent. */
export interface SentRequest {
  n: number;
  seq: number;
  time: string;
  isStep: boolean;
  plan: Plan;
  tools: OfferedTool[];
  /** The event that defines the edits with which a probe sends the request. */
  probe: number | undefined;
  /** How many of the plan's entries the request showed. Their list may be the history's own, which grows. */
  entryCount: number;
}

/** An entry that is laid out, and the index of its first item in the history's stack. */
interface PlacedEntry {
  entry: Entry;
  start: number;
}

/** The items of the latest counted request, in the provider's order, each with its size. */
export class Layout {
  readonly #catalog: ItemCatalog;
  readonly #head = new ItemStack();
  readonly #history = new ItemStack();
  readonly #placed: PlacedEntry[] = [];
  #plan: Plan | undefined;
  /** Whether the last placed entry had calls with no result yet. */
  #endsOpen = false;
  #hasChanged = false;

  constructor(catalog: ItemCatalog) {
    this.#catalog = catalog;
  }

  get tokens(): number {
    return this.#head.tokens + this.#history.tokens;
  }

  get tokensBySource(): [string, number][] {
    return [...this.#head.tokensBySource, ...this.#history.tokensBySource];
  }

  /**
   * Says whether anything that was laid out has been taken away or changed since this was last asked. If so, the
   * provider's cache could not have served the whole of it.
   */
  takeHasChanged(): boolean {
    const hasChanged = this.#hasChanged;
    this.#hasChanged = false;
    return hasChanged;
  }

  /** Lays a request out, with work only for what has changed. Without the provider's count, weights stand in. */
  show(request: SentRequest, countedTokens: number | undefined, isCharged: boolean): void {
    const { plan } = request;
    const isOtherRoute = this.#isOtherRoute(plan);
    this.#hasChanged ||= !this.#isExtendedBy(request);
    const headItems = this.#replaceHead(request);
    const historyItems = this.#replaceHistory(request);
    this.#plan = plan;

    // Another model counts the same text differently, so the growth of the count says nothing about what is new.
    const room = countedTokens === undefined || isOtherRoute ? undefined : countedTokens - this.tokens;
    const mayLackText = plan.codec.isSketch === true && request.isStep && this.tokens > 0;
    const excess = sizeNewItems([...headItems, ...historyItems], room, mayLackText);
    if (excess > 0) historyItems.push(this.#catalog.unloggedItem(request.seq, excess));

    const enteredAt = { request: request.n, isCharged };
    for (const item of [...headItems, ...historyItems]) item.enteredAt ??= enteredAt;
    for (const item of headItems) this.#head.push(item);
    for (const item of historyItems) this.#history.push(item);

    if (countedTokens === undefined) return;
    // Another program's log can bill a request of which it shows nothing.
    if (this.tokens === 0) this.#history.push(this.#catalog.unloggedItem(request.seq, countedTokens));
    if (request.isStep) this.#fitTo(countedTokens, isOtherRoute);
  }

  /** Shares a bill out among the items that are laid out. Each band goes to the items that lie in it. */
  pay({ bands, tokens, usd }: InputBill): void {
    this.#head.countRequest(usd !== null);
    this.#history.countRequest(usd !== null);

    // A side request has not been fitted to its count.
    const stretch = this.tokens / tokens;
    let start = 0;
    for (const band of bands) {
      const length = tokensOf(band) * stretch;
      this.#payForPrefix(start + length, band, 1 / length);
      this.#payForPrefix(start, band, -1 / length);
      start += length;
    }
  }

  /** Brings the spend of every item up to date. */
  settle(): void {
    this.#head.settle();
    this.#history.settle();
  }

  #payForPrefix(tokens: number, band: Amounts, sharePerToken: number): void {
    const rate = { cachedTokens: 0, uncachedTokens: 0, knownUsd: 0 };
    addAmounts(rate, band, sharePerToken);
    this.#head.payForPrefix(tokens, rate);
    this.#history.payForPrefix(tokens - this.#head.tokens, rate);
  }

  #isOtherRoute({ header }: Plan): boolean {
    return this.#plan !== undefined && routeKey(this.#plan.header.data.route) !== routeKey(header.data.route);
  }

  #isExtendedBy(request: SentRequest): boolean {
    if (!this.#plan) return true;
    const before = this.#plan.header.data;
    const after = request.plan.header.data;
    const promptOf = ({ route, system, tools }: Header) => JSON.stringify([route, system, tools]);
    const isSameHeader = before === after || (hasSameOptions(before, after) && promptOf(before) === promptOf(after));
    return isSameHeader && this.#countSameEntries(request) === this.#placed.length;
  }

  /** Takes the old header's items away if the header has changed, and gives the items that are to be added. */
  #replaceHead({ plan, tools }: SentRequest): Item[] {
    if (plan.header === this.#plan?.header) return [];
    this.#head.truncate(0);
    return this.#catalog.headerItems(plan, tools);
  }

  /** Takes away what the request does not share with the one before, and gives the items that are to be added. */
  #replaceHistory(request: SentRequest): Item[] {
    const { plan, entryCount } = request;
    const isShownAlike = this.#plan !== undefined && showsEntriesAlike(this.#plan, plan);
    const keptCount = isShownAlike ? this.#countSameEntries(request) : 0;
    const [firstRemoved] = this.#placed.splice(keptCount);
    if (firstRemoved) this.#history.truncate(firstRemoved.start);

    const added: Item[] = [];
    for (const entry of plan.entries.slice(keptCount, entryCount)) {
      this.#placed.push({ entry, start: this.#history.length + added.length });
      added.push(...this.#catalog.entryItems(plan, entry));
    }

    const last = this.#placed.at(-1)?.entry;
    this.#endsOpen = last?.role === 'assistant' && last.results.includes(undefined);
    return added;
  }

  /** Counts the entries with which both this request and the one before begin. */
  #countSameEntries({ plan, entryCount }: SentRequest): number {
    const settledCount = this.#placed.length - (this.#endsOpen ? 1 : 0);
    const limit = Math.min(settledCount, entryCount);
    if (plan.entries === this.#plan?.entries) return limit;

    let count = 0;
    while (count < limit && this.#placed[count]?.entry === plan.entries[count]) count++;
    return count;
  }

  /**
   * Scales the sizes to meet the provider's count. The header keeps its size where it can, because what a provider or
   * a program drops without a trace in the log is old reasoning or old results.
   */
  #fitTo(tokens: number, isOtherRoute: boolean): void {
    const historyTokens = tokens - this.#head.tokens;
    if (!isOtherRoute && historyTokens >= 1 && this.#history.tokens > 0) {
      this.#history.resize(historyTokens / this.#history.tokens);
      return;
    }

    const factor = tokens / this.tokens;
    this.#head.resize(factor);
    this.#history.resize(factor);
  }
}

/** Which reasoning and which images a codec sends depends on the header, and on what the route has refused. */
function showsEntriesAlike(before: Plan, after: Plan): boolean {
  if (before.codec.isSketch) return before.codec === after.codec;
  return before.header === after.header && before.withheld === after.withheld;
}
