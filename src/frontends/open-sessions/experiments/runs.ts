import { wasImported } from '../../../archive/exports/import-mark.js';
import { findSession } from '../../../core/log/catalog.js';
import { VerbatimError } from '../../../events/errors.js';
import { type BisectEstimate, type Bisection, DEFAULT_MAX_REQUESTS } from '../../../experiments/bisect/bisect.js';
import { compilePattern, matchesAnswer } from '../../../experiments/bisect/pattern.js';
import type { ExperimentOptions } from '../../../experiments/prepare.js';
import { readExperiment } from '../../../experiments/records.js';
import type { WhatIf } from '../../../experiments/whatif.js';
import { toAnswer } from '../../../projections/questions/experiment.js';
import type { Runtime } from '../../../runtime/interface.js';
import type { Store } from '../../../seams/store.js';
import type { SessionOptions } from '../../../session/options.js';
import { editOptions, type Plan, type Question, type Terms } from './plan.js';
import { type ExperimentReport, type ExperimentSummary, type RunState, report, summarize } from './report.js';

/** A request of a session. */
export interface RequestAddress {
  session: string;
  n: number;
}

/** What is known of an experiment before it starts. */
export interface Forecast {
  estimate: BisectEstimate;
  /** Where it stops if the user sets no limit. */
  maxRequests?: number;
  /** Whether the pattern of a search matches the original answer. */
  isInOriginal?: boolean;
}

interface Run extends RunState {
  controller: AbortController;
  /** Resolves once the experiment's log is closed. */
  ended?: Promise<unknown>;
}

type CallOptions = ExperimentOptions & { dryRun?: boolean };

/** Runs experiments in the background of a front end, so that they outlast the page that started them. */
export class ExperimentRuns {
  /** The config that defines the providers. */
  readonly config: Pick<ExperimentOptions, 'profile' | 'patch' | 'trustProject'>;
  readonly #runtime: Runtime;
  readonly #store: Store;
  /** The latest run of each experiment, by the id of its session. */
  readonly #runs = new Map<string, Run>();

  constructor(runtime: Runtime, { store }: { store: Store }, { profile, patch, trustProject, cwd }: SessionOptions) {
    this.#runtime = runtime;
    this.#store = store;
    // An experiment reads the config of this process's folder, and trust belongs to its folder.
    const isSameFolder = cwd === undefined || cwd === process.cwd();
    this.config = {
      profile: profile ?? undefined,
      patch: patch ?? undefined,
      trustProject: trustProject && isSameFolder,
    };
  }

  async list(session: string): Promise<ExperimentSummary[]> {
    const records = await this.#runtime.experiments(session);
    return Promise.all(records.map((record) => summarize(this.#store, record, this.#runs.get(record.session))));
  }

  async read(experiment: string): Promise<ExperimentReport> {
    const id = await findSession(this.#store, experiment);
    // The state is taken first, so that a run which ends meanwhile is not seen as stopped.
    const run = this.#runs.get(id);
    const state = run && { ...run };
    return report(this.#store, await readExperiment(this.#store, id), state);
  }

  /** Checks a plan and prices it. Nothing is sent or logged. */
  async forecast(request: RequestAddress, plan: Plan): Promise<Forecast> {
    const { estimate } = await this.#call(request, plan, { dryRun: true });
    const maxRequests = plan.question.kind === 'bisect' ? DEFAULT_MAX_REQUESTS : undefined;
    return { estimate, maxRequests, isInOriginal: await this.#matchesOriginal(request, plan.question) };
  }

  /** Resolves with the experiment's session as soon as there is one. */
  start(request: RequestAddress, plan: Plan): Promise<string> {
    const run: Run = { isRunning: true, controller: new AbortController() };
    return new Promise((resolve, reject) => {
      const onOpen = (session: string) => {
        this.#runs.set(session, run);
        resolve(session);
      };
      run.ended = this.#call(request, plan, { signal: run.controller.signal, onOpen }, run)
        .then((result) => {
          if ('causes' in result) run.findings = result;
        }, reject)
        .finally(() => {
          run.isRunning = false;
        });
    });
  }

  /** Goes on with a stopped experiment. Its address must be one that the user has configured, or now names. */
  async resume(experiment: string, terms: Terms): Promise<string> {
    const { session, origin, request: n, question, model, baseUrl, status } = await this.read(experiment);
    if (status !== 'stopped') throw new VerbatimError('usage', 'Only a stopped experiment can go on.');
    if (!question || (await wasImported(this.#store, session))) {
      throw new VerbatimError('usage', 'This experiment was made elsewhere, and cannot go on here. Start a new one.');
    }

    const request = { session: origin, n };
    const plan = { ...terms, question, model };
    const { estimate } = await this.#call(request, plan, { dryRun: true });
    if (estimate.baseUrl !== baseUrl) {
      const fault = `This experiment went to ${baseUrl}, and would now go to ${estimate.baseUrl}.`;
      throw new VerbatimError('usage', `${fault} To go on, name its address again.`);
    }
    return this.start(request, plan);
  }

  /** Resolves once the experiment has stopped, and can go on again. */
  async stop(experiment: string): Promise<void> {
    const { session, status } = await this.read(experiment);
    if (status === 'elsewhere') throw new VerbatimError('session_in_use', 'Another process runs this experiment.');
    await stopRun(this.#runs.get(session));
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#runs.values()].map(stopRun));
  }

  #call({ session, n }: RequestAddress, plan: Plan, given: CallOptions, run?: Run): Promise<WhatIf | Bisection> {
    const { question, ...choices } = plan;
    const options = { ...this.config, ...choices, ...given };
    if (question.kind === 'whatif') {
      return this.#runtime.whatif(session, n, {
        ...options,
        ...editOptions(question.edits),
        samples: question.samples,
      });
    }

    const { kind: _kind, ...behaviour } = question;
    return this.#runtime.bisect(session, n, {
      ...options,
      ...behaviour,
      onProgress(progress) {
        if (run) run.progress = progress;
      },
    });
  }

  async #matchesOriginal({ session, n }: RequestAddress, question: Question): Promise<boolean | undefined> {
    if (question.kind !== 'bisect' || question.match === undefined) return undefined;

    const { outcome } = await this.#runtime.request(session, n);
    if (outcome?.type !== 'assistant/message') return undefined;
    return matchesAnswer(compilePattern(question.match, question.ignoreCase ?? false), toAnswer(outcome.data.content));
  }
}

async function stopRun(run: Run | undefined): Promise<void> {
  run?.controller.abort();
  await run?.ended;
}
