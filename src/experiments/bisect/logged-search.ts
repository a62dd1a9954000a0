import { REASONING } from '../../codecs/edit-text.js';
import { toProblem, VerbatimError } from '../../events/errors.js';
import type { Usage } from '../../events/usage.js';
import type { Answer, Edit, Problem } from '../../events/vocabulary.js';
import type { Counts, Ending, Findings, Stage } from '../../projections/questions/bisection.js';
import { checkEdits } from '../check-edits.js';
import type { Experiment } from '../experiment.js';
import type { PreparedRequest } from '../prepare.js';
import type { Behaviour } from './behaviour.js';
import { describeCauses } from './causes.js';
import { listLines, type RequestLine, removalsOf } from './lines.js';
import { Search } from './search/search.js';

/** Where a search stands. */
export interface BisectProgress {
  session: string;
  stage: Stage;
  /** What the next probe takes out. */
  removed: Edit[];
  isInOriginal: boolean | null;
  baseline: Counts;
  /** How many groups of causes are confirmed. */
  found: number;
  /** The requests so far, with the judge's and those of earlier runs, and the limit on them. */
  sent: number;
  maxRequests: number;
  usage: Usage;
}

/** A search whose questions are the probes of an experiment. What the log has already answered is not sent again. */
export class LoggedSearch {
  readonly #prepared: PreparedRequest;
  readonly #experiment: Experiment;
  readonly #behaviour: Behaviour;
  readonly #onProgress: ((progress: BisectProgress) => void) | undefined;
  readonly #search: Search<RequestLine>;
  /** How many answers to each probe the search has had. It never has one twice. */
  readonly #answersUsed = new Map<string, number>();
  #isInOriginal: boolean | null = null;

  constructor(
    prepared: PreparedRequest,
    experiment: Experiment,
    behaviour: Behaviour,
    onProgress?: (progress: BisectProgress) => void,
  ) {
    this.#prepared = prepared;
    this.#experiment = experiment;
    this.#behaviour = behaviour;
    this.#onProgress = onProgress;
    this.#search = new Search(listLines(prepared.parts), (removed, stage) => this.#ask(removed, stage));
  }

  /** Searches to the end and logs the findings, or says what has stopped the search and what it had found by then. */
  async run(): Promise<Findings & { stopped?: Problem }> {
    try {
      const { answer } = this.#prepared;
      this.#isInOriginal = answer && (await this.#behaviour.isIn(answer, this.#experiment));

      const findings = await this.#findings(await this.#search.run());
      this.#experiment.conclude({ ...findings });
      return findings;
    } catch (error) {
      // A pattern or a judge that cannot do its job would fail again, so that is no stop to go on from.
      if (!(error instanceof VerbatimError) || error.code === 'usage') throw error;
      this.#experiment.stop(error);
      return { ...(await this.#findings('stopped')), stopped: toProblem(error) };
    }
  }

  async #findings(ending: Ending): Promise<Findings> {
    const causes = await describeCauses(this.#prepared, this.#search.causes);
    return { ending, isInOriginal: this.#isInOriginal, baseline: this.#search.baseline, causes };
  }

  async #ask(lines: readonly RequestLine[], stage: Stage): Promise<boolean> {
    const removed = removalsOf(lines);
    this.#reportProgress(removed, stage);
    return this.#behaviour.isIn(await this.#nextAnswer(removed), this.#experiment);
  }

  /**
   * Every probe goes without the model's earlier reasoning, the baseline too. An edit voids the signed reasoning after
   * it, and whatever that loss did would be blamed on the edit.
   */
  async #nextAnswer(removed: Edit[]): Promise<Answer> {
    const edits = checkEdits(this.#prepared.parts, [...removed, { part: REASONING }]);
    const probe = JSON.stringify(edits);
    const used = this.#answersUsed.get(probe) ?? 0;
    this.#answersUsed.set(probe, used + 1);

    const answer = (await this.#experiment.sample(edits, used + 1))[used];
    if (!answer) throw new VerbatimError('invariant', 'The probe has no answer.');
    return answer;
  }

  #reportProgress(removed: Edit[], stage: Stage): void {
    const { session, sent, maxRequests = Infinity, usage } = this.#experiment.record;
    const { baseline, causes } = this.#search;
    const soFar = { isInOriginal: this.#isInOriginal, baseline, found: causes.length };
    this.#onProgress?.({ session, stage, removed, ...soFar, sent, maxRequests, usage });
  }
}
