import { roundUsd } from '../../events/usage.js';
import type { Amounts } from './item.js';

/** Rounds a series of shares so that they add up to their rounded sum, by carrying each rounding's error on. */
export function createRounder(round: (value: number) => number = Math.round): (share: number) => number {
  let sum = 0;
  let roundedSum = 0;
  return (share) => {
    const before = roundedSum;
    sum += Math.max(0, share);
    roundedSum = round(sum);
    return round(roundedSum - before);
  };
}

/** Rounds a series of amounts to whole tokens, and to the precision that costs have. */
export function createAmountsRounder(): (amounts: Amounts) => Amounts {
  const roundCached = createRounder();
  const roundUncached = createRounder();
  const roundCost = createRounder(roundUsd);
  return ({ cachedTokens, uncachedTokens, knownUsd }) => ({
    cachedTokens: roundCached(cachedTokens),
    uncachedTokens: roundUncached(uncachedTokens),
    knownUsd: roundCost(knownUsd),
  });
}
