import { type Break, priceLoss } from '../../codecs/cache/breaks.js';
import type { Price } from '../../events/price.js';
import type { ResponseKey } from '../../events/response-key.js';
import { addUsd, costInUsd, NO_USAGE, type Prices, totalInputTokens, type Usage } from '../../events/usage.js';
import type { Route } from '../../events/vocabulary.js';
import type { Charge } from './cost-report.js';

/** What the log says of one billed request, or of an external agent's turn. None of it depends on the config. */
export interface RequestFigures {
  /** The event that holds the bill. */
  seq: number;
  /** The request's number. An external agent's turn has none. */
  n?: number;
  time: string;
  /** As `<provider>/<id>`. */
  model: string;
  /** `usd` is what the logged bill comes to. */
  usage: Usage;
  /** Set if the provider did not count the tokens, so that those of `usage` are no true zeros. */
  isUncounted?: true;
  hourWrite?: number;
  /** The rates that were logged. */
  price?: Price;
  /** Set if no rates were logged, and a price that the user sets for the model applies. */
  awaitsPrice?: true;
  cacheBreak?: Pick<Break, 'cause' | 'source' | 'lostTokens' | 'isEstimate'>;
  /** What another session's copy of the response is recognised by. Only another program's response has one. */
  key?: ResponseKey;
}

/** How things stand at the end of a log, as far as a UI shows that beside the totals. */
export interface LogEnd {
  seq: number;
  /** The `seq` of the latest `session/configured`. */
  configured?: number;
  /** The input of the last step, or what a later compaction has left of it. */
  contextTokens: number | null;
  contextWindow: number | null;
}

/** The figures of a session's own requests. */
export interface SessionFigures {
  session: string;
  createdAt: string;
  /** The program that ran the session, or `tap`, if that was not Verbatim. */
  program?: string;
  /** The input tokens of the last step that the provider counted. */
  contextTokens: number | null;
  end: LogEnd;
  requests: RequestFigures[];
  /** What is wrong with the log, if it could be read only in part. */
  problem?: string;
}

/** The route of `<provider>/<id>`, as far as a price depends on it. */
export function routeOf(qualifiedModel: string): Route {
  const [provider = '', ...id] = qualifiedModel.split('/');
  return { provider, model: id.join('/'), baseUrl: '' };
}

/** Gives a request that was logged without rates the user's own, if the user has set any by now. */
export function withOwnPrice(request: RequestFigures, prices: Prices): RequestFigures {
  const price = request.awaitsPrice && prices(routeOf(request.model));
  if (!price) return request;
  // A cost that the server reported wins over all rates.
  return request.usage.usd === null ? atPrice(request, price) : { ...request, price };
}

/** The same tokens at other rates. */
export function atPrice(request: RequestFigures, price: Price | undefined): RequestFigures {
  const usd = price && !request.isUncounted ? costInUsd(request.usage, price) : null;
  return { ...request, price, usage: { ...request.usage, usd } };
}

/** What a request cost, and what the cache saved or wasted in it. */
export function toCharge(session: string, { time, model, usage, price, cacheBreak }: RequestFigures): Charge {
  const wastedTokens = cacheBreak?.lostTokens ?? 0;
  return {
    session,
    model,
    time,
    usage,
    knownUsd: usage.usd ?? 0,
    savedUsd: savedByCache(usage, price),
    wastedTokens,
    wastedUsd: wastedTokens > 0 ? priceLoss({ usage, price }, wastedTokens) : 0,
    isWasteEstimated: wastedTokens > 0 && cacheBreak?.isEstimate === true,
  };
}

/** Both sides are reckoned at the listed rates, because a cost that the server reports may include other fees. */
function savedByCache(usage: Usage, price: Price | undefined): number | null {
  if (usage.cacheRead + usage.cacheWrite === 0) return 0;
  if (!price || usage.usd === null) return null;

  const withoutCache = costInUsd({ ...NO_USAGE, uncachedInput: totalInputTokens(usage), output: usage.output }, price);
  return addUsd(withoutCache, -costInUsd(usage, price));
}
