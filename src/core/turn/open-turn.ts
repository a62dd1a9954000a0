import { type Call, textOf, textParts } from '../../events/content.js';
import { toProblem, VerbatimError } from '../../events/errors.js';
import { NO_USAGE, type Usage } from '../../events/usage.js';
import type { LoggedExpansion } from '../../events/vocabulary/inbox.js';
import { claimableItems, pendingItems } from '../../projections/session/inbox.js';
import { type Approval, wantsToWait } from '../../projections/session/waiting.js';
import type { Compacted, Ending, Pipeline, Step, Turn } from '../../seams/loop.js';
import { recorded } from '../files/session-recorder.js';
import { NestedCalls, type OpenPipeline } from '../pipeline/nested-calls.js';
import { openPipeline } from '../pipeline/pipeline.js';
import { liveRepairer, type Repairer } from '../repairs/repairer.js';
import { checkStepLimit, openGate } from '../request/gate.js';
import { describeModel } from '../request/model-facts.js';
import { CallOutcomes } from './call-outcomes.js';
import { closingEvents } from './closing.js';
import { compact } from './compaction.js';
import { expandCommand } from './expansion.js';
import { gatherContext } from './gather-context.js';
import { pluginSource } from './plugin-source.js';
import { reviewPrompts } from './prompt-hooks.js';
import type { SessionParts, StepContext } from './step-context.js';
import type { StepSetup } from './step-setup.js';
import { askTurnHooks } from './turn-hooks.js';

/** How a turn has ended, for the one who asked for it. */
export interface TurnResult {
  session: string;
  status: 'completed' | 'failed' | 'cancelled' | 'limit';
  /** The text of the turn's last reply. */
  text: string;
  usage: Usage;
  /** The parsed answer, if the session has an output schema and the turn has completed. */
  output?: unknown;
  /** Present if the output limit cut the last reply short. */
  truncated?: true;
  error?: { code: string; message: string };
}

/** What a session with `waitForApproval` gives for a turn that is still open, because calls wait for answers. */
export interface WaitingResult extends Omit<TurnResult, 'status' | 'output'> {
  status: 'waiting';
  approvals: Approval[];
  output?: undefined;
}

/** What the caller of a turn can get. */
export type TurnOutcome = TurnResult | WaitingResult;

/** What a turn needs of the session, or of the replay, that it runs in. */
export interface TurnHost extends SessionParts {
  /** Gives the plugins and settings that the next step uses from start to end. */
  setupForStep(): StepSetup;
  /** Runs before a turn's first step. */
  prepare?(signal: AbortSignal): Promise<void>;
  /** Logs whatever input may keep the turn from ending. */
  collectInput(signal: AbortSignal): Promise<unknown>;
  /** Takes the place of the real pipeline. A replay has one that runs no tool. */
  openPipeline?: OpenPipeline;
  /** Takes the place of the live repairer. */
  repairer?: Repairer;
  /** Brings the plugins up to date. It runs before each step. */
  refresh?(): Promise<void>;
}

/** One turn, from its first event to its last. */
export class OpenTurn {
  /** The inbox items that the turn answers: follow-ups, or one request for a compaction. */
  readonly answers: number[];
  /** Whether the turn was open already, and waiting for the user, when its last owner left. */
  readonly isResumed: boolean;
  readonly #host: TurnHost;
  readonly #abort = new AbortController();
  readonly #callOutcomes: CallOutcomes;
  readonly #repairer: Repairer;
  #ended = false;
  /** The `seq` of the last event before the turn was told to stop. */
  #stoppedAt: number | undefined;
  /** The latest setup whose model has been described in the log. */
  #describedSetup: StepSetup | undefined;
  #lastStep: StepContext | undefined;
  #hookRounds = 0;
  /** Whether the model has been told that its reply was no answer, and no step has begun since. */
  #mustAskAgain = false;
  /** The steering for whose sake the turn has begun, or has gone on after its answer. */
  #steering: number[] = [];

