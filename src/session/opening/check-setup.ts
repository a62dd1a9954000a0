import { importedRules } from '../../config/layers/merge.js';
import { defaultsFor } from '../../config/layers/schema.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import { type StepEnvironment, type StepSetup, setUpStep } from '../../core/turn/step-setup.js';
import { checkPriceIsKnown } from '../../delegation/limits/cost.js';
import { Tree } from '../../delegation/tree.js';
import { VerbatimError } from '../../events/errors.js';
import { limitsIn } from '../../events/limits.js';
import type { Rights } from '../../events/rights.js';
import type { Limits, Settings } from '../../events/settings.js';
import { compileOutputSchema } from '../../platform/json-schema.js';
import type { State } from '../../projections/session/state.js';
import { canWait } from '../../projections/session/waiting.js';
import type { Identity } from './identity.js';
import type { Opening } from './opening.js';
import type { SessionPlugins } from './plugins.js';

interface Setup {
  plugins: SessionPlugins;
  settings: Settings;
  identity: Identity;
}

/** A setup that a step can run with. */
export interface CheckedSetup extends Setup {
  environment: StepEnvironment;
  /** The session's own rights, with the user's standing grants and rules. */
  rights: Rights;
  /** The lowest of the session's own limits and its tree's. */
  limits: Limits;
}

/** Fails if no step could run: for an unknown provider, a missing key, a cost limit with no price, or a bad schema. */
export async function checkSetup(opening: Opening, log: LogWriter | undefined, setup: Setup): Promise<CheckedSetup> {
  const { plugins, settings, identity } = setup;
  const environment = describeEnvironment(
    setup,
    opening.options.onApproval !== undefined || settings.waitForApproval === true,
  );
  const firstStep = setUpStep(plugins.composition.scope, settings, environment);
  if (log) checkToolsOfWaitingCalls(log.state, firstStep);

  const treeLimits = identity.lineage.root ? await readTreeLimits(opening, log) : {};
  const limits = limitsIn(treeLimits, settings);
  if (limits.maxCost !== undefined && !identity.externalAgent) {
    await checkPriceIsKnown({ setup: firstStep, ambient: opening.services.ambient });
  }
  // A schema that was made from a zod schema is sound, and compiling one is slow.
  if (settings.outputSchema && !opening.options.output) compileOutputSchema(settings.outputSchema);

  return { ...setup, environment, rights: firstStep.rights, limits };
}

/** A process that lacks a program's own tool would tell the model that there is no such tool, and so spend the call. */
function checkToolsOfWaitingCalls(state: State, { tools }: StepSetup): void {
  const { approvals, turn, session } = state;
  const waiting = [...(turn?.calls.values() ?? [])].filter(({ call, started }) => {
    return !started && approvals.calls.has(call.id) && canWait(state, call.id);
  });
  const missing = waiting.find(({ call }) => !tools.has(call.name));
  if (!missing) return;

  const fault = `Session ${session} has stopped at a call of ${missing.call.name}, and this process lacks that tool.`;
  throw new VerbatimError('usage', `${fault} Only a program that has it can go on. Any process can answer or cancel.`);
}

/** The config's defaults are read each time, because a reload may change them. */
function describeEnvironment({ plugins, identity }: Setup, canAsk: boolean): StepEnvironment {
  const { composition, access } = plugins;
  return {
    keyOf: (provider, settings) => access.keyOf(provider, settings),
    describeKeySource: (provider) => access.describeKeySource(provider),
    cacheKey: identity.cacheKey,
    defaultsFor: (model) => defaultsFor(composition.config.defaults, model),
    get permissions() {
      return composition.config.defaults.permissions;
    },
    get importedRules() {
      return importedRules(composition.config, canAsk);
    },
  };
}

async function readTreeLimits({ services, placement }: Opening, log: LogWriter | undefined): Promise<Limits> {
  if (placement.parent) return placement.parent.member.tree.limits();
  return log ? new Tree(services, log).limits() : {};
}
