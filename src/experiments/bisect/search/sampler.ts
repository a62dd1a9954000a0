import type { Counts } from '../../../projections/questions/bisection.js';
import { addAnswer, NO_COUNTS, oddsOfDrop } from './counts.js';
import { sum } from './numbers.js';
import type { Ask, Item } from './question.js';
import { FIRST_BELIEF, learnFromBaseline, likeliestGap } from './rates.js';
import { findThreshold } from './threshold.js';

/** A drop is accepted at these odds, and given up at those. In between, the samples are doubled. */
const ODDS_TO_ACCEPT = 25;
const ODDS_TO_GIVE_UP = 0.5;

const FEWEST_SAMPLES = 4;
const MOST_SAMPLES = 40;

/** The chances, before any answer, that the behaviour needs none of some candidates, and that they cannot bring it back. */
export interface Expectation {
  needsNone: number;
  staysAway: number;
}

/** Takes the samples of one search, and learns from each how noisy the model is. */
export class Sampler<T extends Item> {
  /** All the answers to the unchanged request. */
  baseline = NO_COUNTS;
  #belief = FIRST_BELIEF;
  readonly #ask: Ask<T>;

  constructor(ask: Ask<T>) {
    this.#ask = ask;
  }

  /** Brings the baseline up to so many samples. */
  async fillBaseline(samples: number): Promise<void> {
    while (this.baseline.samples < samples) {
      const isHit = await this.#ask([], 'baseline');
      this.baseline = addAnswer(this.baseline, isHit);
      this.#belief = learnFromBaseline(this.#belief, isHit);
    }
  }

  /**
   * Finds the candidate that brings the behaviour back when the candidates are put back in order, while `removed` stays
   * out. Each sample keeps a beginning of the candidates, so it shares that beginning with a provider's cache.
   */
  async findTrigger(candidates: readonly T[], removed: readonly T[], expected: Expectation) {
    const { needsNone, staysAway } = expected;
    const perWeight = (1 - needsNone - staysAway) / sum(candidates.map(({ weight }) => weight));
    const prior = [needsNone, ...candidates.map(({ weight }) => weight * perWeight), staysAway];

    const needed = await this.#findThreshold(prior, (kept) => [...removed, ...candidates.slice(kept)]);
    if (needed === 0) return 'needs-none';
    return candidates[needed - 1] ?? 'stays-away';
  }

  /** Says whether the behaviour occurs without these items. No count checks this later, so one lucky answer must not decide it. */
  async occursWithout(removed: readonly T[]): Promise<boolean> {
    return (await this.#findThreshold([1, 1], () => removed, FEWEST_SAMPLES)) === 0;
  }

  /**
   * Counts the behaviour without a suspect, and gives the counts if they are clearly below the baseline. The answers
   * that led to the suspect would flatter it, so all these samples are new.
   */
  async countDrop(suspect: readonly T[]): Promise<Counts | undefined> {
    let counts = NO_COUNTS;
    for (let samples = samplesToShow(likeliestGap(this.#belief)); samples <= MOST_SAMPLES; samples *= 2) {
      await this.fillBaseline(samples);
      while (counts.samples < samples) counts = addAnswer(counts, await this.#ask(suspect, 'counting'));

      const odds = oddsOfDrop(this.baseline, counts);
      if (odds >= ODDS_TO_ACCEPT) return counts;
      if (odds < ODDS_TO_GIVE_UP) break;
    }
    return undefined;
  }

  async #findThreshold(prior: number[], removedAt: (level: number) => readonly T[], fewestAnswers?: number) {
    const occursAt = (level: number) => this.#ask(removedAt(level), 'narrowing');
    const found = await findThreshold(prior, this.#belief, occursAt, fewestAnswers);
    this.#belief = found.belief;
    return found.threshold;
  }
}

/** The number of samples is fixed before they are taken, because stopping at a lucky moment would bias the counts. */
function samplesToShow(gap: number): number {
  if (gap > 0.95) return FEWEST_SAMPLES;
  return gap > 0.55 ? 10 : 20;
}
