import type { Counts, Ending } from '../../../projections/questions/bisection.js';
import type { Ask, Item } from './question.js';
import { type Expectation, Sampler } from './sampler.js';
import { growSuspect } from './suspect.js';

const FIRST_SAMPLES = 4;

/** A behaviour must show in about one answer of five, or no affordable number of samples can tell when it has gone. */
const FEWEST_HITS = 4;
const FULL_BASELINE = 20;

const MOST_CAUSES = 4;
const MOST_FALSE_LEADS = 3;

const AT_FIRST: Expectation = { needsNone: 0.1, staysAway: 0 };
const AFTER_A_CAUSE: Expectation = { needsNone: 0.5, staysAway: 0 };

/** Items without which a behaviour ends. Where they stand in several places, each place suffices for it. */
export interface Finding<T> {
  items: T[];
  /** How often the behaviour occurred with the items taken out. */
  counts: Counts;
}

/**
 * Finds the items that a noisy behaviour needs. It is pure: the same answers lead to the same questions, so a stopped
 * search goes on by being run again on the answers that it has had.
 */
export class Search<T extends Item> {
  /** The causes that are confirmed so far. The behaviour needs each of them. */
  readonly causes: Finding<T>[] = [];
  readonly #items: readonly T[];
  readonly #sampler: Sampler<T>;

  /** @param items In the order in which the model reads them. */
  constructor(items: readonly T[], ask: Ask<T>) {
    // Items are taken out from the end, so the given ones go last.
    this.#items = [...items.filter((item) => item.isGiven), ...items.filter((item) => !item.isGiven)];
    this.#sampler = new Sampler(ask);
  }

  /** How often the behaviour has occurred with nothing taken out. */
  get baseline(): Counts {
    return this.#sampler.baseline;
  }

  /** If `ask` throws, so does this, and the causes that were confirmed until then stand. */
  async run(): Promise<Ending> {
    const ending = await this.#findCauses();
    if (this.causes.length === 0) return ending;
    return ending === 'unconditional' ? 'complete' : 'unclear';
  }

  /** Finds one cause after another. It ends with `unconditional` when the behaviour needs none of what is left. */
  async #findCauses(): Promise<Ending> {
    await this.#sampler.fillBaseline(FIRST_SAMPLES);

    let falseLeads = 0;
    while (falseLeads < MOST_FALSE_LEADS && this.causes.length < MOST_CAUSES) {
      if (!(await this.#isFrequentEnough())) return 'rare';

      const found = await this.#findCause();
      if (found === 'none') return 'unconditional';
      if (found === 'false-lead') {
        falseLeads += 1;
        // The baseline's first hits may have been luck.
        await this.#sampler.fillBaseline(FULL_BASELINE);
      } else {
        this.causes.push(found);
      }
    }
    return 'unclear';
  }

  async #isFrequentEnough(): Promise<boolean> {
    while (this.baseline.hits < FEWEST_HITS && this.baseline.samples < FULL_BASELINE) {
      await this.#sampler.fillBaseline(this.baseline.samples + 1);
    }
    return this.baseline.hits / this.baseline.samples >= FEWEST_HITS / FULL_BASELINE;
  }

  async #findCause(): Promise<Finding<T> | 'none' | 'false-lead'> {
    const candidates = this.#candidates();
    if (candidates.length === 0) return 'none';

    const expected = this.causes.length === 0 ? AT_FIRST : AFTER_A_CAUSE;
    const trigger = await this.#sampler.findTrigger(candidates, [], expected);
    if (trigger === 'needs-none') return 'none';
    if (trigger === 'stays-away') return 'false-lead';

    const alone = await this.#confirm([trigger]);
    if (alone) return alone;

    const suspect = await growSuspect(this.#sampler, candidates, trigger);
    return (suspect && (await this.#confirm(suspect))) ?? 'false-lead';
  }

  async #confirm(items: T[]): Promise<Finding<T> | undefined> {
    const counts = await this.#sampler.countDrop(items);
    return counts && { items, counts };
  }

  /** Once there is a cause, the question is what else the behaviour needs. The causes and the given items stay in. */
  #candidates(): readonly T[] {
    if (this.causes.length === 0) return this.#items;

    const found = new Set(this.causes.flatMap(({ items }) => items));
    const carriers = new Set([...found].map(({ carriedBy }) => carriedBy));
    return this.#items.filter((item) => !item.isGiven && !found.has(item) && !carriers.has(item.part));
  }
}
