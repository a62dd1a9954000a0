import { resolveSettings, type SettingsChange, tidyChange } from '../config/resolve-settings.js';
import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import { DEFAULT_MAX_DEPTH, limitsIn } from '../events/limits.js';
import { providerName } from '../events/model-name.js';
import { RIGHTS, type Rights } from '../events/rights.js';
import type { Limits, Nesting, Settings } from '../events/settings.js';
import type { State } from '../projections/session/state.js';
import type { Store } from '../seams/store.js';

/** For a session that the user resumes: the state of its root, or nothing if it is the root itself. */
export async function readRoot(store: Store, state: State, nesting?: Nesting): Promise<State | undefined> {
  const { root } = state.summary;
  const isRoot = root === state.session;
  const rootState = isRoot ? state : (await foldLog(store, root)).state;

  // A tree in another process learns what this one has spent only from the turns that it asks for.
  const outerAgent = rootState.headers.created?.parent;
  if (outerAgent && !nesting) {
    const fault = `Session ${state.session} works for the agent ${outerAgent}.`;
    throw new VerbatimError('usage', `${fault} Resume that one instead.`);
  }
  return isRoot ? undefined : rootState;
}

/** Only the root can raise a limit. Kept with a child, the attempt would become a cap once the root's is higher. */
export function withoutRaisedLimits(change: SettingsChange, root: Limits): SettingsChange {
  const kept = { ...change };
  for (const [key, rootLimit] of Object.entries(limitsIn(root))) {
    const name = key as keyof Limits;
    const asked = change[name];
    if (typeof asked === 'number' && asked >= rootLimit) kept[name] = undefined;
  }
  return kept;
}

/** A child that uses its parent's provider also uses its parent's server. */
export function withServerOf(parent: Settings | undefined, settings: Settings): Settings {
  if (!parent || providerName(parent.model) !== providerName(settings.model)) return settings;
  const { baseUrl = null, baseUrlVariable = null } = parent;
  return resolveSettings(settings, { baseUrl, baseUrlVariable });
}

/** Keeps a session that an agent in another process has started within that agent's limits. */
export function withinOuterLimits(nesting: Nesting | undefined, settings: Settings): Settings {
  if (!nesting) return settings;
  const maxDepth = nesting.maxDepth ?? DEFAULT_MAX_DEPTH;
  if (nesting.depth > maxDepth) {
    const fault = `Verbatim was started by an agent, and agents may be only ${maxDepth} deep.`;
    throw new VerbatimError('max_depth', `${fault} Do the work yourself.`);
  }
  // The default depth is written down only where it has to cap one that the session asks for.
  const ceiling = settings.maxDepth === undefined ? nesting : { ...nesting, maxDepth };
  return resolveSettings(settings, limitsIn(settings, ceiling));
}

/** A child's rights are its root's. A child that is read-only stays so, whatever the root may do. */
export function withRightsOf(root: Rights | undefined, settings: Settings): Settings {
  if (!root) return settings;
  const rights = Object.fromEntries(RIGHTS.map((name) => [name, root[name] ?? null]));
  return resolveSettings(settings, { ...rights, readOnly: root.readOnly || undefined });
}

/** Whether `withRightsOf` would change nothing. */
export function hasRightsOf(root: Rights, settings: Settings): boolean {
  if (root.readOnly && !settings.readOnly) return false;
  return RIGHTS.every((name) => JSON.stringify(root[name]) === JSON.stringify(settings[name]));
}

/** Fails if a change would give a child other rights than its root has. */
export function checkSameRights(given: SettingsChange, root: Settings, rootId: string): void {
  const change = tidyChange(given);
  if (change.readOnly !== undefined && !change.readOnly) {
    throw new VerbatimError('usage', 'A child that is read-only stays so. Start another child to make changes.');
  }

  const comparable = (value: unknown) => JSON.stringify(value || null);
  const differs = (name: keyof Rights) => comparable(change[name]) !== comparable(root[name]);
  const changed = RIGHTS.find((name) => change[name] !== undefined && differs(name));
  if (!changed) return;
  throw new VerbatimError('usage', `A child has its root's rights. Set "${changed}" on session ${rootId}.`);
}
