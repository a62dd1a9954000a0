import { counted } from '../../../events/texts.js';
import type { Edit } from '../../../events/vocabulary.js';
import type { Cause } from '../../../projections/questions/bisection.js';
import { dollars } from '../describe.js';
import { formatCount } from '../layout.js';
import { oneLine } from '../text.js';

interface ShownEstimate {
  model: string;
  requests: number;
  inputTokens: number;
  usd: number | null;
  uncachedUsd: number | null;
  serverTools?: string[];
}

/** Says what so many requests are expected to cost, and what they lack. */
export function describeEstimate(estimate: ShownEstimate): string {
  const { serverTools } = estimate;
  const cost = describeSizeAndCost(estimate);
  return serverTools ? `${cost} ${describeServerTools(serverTools)}` : cost;
}

export const describeServerTools = (names: string[]): string =>
  `They go without ${oneLine(names.join(', '))}, which the server would run.`;

function describeSizeAndCost({ model, requests, inputTokens, usd, uncachedUsd }: ShownEstimate): string {
  const size = `${counted(requests, 'request')} to ${oneLine(model)}, of about ${formatCount(inputTokens)} tokens each`;
  if (usd === null || uncachedUsd === null) return `${size}: price unknown.`;
  if (usd >= uncachedUsd) return `${size}: about ${dollars(usd)}.`;
  return `${size}: about ${dollars(usd)}, or ${dollars(uncachedUsd)} with no cache hits.`;
}

/** The words before the size of a search. Its estimate is cut down to a limit that is lower than the usual size. */
export const introduceSearch = ({ requests }: ShownEstimate, maxRequests: number | undefined): string =>
  requests === maxRequests ? 'The limit allows' : 'A usual search takes';

/** Names what an edit changes as `whatif` takes it, such as `14:3-5`. */
export function selectorOf({ part, lines }: Edit): string {
  if (!lines) return part;
  const [first, last] = lines;
  return first === last ? `${part}:${first}` : `${part}:${first}-${last}`;
}

/** The edits that take these causes out. */
export function removalsOfCauses(causes: readonly Cause[]): Edit[] {
  return causes.flatMap(({ part, lines }) => lines?.map((stretch) => ({ part, lines: stretch })) ?? [{ part }]);
}
