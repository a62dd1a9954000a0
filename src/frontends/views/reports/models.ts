import type { Offer, OfferedModel } from '../../../events/offer.js';
import { formatCount, headerRow, type Line, numberCell, styled, table } from '../layout.js';
import { oneLine } from '../text.js';

const UNKNOWN = '–';
const RATE_DIGITS = 4;

/** Lays out one table of all providers' models, by the names that `--model` takes. */
export function modelLines(offers: Offer[]): Line[] {
  const rows = offers.flatMap(({ provider, models }) => models.map((model) => modelRow(provider, model)));
  if (rows.length === 0) return [];

  const header = headerRow('MODEL', ' WINDOW', ' INPUT', ' CACHE READ', ' CACHE WRITE', ' OUTPUT', '');
  const legend = `Prices are in US dollars for a million tokens. ${UNKNOWN} marks what is unknown.`;
  return [...table([header, ...rows]), '', styled('dim', legend)];
}

/** A model's window and price in a few words, for a picker. */
export function modelHint({ contextWindow, price }: OfferedModel): string {
  const window = contextWindow ? [`${formatCount(contextWindow)} tokens`] : [];
  const rates = price ? [`${formatRate(price.input)} in`, `${formatRate(price.output)} out`] : [];
  return [...window, ...rates].join(', ');
}

function modelRow(provider: string, { id, contextWindow, price, priceRisesAt }: OfferedModel): Line[] {
  const rates = [price?.input, price?.cacheRead ?? price?.input, price?.cacheWrite ?? price?.input, price?.output];
  return [
    oneLine(`${provider}/${id}`),
    numberCell(contextWindow ? formatCount(contextWindow) : UNKNOWN),
    ...rates.map((rate) => numberCell(rate === undefined ? UNKNOWN : formatRate(rate))),
    styled('dim', priceRisesAt ? `more past ${formatCount(priceRisesAt)} tokens` : ''),
  ];
}

/** Shows cents, and further digits where a rate has them. */
function formatRate(rate: number): string {
  const inCents = rate.toFixed(2);
  const rounded = Number(rate.toPrecision(RATE_DIGITS));
  return `$${Number(inCents) === rounded ? inCents : rounded}`;
}
