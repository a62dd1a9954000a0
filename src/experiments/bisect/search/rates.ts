import { indexOfLargest, normalize } from './numbers.js';

/** How often a behaviour occurs while its cause is in the context, and how often once the cause is taken out. */
export interface Rates {
  withCause: number;
  withoutCause: number;
}

/** The chance of each entry of `POSSIBLE_RATES`. The chances add up to 1. */
export type RateBelief = readonly number[];

const RATES_WITH_CAUSE = [0.995, 0.9, 0.75, 0.6, 0.4, 0.25];
const RATES_WITHOUT_CAUSE = [0.005, 0.1, 0.2, 0.35, 0.5];

/** A search looks for a cause whose removal roughly halves the rate, or does more. */
const LARGEST_RATIO = 0.56;

/** Nobody knows a model's rates beforehand, so a search weighs all of these against its answers. */
export const POSSIBLE_RATES: readonly Rates[] = RATES_WITH_CAUSE.flatMap((withCause) =>
  RATES_WITHOUT_CAUSE.filter((rate) => rate <= withCause * LARGEST_RATIO).map((withoutCause) => ({
    withCause,
    withoutCause,
  })),
);

/** The belief before any answer. Most behaviours all but vanish with their cause, so low rates without it count more. */
export const FIRST_BELIEF: RateBelief = normalize(POSSIBLE_RATES.map(({ withoutCause }) => 1 / (withoutCause + 0.05)));

/** The chance of an answer, if the behaviour occurs at `rate`. */
export function chanceOf(isHit: boolean, rate: number): number {
  return isHit ? rate : 1 - rate;
}

/** Takes in an answer to the unchanged request, which has every cause in it. */
export function learnFromBaseline(belief: RateBelief, isHit: boolean): RateBelief {
  return normalize(POSSIBLE_RATES.map(({ withCause }, index) => (belief[index] ?? 0) * chanceOf(isHit, withCause)));
}

/** The difference between the two rates of the likeliest pair. */
export function likeliestGap(belief: RateBelief): number {
  const rates = POSSIBLE_RATES[indexOfLargest(belief)];
  return rates ? rates.withCause - rates.withoutCause : 0;
}
