import { indexedSessions } from '../core/log/catalog.js';
import { readPages } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import { parseRecord } from '../events/record.js';
import { ExperimentReader, type ExperimentRecord } from '../projections/questions/experiment.js';
import type { Store } from '../seams/store.js';

/** Reads an experiment back from its log. It may still be running. */
export async function readExperiment(store: Store, session: string): Promise<ExperimentRecord> {
  const [first] = await store.read(session, 0, 1);
  const head = await store.head(session);

  // What the session inherits is not needed here, and may be long.
  const reader = new ExperimentReader(session);
  for await (const page of readPages(store, session, (first?.seq ?? 1) - 1, head?.seq ?? 0)) {
    for (const record of page) reader.visit(parseRecord(record));
  }
  if (!reader.record) throw new VerbatimError('not_found', `Session ${session} is not an experiment.`);
  return reader.record;
}

/** Reads the experiments on a session's own requests, the most recently written first. An experiment gives itself. */
export async function listExperiments(store: Store, session: string): Promise<ExperimentRecord[]> {
  const sessions = await indexedSessions(store);
  const experiments = sessions.filter(({ id, isExperiment, origin }) => isExperiment && [id, origin].includes(session));
  return Promise.all(experiments.map(({ id }) => readExperiment(store, id)));
}
