import { setTimeout as sleep } from 'node:timers/promises';
import { Subject as Channel } from 'rxjs';
import type { Plan } from '../codecs/codec.js';
import { attempt } from '../core/request/attempt.js';
import { VerbatimError } from '../events/errors.js';
import { type Data, type Header, type Problem, qualifiedModel, routeKey } from '../events/vocabulary.js';
import type { ExperimentRecord } from '../projections/questions/experiment.js';
import { planRequest } from '../projections/selectors/request-plan.js';
import { weighRequest } from '../projections/selectors/request-size.js';
import type { Attempt } from '../seams/loop.js';
import { checkBudget } from './budget.js';
import type { ExperimentLog } from './experiment-log.js';
import type { PreparedRequest, Target } from './prepare.js';
import type { ProbeBody } from './subject.js';

/** One request of an experiment, before it has a body. */
export interface Order extends Pick<Data<'request/sent'>, 'purpose' | 'view' | 'probe'> {
  target: Target;
  encode(plan: Plan): Promise<ProbeBody>;
}

/** What it takes to send the requests of an experiment. */
export interface SenderContext extends ExperimentLog {
  prepared: PreparedRequest;
  record: ExperimentRecord;
  /** The context window of the probes' model. It is infinite where it is unknown. */
  window: number;
}

/** The error of an experiment whose signal has aborted. */
export const cancellation = () => new VerbatimError('cancelled', 'The experiment was cancelled.');

/** Sends a request until it is answered. It throws if the budget or the retries run out, or on a cancel. */
export async function sendUntilAnswered(context: SenderContext, order: Order): Promise<void> {
  const { log, prepared } = context;
  const { signal } = prepared;
  for (;;) {
    const outcome = await sendOnce(context, order);
    await log.commit();
    if (outcome.type === 'assistant/message') return;

    const { error, retryInMs } = outcome.data;
    if (retryInMs === undefined) throw signal.aborted ? cancellation() : failedRequest(error);
    await sleep(retryInMs, undefined, { signal }).catch(() => {});
  }
}

/** Checks the budget, commits the request and then sends it. Its purpose is not `step`, so no call of the reply opens. */
async function sendOnce(context: SenderContext, order: Order): Promise<Attempt> {
  const { log, reader, record, prepared } = context;
  const { purpose, view, probe, target } = order;
  const { setup, price } = target;
  const { signal, services, size } = prepared;

  const request = { header: logHeader(context, setup.header), view, probe };
  const plan = planRequest(log.state, request, setup.pluginCodecs);
  if (!plan)
    throw new VerbatimError('plugin', `Provider ${setup.provider.name} names a codec that this release lacks.`);

  const { revision } = log.state.history;
  const { body, stored } = await order.encode(plan);
  if (signal.aborted) throw cancellation();
  // Meanwhile the server may have refused another request's images or reasoning, which this one must then leave out.
  if (log.state.history.revision !== revision) return sendOnce(context, order);

  const weight = weighRequest(log.state, plan.header.data, plan.entries);
  if (probe !== undefined) checkFitsWindow(weight, context.window);
  checkBudget(record, reader, size, { weight, price, model: qualifiedModel(setup.header.route) });

  const n = log.state.requests.count + 1;
  const data = { n, purpose, ...request, bytes: body.bytes, sha256: body.sha256, stored, weight };
  log.append({ type: 'request/sent', source: 'core', data });
  await log.commit();

  const { ambient, secrets } = services;
  return attempt({ log, setup, signal, ambient, secrets, deltas: new Channel(), ended: () => false }, n, plan, body);
}

/** Some servers silently drop old messages, and the answer would then be to another request. */
function checkFitsWindow(tokens: number, window: number): void {
  if (tokens <= window) return;
  const fault = `The probe needs about ${tokens} tokens, and the context window is ${window}.`;
  throw new VerbatimError('context_overflow', `${fault} Leave more out, or choose another model.`);
}

/** Asks for the window of a model other than the original's, which has already taken a request of this size. */
export async function findWindow({ original, target, signal }: PreparedRequest): Promise<number> {
  const { provider, key, header, settings } = target.setup;
  if (routeKey(header.route) === routeKey(original.plan.header.data.route)) return Infinity;

  const described = await provider.describe?.({ route: header.route, key, signal }, settings.contextWindow);
  return described?.contextWindow ?? settings.contextWindow ?? Infinity;
}

/** Gives the `seq` of a header, which is logged only if the log does not have it yet. */
function logHeader({ log, prepared }: SenderContext, header: Header): number {
  const text = log.encode(header);
  const { bySeq, startSeq } = log.state.headers;
  const ownHeaders = [...bySeq.values()].filter(({ seq }) => seq > startSeq);

  const logged = [prepared.original.plan.header, ...ownHeaders].find(({ data }) => JSON.stringify(data) === text);
  return (logged ?? log.append({ type: 'request/header', source: 'core', data: header })).seq;
}

function failedRequest({ code, message }: Problem): VerbatimError {
  const isKnownCode = code === 'auth' || code === 'context_overflow';
  return new VerbatimError(isKnownCode ? code : 'request_failed', message);
}
