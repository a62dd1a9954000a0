import type { LayerLoader } from '../config/composition/composition.js';
import type { ConfigLoader, ReplayPolicies } from '../config/composition/config-loader.js';
import { mountableRows } from '../config/composition/rows.js';
import { FileTracker } from '../config/layers/file-tracker.js';
import {
  type Layer,
  layerFromChanges,
  layerFromConfig,
  layerFromOptions,
  type PluginOptions,
  readOtherSetups,
} from '../config/layers/layer.js';
import { loadUserLayers, type SessionSources } from '../config/layers/load-layers.js';
import { mergedConfig, type Row } from '../config/layers/merge.js';
import { isPath } from '../config/layers/paths.js';
import { BASE_BUNDLE } from '../config/layers/presets.js';
import type { ProjectTrust } from '../config/layers/project.js';
import { choiceOf } from '../config/resolve-settings.js';
import type { Selection } from '../events/settings.js';
import type { Data, Source } from '../events/vocabulary.js';
import { canRecreateServices } from './services.js';
import { pluginId } from './sources.js';

type RecordedConfig = Data<'session/configured'>;

/** The options of a replay that decide which plugins it has. */
export interface PlanOptions extends PluginOptions, Selection {
  current?: boolean;
  cwd?: string;
  trustProject?: boolean;
}

/** Which plugins a replay starts, and what it takes from them in place of the log. */
export interface ReplayPlan {
  loadLayers: LayerLoader;
  /** Decides what today's instruction files may import. */
  trust?: ProjectTrust;
  /** Whether a source is asked again. What any other source gave is read from the log. */
  isRerun(source: Source): boolean;
  /** Whether the list of tools is today's as a whole. */
  rebuildsTools: boolean;
  /** Whether the model's options come from today's providers and config. */
  rebuildsModelOptions: boolean;
}

/** The plan of a replay that changes nothing. It reads none of the user's plugins. */
const AS_RECORDED: ReplayPlan = {
  loadLayers: async () => [layerFromConfig('bundle base', BASE_BUNDLE)],
  isRerun: () => false,
  rebuildsTools: false,
  rebuildsModelOptions: false,
};

/** Plans a replay. Code comes only from the user's config and flags: a path in the log is never loaded. */
export async function planReplay(
  loader: ConfigLoader,
  recorded: RecordedConfig[],
  options: PlanOptions,
): Promise<ReplayPlan> {
  const { preset, profile, patch, otherSetups, current = false } = options;
  const optionsLayer = layerFromOptions("The replay's options", options);
  const selectsLayers = Boolean(preset ?? profile ?? patch) || otherSetups !== undefined;
  const asksForChange = current || selectsLayers || optionsLayer.changes.length > 0;
  if (!asksForChange && recorded.every(({ plugins }) => canRecreateServices(plugins))) return AS_RECORDED;

  const sources = chooseSources(loader, await recordedSelection(loader, recorded.at(-1)), optionsLayer, options);
  const baseline = await loader.resolve(sources.baseline);
  const requested = await loader.resolve(sources.requested);
  const rows = mountableRows(requested.rows);
  const changedIds = new Set([
    ...optionsLayer.changes.map(({ id }) => id),
    ...differingRows(mountableRows(baseline.rows), rows).map(({ id }) => id),
  ]);

  const findPolicy = await loader.replayPolicies(rows);
  const isPluginRerun = (id: string) => (current || changedIds.has(id)) && !findPolicy(id).neverRerun;
  const changedPolicies = [...changedIds].filter(isPluginRerun).map(findPolicy);
  const defaultsDiffer = JSON.stringify(baseline.defaults) !== JSON.stringify(requested.defaults);
  const loadRequested = loader.layerLoader(sources.requested);
  const skipLayer = skipUnneeded(rows, findPolicy, isPluginRerun);

  return {
    loadLayers: async (tracker) => [...(await loadRequested(tracker)), skipLayer],
    trust: sources.requested,
    isRerun: (source) => source.startsWith('plugin:') && isPluginRerun(pluginId(source)),
    rebuildsTools: current || changedPolicies.some((policy) => policy.rebuildsTools),
    rebuildsModelOptions: current || defaultsDiffer || changedPolicies.some((policy) => policy.rebuildsModelOptions),
  };
}

/**
 * Returns the sources of two configs: the baseline, which is today's config with the recorded preset and profile, and
 * the requested one, which has the replay's flags on top. A row that differs between the two has changed.
 */
function chooseSources(
  loader: ConfigLoader,
  recorded: Selection,
  optionsLayer: Layer,
  { preset, profile, patch, otherSetups, cwd, trustProject }: PlanOptions,
): { baseline: SessionSources; requested: SessionSources } {
  const flags = choiceOf(undefined, { preset, profile, patch, cwd });
  const baseline: SessionSources = {
    ...recorded,
    cwd: flags.cwd,
    trusted: loader.filesTrustedForRun(flags, trustProject),
    optionLayers: [optionsLayer],
  };
  const requested: SessionSources = {
    ...baseline,
    preset: flags.preset ?? baseline.preset,
    profile: flags.profile ?? baseline.profile,
    patch: flags.patch,
    otherSetups: otherSetups ?? baseline.otherSetups,
  };
  return { baseline, requested };
}

/**
 * The layers that a log may choose among the user's own. Those of other programs bring grants and servers, so a log
 * cannot turn them on where the user's config turns them off.
 */
export async function recordedSelection(
  loader: ConfigLoader,
  recorded: RecordedConfig | undefined,
): Promise<Selection> {
  const { preset, profile, otherSetups = false } = recorded?.settings ?? {};
  const isTurnedOff = readOtherSetups(await loadUserLayers(loader.sources, new FileTracker())) === false;
  return { preset: unlessPath(preset), profile: unlessPath(profile), otherSetups: otherSetups && !isTurnedOff };
}

/** A name from the log is safe to look up among the user's own files. A path from the log could lead to any code. */
export function unlessPath(name: string | undefined): string | undefined {
  return name && !isPath(name) ? name : undefined;
}

/** Returns the rows of each list that the other list lacks, or has with other code or another configuration. */
function differingRows(before: Row[], after: Row[]): Row[] {
  const fingerprint = (row: Row) => JSON.stringify([row.id, row.code?.from, mergedConfig(row)]);
  const inBefore = new Set(before.map(fingerprint));
  const inAfter = new Set(after.map(fingerprint));
  const removed = before.filter((row) => !inAfter.has(fingerprint(row)));
  const added = after.filter((row) => !inBefore.has(fingerprint(row)));
  return [...removed, ...added];
}

/** Makes the layer that disables each plugin which starts only to be rerun, and is not rerun. */
function skipUnneeded(rows: Row[], findPolicy: ReplayPolicies, isPluginRerun: (id: string) => boolean): Layer {
  const unneeded = rows.filter(({ id }) => findPolicy(id).startOnlyToRerun && !isPluginRerun(id));
  const disables = unneeded.map(({ id }) => ({ verb: 'disable' as const, id }));
  return layerFromChanges('the replay', disables);
}
