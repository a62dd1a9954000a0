import { loggedImages } from '../core/log/images.js';
import { recordResult } from '../core/pipeline/record.js';
import { runAfterHooks, runBeforeHooks } from '../core/pipeline/tool-hooks.js';
import { once } from '../core/turn/once.js';
import type { StepContext } from '../core/turn/step-context.js';
import type { BlobRef, Call } from '../events/content.js';
import { VerbatimError } from '../events/errors.js';
import { ownText } from '../events/image-notes.js';
import type { EventOf, Source } from '../events/vocabulary.js';
import type { MadeCall } from '../projections/questions/recording.js';
import type { OpenCall } from '../projections/session/turn.js';
import type { Admitted, Pipeline } from '../seams/loop.js';

type ResultEvent = EventOf<'tool/result'>;

/** What a recording knows of one step's calls. */
export interface RecordedCalls {
  findResult(call: OpenCall): ResultEvent | undefined;
  /** Returns the calls that the step's calls made in turn, as a program in code mode does. */
  nestedCalls(): MadeCall[];
  readBlob(ref: BlobRef): Promise<Uint8Array>;
  /** Whether a source's hooks run again, so that what they did in the recording must be set aside. */
  isRerun(source: Source): boolean;
}

/** The result of a call that only today's hooks let through. */
export const NEVER_RAN =
  'This call was refused when it was recorded, and is permitted now. It has no output to replay.';
/** The pipeline puts this before the text of a failed call. */
const ERROR_PREFIX = 'Error: ';

/** A pipeline that runs the step's hooks but no tool. Where the hooks change nothing, a result is logged as it was. */
export class RecordedPipeline implements Pipeline {
  readonly #step: StepContext;
  readonly #recording: RecordedCalls;
  readonly #onResult: ((result: ResultEvent) => void) | undefined;

  constructor(step: StepContext, recording: RecordedCalls, onResult?: (result: ResultEvent) => void) {
    this.#step = step;
    this.#recording = recording;
    this.#onResult = onResult;
  }

  // These two are properties, because a loop may take them out of the object, as it can with the real pipeline.
  readonly overlap = (): number => 1;

  readonly admit = async (id: string): Promise<Admitted | undefined> => {
    this.#step.signal.throwIfAborted();
    const openCall = this.#step.log.state.turn?.calls.get(id);
    const recorded = openCall && this.#recording.findResult(openCall);
    if (!openCall || !recorded) throw new VerbatimError('cancelled', 'The recording has no result for this call.');

    const { call } = openCall;
    const isRefused = await this.#refuseIfDue(call, recorded);
    if (isRefused) return undefined;
    return {
      start: async () => {
        this.#logStart(id);
        return once(() => this.#finish(call, recorded));
      },
    };
  };

  /** Logs a refusal, and returns true, if the call was refused in the recording or is refused now. */
  async #refuseIfDue(call: Call, recorded: ResultEvent): Promise<boolean> {
    const wasRefused = recorded.data.outcome === 'refused';
    if (wasRefused && !this.#recording.isRerun(recorded.source)) {
      this.#report(this.#copyResult(call.id, recorded));
      return true;
    }

    const verdict = await runBeforeHooks(this.#step, call);
    const refusedNow = 'refusal' in verdict ? verdict : undefined;
    if (!refusedNow && !wasRefused) return false;
    const text = refusedNow?.refusal ?? NEVER_RAN;
    const source = refusedNow?.source ?? recorded.source;
    this.#report(recordResult(this.#step, call, 'refused', { output: { text }, source }));
    return true;
  }

  async #finish(call: Call, recorded: ResultEvent): Promise<void> {
    this.#copyNestedCalls(call.id);
    this.#report(await this.#logResult(call, recorded));
  }

  /** Logs the recorded result, or a new one if today's hooks make something else of the tool's output. */
  async #logResult(call: Call, recorded: ResultEvent): Promise<ResultEvent | undefined> {
    // A hook that runs again must get the output as it was before that hook changed it.
    const { outcome, original } = recorded.data;
    const beforeHook = this.#recording.isRerun(recorded.source) ? original : undefined;
    const cannotChange = outcome === 'interrupted' || (!beforeHook && this.#step.setup.hooks.length === 0);
    if (cannotChange) return this.#copyResult(call.id, recorded);

    const images = await loggedImages(recorded.data.content, (ref) => this.#recording.readBlob(ref));
    const recordedOutput = await this.#readOutput(recorded);
    const text = beforeHook ? await this.#readText(beforeHook) : recordedOutput.text;
    const result = await runAfterHooks(this.#step, call, {
      output: { ...recordedOutput, text, images: images.map(({ bytes }) => bytes) },
      source: recorded.source,
    });

    const isError = result.output.isError ?? false;
    const isUnchanged = result.output.text === recordedOutput.text && isError === recordedOutput.isError;
    if (isUnchanged) return this.#copyResult(call.id, recorded);

    // A replay scales nothing, so it can show only the recorded images that the hooks have kept.
    const kept = images.filter(({ bytes }) => result.output.images?.includes(bytes));
    return recordResult(this.#step, call, isError ? 'error' : 'ok', { ...result, images: kept });
  }

  /** Returns a result's text as the hooks left it: not cut short, and without the prefix of an error. */
  async #readOutput({ data }: ResultEvent) {
    const isError = data.outcome === 'error';
    const shownText = ownText(data.content).slice(isError ? ERROR_PREFIX.length : 0);
    const text = data.whole ? await this.#readText(data.whole) : shownText;
    return { text, isError };
  }

  async #readText(ref: BlobRef): Promise<string> {
    return Buffer.from(await this.#recording.readBlob(ref)).toString();
  }

  /** No program runs again, but a plugin that looks at a step's calls must see the calls that the program made. */
  #copyNestedCalls(parent: string): void {
    for (const { made, result } of this.#recording.nestedCalls()) {
      if (made.data.parent !== parent || !result) continue;
      this.#step.log.append({ type: made.type, source: made.source, data: made.data });
      if (result.data.outcome !== 'refused') this.#logStart(made.data.id);
      this.#copyNestedCalls(made.data.id);
      this.#copyResult(made.data.id, result);
    }
  }

  #copyResult(call: string, recorded: ResultEvent): ResultEvent {
    // Only claimed input is replayed, so there is none left in the inbox for a result to take.
    const { takes, ...data } = recorded.data;
    return this.#step.log.append({ type: recorded.type, source: recorded.source, data: { ...data, call } });
  }

  #logStart(call: string): void {
    this.#step.log.append({ type: 'tool/started', source: 'core', data: { call } });
  }

  #report(result: ResultEvent | undefined): void {
    if (result) this.#onResult?.(result);
  }
}
