import { Subject } from 'rxjs';
import { createActor, toPromise } from 'xstate';
import { agent as agentLogic } from '../actors/agent.js';
import { runCall } from '../actors/call-scheduler.js';
import type { LogServices, LogWriter } from '../core/log/log-writer.js';
import { BodyBuilder } from '../core/request/body-builder.js';
import { OpenTurn, type TurnHost } from '../core/turn/open-turn.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import type { BlobRef } from '../events/content.js';
import { VerbatimError } from '../events/errors.js';
import type { Data, EventOf, Header } from '../events/vocabulary.js';
import type { RecordedRequest, RecordedStep, RecordedTurn } from '../projections/questions/recording.js';
import type { OpenCall } from '../projections/session/turn.js';
import type { Compactor } from '../seams/compaction.js';
import type { Ending } from '../seams/loop.js';
import type { World } from '../seams/world.js';
import { recordedModel } from './recorded-model.js';
import { type RecordedCalls, RecordedPipeline } from './recorded-pipeline.js';
import { chooseLoop } from './services.js';
import { type StepSources, setUpReplayedStep } from './step-setup.js';

export interface PlayerOptions extends Omit<LogServices, 'store'> {
  sources: StepSources;
  /** Gives a request its recorded reply whatever its bytes, if it has the recorded purpose. */
  acceptsOtherBytes?: boolean;
  /** The log that the replay writes. */
  log: LogWriter;
  /** Returns today's workspace under a recorded path. */
  worldAt(cwd: string): World;
  /** Reads a blob of the recording. */
  readBlob(ref: BlobRef): Promise<Uint8Array>;
}

/** The first request in which a replay differs from its recording. */
export interface Mismatch {
  /** The request's number in the recording. Absent if only the replay made it. */
  recorded?: number;
  /** The request's number in the replay. Absent if the replay did not make it. */
  replayed?: number;
  /** The recorded number of the last request that was the same in both. */
  lastMatched: number;
  /** How the replayed turn ended, if it ended without making the request. */
  ending?: Ending;
}

/**
 * Feeds a recording to the real agent and loop. A turn is played step by step, where a step is what came in
 * from outside before one request. Input thus arrives just before the step that took it in the recording.
 */
export class Player {
  readonly #options: PlayerOptions;
  readonly #builder: BodyBuilder;
  /** The turns that have not begun, with the next one last. */
  readonly #remainingTurns: RecordedTurn[];
  #turn: RecordedTurn | undefined;
  /** The steps that the turn has still to go through. The first is under way. */
  #steps: RecordedStep[] = [];
  #remainingCompactions = 0;
  /** The recorded settings that were last copied to the replay's log. */
  #configured: RecordedStep['configured'];
  /** For each request that is committed and not yet sent, the recorded request that it matches. */
  readonly #unsent: (RecordedRequest | undefined)[] = [];
  /** The recorded request of the latest step. */
  #stepRequest: RecordedRequest | undefined;
  #lastMatched = 0;
  #mismatch: Mismatch | undefined;

  constructor(options: PlayerOptions, turns: RecordedTurn[]) {
    this.#options = options;
    this.#builder = new BodyBuilder(options.readBlob);
    this.#remainingTurns = turns.toReversed();
  }

  /** Plays the turns up to the first mismatch, and returns it. Returns undefined if every request was the same. */
  async play(): Promise<Mismatch | undefined> {
    if (this.#remainingTurns.length === 0) return undefined;

    const agent = createActor(agentLogic, {
      input: {
        chooseLoop: async () => this.#chooseLoop(),
        nextTurn: () => this.#remainingTurns.at(-1)?.kind,
        timeoutSeconds: () => undefined,
        beginTurn: () => this.#beginTurn(),
        endTurn: async (turn, ending) => {
          await turn.end(ending);
          this.#checkNoRequestIsLeft(ending);
          if (this.#mismatch || this.#remainingTurns.length === 0) agent.send({ type: 'close' });
        },
      },
    });
    this.#options.log.committed.subscribe((event) => {
      if (event.type !== 'request/sent') return;
      this.#compareRequest(event);
      if (this.#mismatch) agent.send({ type: 'cancel' });
    });

    agent.start();
    agent.send({ type: 'wake' });
    await toPromise(agent);
    return this.#mismatch;
  }

  /** The step that is under way. */
  get #step(): RecordedStep | undefined {
    return this.#steps[0];
  }

