import type * as z from 'zod';
import { endingFor } from '../actors/ending.js';
import type { OpenChild } from '../actors/subagent.js';
import type { OpenTurn, TurnResult } from '../core/turn/open-turn.js';
import type { StepContext, TreeAccess } from '../core/turn/step-context.js';
import type { Settings } from '../events/settings.js';
import { addUsage, NO_USAGE } from '../events/usage.js';
import type { Scope } from '../kernel/scope.js';
import { type Inbox, pendingItems } from '../projections/session/inbox.js';
import type { Ending } from '../seams/loop.js';
import type { Agents, Delegation, SubagentProvider } from '../seams/subagent.js';
import { agentsForCall, type CallingAgent } from './agents.js';
import { AnswerCheck } from './answer-check.js';
import { Children, type ParentSession } from './children.js';
import { externalTurn } from './external-turn.js';
import { checkCostBeforeRequest } from './limits/cost.js';
import { GrowthCheck } from './limits/growth.js';
import { RunningSlot } from './limits/running-slot.js';
import { type NewChild, withNewChild } from './new-child.js';
import { Reports } from './reports.js';
import type { Tree } from './tree.js';

/** What delegation needs of a session. */
export interface MemberSession extends ParentSession {
  scope: Scope;
  /** Present if the parent runs this session. The user can also resume a child by itself. */
  parent: TreeMember | undefined;
  /** Whether nobody would see what children report after a turn, so that each turn waits for them. */
  isUnattended: boolean;
  /** Whether the user wants to be asked before the tree grows large. */
  asksAboutAgents: boolean;
  /** A new session has no children to look for. */
  isNew: boolean;
  /** The zod schema that the session's output schema was made from, if it was. */
  output?: z.ZodType;
  createChild(child: NewChild): Promise<OpenChild>;
  /** Present for an isolated child. It merges the turn's work if it can, and gives what to tell the parent. */
  settleCopy?(ending: Ending): Promise<string | undefined>;
}

const hasUserInput = ({ pending }: Inbox) => [...pending.values()].some(({ source }) => source === 'user');

/** What being in a tree adds to a session's turns: children, mail, limits, and usage that adds up. */
export class TreeMember implements TreeAccess, CallingAgent {
  readonly tree: Tree;
  readonly parent: TreeMember | undefined;
  readonly slot: RunningSlot;
  readonly children: Children;
  readonly reports: Reports;
  readonly #session: MemberSession;
  readonly #answerCheck: AnswerCheck;
  readonly #growth: GrowthCheck;
  #mayHaveChildren: boolean;
  #isInTurn = false;
  /** What descendants have used since the last turn ended. */
  #descendantUsage = NO_USAGE;

  constructor(session: MemberSession) {
    this.tree = session.tree;
    this.parent = session.parent;
    this.slot = new RunningSlot(session.tree);
    this.children = new Children(session);
    this.reports = new Reports(session.tree.log);
    this.#session = session;
    this.#answerCheck = new AnswerCheck(session.tree.log, session.output);
    this.#growth = this.parent
      ? this.parent.#growth
      : new GrowthCheck(session.tree, { asksUser: session.asksAboutAgents });
    this.#mayHaveChildren = !session.isNew;
  }

  /** The session's settings as they are now. */
  get settings(): Settings | undefined {
    return this.tree.log.state.headers.configured?.data.settings;
  }

  /** The settings of the highest session that runs this one, or else its own. */
  get topSettings(): Settings | undefined {
    return this.parent?.topSettings ?? this.settings;
  }