  constructor(host: TurnHost, answers: number[]) {
    this.#host = host;
    this.answers = answers;
    this.#callOutcomes = new CallOutcomes(host.log);
    this.#repairer = host.repairer ?? liveRepairer;
    this.isResumed = host.log.state.turn !== undefined;
    if (!this.isResumed) host.log.append({ type: 'turn/started', source: 'core', data: { answers } });
    if (!this.isResumed && answers.length === 0) this.#acceptSteering();
  }

  /** Whether the next step is taken for an inbox item. Without that item, the model would be asked nothing. */
  dependsOn(item: number): boolean {
    return this.answers.includes(item) || this.#steering.includes(item);
  }

  /** Whether the turn's approvals are meant to outlive its process. */
  get waitsOnPurpose(): boolean {
    return wantsToWait(this.#host.log.state);
  }

  /** The turn as a loop gets it. */
  get forLoop(): Turn {
    return {
      signal: this.#abort.signal,
      step: () => this.#beginStep(),
      steered: () => this.#checkForSteering(),
    };
  }

  /** Does the whole work of a turn in which the user has asked for a compaction. */
  async compact(): Promise<Compacted> {
    const focus = this.answers.map((item) => this.#claimText(item)).join('');
    const step = await this.#contextForRequest();
    if (!step.setup.compactor) throw new VerbatimError('plugin', 'No plugin provides the compaction service.');
    return compact(step, 'request', focus);
  }

  /** Gives the calls that a resumed turn has left, and the pipeline to run them through. */
  async unfinishedCalls(): Promise<{ pipeline: Pipeline; calls: Call[] }> {
    const step = await this.#context();
    const openCalls = [...(step.log.state.turn?.calls.values() ?? [])];
    return { pipeline: openPipeline(step), calls: openCalls.map(({ call }) => call) };
  }

  /** Hands the whole turn to an external agent. `run` gets a function that claims the input and gives its text. */
  async handOver<T>(run: (step: StepContext, claim: () => string) => Promise<T>): Promise<T> {
    await this.#host.prepare?.(this.#abort.signal);
    const step = await this.#context();
    const claim = () => {
      const items = claimableItems(step.log.state.inbox, this.answers);
      return items.map((item) => this.#claimText(item)).join('\n\n');
    };
    return recorded(step, !step.setup.settings.readOnly && { type: 'external' }, () => run(step, claim));
  }

  /** Makes the turn log nothing more, so that the next owner finds it as it is. */
  suspend(): void {
    this.#ended = true;
    this.#callOutcomes.close();
  }

  /** Tells the turn's requests and tools to stop. */
  abort(): void {
    this.#stoppedAt ??= this.#host.log.state.seq;
    this.#abort.abort(new VerbatimError('cancelled', 'The turn was stopped.'));
  }

  /** Logs the turn's end and gives its result. This never throws: if the end cannot be logged, the result says so. */
  async end(ending: Ending): Promise<TurnResult> {
    const { log, secrets } = this.#host;
    const { session } = log.lease;
    const { usage = { ...NO_USAGE }, reply, answer: text = '' } = log.state.turn ?? {};
    if (this.#ended) return { session, status: 'cancelled', text, usage };

    this.#ended = true;
    this.#callOutcomes.close();
    this.abort();
    const { status, error } = await this.#logEnding(ending);

    const result: TurnResult = { session, status: status === 'interrupted' ? 'failed' : status, text, usage };
    if (reply?.data.stop === 'length') result.truncated = true;
    if (error) result.error = { code: error.code, message: secrets.mask(error.message) };
    return result;
  }

  /** Gives the ending that was logged, or else the failure to log it. */
  async #logEnding(ending: Ending): Promise<Ending> {
    const { log } = this.#host;
    try {
      // A turn that never took a step still claims its prompt, which would otherwise start the next turn.
      for (const item of this.answers) {
        if (log.state.inbox.pending.has(item)) this.#claim(item);
      }
      const stoppedAt = ending.status === 'completed' ? undefined : this.#stoppedAt;
      for (const draft of closingEvents(log.state, { ...ending, stoppedAt })) log.append(draft);
      await log.commit();
      return ending;
    } catch (failure) {
      log.break(failure);
      return { status: 'failed', error: toProblem(failure) };
    }
  }

  async #beginStep(): Promise<Step> {
    const { log } = this.#host;
    const isFirstStep = this.#describedSetup === undefined;
    if (isFirstStep) await this.#host.prepare?.(this.#abort.signal);

    const step = await this.#contextForRequest();
    step.signal.throwIfAborted();
    this.#repairer.beforeStep(step);

    const notes = await gatherContext(step, (call) => this.#callOutcomes.get(call));
    step.signal.throwIfAborted();

    // Context goes first, so that the user has the last word.
    for (const note of notes) log.append(note);
    if (step.setup.turnHooks.length > 0) await reviewPrompts(step, claimableItems(log.state.inbox, this.answers));
    for (const expansion of this.#claimInput()) await expandCommand(step, expansion);
    this.#lastStep = step;
    this.#mustAskAgain = false;
    return stepForLoop(step, this.#host.openPipeline ?? openPipeline);
  }

  async #checkForSteering(): Promise<boolean> {
    await this.#host.collectInput(this.#abort.signal);
    if (this.#acceptSteering()) return true;

    // The hooks judge an answer, so they are not asked about a reply that is none.
    if (!this.#abort.signal.aborted) this.#mustAskAgain ||= this.#repairer.beforeEnd(this.#host);
    if (this.#mustAskAgain) return true;

    if (this.#lastStep) await askTurnHooks(this.#lastStep, this.#hookRounds++);
    return this.#acceptSteering();
  }

  /** Notes the steering that waits as the reason for the next step, and says whether there is any. */
  #acceptSteering(): boolean {
    this.#steering = pendingItems(this.#host.log.state.inbox, 'steer').map(({ seq }) => seq);
    return this.#steering.length > 0;
  }

  /** Brings the plugins up to date, fixes them for one step, and waits until the world is ready. */
  async #context(): Promise<StepContext> {
    const { signal } = this.#abort;
    await this.#host.refresh?.();
    signal.throwIfAborted();

    const setup = this.#host.setupForStep();
    const settingsSeq = this.#host.log.state.headers.configured?.seq ?? 0;
    const step = { ...this.#host, setup, settingsSeq, signal, ended: () => this.#ended };

    await step.world.ready();
    signal.throwIfAborted();
    return step;
  }

  /** A step that asks the model must also be within the turn's limit, and know the model's context window. */
  async #contextForRequest(): Promise<StepContext> {
    const step = await this.#context();
    checkStepLimit(step.log.state, step.setup.settings);

    if (this.#describedSetup !== step.setup) await describeModel(step);
    this.#describedSetup = step.setup;
    return step;
  }

  /** Claims the input of a step, and gives what the commands among it stand for. */
  #claimInput(): LoggedExpansion[] {
    const { inbox } = this.#host.log.state;
    const items = claimableItems(inbox, this.answers);
    const expansions = items.flatMap((item) => inbox.pending.get(item)?.data.expansion ?? []);
    for (const item of items) this.#claim(item);
    return expansions;
  }

  #claim(item: number): void {
    this.#host.log.append({ type: 'inbox/claimed', source: 'core', data: { item } });
  }

  /** Claims an inbox item, and gives its text. */
  #claimText(item: number): string {
    const content = this.#host.log.state.inbox.pending.get(item)?.data.content ?? [];
    this.#claim(item);
    return textOf(content);
  }
}

/** A step as a loop gets it. */
function stepForLoop(step: StepContext, open: OpenPipeline): Step {
  const { log, setup, signal } = step;
  const source = pluginSource({ plugin: setup.loopPlugin });
  const loopCalls = new NestedCalls(step, open, { source });
  return {
    view: { ranges: [[1, log.state.seq]] },
    gate: openGate(step),
    pipeline: open(step),
    aside(text) {
      signal.throwIfAborted();
      return log.append({ type: 'aside/added', source, data: { content: textParts(text) } }).seq;
    },
    call: (name, input) => loopCalls.call(name, input),
    compact: (reason) => compact(step, reason),
  };
}
