import { setTimeout } from 'node:timers/promises';
import { findSession, indexedSession } from '../../core/log/catalog.js';
import { ANSWER_ID_PREFIX, TASK_ID_PREFIX } from '../../core/log/mailbox.js';
import { type FoldedLog, foldLog } from '../../core/log/read-log.js';
import { withoutAgent } from '../../delegation/cancel.js';
import type { ExplainedRefusal } from '../../events/approval-answer.js';
import { hasErrorCode, VerbatimError } from '../../events/errors.js';
import { isObject, wellFormedJson } from '../../events/json.js';
import type { Data, Event } from '../../events/vocabulary.js';
import { reasonIn } from '../../permissions/approval.js';
import type { State } from '../../projections/session/state.js';
import { onlyWaits, waitingQuestions } from '../../projections/session/waiting.js';
import { openQueue } from '../../providers/store/postgres/queue.js';
import type { Store } from '../../seams/store.js';
import type { SessionServices } from '../../session/services.js';
import { learnKeys } from '../learn-keys.js';

const APPROVAL_ID = /^([0-9a-z]+):([1-9]\d{0,14})$/;
const HOW_TO_LIST = '"verbatim approvals" lists those that wait.';
const POLL_MS = 50;
const OWNER_ACTS_WITHIN_MS = 5000;

/** An answer to an approval that waits. `session` also approves the later calls that have the same rule. */
export type LateAnswer = 'once' | 'session' | 'refuse' | ExplainedRefusal;

/** An answer that the log holds. */
export interface Answered {
  id: string;
  session: string;
  /** Whether the turn goes on only with `resume`. Otherwise a worker runs it, or a process has it open, or it is over. */
  needsResume: boolean;
}

type Decision = Data<'approval/answered'>;

/** Logs the answer to an approval, and wakes a worker if the session is the workers'. To repeat it does no harm. */
export async function answerApproval(services: SessionServices, id: string, answer: LateAnswer): Promise<Answered> {
  const { store, configLoader } = services;
  const { reference, request } = parseId(id);
  const wanted: Decision = { request, ...toDecision(answer) };
  const session = await findSession(store, reference);

  const question = new LoggedQuestion(store, session, request);
  const isWaiting = waitingQuestions(await question.catchUp()).some(({ seq }) => seq === request);
  if (!isWaiting) checkSame(id, question.answer, wanted);

  const queue = question.isEnqueued && configLoader.storeUrl ? await openQueue(configLoader.storeUrl) : undefined;
  try {
    // The check comes first, so that a worker finds the answer even if this process dies right after posting it.
    await queue?.scheduleCheck(session);
    if (isWaiting) await deliver(services, session, wanted);
    await queue?.scheduleNow(session);
  } finally {
    await queue?.close();
  }

  // Another answer, or a cancel, may have come first.
  await question.catchUp();
  checkSame(id, question.answer, wanted);
  return { id: `${session}:${request}`, session, needsResume: !queue && (await needsResume(store, question)) };
}

function parseId(id: string): { reference: string; request: number } {
  const [, reference, seq] = APPROVAL_ID.exec(String(id).trim()) ?? [];
  if (reference) return { reference, request: Number(seq) };
  throw new VerbatimError('usage', `"${id}" is not the id of an approval. ${HOW_TO_LIST}`);
}

function toDecision(answer: unknown): Omit<Decision, 'request'> {
  if (answer === 'once' || answer === 'session') return { decision: answer };
  const isRefusal = answer === 'refuse' || (isObject(answer) && answer.answer === 'refuse');
  if (isRefusal) return { decision: 'refused', reason: reasonIn(answer) };
  throw new VerbatimError('usage', 'An approval is answered with once, session or refuse.');
}

function checkSame(id: string, logged: Decision | undefined, wanted: Decision): void {
  if (!logged) throw new VerbatimError('not_found', `No approval ${id} waits. ${HOW_TO_LIST}`);
  if (logged.decision === wanted.decision) return;

  const outcome = OUTCOMES[logged.decision];
  throw new VerbatimError('already_answered', `Approval ${id} ${outcome}, so this answer has no effect.`);
}

const OUTCOMES: Record<Decision['decision'], string> = {
  once: 'has been given once',
  session: 'has been given for the session',
  refused: 'has been refused',
  unanswered: 'was refused because nobody was there',
  cancelled: 'was cancelled with its turn',
  withdrawn: 'is no longer asked for',
};

/**
 * An answer travels as mail, so it also reaches a session that some process has open. This waits until it has been
 * taken. An owner that hangs loses its lease, and the mail is then taken here.
 */
async function deliver(services: SessionServices, session: string, decision: Decision): Promise<void> {
  const { store, secrets, ambient } = services;
  await learnKeys(services);
  const id = ANSWER_ID_PREFIX + ambient.id();
  await store.post(session, { id, body: wellFormedJson(secrets.stringify(decision)) });

  while ((await store.mailbox(session)).some((mail) => mail.id === id)) {
    try {
      await withoutAgent(services, session);
    } catch (error) {
      if (!hasErrorCode(error, 'session_in_use')) throw error;
      await setTimeout(POLL_MS);
    }
  }
}

/** Whoever has the lease may only be answering too, or closing. So an open session counts once it acts on the answer. */
async function needsResume(store: Store, question: LoggedQuestion): Promise<boolean> {
  const deadline = Date.now() + OWNER_ACTS_WITHIN_MS;
  for (;;) {
    const indexed = await indexedSession(store, question.session);
    const state = await question.catchUp();
    if (!indexed?.isOpen) return state.summary.isBusy && !onlyWaits(state);

    const isUnused = [...state.approvals.unused.values()].some(({ answer }) => answer.request === question.seq);
    if (!isUnused || Date.now() > deadline) return false;
    await setTimeout(POLL_MS);
  }
}

/** What a session's log says of one question. */
class LoggedQuestion {
  readonly session: string;
  readonly seq: number;
  answer: Decision | undefined;
  /** Whether the session's latest prompt came by `enqueue`. */
  isEnqueued = false;
  readonly #store: Store;
  #folded: FoldedLog | undefined;

  constructor(store: Store, session: string, seq: number) {
    this.#store = store;
    this.session = session;
    this.seq = seq;
  }

  /** Reads the events that are new since the last time, and gives the session's state. */
  async catchUp(): Promise<State> {
    this.#folded = await foldLog(this.#store, this.session, {
      from: this.#folded,
      visit: (event) => this.#visit(event),
    });
    return this.#folded.state;
  }

  #visit(event: Event): void {
    // What a fork inherits was asked of its origin.
    if (event.session !== this.session) return;
    if (event.type === 'approval/answered' && event.data.request === this.seq) this.answer = event.data;
    if (event.type !== 'inbox/added' || event.data.kind !== 'followup') return;

    const { mail } = event.data;
    // Other mail goes to whoever runs the session already.
    this.isEnqueued = mail !== undefined && (this.isEnqueued || mail.startsWith(TASK_ID_PREFIX));
  }
}
