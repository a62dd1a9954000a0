import type { Plan } from '../codecs/codec.js';
import { type Piece, splitIntoPieces } from '../codecs/pieces.js';
import { encodeRequest } from '../codecs/plan.js';
import { foldLog, readBlob } from '../core/log/read-log.js';
import { joinSegments, loadBlobs } from '../core/request/blobs.js';
import { VerbatimError } from '../events/errors.js';
import { totalInputTokens } from '../events/usage.js';
import { type EventOf, isOutcome } from '../events/vocabulary.js';
import { sha256 } from '../platform/hash.js';
import { StoredBodyReader } from '../projections/questions/stored-body.js';
import { planRequest } from '../projections/selectors/request-plan.js';
import type { Attempt } from '../seams/loop.js';
import type { LogSource } from '../seams/store.js';
import { findRequestNumber, type RequestNumber } from './request-number.js';

/** One past request, with its body. */
export interface RebuiltRequest {
  sent: EventOf<'request/sent'>;
  /** A `stored` body was captured by the tap. An `unavailable` one is empty, because the request was imported. */
  kind: 'rebuilt' | 'stored' | 'unavailable';
  body: Uint8Array;
  /** Whether the body has the hash that was logged when it was sent. */
  ok: boolean | null;
  /** Missing while the request is in flight. */
  outcome?: Attempt;
  /** The same request as people read it. */
  pieces: Piece[];
}

/** What a log says of one request. */
interface LoggedRequest {
  sent: EventOf<'request/sent'>;
  plan: Plan;
  /** The body as the tap captured it, if it did. */
  storedBody: string;
  outcome?: Attempt;
}

/** Builds one request's body from scratch, and not from the one before as the live builder does. */
export async function rebuildRequest(
  store: LogSource,
  session: string,
  wanted: RequestNumber,
): Promise<RebuiltRequest> {
  const n = wanted === 'last' ? await findRequestNumber(store, session, wanted) : wanted;
  const request = await findRequest(store, session, n);
  const { sent, plan, outcome } = request;

  const { kind, text } = await produceBody(store, session, request);
  const body = Buffer.from(text);
  const ok = kind === 'unavailable' ? null : sha256(body) === sent.data.sha256;

  const usage = outcome?.data.usage;
  const pieces = splitIntoPieces(plan, usage && totalInputTokens(usage));
  return { sent, kind, body, ok, outcome, pieces };
}

/** Reads the log as far as the outcome of request `n`. */
async function findRequest(store: LogSource, session: string, n: number): Promise<LoggedRequest> {
  const found: Partial<LoggedRequest> = {};
  const stored = new StoredBodyReader();
  const { state } = await foldLog(store, session, {
    visit(event, state) {
      if (!found.sent) stored.visit(event);
      if (event.type === 'request/sent' && event.data.n === n) {
        const plan = planRequest(state, event.data);
        found.sent = event;
        // The entries are copied, because the history's own list grows as the fold goes on.
        found.plan = plan && { ...plan, entries: [...plan.entries] };
      }
      if (isOutcome(event) && event.data.request === n) found.outcome = event;
      return found.outcome !== undefined;
    },
  });

  const { sent, plan, outcome } = found;
  if (!sent) {
    throw new VerbatimError(
      'not_found',
      `Session ${session} has no request ${n}; it has made ${state.requests.count}.`,
    );
  }
  if (!plan) {
    const advice = 'If a plugin supplies that codec, add the plugin to your config.';
    throw new VerbatimError('unavailable', `Request ${n} was written by a codec that this release lacks. ${advice}`);
  }
  return { sent, plan, outcome, storedBody: stored.body };
}

async function produceBody(
  store: LogSource,
  session: string,
  { sent, plan, storedBody }: LoggedRequest,
): Promise<{ kind: RebuiltRequest['kind']; text: string }> {
  if (sent.data.stored) return { kind: 'stored', text: storedBody };
  if (plan.codec.isSketch) return { kind: 'unavailable', text: '' };

  const images = await loadBlobs(plan.entries, (ref) => readBlob(store, session, ref));
  return { kind: 'rebuilt', text: joinSegments(encodeRequest(plan), images) };
}
