import { dollars } from '../../src/frontends/views/describe.js';
import { formatCount } from '../../src/frontends/views/layout.js';

const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const CENTS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const LARGEST_WRITTEN_IN_FULL = 99_999;
/** An axis ends at one of these times a power of ten, so that its middle is a round number too. */
const ROUND_NUMBERS = [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];

/** Writes a count in about six characters, such as `7,473` or `2.36M`. */
export const shortCount = (count: number): string =>
  count > LARGEST_WRITTEN_IN_FULL ? COMPACT.format(count) : formatCount(Math.round(count));

/** Writes a number for an axis, such as `1.5K`. */
export const axisCount = (count: number): string => COMPACT.format(count);

/** Writes an amount in whole cents, unless too little of it would be left. */
export const money = (usd: number): string => (usd === 0 || Math.abs(usd) >= 0.1 ? CENTS.format(usd) : dollars(usd));

/** Writes a cost. Where only a part has a price, that part is given as a lower bound. */
export function cost(usd: number | null, knownUsd = 0): string {
  if (usd !== null) return money(usd);
  return knownUsd > 0 ? `≥ ${money(knownUsd)}` : 'unknown';
}

/** The round number at which an axis ends, if this is its largest value. */
export function axisTop(largest: number): number {
  if (largest <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(largest));
  return power * (ROUND_NUMBERS.find((round) => round * power >= largest) ?? 10);
}

/** Writes a share between 0 and 1 as a length in CSS. */
export const cssShare = (share: number): string => `${(share || 0) * 100}%`;

/** Adds numbers up. */
export const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
