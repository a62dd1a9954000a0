import { VerbatimError } from '../events/errors.js';
import type { Price } from '../events/price.js';
import { counted } from '../events/texts.js';
import type { ExperimentReader, ExperimentRecord } from '../projections/questions/experiment.js';
import { type RequestSize, uncachedCost } from './estimate.js';

/** The limits of an experiment. They count all that it has sent, in earlier runs too. */
export interface ExperimentLimits {
  /** The most requests. Retries and side questions count. */
  maxRequests?: number;
  /** The most US dollars. */
  maxCost?: number;
}

/** Refuses limits that make no sense. */
export function checkLimits({ maxRequests, maxCost }: ExperimentLimits): void {
  if (maxRequests !== undefined && !(Number.isSafeInteger(maxRequests) && maxRequests > 0)) {
    throw new VerbatimError('usage', '"maxRequests" must be a whole number above 0.');
  }
  if (maxCost !== undefined && !(Number.isFinite(maxCost) && maxCost >= 0)) {
    throw new VerbatimError('usage', '"maxCost" must be a number of dollars, and not below 0.');
  }
}

/** The error for a cost limit on a model with no price. */
export function unknownPrice(model: string): VerbatimError {
  const fault = `A cost limit cannot be held, because no price is known for ${model}.`;
  const advice = 'Give it one under "models" in config.yaml, or try "verbatim models --update".';
  return new VerbatimError('usage', `${fault} ${advice}`);
}

/** A request that is about to be sent. */
interface NextRequest {
  weight: number;
  model: string;
  price: Price | undefined;
}

/**
 * Throws unless the next request fits the limits. All that it counts is in the log, so a kill resets nothing. A request
 * is taken to miss the cache, and to get an answer as long as the longest so far. So is one whose bill never came.
 */
export function checkBudget(
  record: ExperimentRecord,
  log: ExperimentReader,
  size: RequestSize,
  next: NextRequest,
): void {
  const { maxRequests = Infinity, maxCost, sent, usage } = record;
  if (sent >= maxRequests) {
    throw new VerbatimError('max_requests', `The limit of ${counted(maxRequests, 'request')} is reached.`);
  }
  if (maxCost === undefined) return;

  const { price } = next;
  if (!price) throw unknownPrice(next.model);
  if (usage.usd === null) {
    throw new VerbatimError('max_cost', 'The cost limit cannot be held, because the cost of an answer is unknown.');
  }

  const tokensPerWeight = Math.max(1, size.inputTokens / size.weight);
  const output = Math.max(size.outputTokens, log.longestOutput);
  const assumedCost = (weight: number) => uncachedCost(price, weight * tokensPerWeight, output);
  const spent = [...log.unbilled.values()].reduce((sum, weight) => sum + assumedCost(weight), usage.usd);
  const needed = assumedCost(next.weight);
  if (spent + needed <= maxCost) return;

  const facts = `$${spent.toFixed(4)} is spent, and the next request may cost $${needed.toFixed(4)}`;
  throw new VerbatimError('max_cost', `The cost limit of $${maxCost} is reached: ${facts}.`);
}
