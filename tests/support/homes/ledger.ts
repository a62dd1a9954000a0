import type { Tokens } from '../../../src/events/vocabulary.js';

export type Program = 'claude-code' | 'codex';

/** List prices in dollars for a million tokens. They are written here so that the totals owe nothing to Verbatim. */
const PRICES = {
  'claude-opus-4-5-20251101': { uncachedInput: 5, cacheRead: 0.5, cacheWrite: 6.25, output: 25 },
  'claude-sonnet-4-5-20250929': { uncachedInput: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 },
  'claude-haiku-4-5-20251001': { uncachedInput: 1, cacheRead: 0.1, cacheWrite: 1.25, output: 5 },
  'gpt-5.2': { uncachedInput: 1.75, cacheRead: 0.175, cacheWrite: 0, output: 14 },
  'gpt-5.1-codex': { uncachedInput: 1.25, cacheRead: 0.125, cacheWrite: 0, output: 10 },
};

export type Model = keyof typeof PRICES;

/** One response that a vendor billed, however many logs hold it. */
export interface BilledResponse extends Tokens {
  program: Program;
  project: string;
  model: Model;
  time: number;
}

export interface Totals extends Tokens {
  requests: number;
  usd: number;
}

/** Adds responses up. To get the totals of a day, a project or a program, filter them first. */
export function totalsOf(responses: BilledResponse[]): Totals {
  const totals = { requests: responses.length, uncachedInput: 0, cacheRead: 0, cacheWrite: 0, output: 0, usd: 0 };
  for (const response of responses) {
    for (const kind of ['uncachedInput', 'cacheRead', 'cacheWrite', 'output'] as const) {
      totals[kind] += response[kind];
      totals.usd += (response[kind] * PRICES[response.model][kind]) / 1e6;
    }
  }
  return totals;
}
