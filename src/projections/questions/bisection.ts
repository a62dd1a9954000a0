import type { Source } from '../../events/vocabulary.js';
import type { Match } from './provenance.js';

/** In how many of some answers a behaviour occurred. */
export interface Counts {
  hits: number;
  samples: number;
}

/** Why a search asks: to see how often the behaviour occurs, to close in on a cause, or to count without a cause. */
export type Stage = 'baseline' | 'narrowing' | 'counting';

/**
 * How a search ended.
 *
 * - `complete`: the behaviour needs nothing but its causes, the task and the tools.
 * - `rare`: the behaviour occurs too seldom to be searched for.
 * - `unconditional`: the behaviour occurs even with everything taken out.
 * - `unclear`: there may be more to find, but the answers point to nothing that holds up.
 * - `stopped`: a limit, a cancel or a failed request came first.
 */
export type Ending = 'complete' | 'rare' | 'unconditional' | 'unclear' | 'stopped';

/** Lines of one part that a behaviour needs. The counts are with them taken out, and the rest of their group too. */
export interface Cause extends Counts {
  /** Counts from 1. The behaviour needs every group. Within a group, any one cause suffices. */
  group: number;
  /** The id by which `whatif` names the part. */
  part: string;
  seq: number;
  source: Source;
  /** What the part is, for people, such as `result of read NOTES.md`. */
  label: string;
  /** The first and the last line of each stretch, counted from 1. It is null if the cause is the whole part. */
  lines: [first: number, last: number][] | null;
  /** The text of those lines, cut short if it is long. */
  excerpt: string;
  /** Whether the part is the task or a tool, without which nearly any behaviour ends. */
  isGiven: boolean;
  /** What `why` says of the text. It is null for a part with no text. */
  why: Match | null;
}

/** What a search has found. A finished one logs this as the `result` of its experiment. */
export interface Findings {
  ending: Ending;
  /** Whether the answer that the request first got shows the behaviour. It is null if there was no answer. */
  isInOriginal: boolean | null;
  /** The counts with nothing taken out. */
  baseline: Counts;
  causes: Cause[];
}
