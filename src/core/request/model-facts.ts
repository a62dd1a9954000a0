import { type Bill, type BillDetails, createBill } from '../../events/bill.js';
import type { Price } from '../../events/price.js';
import { priceInTier } from '../../events/tier.js';
import { type Header, qualifiedModel, type Route, type Tokens } from '../../events/vocabulary.js';
import type { StepContext } from '../turn/step-context.js';

/** Finds the model's price: the user's, or else the provider's. Gives nothing if neither knows one. */
export const findPrice = async (
  { setup, ambient }: Pick<StepContext, 'setup' | 'ambient'>,
  tokens: Tokens,
): Promise<Price | undefined> =>
  setup.price ?? setup.provider.price?.(setup.header.route, tokens, new Date(ambient.now()));

/** Works out what an attempt was billed, from what its server has reported. */
export async function billAttempt(
  step: Pick<StepContext, 'setup' | 'ambient'>,
  { usage, hourWrite, tier, usd }: BillDetails & { usage?: Tokens },
): Promise<Bill> {
  if (!usage) return {};

  // A gateway may pass the lifetime on, and yet not say how long its writes last.
  const assumedHourWrite = usage.cacheWrite > 0 && asksFor(step.setup.header, '1h') ? usage.cacheWrite : 0;
  const details = { hourWrite: hourWrite ?? assumedHourWrite, tier, usd };
  return createBill(usage, details, await findPriceInTier(step, usage, tier));
}

/** A user who asks for a tier, and gives the model a price, has given the price of that tier. */
async function findPriceInTier(
  step: Pick<StepContext, 'setup' | 'ambient'>,
  tokens: Tokens,
  tier: string | undefined,
): Promise<Price | undefined> {
  const { price, header } = step.setup;
  if (price && tier && asksFor(header, tier)) return price;
  return priceInTier(await findPrice(step, tokens), header.route.model, tier);
}

/** A cache's lifetime or a tier is in the codec's options for one protocol, and among the body's fields for another. */
const asksFor = ({ options }: Header, value: string) => JSON.stringify(options).includes(`"${value}"`);

/** Asks the provider for the model's context window, and logs the answer if it differs from the last one. */
export async function describeModel({
  setup,
  log,
  signal,
}: Pick<StepContext, 'setup' | 'log' | 'signal'>): Promise<void> {
  const { provider, key, header, settings } = setup;
  const { route } = header;
  const found = await provider.describe?.({ route, key, signal }, settings.contextWindow);
  signal.throwIfAborted();

  const contextWindow = found?.contextWindow ?? settings.contextWindow;
  // A child would only repeat what its root has said.
  const needsWarning = contextWindow === undefined && !log.state.headers.created?.parent;
  const warning = found?.warning ?? (needsWarning ? unknownWindowWarning(route) : undefined);

  const data = {
    route,
    contextWindow,
    priceRisesAt: found?.priceRisesAt,
    maxOutputTokens: settings.maxOutputTokens,
    warning: [warning, setup.warning].filter(Boolean).join(' ') || undefined,
  };
  const hasChanged = log.encode(data) !== JSON.stringify(log.state.headers.described);
  if (hasChanged) log.append({ type: 'model/described', source: 'core', data });
}

function unknownWindowWarning(route: Route): string {
  const problem = `No context window is known for ${qualifiedModel(route)}`;
  return `${problem}, so the history is compacted only when it overflows. Give --context-window.`;
}
