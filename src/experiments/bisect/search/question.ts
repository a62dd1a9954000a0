import type { Stage } from '../../../projections/questions/bisection.js';

/** The smallest thing that a search takes out: one line of a part. */
export interface Item {
  part: string;
  /** The items of one part share one chance of being a cause, so a long file is no more suspect than a short one. */
  weight: number;
  /** Nearly every behaviour needs the task and the tools. Such an item is named only if nothing else is needed. */
  isGiven: boolean;
  /** A part that cannot be taken out while this item stays, as a result cannot stay without its call. */
  carriedBy?: string;
}

/** Takes a new sample with these items taken out, and says whether the behaviour occurred. */
export type Ask<T extends Item> = (removed: readonly T[], stage: Stage) => Promise<boolean>;
