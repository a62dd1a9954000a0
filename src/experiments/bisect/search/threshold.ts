import { indexOfLargest, normalize, sum } from './numbers.js';
import { chanceOf, POSSIBLE_RATES, type RateBelief, type Rates } from './rates.js';

/** The search ends when one threshold is this likely. A wrong one costs requests, but the later counts catch it. */
const SURE_ENOUGH = 0.9;

/** Threshold 0 says that there is nothing to find. No later count checks that, so it takes more evidence. */
const SURE_OF_NOTHING = 0.99;

/** Where the answers follow no threshold, the search ends with its best guess after this many. */
const MOST_ANSWERS = 100;

/** One pair of rates, and for each threshold the chance that both are right. */
interface Row extends Rates {
  chances: number[];
}

/**
 * A binary search that survives wrong answers. It finds the lowest level at which a behaviour occurs.
 *
 * It keeps the chance of each threshold together with each pair of rates. It asks at the level that splits the chances
 * most evenly, and applies Bayes' rule to the answer. With a model that never varies, that is plain halving.
 *
 * @param prior A weight for each threshold, from 0 up. The last stands for "at no level", and is never asked.
 */
export async function findThreshold(
  prior: readonly number[],
  belief: RateBelief,
  occursAt: (level: number) => Promise<boolean>,
  fewestAnswers = 0,
): Promise<{ threshold: number; belief: RateBelief }> {
  let chances = normalize(prior);
  let rows: Row[] = POSSIBLE_RATES.map((rates, index) => ({
    ...rates,
    chances: chances.map((chance) => chance * (belief[index] ?? 0)),
  }));

  for (let answers = 0; answers < MOST_ANSWERS; answers++) {
    if (answers >= fewestAnswers && chances.some(isSure)) break;

    const level = evenestSplit(chances);
    rows = applyAnswer(rows, level, await occursAt(level));
    chances = chanceOfEachThreshold(rows);
  }
  return { threshold: indexOfLargest(chances), belief: rows.map((row) => sum(row.chances)) };
}

function isSure(chance: number, threshold: number): boolean {
  return chance >= (threshold === 0 ? SURE_OF_NOTHING : SURE_ENOUGH);
}

/** The level whose answer is hardest to foresee: the threshold is as likely to be above it as not. */
function evenestSplit(chances: readonly number[]): number {
  let atOrBelow = 0;
  const evenness = chances.slice(0, -1).map((chance) => {
    atOrBelow += chance;
    return -Math.abs(atOrBelow - 0.5);
  });
  return indexOfLargest(evenness);
}

function applyAnswer(rows: readonly Row[], level: number, isHit: boolean): Row[] {
  const updated = rows.map((row) => {
    const ifReached = chanceOf(isHit, row.withCause);
    const ifNot = chanceOf(isHit, row.withoutCause);
    const chances = row.chances.map((chance, threshold) => chance * (threshold <= level ? ifReached : ifNot));
    return { ...row, chances };
  });
  const total = sum(updated.map((row) => sum(row.chances)));
  return updated.map((row) => ({ ...row, chances: row.chances.map((chance) => chance / total) }));
}

function chanceOfEachThreshold(rows: readonly Row[]): number[] {
  return rows.map((row) => row.chances).reduce((totals, row) => totals.map((total, at) => total + (row[at] ?? 0)));
}
