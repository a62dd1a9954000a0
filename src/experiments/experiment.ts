import { readBlob } from '../core/log/read-log.js';
import { BodyBuilder } from '../core/request/body-builder.js';
import { closingEvents } from '../core/turn/closing.js';
import { textParts } from '../events/content.js';
import { hasErrorCode, toProblem, VerbatimError } from '../events/errors.js';
import type { Data, Edit } from '../events/vocabulary.js';
import type { ExperimentRecord, Sample } from '../projections/questions/experiment.js';
import { checkLimits, unknownPrice } from './budget.js';
import { checkEdits } from './check-edits.js';
import { type ExperimentPurpose, openExperimentLog } from './experiment-log.js';
import type { PreparedRequest, Target } from './prepare.js';
import { findWindow, type Order, type SenderContext, sendUntilAnswered } from './sender.js';

/** How an experiment is run. */
export interface ExperimentRun extends ExperimentPurpose {
  /** Called once the experiment is open, and after each answer. The record goes on changing, so copy what you keep. */
  onProgress?(record: ExperimentRecord): void;
}

const MAX_REQUESTS_AT_ONCE = 4;

/**
 * Opens an experiment, or goes on with an unconcluded one that has the same question, and closes it after `use`.
 *
 * @example
 * await runExperiment(prepared, { kind: 'whatif', question: {} }, async (experiment) => {
 *   const samples = await experiment.sample([{ part: '14', lines: [3, 4] }], 5);
 *   experiment.conclude({});
 *   return samples;
 * });
 */
export async function runExperiment<Result>(
  prepared: PreparedRequest,
  run: ExperimentRun,
  use: (experiment: Experiment) => Promise<Result>,
): Promise<Result> {
  checkLimits(run);
  const { setup, price } = prepared.target;
  if (run.maxCost !== undefined && !price) throw unknownPrice(setup.settings.model);

  const window = await findWindow(prepared);
  const { log, reader } = await openExperimentLog(prepared, run);
  try {
    const { record } = reader;
    if (!record) throw new VerbatimError('invariant', 'The experiment was not opened.');
    await log.commit();
    prepared.onOpen?.(record.session);
    run.onProgress?.(record);

    const experiment = new Experiment({ log, reader, record, prepared, window }, run.onProgress);
    const result = await use(experiment).catch((error) => {
      experiment.stop(error);
      throw error;
    });
    for (const event of closingEvents(log.state, { status: 'completed' })) log.append(event);
    return result;
  } finally {
    await log.close();
  }
}

/** An open experiment. What its log already holds is never asked again. Await each call before the next. */
export class Experiment {
  /** All that the experiment's log says. It is kept up to date. */
  readonly record: ExperimentRecord;
  readonly #context: SenderContext;
  readonly #onProgress: ExperimentRun['onProgress'];

  constructor(context: SenderContext, onProgress: ExperimentRun['onProgress']) {
    this.record = context.record;
    this.#context = context;
    this.#onProgress = onProgress;
  }

  /**
   * Gives the first `count` answers to the original request with these edits, and sends those that are missing.
   * With no edits it is the request as it was. It throws `max_requests`, `max_cost`, `cancelled` or a request's failure.
   */
  async sample(edits: readonly Edit[], count: number): Promise<Sample[]> {
    const { log, prepared } = this.#context;
    const { original, parts, subject, target } = prepared;
    const wanted = checkEdits(parts, edits);

    const text = log.encode(wanted);
    const findProbe = () => this.record.probes.find((probe) => JSON.stringify(probe.edits) === text);
    if (!findProbe()) log.append({ type: 'probe/defined', source: 'user', data: { edits: wanted } });
    const probe = findProbe();
    if (!probe) throw new VerbatimError('invariant', 'The probe was not logged.');

    const { view } = original.sent.data;
    const encode: Order['encode'] = (plan) => subject.encode(plan, probe.edits);
    await this.#send({ purpose: 'probe', view, probe: probe.seq, target, encode }, count - probe.samples.length);
    return probe.samples.slice(0, count);
  }

  /** Sends a text alone, with no prompt and no tools, and gives the answer. It counts against the same limits. */
  async ask(text: string, { setup, price }: Target): Promise<Sample> {
    const { log } = this.#context;
    const stored = log.asStored(text);
    const findQuestion = () => this.record.sideQuestions.find((question) => question.text === stored);
    if (!findQuestion()) log.append({ type: 'aside/added', source: 'core', data: { content: textParts(text) } });
    const { seq = 0, samples = [] } = findQuestion() ?? {};

    const builder = new BodyBuilder((ref) => readBlob(log.store, log.lease.session, ref));
    const order: Order = {
      purpose: 'question',
      view: { ranges: [], extra: [seq] },
      target: { setup: { ...setup, header: { ...setup.header, system: [], tools: [] } }, price },
      encode: async (plan) => ({ body: await builder.build(plan) }),
    };
    await this.#send(order, 1 - samples.length);

    const [answer] = samples;
    if (!answer) throw new VerbatimError('invariant', 'The question has no answer.');
    return answer;
  }

  /** Logs the result. The same question then starts a new experiment. */
  conclude(result: Record<string, unknown>): void {
    this.#context.log.append({ type: 'experiment/concluded', source: 'core', data: { result } });
  }

  /** Ends the experiment's turn for this reason. Only a later run can send more. */
  stop(error: unknown): void {
    const { log } = this.#context;
    if (log.broken.aborted) return;
    for (const event of closingEvents(log.state, endingFor(error))) log.append(event);
  }

  /**
   * The first request goes alone, so that the others find its input in the provider's cache. Under a cost limit all go
   * one by one, because the cost of each is known only after it.
   */
  async #send(order: Order, count: number): Promise<void> {
    let left = count;
    const sendWhile = async (goesOn: () => boolean) => {
      while (left > 0 && goesOn()) {
        left--;
        await sendUntilAnswered(this.#context, order).catch((error) => {
          left = 0;
          throw error;
        });
        this.#onProgress?.(this.record);
      }
    };
    await sendWhile(() => left === count || this.record.maxCost !== undefined);

    const senders = Array.from({ length: MAX_REQUESTS_AT_ONCE }, () => sendWhile(() => true));
    // Even after a failure, the requests in flight are awaited, so that their answers are logged.
    await Promise.allSettled(senders);
    await Promise.all(senders);
  }
}

/** Whether an error only says that an experiment has reached one of its limits. */
export const isLimit = (error: unknown): boolean =>
  hasErrorCode(error, 'max_cost') || hasErrorCode(error, 'max_requests');

function endingFor(error: unknown): Data<'turn/ended'> {
  if (hasErrorCode(error, 'cancelled')) return { status: 'cancelled' };
  return { status: isLimit(error) ? 'limit' : 'failed', error: toProblem(error) };
}
