import { resolveSettings, type SettingsChange } from '../config/resolve-settings.js';
import { checkInput } from '../core/log/input.js';
import type { StepContext } from '../core/turn/step-context.js';
import { textParts } from '../events/content.js';
import { VerbatimError } from '../events/errors.js';
import { DEFAULT_MAX_DEPTH, limitsIn } from '../events/limits.js';
import { limits as limitSchema, type Settings } from '../events/settings.js';
import type { Data, Draft } from '../events/vocabulary.js';
import type { Scope } from '../kernel/scope.js';
import { compileOutputSchema } from '../platform/json-schema.js';
import type { State } from '../projections/session/state.js';
import type { Batch } from '../seams/store.js';
import { type Delegation, type SubagentProvider, subagents } from '../seams/subagent.js';
import { tools } from '../seams/tools.js';
import { checkCapabilities } from './capabilities.js';
import { checkAgentCount, checkDepth } from './limits/agents.js';
import { checkCost } from './limits/cost.js';
import type { GrowthCheck } from './limits/growth.js';
import type { Tree } from './tree.js';

/** Where a session stands in its tree. */
export type Lineage = Omit<Data<'session/created'>, 'origin'>;

/** All that a child's first commit holds. */
export interface NewChild {
  lineage: Lineage;
  /** Present if the child begins with its parent's history, up to this event. */
  forkedFrom?: { session: string; seq: number };
  settings: Settings;
  inputs: Draft[];
  /** Checks the limit on agents again inside the commit, against other processes. */
  guard: Batch['guard'];
  /** Aborts when the delegation is cancelled. */
  signal: AbortSignal;
}

const FORK_NOTICE =
  'From here on you are a subagent. Do only the task that follows. Your answer goes to the agent that gave it.';

/** Takes every limit off a child's settings. */
const NO_LIMITS: SettingsChange = Object.fromEntries(Object.keys(limitSchema.shape).map((name) => [name, null]));

/** Checks a delegation against its provider and the tree's limits, and calls `create` while they are reserved. */
export async function withNewChild<T>(
  step: StepContext,
  { tree, scope, growth }: { tree: Tree; scope: Scope; growth: GrowthCheck },
  delegation: Delegation,
  create: (child: NewChild) => Promise<T>,
): Promise<T> {
  // The parent's turn may move on or end during the checks, so its state is taken as it is now.
  const parent = { ...step.log.state };
  const provider = findProvider(scope, delegation.provider ?? 'spawn');
  checkInput(delegation.task);

  const treeLimits = await tree.limits();
  const maxDepth = treeLimits.maxDepth ?? DEFAULT_MAX_DEPTH;
  checkDepth(parent.summary.depth, maxDepth);
  await checkCapabilities(step, provider, delegation, treeLimits);
  if (delegation.outputSchema) compileOutputSchema(delegation.outputSchema);
  if (!provider.run) checkToolsExist(scope, delegation.toolFilter ?? []);

  const parentSettings = parent.headers.configured?.data.settings ?? step.setup.settings;
  const settings = resolveSettings(parentSettings, {
    ...childLimits(parent, parentSettings, delegation, maxDepth),
    ...childRole(parentSettings, provider, delegation),
    ...childModel(parentSettings, provider, delegation),
    // The child of a read-only agent inherits that with the other settings, whatever it is asked to be.
    readOnly: delegation.readOnly || undefined,
  });

  const child = { ...firstEvents(parent, provider, delegation), settings, signal: step.signal };
  const start = () => reserveAgent(step, tree, (guard) => create({ ...child, guard }));
  // Whoever has set a limit has said how large the tree may grow.
  return treeLimits.maxAgents === undefined ? growth.admit(step, tree, start) : start();
}

/** Calls `create` while the tree has room for one more agent. */
function reserveAgent<T>(step: StepContext, tree: Tree, create: (guard: Batch['guard']) => Promise<T>): Promise<T> {
  return tree.reserve((limits, members) => {
    step.signal.throwIfAborted();
    checkAgentCount(members, limits, 1);
    checkCost(members, limits);
    if (limits.maxAgents === undefined) return create(undefined);
    return create({ root: tree.root, check: (after) => checkAgentCount(after, limits) });
  });
}

export function findProvider(scope: Scope, name: string): SubagentProvider {
  const providers = scope.list(subagents).map(({ item }) => item);
  const found = providers.find((provider) => provider.name === name);
  if (found) return found;
  const known = providers.map((provider) => provider.name).join(', ');
  throw new VerbatimError('usage', `There is no subagent provider "${name}". Choose from: ${known}.`);
}

function checkToolsExist(scope: Scope, names: string[]): void {
  const known = scope.list(tools).map(({ item }) => item.name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new VerbatimError('usage', `There is no tool named "${unknown}". The tools are: ${known.join(', ')}.`);
}

/** A child keeps no copy of the root's limits. They are read from the root, where the user can raise them. */
function childLimits(parent: State, settings: Settings, delegation: Delegation, maxDepth: number): SettingsChange {
  const isParentRoot = parent.summary.root === parent.session;
  const inherited = isParentRoot ? {} : settings;
  const levelsBelow = delegation.maxDepth;
  const asked =
    levelsBelow === undefined ? {} : { maxDepth: Math.min(parent.summary.depth + 1 + levelsBelow, maxDepth) };
  return { timeout: null, ...NO_LIMITS, ...limitsIn(inherited, asked) };
}

/** A parent's role is not handed down, except to a fork, whose requests must begin like its parent's. */
function childRole(settings: Settings, provider: SubagentProvider, delegation: Delegation): SettingsChange {
  const { persona = null, toolFilter = null } = provider.forks ? settings : delegation;
  return { persona, toolFilter, outputSchema: delegation.outputSchema ?? null, nativeOutput: null };
}

/** What was set for the parent's model does not hold for another. An external agent's model is in its lineage. */
function childModel(settings: Settings, provider: SubagentProvider, { model }: Delegation): SettingsChange {
  if (provider.run || !model || model === settings.model) return {};
  return { model, contextWindow: null, maxOutputTokens: null, reasoningEffort: null };
}

function firstEvents(
  { session, summary, turn }: State,
  provider: SubagentProvider,
  delegation: Delegation,
): Pick<NewChild, 'lineage' | 'forkedFrom' | 'inputs'> {
  const lineage = {
    parent: session,
    depth: summary.depth + 1,
    root: summary.root,
    provider: provider.name,
    name: delegation.name,
    model: provider.run ? delegation.model : undefined,
    isolated: delegation.isolated || undefined,
  };
  const from = { session, seq: turn?.reply?.seq ?? 1 };
  const task: Draft = {
    type: 'inbox/added',
    source: 'model',
    data: { kind: 'followup', content: textParts(delegation.task), from },
  };
  if (!provider.forks) return { lineage, inputs: [task] };

  const notice: Draft = {
    type: 'inbox/added',
    source: 'core',
    data: { kind: 'context', content: textParts(`<context>\n${FORK_NOTICE}\n</context>`) },
  };
  // A fork sees what its parent saw when it chose to delegate.
  const forkedFrom = { session, seq: (turn?.lastStepSeq ?? 0) - 1 };
  return { lineage, forkedFrom, inputs: [notice, task] };
}
