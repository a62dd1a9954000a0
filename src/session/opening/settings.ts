import { existsSync } from 'node:fs';
import { hasImportedDecisions } from '../../archive/exports/import-mark.js';
import { type Fallbacks, resolveSettings, type SettingsChange, withFallbacks } from '../../config/resolve-settings.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import {
  checkSameRights,
  readRoot,
  withinOuterLimits,
  withoutRaisedLimits,
  withRightsOf,
  withServerOf,
} from '../../delegation/inherited-settings.js';
import { VerbatimError } from '../../events/errors.js';
import type { Settings } from '../../events/settings.js';
import { models } from '../../seams/model.js';
import { type Adoption, changeForAdoption, pendingAdoption, withOwnAddress } from '../adoption.js';
import { withEarlierAddress } from '../model-access.js';
import { settingsAmong } from '../options.js';
import type { Opening } from './opening.js';
import type { RequestedSettings, SessionPlugins } from './plugins.js';

/** The settings that the session has so far, and what its options change. */
export async function requestedSettings(opening: Opening, log: LogWriter | undefined): Promise<RequestedSettings> {
  const { services, placement, options } = opening;
  const adoption = log && (await pendingAdoption(services.store, log.state));
  if (adoption) return requestedForAdoption(opening, adoption);

  const change = withEarlierAddress(settingsAmong(options), placement.newChild ? undefined : log?.state.headers);
  const logged = log?.state.headers.configured?.data.settings;

  // A fork of another program's record has no settings yet, but its workspace may be on this machine.
  const recordedCwd = log?.state.summary.cwd;
  if (!logged && !change.ssh && recordedCwd && existsSync(recordedCwd)) change.cwd ??= recordedCwd;

  return { current: placement.newChild?.settings ?? logged, change };
}

function requestedForAdoption({ placement, options }: Opening, adoption: Adoption): RequestedSettings {
  if (placement.isWorker) {
    const fault = `Session ${adoption.session} was imported, so its log cannot choose where and how a worker runs it.`;
    throw new VerbatimError('usage', `${fault} Hand it over with: verbatim enqueue --resume ${adoption.session}`);
  }
  const parentSettings = placement.parent?.member.settings;
  const given = parentSettings ? placeOfParent(parentSettings) : settingsAmong(options);
  return { current: adoption.kept, change: changeForAdoption(given), adoption };
}

/** An imported child works where its parent does, and asks its parent's server. */
function placeOfParent({ cwd, copyOf, ssh, sandbox }: Settings): SettingsChange {
  return { cwd, copyOf, ssh, sandbox, baseUrl: null };
}

/** The settings that the session runs with: those requested, over the defaults, within what its tree allows. */
export async function decideSettings(
  opening: Opening,
  log: LogWriter | undefined,
  requested: RequestedSettings,
  plugins: SessionPlugins,
): Promise<Settings> {
  const { parent, nesting } = opening.placement;
  const { current, adoption } = requested;
  const fallbacks = fallbacksOf(opening, plugins);
  const change = withFallbacks(
    current,
    { ...requested.change, otherSetups: plugins.composition.otherSetups },
    fallbacks,
  );
  function resolve(allowed: SettingsChange): Settings {
    const settings = resolveSettings(current, allowed);
    if (adoption) return withOwnAddress(settings, adoption, requested.change, fallbacks);
    return plugins.access.withAddress(settings, log?.state.headers);
  }

  if (parent) {
    return withServerOf(parent.member.settings, withRightsOf(parent.member.topSettings, resolve(change)));
  }

  // The user may resume a child by itself. Its root still binds it.
  const rootSettings = log && (await readRootSettings(opening, log));
  if (log && rootSettings) {
    checkSameRights(requested.change, rootSettings, log.state.summary.root);
    const wanted = resolve(withoutRaisedLimits(change, rootSettings));
    return withinOuterLimits(nesting, withRightsOf(rootSettings, wanted));
  }

  return withinOuterLimits(nesting, resolve(change));
}

/** A root that has not been adopted has no rights to hand down. */
async function readRootSettings({ services, placement }: Opening, log: LogWriter): Promise<Settings | undefined> {
  const root = await readRoot(services.store, log.state, placement.nesting);
  if (!root || (await hasImportedDecisions(services.store, root))) return undefined;
  return root.headers.configured?.data.settings;
}

function fallbacksOf({ services }: Opening, { composition, access }: SessionPlugins): Fallbacks {
  return {
    env: services.configLoader.sources.env,
    defaults: composition.config.defaults,
    providers: composition.scope.list(models).map(({ item }) => item),
    keys: access.credentials(),
  };
}
