import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type * as z from 'zod';
import { describeIssues, VerbatimError } from '../events/errors.js';
import { providerName } from '../events/model-name.js';
import { RETRY_SETTINGS } from '../events/retries.js';
import { DECLARED_SETTINGS, type Selection, type Settings, selection, settings } from '../events/settings.js';
import type { Environment } from '../platform/files/home.js';
import { lenient, tidy } from '../platform/lenient.js';
import type { ModelProvider } from '../seams/model.js';
import type { Credentials } from './credentials.js';
import { defaultModel } from './default-model.js';
import { isPath } from './layers/paths.js';
import { type Defaults, defaultSandbox, TAKEN_ON_OPENING } from './layers/schema.js';

type ChangeOf<Values> = { [Key in keyof Values]?: Values[Key] | null };

/** A setting that is left out keeps the value it has, and null puts it back to its default. */
export interface SettingsChange extends ChangeOf<Omit<Settings, 'copyOf' | 'baseUrlVariable'>> {
  /** @internal Only Verbatim sets this. */
  copyOf?: string[] | null;
  /** @internal Only Verbatim sets this. */
  baseUrlVariable?: string | null;
}

const DECLARED_DEFAULTS = Object.fromEntries(
  DECLARED_SETTINGS.filter(([, declaration]) => 'default' in declaration).map(([name, declaration]) => [
    name,
    declaration.default,
  ]),
);

const givenSettings = lenient(settings.strict());
const givenSelection = lenient(selection);

const usageError = (message: string) => new VerbatimError('usage', message);

/** Applies a change to a session's settings, fills in the defaults, checks the result and makes its paths absolute. */
export function resolveSettings(current: Settings | undefined, change: SettingsChange): Settings {
  const parsed = parseSettings(givenSettings, withDefaults(current, change));
  const chosen = { ...parsed, ...withAbsoluteLayers(parsed) };
  return chosen.ssh ? withRemotePaths(chosen) : withLocalPaths(chosen);
}

/** Applies a change and fills in the defaults, but checks nothing. */
export function withDefaults(current: Settings | undefined, change: SettingsChange = {}): Record<string, unknown> {
  return { ...DECLARED_DEFAULTS, ...applyChange(current, change) };
}

/** Gives the change with clean values, such as `off` for `Off`, for code that looks at it before it is resolved. */
export function tidyChange<Change extends SettingsChange>(change: Change): Change {
  return tidy(settings, change);
}

/** What the settings that a config can give default to. */
export interface Fallbacks {
  env: Environment;
  defaults: Defaults;
  providers: ModelProvider[];
  keys: Credentials;
}

/** Adds to the change what the session takes from the config, the environment and the keys, such as its model. */
export function withFallbacks(
  current: Settings | undefined,
  change: SettingsChange,
  { env, defaults, providers, keys }: Fallbacks,
): SettingsChange {
  const fromConfig = TAKEN_ON_OPENING.map((name) => [
    name,
    valueAfter(current, change, name) ?? defaults[name] ?? null,
  ]);
  return {
    ...change,
    ...Object.fromEntries(fromConfig),
    otherSetups: valueAfter(current, change, 'otherSetups') || null,
    model: change.model ?? current?.model ?? defaultModel(defaults, providers, keys),
    sandbox: valueAfter(current, change, 'sandbox') ?? defaultSandbox(env, defaults) ?? null,
  };
}

/** Gives the settings that choose a composition. They are known before the others, whose defaults come from it. */
export function choiceOf(current: Settings | undefined, change: SettingsChange): Selection & { cwd?: string } {
  const { ssh, cwd = '.', ...others }: Partial<Settings> = applyChange(current, change);
  const given = parseSettings(givenSelection, others);
  // The log has `otherSetups` only where it is on, so a session that goes on without it takes no default.
  const isKept = current !== undefined && change.otherSetups === undefined;
  const otherSetups = isKept ? (current.otherSetups ?? false) : given.otherSetups;
  return { ...withAbsoluteLayers(given), otherSetups, cwd: ssh ? undefined : workspace(cwd) };
}

/** Gives the real path of a folder on this machine, or refuses it as a workspace. */
export function workspace(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync(path);
  } catch {
    // One message serves every cause.
  }
  throw usageError(`The workspace ${path} is not a folder that can be opened. Name another with --cwd.`);
}

function applyChange(current: Settings | undefined, change: SettingsChange): Record<string, unknown> {
  const merged: Record<string, unknown> = { ...current };

  // A base URL belongs to its provider. Carried over, it would be sent another provider's key.
  const changesProvider = current && change.model && providerName(change.model) !== providerName(current.model);
  if (changesProvider) delete merged.baseUrl;
  if (changesProvider || change.baseUrl !== undefined) delete merged.baseUrlVariable;
  if (hasOwnRetries(current, change)) merged.patience = 0;

  for (const [name, value] of Object.entries(change)) {
    if (value === null) delete merged[name];
    else if (value !== undefined) merged[name] = value;
  }
  return merged;
}

/** Whoever says how to retry means just those attempts. A log with no `patience` shows that by its other values. */
function hasOwnRetries(current: Settings | undefined, change: SettingsChange): boolean {
  return (['maxRetries', 'retryDelay'] as const).some((name) => {
    const isGiven = change[name] !== undefined && change[name] !== null;
    const wasGiven = current && current.patience === undefined && current[name] !== RETRY_SETTINGS[name].default;
    return isGiven || wasGiven;
  });
}

function valueAfter<Name extends keyof Settings>(current: Settings | undefined, change: SettingsChange, name: Name) {
  return change[name] === undefined ? current?.[name] : change[name];
}

function parseSettings<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (!result.success) throw usageError(`Wrong settings: ${describeIssues(result.error.issues)}.`);
  return result.data;
}

/** A session may be resumed from any folder, so the log holds no relative path. */
function withAbsoluteLayers({ preset, profile, patch }: Selection): Selection {
  return {
    preset: absoluteIfPath(preset),
    profile: absoluteIfPath(profile),
    patch: patch?.map((file) => resolve(file)),
  };
}

function absoluteIfPath(name: string | undefined): string | undefined {
  return name && isPath(name) && !name.startsWith('~') ? resolve(name) : name;
}

function withLocalPaths(chosen: Settings): Settings {
  return { ...chosen, cwd: workspace(chosen.cwd), writable: chosen.writable?.map(writableFolder) };
}

function withRemotePaths(chosen: Settings): Settings {
  const { ssh, sandbox, cwd, sshConfig } = chosen;
  if (sandbox !== 'off') {
    throw usageError(
      `There is no sandbox on ${ssh}: commands run with your rights there. Give --sandbox off to accept that.`,
    );
  }
  if (!isAbsolute(cwd)) throw usageError(`Name the workspace on ${ssh} with --cwd, as an absolute path.`);
  return { ...chosen, cwd: resolve(cwd), sshConfig: sshConfig && resolve(sshConfig) };
}

function writableFolder(path: string): string {
  if (path.startsWith('~')) return path;
  if (!existsSync(path)) {
    throw usageError(`${path} does not exist, so it cannot be made writable. Create it, or give --writable none.`);
  }
  return resolve(path);
}
