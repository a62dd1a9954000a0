import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { choiceOf, type SettingsChange } from '../../config/resolve-settings.js';
import { type McpManager, ServerManager } from '../../config/servers/manager.js';
import { providerName } from '../../events/model-name.js';
import type { Settings } from '../../events/settings.js';
import type { RuntimeInternals } from '../../runtime/runtime.js';
import { type Adoption, readPendingAdoption } from '../../session/adoption.js';
import type { SessionOptions } from '../../session/options.js';
import { type PluginTree, readPluginTree } from '../preferences/plugin-tree.js';
import type { Preferences } from '../preferences/preferences.js';
import type { HeldSessions } from './held-sessions.js';
import type { Overviews } from './overview.js';
import { type Workspace, WorkspacePreview } from './workspace-preview.js';

/** What the options of a session depend on, beside the flags. */
interface Sources {
  held: HeldSessions;
  overviews: Overviews;
  preferences: Preferences;
}

/** Applies the flags that a front end was started with to its sessions, and says what a new session would have. */
export class SessionDefaults {
  readonly #internals: RuntimeInternals;
  readonly #defaults: SessionOptions;
  readonly #sources: Sources;

  constructor(internals: RuntimeInternals, defaults: SessionOptions, sources: Sources) {
    this.#internals = internals;
    this.#defaults = defaults;
    this.#sources = sources;
  }

  /** A base URL belongs to its provider. A session that is resumed with its own model takes the flag as it is. */
  async optionsToOpen(chosen: SessionOptions): Promise<SessionOptions> {
    const options = this.#withDefaults(chosen);
    const keepsModel = (options.resume || options.continue) && !chosen.model;
    if (keepsModel || !options.baseUrl || chosen.baseUrl) return options;
    return { ...options, baseUrl: await this.#sources.preferences.addressFor(chosen) };
  }

  /** A session keeps its own settings, apart from the change. */
  async optionsToResume(id: string, change: SettingsChange = {}): Promise<SessionOptions> {
    const adoption = await readPendingAdoption(this.#internals.services.store, id);
    if (adoption) return this.#optionsToAdopt(adoption, change);

    const { cwd, status } = await this.#sources.held.readPresence(id);
    const lacksSettings = status === 'idle' && !(await this.#sources.overviews.totals(id)).settings;
    if (!lacksSettings) return { ...change, resume: id };

    // A fork of another program's session has no settings yet, and takes those of a new session.
    const keepsFolder = existsSync(cwd) && !this.#defaults.ssh;
    const options = await this.optionsToOpen(keepsFolder ? { ...change, cwd } : change);
    return { ...options, resume: id };
  }

  /** An imported session takes the flags, as a new one does. */
  async #optionsToAdopt({ session, kept }: Adoption, change: SettingsChange): Promise<SessionOptions> {
    const options = this.#withDefaults(kept?.cwd ? { cwd: kept.cwd, ...change } : change);
    const model = options.model ?? kept?.model;
    const baseUrl = change.baseUrl ?? (await this.#sources.preferences.addressFor({ model }));
    return { ...options, baseUrl, resume: session };
  }

  /** The settings in a session's log, unless they were imported. Those may choose no address and no plugin. */
  async ownSettings(id: string): Promise<Settings | undefined> {
    if (await readPendingAdoption(this.#internals.services.store, id)) return undefined;
    return (await this.#sources.overviews.totals(id)).settings;
  }

  /** A session that changes to the provider which `--base-url` was given for gets that address. */
  async withGivenAddress(id: string, change: SettingsChange): Promise<SettingsChange> {
    const { model } = change;
    const baseUrl = model ? await this.#sources.preferences.addressFor({ model }) : undefined;
    if (!model || !baseUrl) return change;

    const { settings } = await this.#sources.overviews.totals(id);
    return providerName(settings?.model ?? '') === providerName(model) ? change : { baseUrl, ...change };
  }

  /** Reports the plugins that a new session with these options would run. */
  plugins(chosen: SessionOptions): Promise<PluginTree> {
    return readPluginTree(this.#internals, this.#withDefaults(chosen));
  }

  /** Gives the MCP servers that a new session with these options would have. */
  mcpServers(chosen: SessionOptions = {}): McpManager {
    const { configLoader } = this.#internals.services;
    const options = this.#withDefaults(chosen);
    const choice = choiceOf(undefined, options);
    const trusted = configLoader.filesTrustedForRun(choice, options.trustProject);
    return new ServerManager(configLoader, { ...choice, trusted });
  }

  /** Gives the commands and the files that a new session with these options would have. */
  previewWorkspace(chosen: SessionOptions): Workspace {
    return new WorkspacePreview(this.#internals.services, this.#withDefaults(chosen));
  }

  /** Gives the commands and the files that a closed session would have if it were resumed. */
  async previewWorkspaceOf(id: string): Promise<Workspace> {
    const { services } = this.#internals;
    const adoption = await readPendingAdoption(services.store, id);
    if (adoption)
      return new WorkspacePreview(services, { ...adoption.kept, ...(await this.#optionsToAdopt(adoption, {})) });

    const { settings } = await this.#sources.overviews.totals(id);
    if (settings) return new WorkspacePreview(services, { otherSetups: false, ...settings });
    return this.previewWorkspace({ cwd: (await this.#sources.held.readPresence(id)).cwd });
  }

  #withDefaults(chosen: SessionOptions): SessionOptions {
    const { cwd, trustProject, publish } = this.#defaults;
    // Trust belongs to its folder.
    const isSameFolder = !chosen.cwd || resolve(chosen.cwd) === resolve(cwd ?? '.');
    // A port can lead to one sandbox only.
    const taken = this.#sources.held.all.flatMap((session) => session.publishedPorts);

    return {
      ...this.#defaults,
      trustProject: trustProject && isSameFolder,
      publish: publish?.filter((port) => !taken.includes(port)),
      ...chosen,
    };
  }
}
