import type { Plan } from '../../codecs/codec.js';
import { entriesWithImages, planContains } from '../../codecs/plan.js';
import type { Bill } from '../../events/bill.js';
import type { Block } from '../../events/content.js';
import type { Data } from '../../events/vocabulary.js';
import type { Attempt } from '../../seams/loop.js';
import type { Failure } from '../../seams/model.js';
import { unquoteArguments } from '../repairs/quoted-arguments.js';
import type { StepContext } from '../turn/step-context.js';
import type { Body } from './body-builder.js';
import { type ExchangeContext, exchange } from './exchange.js';
import { describeFailure } from './failure.js';
import { billAttempt } from './model-facts.js';
import { retryDelay } from './retry.js';
import { StreamedReply } from './stopped-reply.js';

/** What it takes to send a request and log its outcome. */
export type AttemptContext = ExchangeContext & Pick<StepContext, 'ambient' | 'secrets' | 'ended'>;

type ResponseFacts = Pick<Data<'request/failed'>, 'request' | 'status' | 'response'> & { bill: Bill };

/** Sends a committed request, and logs its outcome. */
export async function attempt(context: AttemptContext, request: number, plan: Plan, body: Body): Promise<Attempt> {
  const { log, setup } = context;
  const streamed = new StreamedReply(log, request, context.deltas);
  const { outcome, status, raw, ...reported } = await exchange({ ...context, deltas: streamed }, request, body);
  const bill = await billAttempt(context, reported);
  if (context.ended()) throw context.signal.reason;

  const keepsResponse = raw.length > 0 && (outcome.type === 'failure' || setup.settings.keepResponses);
  const response = keepsResponse ? log.blob(Buffer.concat(raw)) : undefined;
  if (outcome.type === 'failure') {
    const failed = logFailure(context, plan, outcome, { request, status, bill, response });
    if (outcome.code === 'cancelled') streamed.logAsStopped();
    return failed;
  }

  const content = withUniqueCallIds(context, outcome.content);
  const data = { request, content, stop: outcome.stop, ...bill, response };
  const reply = log.append({ type: 'assistant/message', source: 'model', data });
  unquoteArguments(context, reply);
  return reply;
}

function logFailure(context: AttemptContext, plan: Plan, failure: Failure, facts: ResponseFacts): Attempt {
  const { log, setup } = context;
  const { request, status, bill, response } = facts;
  const { blames, contextWindow } = failure;

  // Content that a route has refused is left out from now on, so these retries come to an end.
  const refused = blames && planContains(plan, blames) ? blames : undefined;
  const error = describeFailure(context, failure);
  const retryInMs = refused ? 0 : retryDelay(context, failure);

  const failed = log.append({
    type: 'request/failed',
    source: 'core',
    data: { request, error, status, ...bill, contextWindow, response, retryInMs },
  });
  if (refused) {
    const before = refused === 'images' && setup.settings.repairs ? latestImagesAmongOthers(plan) : undefined;
    log.append({
      type: 'history/withheld',
      source: 'core',
      data: { what: refused, route: setup.header.route, request, before },
    });
  }
  return failed;
}

/**
 * The `seq` of the latest entry with images, if earlier ones have images too. A server may only have refused their
 * number or their size together, so the images that the model is about to look at get another try.
 */
function latestImagesAmongOthers(plan: Plan): number | undefined {
  const entries = entriesWithImages(plan);
  return entries.length > 1 ? entries.at(-1)?.seq : undefined;
}

/** Makes up an id for each call whose id is missing or repeated. That happens once, and the log has it from then on. */
function withUniqueCallIds(
  { ambient, secrets, log }: Pick<StepContext, 'ambient' | 'secrets' | 'log'>,
  content: Block[],
): Block[] {
  const idsInReply = new Set<string>();
  const isUsable = (id: string) => id !== '' && !idsInReply.has(id) && !log.state.history.callIds.has(id);

  return content.map((block) => {
    if (block.type !== 'call') return block;

    const sentId = secrets.mask(block.id.toWellFormed());
    const id = isUsable(sentId) ? sentId : `call_${ambient.id()}`;
    idsInReply.add(id);
    return { ...block, id };
  });
}
