import type { Item } from '../item.js';

/** A count that grows by less than this for each unit of new weight shows that something older was dropped. */
const MIN_TOKENS_PER_WEIGHT = 0.25;

/** Growth beyond this much for each unit of new weight, and beyond the slack, is of text that the log lacks. */
const MAX_TOKENS_PER_WEIGHT = 2;
const SLACK_TOKENS = 100;

/**
 * Gives a size to each of some items that has none yet. `room` is what the provider's count leaves for all of the
 * items. The new ones share what the old ones leave of it by weight, so a result that alone made a request grow by
 * 8,000 tokens has that size. Returns the tokens that are left over, which only another program's log can have.
 */
export function sizeNewItems(items: Item[], room: number | undefined, mayLackText: boolean): number {
  const newItems = items.filter(({ tokens }) => tokens === undefined);
  const weight = newItems.reduce((sum, item) => sum + item.weight, 0);
  const growth = room === undefined ? weight : items.reduce((rest, { tokens = 0 }) => rest - tokens, room);

  const standIn = newItems.find(({ kind }) => kind === 'unlogged');
  const isExcessive = mayLackText && growth > weight * MAX_TOKENS_PER_WEIGHT + SLACK_TOKENS;
  const hasRest = standIn ? growth > weight : isExcessive;
  const isCredible = weight > 0 && !hasRest && growth >= weight * MIN_TOKENS_PER_WEIGHT;
  for (const item of newItems) item.tokens = isCredible ? (item.weight * growth) / weight : item.weight;

  const rest = hasRest ? growth - weight : 0;
  if (!standIn) return rest;
  standIn.tokens = rest;
  return 0;
}
