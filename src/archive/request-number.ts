import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import type { LogSource } from '../seams/store.js';

/** A request's number, counted from 1, or `last`. */
export type RequestNumber = number | 'last';

/** Gives the number that the user means, if the session has made that request. */
export async function findRequestNumber(logs: LogSource, session: string, wanted: RequestNumber): Promise<number> {
  // The rest of a reply that grew after an import has a number, but nothing was sent for it.
  const neverSent = new Set<number>();
  const { state } = await foldLog(logs, session, {
    visit(event, { requests }) {
      if (event.type === 'assistant/message' && event.data.continues) neverSent.add(event.data.request);
      return requests.count === wanted;
    },
  });
  const { count } = state.requests;
  if (count > 0 && wanted === count) return count;

  let last = count;
  while (neverSent.has(last)) last--;
  if (last > 0 && wanted === 'last') return last;

  const missing = wanted === 'last' ? 'request' : `request ${wanted}`;
  throw new VerbatimError('not_found', `Session ${session} has no ${missing}; it has made ${count}.`);
}