  #requireSettings() {
    const step = this.#step;
    if (!step?.configured || !step.header) throw new VerbatimError('damaged_log', 'A turn has no settings.');
    return { step, configured: step.configured, header: step.header };
  }

  #chooseLoop() {
    const { configured } = this.#requireSettings();
    return chooseLoop(this.#options.sources, configured.data.plugins).item;
  }

  #beginTurn(): OpenTurn {
    this.#turn = this.#remainingTurns.pop();
    this.#steps = [...(this.#turn?.steps ?? [])];
    this.#remainingCompactions = this.#turn?.compactions ?? 0;

    this.#bringHistory();
    const host = this.#createTurnHost();
    const prompts = this.#deliverInputs().filter(({ data }) => data.kind === 'followup' || data.kind === 'compact');
    const promptSeqs = prompts.map(({ seq }) => seq);
    return new OpenTurn(host, promptSeqs);
  }

  /** Logs the messages that the user brought before this turn. */
  #bringHistory(): void {
    const { log } = this.#options;
    for (const event of this.#turn?.brought ?? []) {
      const { seq } = log.append(event);
      if (event.type === 'inbox/added') log.append({ type: 'inbox/claimed', source: 'core', data: { item: seq } });
    }
  }

  #createTurnHost(): TurnHost {
    const { log, secrets, ambient, sources, readBlob, worldAt } = this.#options;
    const calls: RecordedCalls = {
      findResult: (call) => this.#findResult(call),
      nestedCalls: () => this.#stepRequest?.nestedCalls ?? [],
      readBlob,
      isRerun: sources.isRerun,
    };
    return {
      log,
      secrets,
      ambient: { ...ambient, now: () => Date.parse(this.#step?.time ?? '') },
      world: worldAt(this.#step?.configured?.data.settings.cwd ?? '/'),
      builder: this.#builder,
      deltas: new Subject(),
      setupForStep: () => this.#setUpStep(),
      collectInput: async () => this.#deliverInputs(),
      repairer: { beforeEnd: () => this.#repeatRepairs(), beforeStep: () => this.#repeatRepairs() },
      runCall,
      openPipeline: (step, onResult) => new RecordedPipeline(step, calls, onResult),
    };
  }

  /** Moves the current step's inputs to the inbox. A second call in the same step finds none. */
  #deliverInputs(): EventOf<'inbox/added'>[] {
    const inputs = this.#step?.inputs.splice(0) ?? [];
    return inputs.map(({ type, source, data }) => this.#options.log.append({ type, source, data }));
  }

  /**
   * Logs the current step's recorded notes about faults, and says whether there were any. A replay does not judge the
   * model anew, so a log still replays after a release has changed the words of a note, or what it takes for a fault.
   */
  #repeatRepairs(): boolean {
    const repairs = this.#step?.repairs.splice(0) ?? [];
    for (const { type, source, data } of repairs) this.#options.log.append({ type, source, data });
    return repairs.length > 0;
  }

  #setUpStep(): StepSetup {
    const { log, sources } = this.#options;
    const { step, configured, header } = this.#requireSettings();
    if (configured !== this.#configured) {
      log.append({ type: configured.type, source: configured.source, data: configured.data });
      this.#configured = configured;
    }
    this.#deliverInputs();
    for (const event of step.pluginEvents.splice(0)) log.append(event);

    const setup = setUpReplayedStep(sources, step, configured.data, this.#recordedHeaders(configured, header));
    const identity = { name: setup.header.route.provider, codec: setup.header.codec };
    const description = {
      // No server is asked, so a replay can narrow the recorded window but not widen it.
      contextWindow: smallest([step.described?.contextWindow, setup.settings.contextWindow]),
      priceRisesAt: step.described?.priceRisesAt,
      // A warning that the recording lacks would be one more event.
      warning: step.described?.warning ?? '',
    };
    return {
      ...setup,
      header: log.asStored(setup.header),
      provider: recordedModel(identity, description, () => this.#unsent.shift()),
      compactor: setup.compactor && { ...setup.compactor, item: this.#stopWhereRecorded(setup.compactor.item) },
    };
  }

  /** With structured output, a summary and the answer that follows it have different options, and yet one setup. */
  #recordedHeaders(
    configured: EventOf<'session/configured'>,
    header: Header,
  ): Pick<StepSetup, 'header' | 'sideOptions'> {
    if (!configured.data.settings.nativeOutput) return { header };

    const ahead = this.#steps.filter((step) => step.request && step.configured === configured);
    const asksForAnswer = ({ request }: RecordedStep) => request?.sent.data.purpose === 'step';
    return {
      header: ahead.find(asksForAnswer)?.header ?? header,
      sideOptions: ahead.find((step) => !asksForAnswer(step))?.header?.options,
    };
  }

  /** A model's call is found by its id. The loop's own call takes the first recorded one with the same input. */
  #findResult({ call, made }: OpenCall): EventOf<'tool/result'> | undefined {
    if (!made) return this.#stepRequest?.results.get(call.id);

    const loopCalls = this.#step?.calls ?? [];
    const index = loopCalls.findIndex(({ made: { data } }) => {
      return data.name === call.name && data.arguments === call.arguments;
    });
    if (index < 0) return undefined;
    const [recorded] = loopCalls.splice(index, 1);
    return recorded?.result;
  }

  /** A turn that was cut short may have been in a compaction. The returned compactor stops at the same place. */
  #stopWhereRecorded(compactor: Compactor): Compactor {
    return (job) =>
      compactor({
        ...job,
        replace: (entries, text, about) => {
          this.#countCompaction();
          job.replace(entries, text, about);
        },
        fail: (failure) => {
          this.#countCompaction();
          job.fail(failure);
        },
      });
  }

  #countCompaction(): void {
    this.#remainingCompactions--;
    const wasCutShortHere = !this.#turn?.isCompleted && !this.#step?.request;
    if (this.#remainingCompactions < 0 && wasCutShortHere) {
      throw new VerbatimError('cancelled', 'The recorded turn stops here.');
    }
  }

  #compareRequest({ data: replayed }: EventOf<'request/sent'>): void {
    const recorded = this.#step?.request;
    if (recorded && !this.#mismatch && this.#matches(recorded.sent.data, replayed)) {
      this.#unsent.push(recorded);
      this.#steps.shift();
      this.#lastMatched = recorded.sent.data.n;
      if (replayed.purpose === 'step') this.#stepRequest = recorded;
      return;
    }

    this.#unsent.push(undefined);
    // A turn that was cut short simply stops in the log, so a request past its end is no mismatch.
    if (recorded || this.#turn?.isCompleted) {
      this.#mismatch ??= { recorded: recorded?.sent.data.n, replayed: replayed.n, lastMatched: this.#lastMatched };
    }
  }

  #matches(recorded: Data<'request/sent'>, replayed: Data<'request/sent'>): boolean {
    if (recorded.sha256 === replayed.sha256) return true;
    return Boolean(this.#options.acceptsOtherBytes) && recorded.purpose === replayed.purpose;
  }

  #checkNoRequestIsLeft(ending: Ending): void {
    const missed = this.#step?.request;
    if (missed) this.#mismatch ??= { recorded: missed.sent.data.n, lastMatched: this.#lastMatched, ending };
  }
}

function smallest(limits: (number | undefined)[]): number | undefined {
  const known = limits.filter((limit) => typeof limit === 'number');
  return known.length > 0 ? Math.min(...known) : undefined;
}
