import { existsSync } from 'node:fs';
import { resolveSettings, type SettingsChange, withFallbacks } from '../../config/resolve-settings.js';
import type { LogWriter } from '../../core/log/log-writer.js';
import {
  checkSameRights,
  readRootSettings,
  withinOuterLimits,
  withoutRaisedLimits,
  withRightsOf,
  withServerOf,
} from '../../delegation/inherited-settings.js';
import type { Settings } from '../../events/settings.js';
import { models } from '../../seams/model.js';
import { withEarlierAddress } from '../model-access.js';
import { settingsAmong } from '../options.js';
import type { Opening } from './opening.js';
import type { RequestedSettings, SessionPlugins } from './plugins.js';

/** The settings that the session has so far, and what its options change. */
export function requestedSettings({ placement, options }: Opening, log: LogWriter | undefined): RequestedSettings {
  const change = withEarlierAddress(settingsAmong(options), placement.newChild ? undefined : log?.state.headers);
  const logged = log?.state.headers.configured?.data.settings;

  // A fork of another program's record has no settings yet, but its workspace may be on this machine.
  const recordedCwd = log?.state.summary.cwd;
  if (!logged && !change.ssh && recordedCwd && existsSync(recordedCwd)) change.cwd ??= recordedCwd;

  return { current: placement.newChild?.settings ?? logged, change };
}

/** The settings that the session runs with: those requested, over the defaults, within what its tree allows. */
export async function decideSettings(
  { services, placement }: Opening,
  log: LogWriter | undefined,
  requested: RequestedSettings,
  plugins: SessionPlugins,
): Promise<Settings> {
  const { parent, nesting } = placement;
  const change = withDefaults(services, requested, plugins);
  const resolve = (allowed: SettingsChange) =>
    plugins.access.withAddress(resolveSettings(requested.current, allowed), log?.state.headers);

  if (parent) {
    return withServerOf(parent.member.settings, withRightsOf(parent.member.topSettings, resolve(change)));
  }

  // The user may resume a child by itself. Its root still binds it.
  const rootSettings = log && (await readRootSettings(services.store, log.state, nesting));
  if (log && rootSettings) {
    checkSameRights(requested.change, rootSettings, log.state.summary.root);
    const wanted = resolve(withoutRaisedLimits(change, rootSettings));
    return withinOuterLimits(nesting, withRightsOf(rootSettings, wanted));
  }

  return withinOuterLimits(nesting, resolve(change));
}

function withDefaults(
  { configLoader }: Opening['services'],
  { current, change }: RequestedSettings,
  { composition, access }: SessionPlugins,
): SettingsChange {
  const decided = { ...change, otherSetups: composition.otherSetups };
  return withFallbacks(current, decided, {
    env: configLoader.sources.env,
    defaults: composition.config.defaults,
    providers: composition.scope.list(models).map(({ item }) => item),
    keys: access.credentials(),
  });
}
