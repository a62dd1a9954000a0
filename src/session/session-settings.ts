import type { FileTracker } from '../config/layers/file-tracker.js';
import { choiceOf, resolveSettings, type SettingsChange } from '../config/resolve-settings.js';
import type { LogWriter } from '../core/log/log-writer.js';
import { type StepEnvironment, type StepSetup, setUpStep } from '../core/turn/step-setup.js';
import { checkSameRights, hasRightsOf, withRightsOf } from '../delegation/inherited-settings.js';
import { hasErrorCode, VerbatimError } from '../events/errors.js';
import type { Settings } from '../events/settings.js';
import { unenforcedRulesWarning } from '../permissions/hosts/host-rules.js';
import { withEarlierAddress } from './model-access.js';
import type { CheckedSetup } from './opening/check-setup.js';
import type { SessionPlugins } from './opening/plugins.js';

/** Settings that have been checked against one generation of the plugins, and logged. */
interface Adopted {
  settings: Settings;
  generation: number;
  setup: StepSetup;
  storedKeys: FileTracker;
}

const isSameJson = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** The settings and plugins that a session's next step runs with. Each change is checked, and then logged. */
export class SessionSettings {
  readonly #log: LogWriter;
  readonly #plugins: SessionPlugins;
  readonly #environment: StepEnvironment;
  #adopted: Adopted;
  /** The new settings, while the plugins are being changed to fit them. */
  #pending: Settings | undefined;
  #hostWarning: string | undefined;

  constructor(log: LogWriter, { plugins, environment, settings }: CheckedSetup) {
    this.#log = log;
    this.#plugins = plugins;
    this.#environment = environment;
    this.#adopted = this.#adopt(settings);

    // The session that owns the plugins refuses a reload that it could not go on with.
    const { composition, layerLoaderFor } = plugins;
    if (layerLoaderFor) composition.check = () => this.#checkPlugins();
  }

  get current(): StepSetup {
    return this.#adopted.setup;
  }

  /** The setup for a new step. It follows the plugins and the key, and a child follows the rights of its tree's top. */
  forNextStep(topSettings: Settings | undefined): StepSetup {
    const { generation, settings, storedKeys } = this.#adopted;
    if (topSettings && !hasRightsOf(topSettings, settings)) {
      this.#adopted = this.#adopt(withRightsOf(topSettings, settings));
    } else if (generation !== this.#plugins.composition.generation || (storedKeys.isStale && this.#hasKeyChanged())) {
      this.#adopted = this.#adopt(settings);
    }
    return this.current;
  }

  /** Checks a change, and brings the plugins to what it asks for. `apply` then logs it. */
  async prepare(change: SettingsChange): Promise<StepSetup> {
    const old = this.#adopted.settings;
    const settings = this.#resolve(change);
    const { summary, session } = this.#log.state;
    if (summary.root !== session) checkSameRights(change, old, summary.root);
    if (settings.cwd !== old.cwd || settings.ssh !== old.ssh) {
      throw new VerbatimError('usage', 'To change the workspace, close the session and resume it there.');
    }
    if (Boolean(settings.otherSetups) !== Boolean(old.otherSetups)) {
      throw new VerbatimError('usage', 'To change otherSetups, close the session and resume it with the new value.');
    }
    await this.#updatePlugins(old, settings);
    return this.#setUp(settings);
  }

  apply(change: SettingsChange): void {
    this.#adopted = this.#adopt(this.#resolve(change));
  }

  #resolve(change: SettingsChange): Settings {
    const { headers } = this.#log.state;
    const settings = resolveSettings(this.#adopted.settings, withEarlierAddress(change, headers));
    return this.#plugins.access.withAddress(settings, headers);
  }

  /** The user can store another key, or remove it, while the session is open. */
  #hasKeyChanged(): boolean {
    const { provider, settings, key } = this.current;
    return this.#environment.keyOf(provider, settings) !== key;
  }

  #checkPlugins(): void {
    try {
      this.#setUp(this.#pending ?? this.#adopted.settings);
    } catch (error) {
      // A removed key is no fault of the new config. Were that refused, the next key would go to the old address.
      const isKeyRemoved = hasErrorCode(error, 'missing_key') && !this.#pending && this.#hasKeyChanged();
      if (!isKeyRemoved) throw error;
    }
  }

  async #updatePlugins(old: Settings, settings: Settings): Promise<void> {
    const { composition, layerLoaderFor } = this.#plugins;
    const choice = choiceOf(settings, {});
    if (!layerLoaderFor || isSameJson(choiceOf(old, {}), choice)) return composition.refresh();

    this.#pending = settings;
    try {
      await composition.change({ loadLayers: layerLoaderFor(choice) });
    } finally {
      this.#pending = undefined;
    }
  }

  #setUp(settings: Settings): StepSetup {
    const lastHeader = this.#log.state.headers.latest?.data;
    return setUpStep(this.#plugins.composition.scope, settings, { ...this.#environment, lastHeader });
  }

  /** Checks these settings against the plugins, and logs both unless the log already has them. */
  #adopt(settings: Settings): Adopted {
    const log = this.#log;
    const { composition, access } = this.#plugins;
    const storedKeys = access.trackStoredKeys();
    const setup = this.#setUp(settings);
    const header = log.asStored(setup.header);

    const { permissions, importedRules } = this.#environment;
    const data = { settings, permissions, importedRules, plugins: composition.loggedPlugins };
    const logged = log.state.headers.configured?.data;
    if (log.encode(data) !== JSON.stringify(logged)) {
      log.append({ type: 'session/configured', source: 'user', data });
      access.logAddress(log, settings, logged?.settings);
    }

    this.#warnOfHostRules(setup);
    return { settings, generation: composition.generation, setup: { ...setup, header }, storedKeys };
  }

  /** The session that owns the plugins speaks for its tree. */
  #warnOfHostRules({ hostRules, rights }: StepSetup): void {
    const text = this.#plugins.layerLoaderFor && unenforcedRulesWarning(hostRules, rights);
    const isNews = text && text !== this.#hostWarning;
    if (isNews) this.#log.append({ type: 'session/warned', source: 'core', data: { text } });
    this.#hostWarning = text;
  }
}
