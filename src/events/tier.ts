import { asString } from './fields.js';
import { type Price, scalePrice } from './price.js';

/** The vendors' words for the usual speed and the usual service tier. */
const STANDARD_NAMES = ['', 'standard', 'default', 'auto', 'on_demand', 'unspecified'];

const MAX_NAME_LENGTH = 60;

/** What a tier costs, as a multiple of the standard rates, by the vendors' price pages. The first row that fits counts. */
const FACTORS = [
  { tiers: ['fast'], models: /claude-opus-4[-.][67]\b/, factor: 6 },
  { tiers: ['fast'], models: /claude-opus-(4[-.]8|5|5[-.]5)$/, factor: 2 },
  { tiers: ['batch'], models: /claude-/, factor: 0.5 },
  { tiers: ['flex'], models: /^(gpt-[56]|o[34]|gemini-)/, factor: 0.5 },
  { tiers: ['priority', 'fast'], models: /^gpt-5\.5(-[\d-]+)?$/, factor: 2.5 },
  { tiers: ['priority', 'fast'], models: /^gpt-(5|5\.[124]|5\.4-mini|5-codex|5\.1-codex)(-[\d-]+)?$/, factor: 2 },
];

/** Names the tier of a request from its speed and its service tier. It gives nothing if all are standard. */
export function readTier(...names: unknown[]): string | undefined {
  const special = names.map((name) => asString(name).toLowerCase()).filter((name) => !STANDARD_NAMES.includes(name));
  return special.join(' ').slice(0, MAX_NAME_LENGTH) || undefined;
}

/** Turns a model's standard rates into those of a tier. It gives nothing if that tier's rates are unknown. */
export function priceInTier(price: Price | undefined, model: string, tier: string | undefined): Price | undefined {
  if (!price || !tier) return price;
  const factor = FACTORS.find(({ tiers, models }) => tiers.includes(tier) && models.test(model))?.factor;
  return factor ? scalePrice(price, factor) : undefined;
}
