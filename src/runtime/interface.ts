import type * as z from 'zod';
import type { ConfigReport, ReportOptions } from '../config/report/report.js';
import type { Prompting } from '../core/log/input.js';
import type { InputKind } from '../core/log/mailbox.js';
import type { TurnResult, WaitingResult } from '../core/turn/open-turn.js';
import type { EvalOptions, Evaluation } from '../eval/evaluate.js';
import type { Replay, ReplayOptions } from '../replay/replay.js';
import type { ReplaySuite } from '../replay/suite.js';
import type { SessionOptions } from '../session/options.js';
import type { Session } from '../session/session.js';
import type { Archive } from './archive.js';
import type { Answered, LateAnswer } from './methods/answer.js';
import type { ExperimentMethods } from './methods/experiment-methods.js';
import type { FileMethods } from './methods/file-methods.js';
import type { Models, ModelsOptions } from './methods/models.js';
import type { TurnStream } from './methods/stream.js';
import type { ReplayingTap, ReplayingTapOptions, Tap, TapOptions } from './methods/taps.js';

/** The result of a turn that was given `output`. A turn completes only if its answer fits the schema. */
export type OutputResult<Output> = Omit<TurnResult, 'status' | 'output'> &
  (
    | { status: 'completed'; output: Output }
    | { status: Exclude<TurnResult['status'], 'completed'>; output?: undefined }
  );

/** A session that was given `output`. */
export interface OutputSession<Output, Waiting = never> extends Session<Waiting> {
  run(prompt: string, options?: Prompting): Promise<OutputResult<Output> | Waiting>;
}

type OutputOptions<Output> = SessionOptions & { output: z.ZodType<Output> };

/** Only a caller who gives `waitForApproval` has to handle the status `waiting`. */
type WaitingOptions<Output> = SessionOptions & { waitForApproval: boolean; output?: z.ZodType<Output> };
type OutputOrWaiting<Output> = OutputResult<Output> | WaitingResult;

/** Runs sessions on one store, and answers questions about them. */
export interface Runtime extends Omit<Archive, 'fork'>, FileMethods, ExperimentMethods, AsyncDisposable {
  /** Opens a session, runs one turn and closes it. A turn that fails is a result, not an exception. */
  run<Output>(prompt: string, options: WaitingOptions<Output> & Prompting): Promise<OutputOrWaiting<Output>>;
  run<Output>(prompt: string, options: OutputOptions<Output> & Prompting): Promise<OutputResult<Output>>;
  run(prompt: string, options?: SessionOptions & Prompting): Promise<TurnResult>;
  /** Like `run`, but gives the pieces of each reply and the events as they come. Leaving the loop cancels the turn. */
  stream<Output>(prompt: string, options: WaitingOptions<Output> & Prompting): TurnStream<OutputOrWaiting<Output>>;
  stream<Output>(prompt: string, options: OutputOptions<Output> & Prompting): TurnStream<OutputResult<Output>>;
  stream(prompt: string, options?: SessionOptions & Prompting): TurnStream;
  /** Opens a session, replaces its older history by a summary and closes it. */
  compact(session: string, options?: SessionOptions & { focus?: string; signal?: AbortSignal }): Promise<TurnResult>;
  /** Opens a session and closes it once its open approval, its mail and its wake-ups are dealt with. Gives its last turn. */
  resume<Output>(session: string, options: WaitingOptions<Output>): Promise<OutputOrWaiting<Output>>;
  resume<Output>(session: string, options: OutputOptions<Output>): Promise<OutputResult<Output>>;
  resume(session: string, options?: SessionOptions & { signal?: AbortSignal }): Promise<TurnResult>;
  /** Answers an approval that waits, from any process. The first answer counts, and to repeat it does no harm. */
  answer(approval: string, answer: LateAnswer): Promise<Answered>;
  /** Opens a session for several turns. Close it when you are done. */
  open<Output>(options: WaitingOptions<Output>): Promise<OutputSession<Output, WaitingResult>>;
  open<Output>(options: OutputOptions<Output>): Promise<OutputSession<Output>>;
  open(options?: SessionOptions): Promise<Session>;
  /** Leaves input in the mailbox of a session, whoever has it open. A repeated `id` is delivered once. */
  send(session: string, text: string, options?: { kind?: InputKind; id?: string }): Promise<void>;
  /** Replays each of these sessions, exports and folders of exports. One that cannot be replayed is a result too. */
  replay(sessions: readonly string[], options?: ReplayOptions): Promise<ReplaySuite>;
  /** Runs a session and its descendants again on what they recorded. A name with a dot or a slash is that of an export. */
  replay(session: string, options?: ReplayOptions): Promise<Replay>;
  /** The composition that a session with these options would have, and which layer set each value. It starts no plugin. */
  config(options?: ReportOptions): Promise<ConfigReport>;
  /** Asks a provider, or each one that is set up, for its models. Each comes with its window and price. */
  models(provider?: string, options?: ModelsOptions): Promise<Models>;
  /** Runs the tasks of a YAML file. It skips the attempts that the results file already holds. */
  eval(tasks: string, options?: EvalOptions): Promise<Evaluation>;
  /** Gives a `fetch` for another SDK, which logs that SDK's requests. With `replay` it answers from such a log. */
  tap(options: ReplayingTapOptions): ReplayingTap;
  tap(options?: TapOptions): Tap;
  /** Closes every session and stops every plugin. */
  dispose(): Promise<void>;
}
