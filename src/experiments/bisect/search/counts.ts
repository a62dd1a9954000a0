import type { Counts } from '../../../projections/questions/bisection.js';

export const NO_COUNTS: Counts = { hits: 0, samples: 0 };

export function addAnswer({ hits, samples }: Counts, isHit: boolean): Counts {
  return { hits: isHit ? hits + 1 : hits, samples: samples + 1 };
}

/**
 * How much better two rates explain the counts than one rate does: a Bayes factor, with every rate equally likely
 * beforehand. It is 0 unless the rate fell. Unlike a p-value, it may be looked at again as samples are added.
 */
export function oddsOfDrop(before: Counts, after: Counts): number {
  if (after.hits / after.samples >= before.hits / before.samples) return 0;
  const together = { hits: before.hits + after.hits, samples: before.samples + after.samples };
  return (chanceAtAnyRate(before) * chanceAtAnyRate(after)) / chanceAtAnyRate(together);
}

/** The chance of one sequence with these counts, averaged over all rates: hits! misses! / (samples + 1)! */
function chanceAtAnyRate({ hits, samples }: Counts): number {
  return (factorial(hits) * factorial(samples - hits)) / factorial(samples + 1);
}

function factorial(n: number): number {
  return n <= 1 ? 1 : n * factorial(n - 1);
}
