import { wasImported } from '../archive/exports/import-mark.js';
import { LogWriter } from '../core/log/log-writer.js';
import { closingEvents } from '../core/turn/closing.js';
import { VerbatimError } from '../events/errors.js';
import { qualifiedModel } from '../events/vocabulary.js';
import { ExperimentReader } from '../projections/questions/experiment.js';
import type { ExperimentLimits } from './budget.js';
import type { PreparedRequest } from './prepare.js';
import { listExperiments } from './records.js';

/** What an experiment is for, and what it may spend. A limit that is left out stays as an earlier run has set it. */
export interface ExperimentPurpose extends ExperimentLimits {
  /** The command that runs it, such as `whatif`. */
  kind: string;
  /** What the command was asked, as JSON. */
  question: Record<string, unknown>;
  /** The limit on requests if no run has set one. */
  defaultMaxRequests?: number;
}

/** The log of an experiment, with a reader that has seen each of its events. */
export interface ExperimentLog {
  log: LogWriter;
  reader: ExperimentReader;
}

/**
 * Opens the session of the unconcluded experiment that has the same question and model, or else starts one. A new one
 * is a fork that ends with the original request, so it copies nothing, and the origin may still be running.
 */
export async function openExperimentLog(prepared: PreparedRequest, purpose: ExperimentPurpose): Promise<ExperimentLog> {
  const { services, original, answer, target } = prepared;
  if (services.store.readOnly) throw new VerbatimError('store_unavailable', services.store.readOnly);

  const earlier = await findUnconcluded(prepared, purpose);
  const session = earlier ?? services.ambient.id();
  const reader = new ExperimentReader(session);
  const log = earlier
    ? await LogWriter.open(services, session, (event) => reader.visit(event))
    : await LogWriter.create(services, session, { parent: null, depth: 0, experiment: true }, original.sent);
  log.appended.subscribe((event) => reader.visit(event));

  // The origin's turn is open at the fork, and so is the turn of an experiment that was killed.
  for (const event of closingEvents(log.state, { status: 'interrupted' })) log.append(event);

  const { kind, question, maxCost = reader.record?.maxCost } = purpose;
  const maxRequests = purpose.maxRequests ?? reader.record?.maxRequests ?? purpose.defaultMaxRequests;
  const { route } = target.setup.header;
  const origin = { origin: original.sent.session, request: original.sent.data.n, original: answer };
  const data = { kind, question, ...origin, route, maxRequests, maxCost };
  log.append({ type: 'experiment/opened', source: 'user', data });
  log.append({ type: 'turn/started', source: 'core', data: { answers: [] } });
  return { log, reader };
}

/** Anyone may have written the answers in an imported experiment, so it is never gone on with. */
async function findUnconcluded({ services, original, target }: PreparedRequest, purpose: ExperimentPurpose) {
  const { store, secrets } = services;
  const { sent } = original;
  const { route } = target.setup.header;
  const wanted = secrets.stringify([sent.data.n, qualifiedModel(route), route.baseUrl, purpose.kind, purpose.question]);

  for (const record of await listExperiments(store, sent.session)) {
    const { session, request, model, baseUrl, kind, question, result } = record;
    const isSame = JSON.stringify([request, model, baseUrl, kind, question]) === wanted;
    if (isSame && !result && !(await wasImported(store, session))) return session;
  }
  return undefined;
}