  /** Runs before a turn's first step. */
  async beginTurn(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    this.children.resume();
    this.#answerCheck.reset();
    if (!this.parent && hasUserInput(this.tree.log.state.inbox)) this.#growth.forgetRefusal();
    this.#isInTurn = true;
    signal.addEventListener('abort', () => {
      // The abort comes from within an action of the agent, where no other actor may be driven.
      if (this.#isInTurn) queueMicrotask(() => this.children.stopAll());
    });
    await this.wakeChildren();
    await this.slot.take(signal);
  }

  /** Runs when the model has answered without a call, and logs whatever should keep the turn going. */
  async collectInput(signal: AbortSignal): Promise<void> {
    const isSteered = () => pendingItems(this.tree.log.state.inbox, 'steer').length > 0;
    const needsNoWait = () => isSteered() || this.children.areIdle;

    await this.#session.collectMail();
    if (this.#session.isUnattended && !needsNoWait()) {
      await this.slot.releaseWhile(signal, () => this.children.until(needsNoWait));
    }
    if (!isSteered() && !signal.aborted) await this.#answerCheck.askForCorrection(signal);
  }

  /** Has an external agent take the whole turn. */
  async handOver(turn: OpenTurn, provider: SubagentProvider): Promise<Ending> {
    const outcome = await turn.handOver((step, claimInput) => externalTurn(step, this.tree, provider, claimInput));
    this.#descendantUsage = addUsage(this.#descendantUsage, outcome.usageLoggedElsewhere);
    return outcome.error ? endingFor(outcome.error) : { status: 'completed' };
  }

  /** Ends a turn, and gives its result with the usage of the descendants. Like `OpenTurn.end`, it never fails. */
  async endTurn(turn: OpenTurn, ending: Ending): Promise<TurnResult> {
    const { parent } = this;
    this.#isInTurn = false;

    const wouldLeaveChildren = this.#session.isUnattended && !this.children.areIdle;
    if (turn.forLoop.signal.aborted || wouldLeaveChildren) await this.children.stopAll();
    // Mail from before a stop must not start the agent again after it.
    if (parent && ending.status !== 'completed') await this.#session.collectMail().catch(() => {});

    const { ending: checkedEnding, ...answer } = await this.#answerCheck.checkEnding(ending);
    const ownResult = await turn.end(await this.#withMerge(checkedEnding));
    const usage = addUsage(ownResult.usage, this.#descendantUsage);
    this.#descendantUsage = NO_USAGE;
    if (parent) parent.#descendantUsage = addUsage(parent.#descendantUsage, usage);

    // These only spare others a wait. A store that fails is found by the session's upkeep.
    await Promise.allSettled([this.slot.release(), parent ? parent.#session.collectMail() : undefined]);
    return ownResult.status === 'completed' ? { ...ownResult, usage, ...answer } : { ...ownResult, usage };
  }

  async #withMerge(ending: Ending): Promise<Ending> {
    const mergeReport = await this.#session.settleCopy?.(ending);
    return mergeReport ? { ...ending, mergeReport } : ending;
  }

  checkSpend(step: StepContext): Promise<void> {
    return checkCostBeforeRequest(this.tree, step);
  }

  agentsFor(step: StepContext, source: `plugin:${string}`, deliveredItems: number[]): Agents {
    return agentsForCall(this, { step, source, deliveredItems });
  }

  /** Gives the child's id once its first events are durable. */
  startChild(step: StepContext, delegation: Delegation): Promise<string> {
    const { tree, scope } = this.#session;
    return withNewChild(step, { tree, scope, growth: this.#growth }, delegation, async (newChild) => {
      const child = await this.#session.createChild(newChild);
      this.#mayHaveChildren = true;
      await this.children.adopt(child);
      return child.id;
    });
  }

  async wakeChildren(): Promise<void> {
    if (this.#mayHaveChildren) await this.children.wakeThoseWithWork();
  }

  /** Has this session and those below it look for new mail. */
  async checkMail(): Promise<void> {
    await this.#session.collectMail();
    await this.wakeChildren();
  }

  /** Has every session of the tree that this runtime runs look for new mail. */
  async checkMailInTree(): Promise<void> {
    await this.checkMail();
    await this.parent?.checkMailInTree();
  }
}
