import type { RequestNumber } from '../../archive/request-number.js';
import type { RequestPart } from '../../codecs/request-parts.js';
import { loadPluginCodecs, openUserPlugins } from '../../config/composition/user-plugins.js';
import { findSession } from '../../core/log/catalog.js';
import { withPluginCodecs } from '../../core/log/plugin-codecs.js';
import { type Bisection, type BisectOptions, bisect } from '../../experiments/bisect/bisect.js';
import { readParts } from '../../experiments/prepare.js';
import { listExperiments } from '../../experiments/records.js';
import { type WhatIf, type WhatIfOptions, whatIf } from '../../experiments/whatif.js';
import type { ExperimentRecord } from '../../projections/questions/experiment.js';
import type { Store } from '../../seams/store.js';
import type { SessionServices } from '../../session/services.js';

/** Experiments on past requests. A `session` is an id, a unique prefix of one, or `last`. */
export interface ExperimentMethods {
  /** Lists the parts of request `n` that an experiment can remove or replace. */
  parts(session: string, n: RequestNumber): Promise<RequestPart[]>;
  /**
   * Sends request `n` again with some changes, several times. No tool runs, and the session stays as it is.
   * A limit, a cancel or a failed request is a result, not an exception.
   *
   * @example
   * const { original, samples } = await runtime.whatif('last', 3, { without: ['14:2-3'], samples: 5 });
   */
  whatif(session: string, n: RequestNumber, options?: WhatIfOptions): Promise<WhatIf>;
  /**
   * Finds the lines of request `n` that a behaviour needs, by sending the request again with parts taken out. A limit,
   * a cancel or a failed request is a result, and the same call goes on from the answers that are logged.
   *
   * @example
   * const { baseline, causes } = await runtime.bisect('last', 3, { match: 'git push --force', maxCost: 2 });
   */
  bisect(session: string, n: RequestNumber, options: BisectOptions): Promise<Bisection>;
  /** Reads the experiments on a session's requests back from their logs, the most recently written first. */
  experiments(session: string): Promise<ExperimentRecord[]>;
}

export function experimentMethods(services: SessionServices, liveStore: () => Store): ExperimentMethods {
  const liveServices = () => ({ ...services, store: liveStore() });
  const loadCodecs = () => loadPluginCodecs(() => openUserPlugins(services.configLoader));
  return {
    parts: async (session, n) => readParts(liveStore(), withPluginCodecs(liveStore(), loadCodecs), session, n),
    whatif: async (session, n, options = {}) => whatIf(liveServices(), session, n, options),
    bisect: async (session, n, options = {}) => bisect(liveServices(), session, n, options),
    experiments: async (session) => listExperiments(liveStore(), await findSession(liveStore(), session)),
  };
}
