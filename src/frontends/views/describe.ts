import type { Block } from '../../events/content.js';
import { totalInputTokens } from '../../events/usage.js';
import type { Tokens } from '../../events/vocabulary.js';

const SMALLEST_SHOWN_USD = 0.0001;

/** The tokens of a request or a turn, in a few words. */
export const describeTokens = (tokens: Tokens): string =>
  `${totalInputTokens(tokens)} tokens in (${tokens.cacheRead} cached), ${tokens.output} out`;

/** Formats an amount of dollars. An amount that is not zero never reads as zero. */
export function dollars(usd: number): string {
  const sign = usd < 0 ? '-' : '';
  const size = Math.abs(usd);
  if (size > 0 && size < SMALLEST_SHOWN_USD) return `${sign}<$${SMALLEST_SHOWN_USD}`;

  const decimals = size < 1 ? 4 : 2;
  return `${sign}$${size.toFixed(decimals)}`;
}

/** A cost for a table, whose column already says what the amount is. */
export const costCell = (usd: number | null): string => (usd === null ? 'unknown' : dollars(usd));

/** A sum for a table. Where only some of its parts have a price, `≥` marks the cost of those. */
export const sumCell = (usd: number | null, knownUsd: number): string =>
  usd === null && knownUsd > 0 ? `≥ ${dollars(knownUsd)}` : costCell(usd);

/** The start of a period, to the minute, as words that can follow others. With no start there are none. */
export const describeSince = (since: Date | undefined): string =>
  since ? ` since ${since.toISOString().slice(0, 'YYYY-MM-DDTHH:MM'.length)}Z` : '';

/** A cost for running text. */
export const describeCost = (usd: number | null): string => (usd === null ? 'price unknown' : dollars(usd));

/** One block of a reply, in full. */
export function describeBlock(block: Block): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'reasoning':
      return `(reasoning) ${block.text}`;
    case 'call':
      return `→ ${block.name} ${block.arguments}`;
  }
}
