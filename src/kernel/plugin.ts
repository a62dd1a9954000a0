import type * as z from 'zod';
import { describeSchemaFault } from '../platform/schema-fault.js';

/** The version of the plugin API that this release offers. */
const API_VERSION = 1;

const PLUGIN_ID = /^\w[\w.-]*$/;

/** Names a service, which has one provider at a time. */
export interface Service<T> {
  readonly service: string;
  /** Carries the type for the compiler. It never has a value. */
  readonly type?: T;
}

/** An item of a registry. Its name is unique there. */
export interface Named {
  name: string;
  /** A lower order comes first, and the default is 0. Ties are sorted by name, so load order never matters. */
  order?: number;
}

/** Names a list that any plugin may add to. */
export interface Registry<T extends Named> {
  readonly registry: string;
  /** What `typeof` must give for an item's fields, because no compiler has checked a loaded plugin. */
  readonly fields?: { [Key in keyof T]?: 'string' | 'function' | 'object' };
  /**
   * @internal Picks the items that leave their name to another plugin's item, where two items would otherwise
   * conflict.
   */
  givesWay?(item: T): boolean;
  /** Carries the type for the compiler. It never has a value. */
  readonly type?: T;
}

/** A service's value or a registry's item, with the id of the plugin that it came from. */
export interface Registered<T> {
  plugin: string;
  item: T;
}

/** The services that a plugin needs, under the names that it uses for them. */
export type Injected = Record<string, Service<unknown>>;

/** What a plugin's `setup` is given. Whatever the plugin registers here is undone when it stops. */
export interface PluginContext<Inject extends Injected = Injected, Config = unknown> {
  readonly services: { [Key in keyof Inject]: Inject[Key] extends Service<infer T> ? T : never };
  readonly config: Config;
  provide<T>(service: Service<T>, value: T): void;
  add<T extends Named>(registry: Registry<T>, item: NoInfer<T>): void;
  /** Takes out an item that this plugin has added. Like `add`, it may be called after the setup. */
  remove?<T extends Named>(registry: Registry<T>, item: NoInfer<T>): void;
  /** The items that all plugins have added so far. Call it when you need them, since others may start after you. */
  list<T extends Named>(registry: Registry<T>): T[];
  /** Registers a clean-up for when the plugin stops or its setup fails. Clean-ups are awaited, last first. */
  onDispose(undo: () => unknown): void;
}

/** A unit of behaviour that a scope starts and stops. */
export interface Plugin<Inject extends Injected = Injected, Config = unknown> {
  id: string;
  apiVersion?: number;
  /** The plugin runs while all of these services exist, and restarts when one of them changes. */
  inject?: Inject;
  config?: z.ZodType<Config>;
  replay?: ReplayPolicy;
  setup(context: PluginContext<Inject, Config>): unknown;
}

/**
 * How a replay treats a plugin. The kernel only carries this.
 *
 * A replay reruns a plugin when it is new or has changed, and reruns all of them with `--current`. What any other
 * plugin gave the model is read from the log.
 *
 * @example
 * const weather = definePlugin({
 *   id: 'weather',
 *   replay: { neverRerun: true },
 *   setup: ({ add }) => add(seams.context, { name: 'weather', notes: fetchForecast }),
 * });
 */
export interface ReplayPolicy {
  /** The plugin's notes and hook results are facts of the recording, such as the date, so they come from the log. */
  neverRerun?: boolean;
  /** Starting the plugin is costly or has effects, so a replay starts it only in order to rerun it. */
  startOnlyToRerun?: boolean;
  /** The plugin decides how other plugins' tools are offered, so rerunning it rebuilds the whole list of tools. */
  rebuildsTools?: boolean;
  /** The plugin decides a model's options, so rerunning it rebuilds them from today's providers and config. */
  rebuildsModelOptions?: boolean;
}

/** A plugin with the configuration to mount it with. */
export interface PluginRow {
  plugin: Plugin;
  config?: unknown;
}

interface PluginErrorOptions extends ErrorOptions {
  plugins?: string[];
  path?: PropertyKey[];
}

/** A plugin is malformed, conflicts with another, or cannot start. */
export class PluginError extends Error {
  /** The ids of the plugins that the error is about. */
  readonly plugins: string[];
  /** The place in the first plugin's configuration, if the fault is there. */
  readonly path: PropertyKey[] | undefined;

  constructor(message: string, options: PluginErrorOptions = {}) {
    super(message, options);
    this.plugins = options.plugins ?? [];
    this.path = options.path;
  }
}

/**
 * Describes a plugin.
 *
 * @example
 * const terse = definePlugin({
 *   id: 'terse',
 *   setup: (context) => context.add(seams.sections, { name: 'terse', text: 'Answer in one sentence.' }),
 * });
 */
export function definePlugin<Inject extends Injected = Record<never, never>, Config = undefined>(
  plugin: Plugin<Inject, Config>,
): Plugin {
  return { apiVersion: API_VERSION, ...plugin };
}

/** Checks a row before it is mounted, and returns its parsed configuration. */
export function checkRow({ plugin, config }: PluginRow): unknown {
  checkPlugin(plugin);

  if (!plugin.config) {
    if (config !== undefined) throw invalidPlugin(plugin, 'takes no configuration', []);
    return undefined;
  }

  const parsed = plugin.config.safeParse(config ?? {}, { jitless: true });
  const issue = parsed.error?.issues[0];
  if (!issue) return parsed.data;
  const { path, text } = describeSchemaFault(issue);
  throw invalidPlugin(plugin, `has a wrong configuration: ${text}`, path);
}

/** A plugin may come from JavaScript, so its type promises nothing. */
function checkPlugin(plugin: Plugin): void {
  const hasValidId = typeof plugin?.id === 'string' && PLUGIN_ID.test(plugin.id);
  if (!hasValidId || typeof plugin.setup !== 'function') {
    throw new PluginError(
      `A plugin needs a setup function and an id of letters, digits, ".", "_" or "-"; got "${plugin?.id}".`,
    );
  }
  if ((plugin.apiVersion ?? API_VERSION) !== API_VERSION) {
    throw invalidPlugin(plugin, `was written for API version ${plugin.apiVersion}, and this is ${API_VERSION}`);
  }
}

function invalidPlugin({ id }: Plugin, fault: string, path?: PropertyKey[]): PluginError {
  return new PluginError(`Plugin ${id} ${fault}.`, { plugins: [id], path });
}
