import type { Item } from './question.js';
import type { Expectation, Sampler } from './sampler.js';

/** Once so many lines of one part each suffice, the whole part is taken out. */
const MOST_LINES_OF_A_PART = 3;

/** A behaviour that each of more places than this suffices for has no cause worth the name. */
const MOST_PLACES = 6;

/** Most causes stand in one place. If the behaviour needs nothing after a trigger was taken out, the trigger was wrong. */
const AFTER_A_TRIGGER: Expectation = { needsNone: 0.05, staysAway: 0.45 };

/** Items that stand or fall together: one line, or a whole part. */
type Place<T> = T[];

/**
 * Grows a trigger into a suspect: the smallest set of items without which the behaviour ends. While the behaviour
 * survives the removal, something later suffices too, and joins the set. Gives nothing if the answers do not add up.
 */
export async function growSuspect<T extends Item>(sampler: Sampler<T>, candidates: readonly T[], first: T) {
  let places: Place<T>[] = [[first]];
  let latest = first;

  while (places.length <= MOST_PLACES) {
    const removed = new Set(places.flat());
    const later = candidates.slice(candidates.indexOf(latest)).filter((item) => !removed.has(item));
    const trigger = await sampler.findTrigger(later, [...removed], AFTER_A_TRIGGER);
    if (trigger === 'needs-none') return undefined;
    if (trigger === 'stays-away') return (await withoutInnocent(sampler, places)).flat();

    places = addTrigger(places, trigger, candidates);
    latest = trigger;
  }
  return undefined;
}

function addTrigger<T extends Item>(places: Place<T>[], trigger: T, candidates: readonly T[]): Place<T>[] {
  const isOfThatPart = (item: T) => item.part === trigger.part;
  const elsewhere = places.filter((place) => !place.some(isOfThatPart));
  const linesOfThatPart = places.length - elsewhere.length + 1;
  if (linesOfThatPart < MOST_LINES_OF_A_PART) return [...places, [trigger]];
  return [...elsewhere, candidates.filter(isOfThatPart)];
}

/** Noise can add a place that does not matter. A place stays only if putting it back brings the behaviour back. */
async function withoutInnocent<T extends Item>(sampler: Sampler<T>, places: Place<T>[]): Promise<Place<T>[]> {
  let kept = places;
  for (const place of places) {
    const others = kept.filter((other) => other !== place);
    if (others.length > 0 && !(await sampler.occursWithout(others.flat()))) kept = others;
  }
  return kept;
}
