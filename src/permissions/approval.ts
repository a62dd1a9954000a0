import type { Observable } from 'rxjs';
import type { ApprovalAnswer, ProposedChange } from '../events/approval-answer.js';
import { messageOf, systemCode } from '../events/errors.js';
import { isObject } from '../events/json.js';
import type { Data, Draft, Event, EventOf } from '../events/vocabulary.js';
import { unlessAborted } from '../platform/abort.js';
import { shellQuote } from '../platform/quote.js';
import { canWait, type WaitingState, wantsToWait } from '../projections/session/waiting.js';
import type { ApprovalRequest, User } from '../seams/user.js';

/** What an approval needs of a session's log. */
export interface ApprovalLog {
  readonly lease: { session: string };
  readonly state: WaitingState;
  readonly appended: Observable<Event>;
  append<D extends Draft>(draft: D): Extract<Event, { type: D['type'] }>;
  asStored<T>(data: T): T;
  commit(): Promise<void>;
}

/** What it takes to ask the user during a turn. */
export interface ApprovalContext {
  log: ApprovalLog;
  user?: User;
  /** Adds an allow rule to the user's config. It is missing if that file is not in use. */
  saveRule?(rule: string): Promise<void>;
  /** Is told for how long a call waits for an answer from outside. */
  callTracker?: { whileWaiting(wait: () => Promise<unknown>): Promise<void> };
  signal: AbortSignal;
  /** Whether the turn has ended, after which nothing more may be logged for it. */
  ended(): boolean;
}

/** What the user is asked to approve. */
export type ApprovalQuestion = Data<'approval/requested'>;

type Requested = EventOf<'approval/requested'>;
type Answered = Omit<Data<'approval/answered'>, 'request'>;

interface ApprovalOptions {
  /** Whether the question's rule, as an allow rule, would answer it in advance. */
  ruleHelps?: boolean;
  /** Whether the user may save that rule. */
  isSavable?: boolean;
  /** Works out what the call would do to a file. It runs only if someone is there to see that. */
  preview?(): Promise<ProposedChange | undefined>;
}

const SAVING_ANSWERS: ApprovalAnswer[] = ['once', 'session', 'always', 'refuse'];
const MAX_REASON_CHARACTERS = 4000;

const NOBODY_THERE = 'it needs approval, and nobody is there.';
const CANNOT_WAIT =
  'it needs approval, and only a direct call of the top agent can wait for that. Say in your answer what is left to do.';

/**
 * Asks the user, and logs both the question and the answer. Gives the reason for a refusal, or nothing if approved.
 * If nobody is there, the reason suggests the question's rule for `--allow`, unless `ruleHelps` is false.
 */
export async function approve(
  context: ApprovalContext,
  question: ApprovalQuestion,
  options: ApprovalOptions = {},
): Promise<string | undefined> {
  const { log } = context;
  const { ruleHelps = true } = options;
  if (wasApproved(log, question)) return undefined;
  const requested = logQuestion(context, question);
  if (!requested) return undefined;
  await log.commit();

  // A rule in which a credential has been masked is not the rule that the call needs.
  const isSavable = options.isSavable && requested.data.rule === question.rule;
  const ask = canWait(log.state, question.call) ? askAnyone : askUser;
  const given = await ask(context, requested, { ...options, isSavable });
  const answered = mailedAnswer(log, requested) ?? logAnswer(context, requested, given);

  if (answered.decision === 'unanswered' && wantsToWait(log.state)) return CANNOT_WAIT;
  return reasonToRefuse(answered, ruleHelps ? question.rule : undefined);
}

/** An answer that has come by mail is in the log already. */
function mailedAnswer({ state }: ApprovalLog, { data }: Requested): Answered | undefined {
  return state.approvals.unused.get(data.call ?? '')?.answer;
}

function logAnswer({ log, ended }: ApprovalContext, { seq }: Requested, answered: Answered): Answered {
  const source = answered.decision === 'unanswered' ? 'core' : 'user';
  if (!ended()) log.append({ type: 'approval/answered', source, data: { request: seq, ...answered } });
  return answered;
}

/** Gives the reason, if the user has refused a call while it waited. That holds whatever the rules now say. */
export function earlierRefusal({ state }: ApprovalLog, call: string): string | undefined {
  const answer = state.approvals.unused.get(call)?.answer;
  return answer && reasonToRefuse(answer, undefined);
}

/** Whether the user has approved this very question while its call waited. A hook may have changed the call since. */
function wasApproved(log: ApprovalLog, question: ApprovalQuestion): boolean {
  const earlier = log.state.approvals.unused.get(question.call ?? '');
  return earlier !== undefined && earlier.answer.decision !== 'refused' && isSame(log, earlier.question, question);
}

function isSame(log: ApprovalLog, logged: ApprovalQuestion, question: ApprovalQuestion): boolean {
  const { rule, title } = log.asStored(question);
  return logged.rule === rule && logged.title === title;
}

