import { nanoid } from 'nanoid';
import type { Call } from '../../events/content.js';
import { meantCallsOf } from '../../events/deferred-call.js';
import { VerbatimError } from '../../events/errors.js';
import { callFromEvent, type Event } from '../../events/vocabulary.js';
import type { User } from '../../seams/user.js';
import { answerChoices } from '../views/chat/answers.js';
import type { PendingQuestion } from '../views/chat/live.js';
import { proposedDiff } from './call-diffs.js';

const answersTo = ({ answers }: Pick<PendingQuestion, 'answers'>) => answerChoices(answers).map(({ answer }) => answer);

/** The session that a front end has opened. Its descendants put their questions to the same user. */
export interface QuestionOwner {
  /** The id is empty until the session is open. */
  id: string;
  /** Finds an unfinished call in the session's state. */
  findOpenCall?(id: string): Call | undefined;
}

interface Reply {
  answer: string;
  /** Why the user refuses an approval. */
  reason?: string;
}

interface Entry {
  question: PendingQuestion;
  owner: QuestionOwner;
  settle(reply?: Reply): void;
}

/** The approvals and questions that wait for the user of a front end. */
export class PendingQuestions {
  readonly #entries = new Map<string, Entry>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Makes the user of one session and its descendants. `calls` must be shown all of their events. */
  createUser(owner: QuestionOwner, calls: RecentCalls): User {
    function findCall(session: string, id = ''): Call | undefined {
      // After a restart, the call is only in the state that was folded from the log.
      return calls.find(session, id) ?? (session === owner.id ? owner.findOpenCall?.(id) : undefined);
    }

    return {
      askAbout: ['hosts', 'agents'],
      onApproval: async ({ session, title, call: callId, justification, answers, rule, change, signal }) => {
        const call = findCall(session, callId);
        const diff = change && proposedDiff(change);
        const question = { kind: 'approval', session, text: title, call, justification, answers, rule, diff } as const;
        const given = await this.#ask(question, owner, signal);
        const answer = answersTo(question).find((taken) => taken === given?.answer) ?? 'refuse';
        return answer === 'refuse' && given?.reason ? { answer, reason: given.reason } : answer;
      },
      onQuestion: async ({ session, question, options, signal }) => {
        const given = await this.#ask({ kind: 'question', session, text: question, options }, owner, signal);
        return given?.answer;
      },
    };
  }

  /** The open sessions that wait for an answer, for themselves or for a descendant. */
  get waitingSessions(): string[] {
    return [...this.#entries.values()].map(({ owner }) => owner.id);
  }

  /** Lists the questions of a session, and of the descendants that it runs. */
  forSession(session: string): PendingQuestion[] {
    return [...this.#entries.values()]
      .filter(({ question, owner }) => owner.id === session || question.session === session)
      .map(({ question }) => question);
  }

  /** Hands the user's answer to the agent that waits for it. A refusal may have a reason. */
  answer(id: string, answer: string, reason?: string): void {
    const entry = this.#entries.get(id);
    if (!entry) throw new VerbatimError('not_found', 'That question is no longer open.');
    const taken: string[] = answersTo(entry.question);
    if (entry.question.kind === 'approval' && !taken.includes(answer)) {
      throw new VerbatimError('usage', `An approval is answered with ${taken.join(', ')}.`);
    }
    entry.settle({ answer, reason });
  }

  /** Resolves with the answer, or with `undefined` once the signal aborts. */
  #ask(fields: Omit<PendingQuestion, 'id'>, owner: QuestionOwner, signal: AbortSignal): Promise<Reply | undefined> {
    return new Promise((resolve) => {
      const question = { ...fields, id: nanoid() };
      const withdraw = () => settle();
      const settle = (reply?: Reply) => {
        signal.removeEventListener('abort', withdraw);
        this.#entries.delete(question.id);
        resolve(reply);
        this.#onChange();
      };

      signal.addEventListener('abort', withdraw);
      this.#entries.set(question.id, { question, owner, settle });
      this.#onChange();
    });
  }
}

/** The calls that each session of a tree has made since its last reply, so that an approval can show its call. */
export class RecentCalls {
  readonly #bySession = new Map<string, Call[]>();

  track(event: Event): void {
    if (event.type === 'assistant/message') this.#bySession.set(event.session, meantCallsOf(event.data.content));
    else if (event.type === 'call/made') this.#bySession.get(event.session)?.push(callFromEvent(event));
    else if (event.type === 'turn/ended') this.#bySession.delete(event.session);
  }

  latest(session: string): Call | undefined {
    return this.#bySession.get(session)?.at(-1);
  }

  find(session: string, id: string): Call | undefined {
    return this.#bySession.get(session)?.findLast((call) => call.id === id);
  }
}
