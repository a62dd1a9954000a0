import type { RequestNumber } from '../archive/request-number.js';
import type { RequestPart } from '../codecs/request-parts.js';
import { toProblem, VerbatimError } from '../events/errors.js';
import { NO_USAGE, type Usage } from '../events/usage.js';
import type { Answer, Edit, Problem } from '../events/vocabulary.js';
import type { ExperimentRecord, Sample } from '../projections/questions/experiment.js';
import type { SessionServices } from '../session/services.js';
import { checkLimits, type ExperimentLimits } from './budget.js';
import { checkEdits } from './check-edits.js';
import type { Estimate } from './estimate.js';
import { type Experiment, runExperiment } from './experiment.js';
import { type ExperimentOptions, withPreparedRequest } from './prepare.js';
import { selectPart, selectParts } from './select-parts.js';

export interface WhatIfOptions extends ExperimentOptions, ExperimentLimits {
  /** What to leave out. Each is a part's id such as `14` or `tool:bash`, lines such as `14:3-5`, or a source. */
  without?: (string | number)[];
  /** The texts to show instead, each under the id of a part, or under an id with lines. */
  replace?: Record<string, string>;
  /** How many answers to get. The default is 3. */
  samples?: number;
  /** Checks the options and gives the estimate, but sends and logs nothing. */
  dryRun?: boolean;
  /** Called before anything is sent. */
  onEstimate?(estimate: Estimate): void;
  /** Called once the experiment has its session, and after each answer. The record goes on changing. */
  onProgress?(record: ExperimentRecord): void;
}

/** The answers to a changed request, beside the answer that the original got. */
export interface WhatIf {
  /** The experiment's session. A dry run has none. */
  session: string | null;
  edits: Edit[];
  estimate: Estimate;
  /** Null if the original request got no answer. */
  original: Answer | null;
  samples: Sample[];
  usage: Usage;
  /** Why there are fewer samples than were asked for: a limit, a cancel or a failed request. The same call goes on. */
  stopped?: Problem;
}

export const DEFAULT_SAMPLES = 3;
const MAX_SAMPLES = 1000;

/** Sends request `n` of a session again with some changes, several times. */
export function whatIf(
  services: SessionServices,
  session: string,
  n: RequestNumber,
  options: WhatIfOptions,
): Promise<WhatIf> {
  const { samples = DEFAULT_SAMPLES, maxRequests, maxCost, onProgress } = options;
  if (!Number.isInteger(samples) || samples < 1 || samples > MAX_SAMPLES) {
    throw new VerbatimError('usage', `"samples" must be a whole number from 1 to ${MAX_SAMPLES}.`);
  }
  checkLimits(options);

  return withPreparedRequest(services, { session, n }, options, async (prepared) => {
    const edits = chooseEdits(prepared.parts, options);
    const planned = { edits, estimate: prepared.estimate(samples, edits), original: prepared.answer };
    options.onEstimate?.(planned.estimate);
    if (options.dryRun) return { session: null, ...planned, samples: [], usage: NO_USAGE };

    const run = { kind: 'whatif', question: { edits, samples }, maxRequests, maxCost, onProgress };
    return runExperiment(prepared, run, async (experiment) => {
      const stopped = await gatherSamples(experiment, edits, samples);
      const { session, probes, usage } = experiment.record;
      return { session, ...planned, samples: probes[0]?.samples ?? [], usage, ...(stopped && { stopped }) };
    });
  });
}

function chooseEdits(parts: RequestPart[], { without = [], replace = {} }: WhatIfOptions): Edit[] {
  if (!Array.isArray(without)) throw new VerbatimError('usage', '"without" must be a list.');

  const removals = without.flatMap((selector) => selectParts(parts, String(selector)));
  const replacements = Object.entries(replace).map(([selector, text]) => replacement(parts, selector, text));
  return checkEdits(parts, [...removals, ...replacements]);
}

function replacement(parts: RequestPart[], selector: string, text: string): Edit {
  if (typeof text !== 'string') throw new VerbatimError('usage', `The replacement for ${selector} must be a text.`);

  const selected = selectPart(parts, selector);
  // The replaced lines keep their own last line break.
  return { ...selected, text: selected.lines ? text.replace(/\n$/, '') : text };
}

/** Says what has stopped the experiment early, if anything has. */
async function gatherSamples(experiment: Experiment, edits: Edit[], count: number): Promise<Problem | undefined> {
  try {
    await experiment.sample(edits, count);
    experiment.conclude({ samples: count });
    return undefined;
  } catch (error) {
    if (!(error instanceof VerbatimError)) throw error;
    experiment.stop(error);
    return toProblem(error);
  }
}
