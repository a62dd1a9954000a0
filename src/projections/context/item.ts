import type { Tag } from '../../codecs/entry.js';

/** What an item is. `unlogged` stands for tokens that the provider counted, and that the log has no text for. */
export type ItemKind =
  | 'system'
  | 'schema'
  | 'instructions'
  | 'note'
  | 'prompt'
  | 'summary'
  | 'reasoning'
  | 'reply'
  | 'call'
  | 'result'
  | 'unlogged';

/** Whether an item is a logged part of the history. Over many sessions, the other items would crowd these out. */
export const isMessage = ({ kind }: { kind: ItemKind }): boolean => !['system', 'schema', 'unlogged'].includes(kind);

/** What an item is, and where it is from. */
export interface ItemLabel extends Tag {
  kind: ItemKind;
  /** The item's row when rows are by source. That is the `source` itself, except in another program's session. */
  sourceKey: string;
  /** The name of a section, or the subject of a note. */
  name?: string;
  tool?: string;
  /** A path, relative to the workspace if it lies inside. */
  file?: string;
  isImage?: true;
}

/** One thing that takes up room in requests, such as a tool's schema, a prompt or a result. */
export interface Item extends ItemLabel {
  weight: number;
  /** The item's size, as the provider's counts suggest it. It is known once a counted request has shown the item. */
  tokens?: number;
  /** The first counted request that showed the item. */
  enteredAt?: { request: number; isCharged: boolean };
  /** Whether the latest counted request showed the item. */
  isShown: boolean;
  /** Set on the result of a call that reads a file. */
  isRead?: true;
  /** The result of the read before this one, if that gave exactly the same. */
  sameAs?: Item;
  spend: Spend;
  /** The part of `spend` that was paid while the same text stood earlier in the request too. */
  repeatedSpend?: Spend;
}

/** Input tokens and their cost. The counts are shares, and need not be whole. */
export interface Amounts {
  cachedTokens: number;
  /** This includes the tokens that were written to the cache. */
  uncachedTokens: number;
  /** The cost in those requests that have a price. */
  knownUsd: number;
}

/** What was paid for something, in all the requests that showed it. */
export interface Spend extends Amounts {
  requests: number;
  unpricedRequests: number;
}

/** The spend before any request. */
export const emptySpend = (): Spend => ({
  cachedTokens: 0,
  uncachedTokens: 0,
  knownUsd: 0,
  requests: 0,
  unpricedRequests: 0,
});

/** Makes an item that no request has shown yet. */
export const createItem = (label: ItemLabel, weight: number): Item => ({
  ...label,
  weight,
  isShown: false,
  spend: emptySpend(),
});

/** Adds a multiple of some amounts to a sum, in place. */
export function addAmounts(sum: Amounts, amounts: Amounts, times: number): void {
  sum.cachedTokens += amounts.cachedTokens * times;
  sum.uncachedTokens += amounts.uncachedTokens * times;
  sum.knownUsd += amounts.knownUsd * times;
}

/** Adds a spend to a sum, in place. `size` multiplies its amounts, and not its requests. */
export function addSpend(sum: Spend, spend: Spend, size = 1): void {
  addAmounts(sum, spend, size);
  sum.requests += spend.requests;
  sum.unpricedRequests += spend.unpricedRequests;
}

/** All the tokens of some amounts. */
export const tokensOf = ({ cachedTokens, uncachedTokens }: Amounts): number => cachedTokens + uncachedTokens;

/** Orders by cost, and where that is equal or unknown by tokens. */
export const dearestFirst = (a: Amounts, b: Amounts): number => b.knownUsd - a.knownUsd || tokensOf(b) - tokensOf(a);
