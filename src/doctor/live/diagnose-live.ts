import type { Environment } from '../../platform/files/home.js';
import { loadRuntime } from '../../runtime/load-runtime.js';
import type { SessionOptions } from '../../session/options.js';
import { Budget } from './budget.js';
import { examine } from './examination.js';
import { planSpending, type SpendingPlan } from './plan.js';
import { createRedactor } from './redact.js';
import { createReport, type LiveReport } from './report.js';
import { doctorStoreOptions } from './store.js';
import { findTarget, type ModelChoice, type Target } from './target.js';
import type { Trial } from './trial.js';
import { cacheTrial } from './trials/cache.js';
import { imageTrial } from './trials/image.js';
import { replyTrial } from './trials/reply.js';
import { toolTrial } from './trials/tool.js';

const DEFAULT_TIMEOUT_SECONDS = 120;
/** Enough to outlast a limit of one request a second, and few enough to report an outage soon. */
const MAX_RETRIES = 2;

/** How the caller follows and stops the live checks. */
export interface LiveControls {
  signal: AbortSignal;
  /** Is called before the model is asked. */
  onPlan(plan: SpendingPlan): void;
  /** Is called with the names of the checks that start now. */
  onTrial?(checks: string[]): void;
}

/** Asks a real model for each thing that an agent needs of it. Throws only if a run with it could not start. */
export async function diagnoseLive(env: Environment, choice: ModelChoice, controls: LiveControls): Promise<LiveReport> {
  const { signal, onPlan, onTrial } = controls;
  const { startRuntime } = await loadRuntime();
  const { runtime, services } = await startRuntime({ env, ...doctorStoreOptions(env) });
  try {
    const target = await findTarget(services, choice, signal);
    const trials: Trial[] = [replyTrial, toolTrial, imageTrial, cacheTrial(target.header.route, signal)];
    const plan = planSpending(target, trials, choice);
    onPlan(plan);

    const budget = new Budget(plan.price, choice);
    const options = sessionOptions(choice, target);
    const findings = await examine({ runtime, store: services.store, budget, options, signal, onTrial }, trials);
    return createReport(target, findings, env, createRedactor(target, env, services.secrets));
  } finally {
    await runtime.dispose();
  }
}

function sessionOptions(choice: ModelChoice, { isolation }: Target): SessionOptions {
  return {
    ...choice,
    ...isolation,
    // The only tool returns a fixed text, so there is nothing to confine.
    sandbox: 'off',
    keepResponses: true,
    maxRetries: MAX_RETRIES,
    timeout: choice.timeout ?? DEFAULT_TIMEOUT_SECONDS,
    // The budget holds the cost. A session's own limit would refuse a model with no known price.
    maxCost: null,
  };
}
