import type { RequestNumber } from '../../archive/request-number.js';
import { NO_USAGE, type Usage } from '../../events/usage.js';
import type { Problem } from '../../events/vocabulary.js';
import type { Findings } from '../../projections/questions/bisection.js';
import type { SessionServices } from '../../session/services.js';
import { checkLimits, type ExperimentLimits, unknownPrice } from '../budget.js';
import type { Estimate } from '../estimate.js';
import { runExperiment } from '../experiment.js';
import { type ExperimentOptions, type PreparedRequest, withPreparedRequest } from '../prepare.js';
import { type Behaviour, type BehaviourOptions, checkBehaviour, prepareBehaviour } from './behaviour.js';
import { type BisectProgress, LoggedSearch } from './logged-search.js';
import { NO_COUNTS } from './search/counts.js';

export interface BisectOptions extends BehaviourOptions, ExperimentOptions, ExperimentLimits {
  /** Checks the options and gives the estimate, but sends and logs nothing. */
  dryRun?: boolean;
  /** Called before anything is sent. */
  onEstimate?(estimate: BisectEstimate): void;
  /** Called before each answer is asked for. A search that goes on first passes quickly through those in its log. */
  onProgress?(progress: BisectProgress): void;
}

/** What a usual search for one cause costs. */
export interface BisectEstimate extends Estimate {
  /** What the judge adds to that. */
  judge?: Estimate;
}

/** The result of a search. */
export interface Bisection extends Findings {
  /** The experiment's session. A dry run has none. */
  session: string | null;
  estimate: BisectEstimate;
  usage: Usage;
  /** Why the search has ended early: a limit, a cancel or a failed request. The same call goes on. */
  stopped?: Problem;
}

export const DEFAULT_MAX_REQUESTS = 300;
const USUAL_PROBES = 60;

const NOT_STARTED = { ending: 'stopped', isInOriginal: null, baseline: NO_COUNTS } as const;

/** Finds the lines of request `n` that a behaviour needs. */
export function bisect(services: SessionServices, session: string, n: RequestNumber, options: BisectOptions) {
  const { maxRequests, maxCost } = options;
  checkBehaviour(options);
  checkLimits(options);

  return withPreparedRequest(services, { session, n }, options, async (prepared): Promise<Bisection> => {
    const behaviour = await prepareBehaviour(prepared, options);
    const estimate = estimateSearch(prepared, behaviour, maxRequests);
    if (maxCost !== undefined && estimate.judge?.usd === null) throw unknownPrice(estimate.judge.model);

    options.onEstimate?.(estimate);
    if (options.dryRun) return { ...NOT_STARTED, session: null, causes: [], estimate, usage: NO_USAGE };

    const { question } = behaviour;
    const run = { kind: 'bisect', question, maxRequests, maxCost, defaultMaxRequests: DEFAULT_MAX_REQUESTS };
    return runExperiment(prepared, run, async (experiment) => {
      const outcome = await new LoggedSearch(prepared, experiment, behaviour, options.onProgress).run();
      return { session: experiment.record.session, ...outcome, estimate, usage: experiment.record.usage };
    });
  });
}

function estimateSearch(prepared: PreparedRequest, behaviour: Behaviour, maxRequests = Infinity): BisectEstimate {
  const probes = Math.min(USUAL_PROBES, maxRequests);
  const judge = behaviour.estimate?.(probes);
  return { ...prepared.estimate(probes), ...(judge && { judge }) };
}
