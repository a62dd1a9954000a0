import type { RequestNumber } from '../archive/request-number.js';
import type { RequestPart } from '../codecs/request-parts.js';
import type { Composition } from '../config/composition/composition.js';
import { choiceOf } from '../config/resolve-settings.js';
import { findSession } from '../core/log/catalog.js';
import { type ReadableLogs, withPluginCodecs } from '../core/log/plugin-codecs.js';
import type { StepSetup } from '../core/turn/step-setup.js';
import type { Price } from '../events/price.js';
import type { Answer, Edit } from '../events/vocabulary.js';
import { toAnswer } from '../projections/questions/experiment.js';
import { listPluginCodecs } from '../seams/protocol.js';
import type { Store } from '../seams/store.js';
import type { SessionServices } from '../session/services.js';
import {
  type Estimate,
  estimateProbes,
  findRates,
  measureEdited,
  measureOriginal,
  type RequestSize,
} from './estimate.js';
import { type ModelChoice, ModelChooser } from './model-choice.js';
import { type OriginalRequest, readOriginal } from './original.js';
import { rebuiltSubject } from './rebuilt-subject.js';
import { serverToolFields, withoutServerToolFields } from './server-tools.js';
import { StoredSubject } from './stored/stored-subject.js';
import type { Subject } from './subject.js';

/** What every experiment takes. The config is today's, for the current folder: a log chooses no plugin. */
export interface ExperimentOptions extends ModelChoice {
  profile?: string;
  patch?: string[];
  trustProject?: boolean;
  /** Cancels the experiment. What has been answered stays in the log. */
  signal?: AbortSignal;
  /** @internal Called once the experiment's session is in the store, before anything is sent. */
  onOpen?(session: string): void;
}

/** A model that is ready to be asked. */
export interface Target {
  setup: StepSetup;
  price: Price | undefined;
}

/** A past request with a model to send it to. Nothing has been sent or logged yet. */
export interface PreparedRequest {
  services: SessionServices;
  original: OriginalRequest;
  /** The answer that the request got, if it got one. */
  answer: Answer | null;
  parts: RequestPart[];
  subject: Subject;
  size: RequestSize;
  target: Target;
  signal: AbortSignal;
  onOpen?(session: string): void;
  /** What so many probes are expected to cost. */
  estimate(requests: number, edits?: Edit[]): Estimate;
  /** Readies a model for side questions. Its header is that of a new session. */
  findTarget(choice: ModelChoice): Promise<Target>;
}

/** Lists the parts of request `n`. This needs no key. */
export async function readParts(
  store: Store,
  logs: ReadableLogs,
  session: string,
  n: RequestNumber,
): Promise<RequestPart[]> {
  const original = await readOriginal(store, logs, await findSession(store, session), n);
  return subjectOf(store, original).parts;
}

/** Readies request `n` of a session for an experiment, and keeps the model's plugins running until `use` has finished. */
export async function withPreparedRequest<Result>(
  services: SessionServices,
  { session, n }: { session: string; n: RequestNumber },
  options: ExperimentOptions,
  use: (prepared: PreparedRequest) => Promise<Result>,
): Promise<Result> {
  const { store, configLoader } = services;
  const id = await findSession(store, session);
  const choice = choiceOf(undefined, { profile: options.profile, patch: options.patch });
  const trusted = configLoader.filesTrustedForRun(choice, options.trustProject);

  // No workspace is entered, so no MCP server starts.
  const composition = await configLoader.openComposition(configLoader.layerLoader({ ...choice, trusted }));
  try {
    const logs = withPluginCodecs(store, async () => listPluginCodecs(composition.scope));
    const original = await readOriginal(store, logs, id, n);
    return await use(await prepare(services, composition, original, options));
  } finally {
    await composition.dispose();
  }
}

async function prepare(
  services: SessionServices,
  composition: Composition,
  original: OriginalRequest,
  options: ExperimentOptions,
): Promise<PreparedRequest> {
  const { signal = new AbortController().signal } = options;
  const { outcome } = original;
  const subject = subjectOf(services.store, original);
  const size = measureOriginal(original);
  const chooser = await ModelChooser.create(services, composition, original);
  const toTarget = async (setup: StepSetup) => ({
    setup: withoutServerToolFields(setup),
    price: await findRates(setup, services.ambient, size, signal),
  });

  const setup = subject.setUp(chooser, options);
  const target = await toTarget(setup);
  const serverTools = [...subject.serverTools, ...serverToolFields(setup.header.options.body)];
  return {
    services,
    original,
    answer: outcome?.type === 'assistant/message' ? toAnswer(outcome.data.content) : null,
    parts: subject.parts,
    subject,
    size,
    target,
    signal,
    onOpen: options.onOpen,
    estimate: (requests, edits = []) => ({
      ...estimateProbes(target.setup, target.price, measureEdited(size, subject.parts, edits), requests),
      ...(serverTools.length > 0 && { serverTools }),
    }),
    findTarget: async (choice) => toTarget(chooser.setUp(choice)),
  };
}

function subjectOf(store: Store, original: OriginalRequest): Subject {
  const { storedBody } = original;
  return storedBody === undefined ? rebuiltSubject(store, original) : new StoredSubject(store, original, storedBody);
}
