import { findRequestNumber, type RequestNumber } from '../archive/request-number.js';
import type { Plan } from '../codecs/codec.js';
import { indexedSession } from '../core/log/catalog.js';
import type { ReadableLogs } from '../core/log/plugin-codecs.js';
import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import type { Settings } from '../events/settings.js';
import { type Event, type EventOf, isOutcome } from '../events/vocabulary.js';
import { StoredBodyReader } from '../projections/questions/stored-body.js';
import { planRequest } from '../projections/selectors/request-plan.js';
import type { OutcomeEvent } from '../projections/session/requests.js';
import type { State } from '../projections/session/state.js';
import type { Store } from '../seams/store.js';

/** The past request that an experiment repeats. */
export interface OriginalRequest {
  sent: EventOf<'request/sent'>;
  plan: Plan;
  /** The body as the tap captured it, if it did. */
  storedBody?: string;
  /** Missing while the request is in flight, and if a kill cut it off. */
  outcome?: OutcomeEvent;
  /** The settings that it was sent with. Another program's request has none. */
  settings?: Settings;
  /** The sessions whose events came before it, oldest first, and the roots of their trees. */
  ancestors: string[];
}

/** Reads request `n` of a session, and refuses one that cannot be sent again. */
export async function readOriginal(
  store: Store,
  logs: ReadableLogs,
  session: string,
  wanted: RequestNumber,
): Promise<OriginalRequest> {
  const n = wanted === 'last' ? await findRequestNumber(logs, session, wanted) : wanted;
  if (!Number.isSafeInteger(n) || n < 1) {
    throw new VerbatimError('usage', 'The number of a request must be a whole number above 0.');
  }

  const reader = new OriginalReader(n);
  const { state } = await foldLog(logs, session, { visit: (event, state) => reader.visit(event, state) });
  const { sent, plan, ...facts } = reader.found;
  if (!sent) {
    const { count } = state.requests;
    throw new VerbatimError('not_found', `Session ${session} has no request ${n}; it has made ${count}.`);
  }
  if (!plan) {
    const advice = 'If a plugin supplies that codec, add the plugin to your config.';
    throw new VerbatimError('unavailable', `Request ${n} was written by a codec that this release lacks. ${advice}`);
  }
  if (plan.codec.isSketch && !sent.data.stored) {
    const cause = `Session ${session} was imported from another program's log, which does not hold its requests.`;
    const advice = 'To experiment on that program, record it with "verbatim tap".';
    throw new VerbatimError('unavailable', `${cause} So request ${n} cannot be sent again. ${advice}`);
  }

  const sender = await indexedSession(store, sent.session);
  if (sender?.isExperiment) {
    const advice = `Name a request of its origin, session ${sender.origin}.`;
    throw new VerbatimError('usage', `Request ${n} of session ${session} is itself part of an experiment. ${advice}`);
  }
  return { sent, plan, ...facts };
}

/** Folds a log as far as the outcome of one request. */
class OriginalReader {
  readonly found: Partial<OriginalRequest> & Pick<OriginalRequest, 'ancestors'> = { ancestors: [] };
  readonly #n: number;
  readonly #stored = new StoredBodyReader();

  constructor(n: number) {
    this.#n = n;
  }

  /** Says whether the fold can stop. */
  visit(event: Event, state: State): boolean {
    const { found } = this;
    if (found.sent) {
      if (isOutcome(event) && event.data.request === this.#n) found.outcome = event;
      return found.outcome !== undefined;
    }

    this.#stored.visit(event);
    if (event.type === 'session/created') found.ancestors.push(event.session, state.summary.root);
    if (event.type === 'request/sent' && event.data.n === this.#n) this.#take(event, state);
    return false;
  }

  #take(sent: EventOf<'request/sent'>, state: State): void {
    const plan = planRequest(state, sent.data);
    this.found.sent = sent;
    // The entries are copied, because the history's own list grows as the fold goes on.
    this.found.plan = plan && { ...plan, entries: [...plan.entries] };
    this.found.settings = state.headers.configured?.data.settings;
    if (sent.data.stored) this.found.storedBody = this.#stored.body;
  }
}
