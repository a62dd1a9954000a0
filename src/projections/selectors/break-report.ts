import { addUsd } from '../../events/usage.js';
import { type RequestFigures, toCharge } from './request-figures.js';

type CacheBreak = NonNullable<RequestFigures['cacheBreak']>;

/** The breaks of the cache that have one cause and one source. */
export interface BreakCause extends CacheBreak {
  breaks: number;
  usd: number | null;
  /** The session in which these breaks lost the most tokens. */
  worstSession: string;
}

/** Adds up the breaks of many sessions. */
export class BreakTally {
  readonly #causes = new Map<string, BreakCause>();
  /** The tokens that each cause's worst session lost. */
  readonly #worstLosses = new Map<string, number>();

  add(session: string, requests: RequestFigures[]): void {
    const ownLosses = new Map<string, number>();
    for (const request of requests) {
      if (!request.cacheBreak) continue;
      const { cause, source, lostTokens, isEstimate } = request.cacheBreak;
      const key = `${cause} ${source}`;
      const sum = this.#causes.get(key) ?? noBreaks(request.cacheBreak, session);
      this.#causes.set(key, sum);

      sum.breaks++;
      sum.lostTokens += lostTokens;
      sum.usd = addUsd(sum.usd, toCharge(session, request).wastedUsd);
      sum.isEstimate ||= isEstimate;

      const ownLoss = (ownLosses.get(key) ?? 0) + lostTokens;
      ownLosses.set(key, ownLoss);
      if (ownLoss <= (this.#worstLosses.get(key) ?? 0)) continue;
      this.#worstLosses.set(key, ownLoss);
      sum.worstSession = session;
    }
  }

  /** The dearest cause comes first. */
  get causes(): BreakCause[] {
    return [...this.#causes.values()].sort((a, b) => (b.usd ?? 0) - (a.usd ?? 0) || b.lostTokens - a.lostTokens);
  }
}

function noBreaks({ cause, source }: CacheBreak, worstSession: string): BreakCause {
  return { cause, source, breaks: 0, lostTokens: 0, usd: 0, isEstimate: false, worstSession };
}
