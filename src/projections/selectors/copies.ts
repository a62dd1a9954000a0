import { isSameResponse, type ResponseKey } from '../../events/response-key.js';
import type { RequestFigures, SessionFigures } from './request-figures.js';

/** One session's claim to be billed for a response. */
interface Claim extends ResponseKey {
  session: string;
  program: string;
  createdAt: string;
  time: string;
  output: number;
}

/** The texts under which a request's copies can be found. */
export function keysOf({ key }: RequestFigures): string[] {
  return [key?.id, key?.print].filter((text) => text !== undefined);
}

/**
 * Decides which session is billed for a response that several hold, as when a program copies its history into a branch.
 * The answer depends only on which sessions were added, and not on their order.
 */
export class CopyFinder {
  readonly #claimsByKey = new Map<string, Claim[]>();

  add(figures: SessionFigures): void {
    for (const request of figures.requests) {
      const claim = toClaim(figures, request);
      for (const key of keysOf(request)) {
        const claims = this.#claimsByKey.get(key);
        if (claims) claims.push(claim);
        else this.#claimsByKey.set(key, [claim]);
      }
    }
  }

  /** The `seq` of each request of a session to which another session has the better claim. */
  copiesIn(figures: SessionFigures): number[] {
    const isCopy = (request: RequestFigures) => {
      const own = toClaim(figures, request);
      const beatsOwn = (other: Claim) =>
        other.session !== own.session && isSameResponse(other, own) && compareClaims(other, own) < 0;
      return keysOf(request).some((key) => this.#claimsByKey.get(key)?.some(beatsOwn));
    };
    return figures.requests.filter(isCopy).map(({ seq }) => seq);
  }
}

function toClaim({ session, program = '', createdAt }: SessionFigures, { key, time, usage }: RequestFigures): Claim {
  return { id: key?.id, print: key?.print, session, program, createdAt, time, output: usage.output };
}

/** The tap has seen the response itself. Of the logs, one may have been read before the reply was complete. */
function compareClaims(a: Claim, b: Claim): number {
  return (
    Number(b.program === 'tap') - Number(a.program === 'tap') ||
    b.output - a.output ||
    compareTexts(a.time, b.time) ||
    compareTexts(a.createdAt, b.createdAt) ||
    compareTexts(a.session, b.session)
  );
}

const compareTexts = (a: string, b: string) => Number(a > b) - Number(a < b);
