import { callsOf, textOf } from '../../events/content.js';
import { VerbatimError } from '../../events/errors.js';
import { parseObject } from '../../events/json.js';
import type { Event, EventOf, Header } from '../../events/vocabulary.js';
import { schemaChecker } from '../../platform/json-schema.js';
import { type Divergence, describePlace } from '../divergence.js';
import { NEVER_RAN } from '../recorded-pipeline.js';

/** The replayed event that stands for each recorded one. */
export type Counterparts = Map<Event, Event>;

function refusal(reason: string): VerbatimError {
  const advice = 'Record the session again. The file is as it was.';
  return new VerbatimError('unavailable', `The recorded replies no longer fit. ${reason} ${advice}`);
}

/** The refusal for a difference that an update cannot accept. */
export function doesNotFit(divergence: Divergence): VerbatimError {
  const { session, request, call, changes, diff } = divergence;
  if (call) return refusal(`The replay differs by more than a result's text ${describePlace(divergence)}`);
  const problem =
    changes.length > 0 ? 'It now has another purpose, such as a summary in place of a step.' : diff.slice(2);
  return refusal(`Request ${request} of session ${session} has no reply to take. ${problem.replace(/\.?$/, '.')}`);
}

/** Throws if a recorded reply is one that no model could give now, or if a call would no longer end as it did. */
export function checkRepliesFit(recorded: Event[], replayed: Event[], counterparts: Counterparts): void {
  const headersThen = headersByReply(recorded);
  const headersNow = headersByReply(replayed);
  for (const [then, now] of counterparts) {
    if (then.type === 'assistant/message') checkCalls(then, headersThen.get(then), headersNow.get(now));
    if (then.type === 'tool/result' && now.type === 'tool/result') checkOutcome(then, now);
  }
}

function headersByReply(events: Event[]): Map<Event, Header | undefined> {
  const bySeq = new Map<number, Header>();
  const byRequest = new Map<number, Header | undefined>();
  const byReply = new Map<Event, Header | undefined>();
  for (const event of events) {
    if (event.type === 'request/header') bySeq.set(event.seq, event.data);
    if (event.type === 'request/sent') byRequest.set(event.data.n, bySeq.get(event.data.header));
    if (event.type === 'assistant/message') byReply.set(event, byRequest.get(event.data.request));
  }
  return byReply;
}

/** A call that was wrong when it was recorded may stay wrong. */
function checkCalls({ session, data }: EventOf<'assistant/message'>, then?: Header, now?: Header): void {
  for (const call of callsOf(data.content)) {
    const schemaThen = then?.tools.find(({ name }) => name === call.name)?.parameters;
    const schemaNow = now?.tools.find(({ name }) => name === call.name)?.parameters;
    if (!schemaThen || JSON.stringify(schemaThen) === JSON.stringify(schemaNow)) continue;

    const subject = `The reply to request ${data.request} of session ${session} calls ${call.name}`;
    if (!schemaNow) throw refusal(`${subject}, which is no longer offered.`);

    const input = parseObject(call.arguments);
    const fault = !schemaChecker(schemaThen)(input) && schemaChecker(schemaNow)(input);
    if (fault) throw refusal(`${subject} with arguments that it no longer takes: ${fault}.`);
  }
}

function checkOutcome({ session, data }: EventOf<'tool/result'>, now: EventOf<'tool/result'>): void {
  const outcome = textOf(now.data.content).endsWith(NEVER_RAN) ? 'permitted' : now.data.outcome;
  if (outcome === data.outcome) return;
  const change = `was "${data.outcome}", and because of ${now.source} it is now "${outcome}"`;
  throw refusal(`The call ${data.call} of session ${session} ${change}.`);
}
