import type * as z from 'zod';
import type { Keys } from '../config/credentials.js';
import type { PluginOptions } from '../config/layers/layer.js';
import type { Config } from '../config/layers/schema.js';
import type { SettingsChange } from '../config/resolve-settings.js';
import type { PastMessage } from '../core/log/brought-history.js';
import type { LiveOutput } from '../core/pipeline/live-output.js';
import type { LiveDelta } from '../core/turn/step-context.js';
import { toOutputSchema } from '../delegation/output-parser.js';
import { VerbatimError } from '../events/errors.js';
import type { Nesting } from '../events/settings.js';
import type { Event } from '../events/vocabulary.js';
import type { User } from '../seams/user.js';
import type { World } from '../seams/world.js';

export interface Listeners {
  /** Hears each event, once it is durable. */
  onEvent?(event: Event): void;
  /** Hears each event of the descendants that this session runs. */
  onChildEvent?(event: Event): void;
  /** Hears each piece of a reply, as it streams. */
  onDelta?(delta: LiveDelta): void;
  /** Hears each piece of a running command's output, also in the descendants that this session runs. */
  onOutput?(output: LiveOutput): void;
}

export interface SessionOptions extends SettingsChange, PluginOptions, Listeners, User {
  /** Go on with this session: an id, a unique prefix of one, or `last`. */
  resume?: string;
  /** Go on with the latest session in the workspace. */
  continue?: boolean;
  /** The conversation so far, for a new session to go on from. It is logged, and costs nothing until it is sent. */
  messages?: readonly PastMessage[];
  /** A zod schema for each answer. A turn that completes has the parsed answer as its `output`. */
  output?: z.ZodType;
  /** API keys by provider name, over those of the runtime. */
  keys?: Keys;
  /** Stops the wait for MCP servers to start. */
  signal?: AbortSignal;
  /** MCP servers to start beside those of the config. */
  mcpServers?: Config['mcpServers'];
  /** Use the project's own config files, as they are now, although the user has not trusted them. */
  trustProject?: boolean;
  /** Take only the turns that `run` asks for. Each then waits for the agents that it has started. */
  onlyPrompted?: boolean;
  /** @internal The depth and limits that an agent in another process sets. The default is in `$VERBATIM_LIMITS`. */
  nesting?: Nesting;
  /** @internal The folder whose project config, with its trust, holds in place of the workspace's. */
  projectFolder?: string;
  /** @internal Gives the world as tools see it, which in an editor has the unsaved changes. */
  worldForTools?(world: World): World;
}

/** The type makes sure that this names every option which is not a setting. */
const NOT_SETTINGS: Record<Exclude<keyof SessionOptions, keyof SettingsChange>, true> = {
  resume: true,
  continue: true,
  messages: true,
  output: true,
  keys: true,
  signal: true,
  mcpServers: true,
  trustProject: true,
  onlyPrompted: true,
  nesting: true,
  projectFolder: true,
  worldForTools: true,
  plugins: true,
  tools: true,
  without: true,
  onEvent: true,
  onChildEvent: true,
  onDelta: true,
  onOutput: true,
  onApproval: true,
  askAbout: true,
  onQuestion: true,
};

/** The settings among a session's options. An unknown option stays among them, so that their check refuses it. */
export function settingsAmong(options: SessionOptions): SettingsChange {
  const settings = Object.fromEntries(Object.entries(options).filter(([name]) => !Object.hasOwn(NOT_SETTINGS, name)));
  return { ...settings, ...settingsForOutput(options) };
}

function settingsForOutput({ output, outputSchema, nativeOutput }: SessionOptions): SettingsChange {
  if (output === undefined) return {};
  if (outputSchema) throw new VerbatimError('usage', 'Give either "output" or "outputSchema".');
  return { outputSchema: toOutputSchema(output), nativeOutput: nativeOutput ?? true };
}
