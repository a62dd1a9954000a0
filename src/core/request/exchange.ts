import {
  catchError,
  defer,
  first,
  firstValueFrom,
  fromEvent,
  map,
  type Observable,
  of,
  switchMap,
  takeUntil,
  tap,
  timeout,
} from 'rxjs';
import type { BillDetails } from '../../events/bill.js';
import { isObject } from '../../events/json.js';
import { exceededReplyLimit } from '../../events/reply-limits.js';
import { type Tokens, tokens } from '../../events/vocabulary.js';
import type { ModelEvent, UsageReport } from '../../seams/model.js';
import type { StepContext } from '../turn/step-context.js';
import type { StepSetup } from '../turn/step-setup.js';
import type { Body } from './body-builder.js';
import { findDecoderFault } from './decoder-fault.js';
import { connectionFailure, failure } from './failure.js';

const MiB = 2 ** 20;
const MAX_RESPONSE_BYTES = 256 * MiB;
const KEPT_RESPONSE_BYTES = 8 * MiB;

const CANCELLED = failure('cancelled', 'The request was cancelled.', 'no');
const STREAM_CUT = failure('stream_cut', 'The stream ended before the reply was complete.', 'yes');

/** What it takes to send a request and stream its response. */
export type ExchangeContext = Pick<StepContext, 'setup' | 'signal' | 'deltas' | 'log'>;

type Outcome = Extract<ModelEvent, { type: 'reply' | 'failure' }>;

/** What has come back for a request, besides its outcome. */
interface Received extends BillDetails {
  status?: number;
  usage?: Tokens;
  /** The response's bytes, up to a limit. */
  raw: Uint8Array[];
}

/** A finished exchange with the model. */
export interface Exchange extends Received {
  outcome: Outcome;
}

/** Sends one body and follows the response to its outcome. Whatever goes wrong is an outcome too. */
export async function exchange(context: ExchangeContext, request: number, body: Body): Promise<Exchange> {
  const { setup, signal, deltas, log } = context;
  const received: Received = { raw: [] };
  if (signal.aborted) return { ...received, outcome: CANCELLED };

  const connection = new AbortController();
  const outcomes = modelEvents(setup, body, connection.signal, received).pipe(
    map((event) => (isObject(event) ? event : malformed(setup, 'an event must be an object'))),
    tap((event) => {
      if (event.type === 'usage') noteUsage(received, event);
      else if ('text' in event && event.text) deltas.next({ ...event, session: log.lease.session, request });
    }),
    first(isOutcome, STREAM_CUT),
    takeUntil(fromEvent(signal, 'abort')),
  );
  const outcome = await firstValueFrom(outcomes, { defaultValue: CANCELLED });

  const fault = findDecoderFault(outcome, received.usage);
  if (fault || outcome.type === 'failure') connection.abort();
  if (fault) return { ...received, usage: tokens.safeParse(received.usage).data, outcome: malformed(setup, fault) };
  return { ...received, outcome: withinReplyLimits(outcome) };
}

function noteUsage(received: Received, { usage, hourWrite, tier, usd }: UsageReport): void {
  received.usage = usage;
  received.hourWrite = hourWrite;
  received.tier = tier;
  received.usd = usd;
}

function malformed({ provider }: StepSetup, fault: string): Outcome {
  return failure('plugin', `The decoder of provider ${provider.name} yielded a malformed event: ${fault}.`, 'no');
}

const isOutcome = (event: ModelEvent): event is Outcome => event.type === 'reply' || event.type === 'failure';

/** Sends the body and decodes the response. The status and the bytes are noted in `received`. */
function modelEvents(setup: StepSetup, body: Body, signal: AbortSignal, received: Received): Observable<ModelEvent> {
  const { provider, key } = setup;
  const { route } = setup.header;
  const { stallTimeout } = setup.settings;
  const stalled = `The model sent nothing for ${stallTimeout} s. A slow one needs a longer --stall-timeout.`;

  return defer(() => provider.transport({ route, key, body: body.chunks, signal })).pipe(
    switchMap((response) => {
      received.status = response.status;
      return provider.decode({ ...response, body: copyingInto(received.raw, response.body) });
    }),
    // Pings give no model event, so they do not keep a stalled stream alive.
    timeout({ each: stallTimeout * 1000, with: () => of(failure('stalled', stalled, 'yes')) }),
    catchError((error) => of(connectionFailure(error, route.baseUrl))),
  );
}

async function* copyingInto(kept: Uint8Array[], chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    if (bytes < KEPT_RESPONSE_BYTES) kept.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) throw new Error(`the response is larger than ${MAX_RESPONSE_BYTES / MiB} MiB`);
    yield chunk;
  }
}

function withinReplyLimits(outcome: Outcome): Outcome {
  if (outcome.type === 'failure') return outcome;

  const excess = exceededReplyLimit(outcome.content);
  return excess ? failure('bad_response', `The model's reply was not taken: ${excess}.`, 'no') : outcome;
}