/** Closes a call's question from before a restart, which the rules no longer ask. */
export function withdrawQuestion(context: Pick<ApprovalContext, 'log' | 'ended'>, call: string | undefined): void {
  const { log } = context;
  if (context.ended()) return;

  for (const { seq, data } of log.state.approvals.pending.values()) {
    if (data.call !== call) continue;
    log.append({ type: 'approval/answered', source: 'core', data: { request: seq, decision: 'withdrawn' } });
  }
}

/** Gives the event that holds the question, or nothing if the user has approved its rule for the whole session. */
function logQuestion(context: ApprovalContext, question: ApprovalQuestion): Requested | undefined {
  const { log } = context;
  const { granted, pending } = log.state.approvals;
  const rule = log.asStored(question.rule);

  // After a restart, a call's question is in the log already.
  const earlier = question.call ? [...pending.values()].find(({ data }) => data.call === question.call) : undefined;
  if (earlier && isSame(log, earlier.data, question)) return earlier;
  if (earlier) withdrawQuestion(context, question.call);
  else if (granted.has(rule)) return undefined;

  return log.append({ type: 'approval/requested', source: 'core', data: question });
}

/** Asks the user, or waits if there is none. An answer by mail ends either, as a cancel does. */
async function askAnyone(context: ApprovalContext, requested: Requested, options: ApprovalOptions): Promise<Answered> {
  const { log, user, callTracker } = context;
  const answeredByMail = new AbortController();
  const signal = AbortSignal.any([context.signal, answeredByMail.signal]);
  function lookForAnswer(): void {
    if (mailedAnswer(log, requested)) answeredByMail.abort();
  }
  const subscription = log.appended.subscribe(lookForAnswer);
  lookForAnswer();

  try {
    if (!user?.onApproval) await callTracker?.whileWaiting(() => unlessAborted(signal, () => new Promise(() => {})));
    return await askUser({ ...context, signal }, requested, options);
  } finally {
    subscription.unsubscribe();
  }
}

async function askUser(
  context: ApprovalContext,
  { seq, data }: Requested,
  options: ApprovalOptions,
): Promise<Answered> {
  const { log, user, signal, saveRule } = context;
  const onApproval = user?.onApproval;
  if (signal.aborted) return { decision: 'cancelled' };
  if (!onApproval) return { decision: 'unanswered' };

  const { change, isFolder } = await tryPreview(options, signal);
  // A rule for a folder would allow everything in it.
  const answers = options.isSavable && saveRule && !isFolder ? SAVING_ANSWERS : undefined;
  const request: ApprovalRequest = { ...data, session: log.lease.session, seq, signal };
  if (answers) request.answers = answers;
  if (change) request.change = log.asStored(change);
  const answer = await unlessAborted(signal, () => onApproval(request)).catch(() => undefined);

  if (signal.aborted) return { decision: 'cancelled' };
  return obey(context, request, answer);
}

/** Anything but an answer that the request takes is a refusal. */
async function obey(context: ApprovalContext, { answers, rule }: ApprovalRequest, answer: unknown): Promise<Answered> {
  if (answer === 'once' || answer === 'session') return { decision: answer };
  if (answer === 'always' && answers) return { decision: 'session', saved: await save(context, rule) };
  return { decision: 'refused', reason: reasonIn(answer) };
}

/** A call that cannot be previewed is still asked about, and then fails with its own error. */
async function tryPreview(
  { preview }: ApprovalOptions,
  signal: AbortSignal,
): Promise<{ change?: ProposedChange; isFolder?: boolean }> {
  try {
    return { change: await unlessAborted(signal, () => preview?.()) };
  } catch (error) {
    return { isFolder: systemCode(error) === 'EISDIR' };
  }
}

/** The approval holds for the session even if its rule cannot be saved. */
async function save({ log, saveRule, ended }: ApprovalContext, rule: string): Promise<true | undefined> {
  try {
    await saveRule?.(rule);
    return true;
  } catch (error) {
    const text = `The rule ${rule} holds for this session, but could not be saved: ${messageOf(error)}`;
    if (!ended()) log.append({ type: 'session/warned', source: 'core', data: { text } });
    return undefined;
  }
}

/** The reason that a handler's answer gives for a refusal, if it gives one. */
export function reasonIn(answer: unknown): string | undefined {
  if (!isObject(answer) || typeof answer.reason !== 'string') return undefined;
  return answer.reason.trim().slice(0, MAX_REASON_CHARACTERS) || undefined;
}

function reasonToRefuse({ decision, reason }: Answered, suggestedRule: string | undefined): string | undefined {
  switch (decision) {
    case 'once':
    case 'session':
    case 'withdrawn':
      return undefined;
    case 'unanswered':
      if (suggestedRule === undefined) return NOBODY_THERE;
      return `${NOBODY_THERE} The user can give it in advance with --allow ${shellQuote(suggestedRule)}`;
    case 'refused':
      if (reason) return `the user said no, and wrote: ${reason}`;
      return 'the user said no. Do not try another way to do the same.';
    case 'cancelled':
      return 'the user cancelled.';
  }
}
