import { Mutex } from 'async-mutex';
import type { ApprovalAnswer } from '../../events/approval-answer.js';
import { textParts } from '../../events/content.js';
import { messageOf } from '../../events/errors.js';
import type { Data, Draft, Event } from '../../events/vocabulary.js';
import { unlessAborted } from '../../platform/abort.js';
import type { HostAnswers } from '../../projections/session/host-answers.js';
import type { User } from '../../seams/user.js';
import { type ApprovalContext, reasonIn } from '../approval.js';
import { type Destination, describeDestination } from './host-name.js';
import { type HostRules, isGrantedBy } from './host-rules.js';
import { textCovers } from './patterns.js';
import { REGISTRIES } from './registries.js';

/** What the host gate needs of a session's log. */
export interface HostLog {
  readonly lease: { session: string };
  readonly state: { hostAnswers: HostAnswers };
  append(draft: Draft): Event;
  commit(): Promise<void>;
}

/** One question about a host. */
export interface HostQuestion {
  destination: Destination;
  /** What an answer covers, as the pattern of an allow rule. */
  pattern: string;
  /** The session, and perhaps the call, that made the connection. */
  session: string;
  call: string | undefined;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

type Answered = Omit<Data<'host/answered'>, 'request'>;

const HOST_ANSWERS: ApprovalAnswer[] = ['once', 'session', 'always', 'refuse'];
const REGISTRY_ANSWERS: ApprovalAnswer[] = ['once', 'session', 'always', 'registries', 'registries-always', 'refuse'];
const SAVING_ANSWERS: ApprovalAnswer[] = ['always', 'registries-always'];

/**
 * Asks a tree's user about hosts, one at a time. The agents of a tree share a sandbox, so they share the answers too,
 * which are kept in the log of the tree's top session.
 */
export class HostQuestions {
  readonly #log: HostLog;
  readonly #onApproval: User['onApproval'];
  readonly #rules: () => HostRules;
  readonly #saveRule: ApprovalContext['saveRule'];
  readonly #mutex = new Mutex();
  #waitedMs = 0;
  /** When the open question was put. */
  #askedAt: number | undefined;

  constructor(log: HostLog, user: User, rules: () => HostRules, saveRule: ApprovalContext['saveRule']) {
    this.#log = log;
    this.#onApproval = user.askAbout?.includes('hosts') ? user.onApproval : undefined;
    this.#rules = rules;
    this.#saveRule = saveRule;
  }

  get isSomeoneThere(): boolean {
    return this.#onApproval !== undefined;
  }

  /** How long the user has taken over all questions so far. */
  get waitedMs(): number {
    return this.#waitedMs + (this.#askedAt === undefined ? 0 : performance.now() - this.#askedAt);
  }

  /** Whether the user has approved a destination for the rest of the session. */
  isGranted(destination: Destination): boolean {
    return isGrantedBy([...this.#log.state.hostAnswers.granted], this.#rules(), destination);
  }

  /** Gives the user's decision. The answer to an earlier question may settle this one while it waits for its turn. */
  ask(question: HostQuestion): Promise<Answered['decision']> {
    return this.#mutex.runExclusive(() => {
      if (question.signal.aborted) return 'cancelled';
      return this.isGranted(question.destination) ? 'session' : this.#askAndLog(question);
    });
  }

  /** Waits until no question is open. */
  settled(): Promise<void> {
    return this.#mutex.waitForUnlock();
  }

  async #askAndLog(question: HostQuestion): Promise<Answered['decision']> {
    const log = this.#log;
    const { destination, session, call } = question;
    const agent = session === log.lease.session ? undefined : session;
    const { seq } = log.append({ type: 'host/asked', source: 'core', data: { ...destination, agent, call } });
    await log.commit();

    const answered = await this.#askUser(question, seq);
    const source = answered.decision === 'cancelled' ? 'core' : 'user';
    log.append({ type: 'host/answered', source, data: { request: seq, ...answered } });
    if (answered.decision === 'always') await this.#save(`host(${answered.covers})`);
    await log.commit();
    return answered.decision;
  }

  async #askUser({ destination, pattern, session, call, signal }: HostQuestion, seq: number): Promise<Answered> {
    const { host, port } = destination;
    const answers = this.#answersAbout(destination);
    const title = `Connect to ${describeDestination(destination)}`;
    const rule = `host(${pattern})`;
    const request = { session, seq, call, title, rule, host: { name: host, port }, answers, signal };

    this.#askedAt = performance.now();
    const answer = await unlessAborted(signal, () => this.#onApproval?.(request)).catch(() => undefined);
    this.#waitedMs = this.waitedMs;
    this.#askedAt = undefined;

    if (signal.aborted) return { decision: 'cancelled' };
    this.#passOnReason(title, reasonIn(answer));
    return toAnswered(answers.find((taken) => taken === answer) ?? 'refuse', pattern);
  }

  #answersAbout(destination: Destination): ApprovalAnswer[] {
    const answers = textCovers(REGISTRIES, destination) ? REGISTRY_ANSWERS : HOST_ANSWERS;
    return this.#saveRule ? answers : answers.filter((answer) => !SAVING_ANSWERS.includes(answer));
  }

  /** A refused connection has no result of its own, so the model gets the reason as a message. */
  #passOnReason(title: string, reason: string | undefined): void {
    if (!reason) return;
    const content = textParts(`I said no to "${title}": ${reason}`);
    this.#log.append({ type: 'inbox/added', source: 'user', data: { kind: 'context', content } });
  }

  /** The answer holds for the session even if it cannot be saved. */
  async #save(rule: string): Promise<void> {
    try {
      await this.#saveRule?.(rule);
    } catch (error) {
      const text = `The rule ${rule} holds for this session, but could not be saved: ${messageOf(error)}`;
      this.#log.append({ type: 'session/warned', source: 'core', data: { text } });
    }
  }
}

function toAnswered(answer: ApprovalAnswer, pattern: string): Answered {
  switch (answer) {
    case 'once':
      return { decision: 'once' };
    case 'session':
    case 'always':
      return { decision: answer, covers: pattern };
    case 'registries':
      return { decision: 'session', covers: REGISTRIES };
    case 'registries-always':
      return { decision: 'always', covers: REGISTRIES };
    case 'refuse':
      return { decision: 'refused' };
  }
}
