// Anyone may have written an export. So when an imported session first goes on, the user adopts it: its workspace, its
// address, its plugins and its rights are chosen as for a new session, and the answers in its log lapse.

import { isDeepStrictEqual } from 'node:util';
import { hasImportedDecisions, holdsImportedEvents, isImportedDecision } from '../archive/exports/import-mark.js';
import { withEnvironmentAddress } from '../config/environment-address.js';
import { isPath } from '../config/layers/paths.js';
import type { Fallbacks, SettingsChange } from '../config/resolve-settings.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { foldLog } from '../core/log/read-log.js';
import { VerbatimError } from '../events/errors.js';
import { LIMIT_SETTINGS } from '../events/limits.js';
import { providerName } from '../events/model-name.js';
import { REPAIR_SETTINGS } from '../events/repairs.js';
import { RETRY_SETTINGS } from '../events/retries.js';
import { brief, type Settings } from '../events/settings.js';
import type { State } from '../projections/session/state.js';
import { VENDORS } from '../providers/model/vendors.js';
import type { LogSource } from '../seams/store.js';

/** What is known of an imported session that the user has yet to adopt. */
export interface Adoption {
  session: string;
  /** The settings in the log. A fork of another program's record has none. */
  logged: Settings | undefined;
  /** Those of them that still hold. The workspace and the sandbox may be missing, and then have their defaults. */
  kept: Settings | undefined;
}

/** The settings that shape the conversation, or that can only hold the agent back. No other is taken from the log. */
const HARMLESS = new Set([
  'model',
  'system',
  'appendSystem',
  'contextWindow',
  'maxOutputTokens',
  'reasoningEffort',
  'temperature',
  'cacheLifetime',
  'toolSchemas',
  'nativeOutput',
  'keepResponses',
  'tags',
  'ask',
  'deny',
  'plan',
  'waitForApproval',
  'maxSteps',
  'timeout',
  ...[brief.shape, LIMIT_SETTINGS, REPAIR_SETTINGS, RETRY_SETTINGS].flatMap(Object.keys),
]);

/** Gives nothing for a session that the user has run from its start, or has adopted. */
export async function pendingAdoption(store: LogSource, state: State): Promise<Adoption | undefined> {
  if (!(await hasImportedDecisions(store, state))) return undefined;

  const { session, headers } = state;
  if (!headers.configured) return { session, logged: undefined, kept: undefined };

  const logged = headers.configured.data.settings;
  // A fork into a new folder has the log's settings, but a workspace that the user has named.
  const isOwnWorkspace = !logged.ssh && !(await isImportedDecision(store, headers.configured));
  const kept = Object.entries(logged).filter(([name]) => (name === 'cwd' ? isOwnWorkspace : isHarmless(name, logged)));
  return { session, logged, kept: Object.fromEntries(kept) as Settings };
}

/** The same for a session that is not open. It folds only a log that holds imported events. */
export async function readPendingAdoption(store: LogSource, session: string): Promise<Adoption | undefined> {
  if (!(await holdsImportedEvents(store, session))) return undefined;
  return pendingAdoption(store, (await foldLog(store, session)).state);
}

function isHarmless(name: string, settings: Settings): boolean {
  if (name === 'sandbox') return settings.sandbox === 'read-only';
  // A plain name leads only to what is built in, or is the user's own.
  if (name === 'preset' || name === 'profile') return !isPath(settings[name] ?? '');
  return HARMLESS.has(name);
}

/** The change to make to the kept settings. Where those lack `otherSetups`, a resumed session would do without. */
export function changeForAdoption(given: SettingsChange): SettingsChange {
  return { ...given, otherSetups: given.otherSetups ?? null };
}

/**
 * Gives the settings the address that a new session would have. It fails if the log's requests went to some other
 * server, unless the user has named an address or a model: the conversation may not be meant for the usual one.
 */
export function withOwnAddress(
  settings: Settings,
  { session, logged }: Adoption,
  given: SettingsChange,
  { providers, keys }: Pick<Fallbacks, 'providers' | 'keys'>,
): Settings {
  const provider = providers.find(({ name }) => name === providerName(settings.model));
  if (!provider) return settings;

  const addressed = withEnvironmentAddress(settings, provider, keys);
  const own = addressed.baseUrl ?? provider.baseUrl;
  const isChosen = given.baseUrl !== undefined || (given.model && own);
  const theirs = logged?.baseUrl;
  if (isChosen || !theirs || theirs === own || theirs === VENDORS[provider.name]?.baseUrl) return addressed;

  const yours = own ? `your address for ${provider.name} is ${own}` : `you have no address for ${provider.name}`;
  const fault = `Session ${session} was imported. Its requests went to ${theirs}, but ${yours}.`;
  const advice = `Name an address (--base-url) or ${own ? 'a' : 'another'} model (--model).`;
  throw new VerbatimError('usage', `${fault} A log cannot choose where your key goes. ${advice}`);
}

/** Call this only once the log has the user's settings, or a fork in between would take the imported ones for those. */
export function logAdoption(log: LogWriter, { logged, kept }: Adoption, settings: Settings): void {
  const names = Object.keys(logged ?? {}) as (keyof Settings)[];
  const dropped = names.filter(
    (name) => kept?.[name] === undefined && !isDeepStrictEqual(logged?.[name], settings[name]),
  );
  log.append({ type: 'session/adopted', source: 'user', data: { cwd: settings.cwd, dropped } });
}
