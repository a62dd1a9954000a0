import { join, resolve } from 'node:path';
import { standardLoop } from '../../actors/standard-loop.js';
import type { LazyRow, Mount } from '../../kernel/mounts.js';
import { checkRow, definePlugin, type Plugin, type PluginRow, type ReplayPolicy } from '../../kernel/plugin.js';
import { type Environment, resolveHome } from '../../platform/files/home.js';
import { lenient } from '../../platform/lenient.js';
import type { Secrets } from '../../platform/secrets.js';
import { claudeHooks } from '../../plugins/claude-hooks/plugin.js';
import { codeMode } from '../../plugins/code/plugin.js';
import { codingPrompt } from '../../plugins/coding-prompt.js';
import { compaction } from '../../plugins/compaction/plugin.js';
import { type CreatorHost, creator } from '../../plugins/creator/plugin.js';
import { delegation } from '../../plugins/delegation/plugin.js';
import { teams } from '../../plugins/delegation/teams.js';
import { environment } from '../../plugins/environment.js';
import { shellHooks } from '../../plugins/hooks.js';
import { instructions } from '../../plugins/instructions/plugin.js';
import { lsp } from '../../plugins/lsp/plugin.js';
import { isMcpRow, MCP_ROW_PREFIX } from '../../plugins/mcp/names.js';
import { MCP_REPLAY_POLICY, mcpPlugin } from '../../plugins/mcp/plugin.js';
import { completeServer, type McpServer } from '../../plugins/mcp/servers.js';
import { telemetry } from '../../plugins/otel/plugin.js';
import type { SetupAccess } from '../../plugins/shared/setup-folders.js';
import { isForModelByDefault, locateSkills, userSkillFolders } from '../../plugins/skills/locate.js';
import { skills } from '../../plugins/skills/plugin.js';
import { todo } from '../../plugins/todo.js';
import { modelProviders } from '../../providers/model/plugin.js';
import type { ProviderPool } from '../../providers/model/provider-pool.js';
import { sqlStore } from '../../providers/store/plugin.js';
import { subagentProviders } from '../../providers/subagent/plugin.js';
import { LocalWorld } from '../../providers/world/local/local-world.js';
import { standardWorlds } from '../../providers/world/plugin.js';
import { loop } from '../../seams/loop.js';
import type { World } from '../../seams/world.js';
import { persistentBash, toolPlugins, webFetchPlugin } from '../../tools/plugin.js';
import { tidyRow } from './tidy-row.js';

/** A session's open workspace, which some built-in plugins need. */
export interface Workspace {
  readonly world: World;
  /** Whether the workspace is on this machine. */
  isLocal: boolean;
  /** Whether a path of the world names the same file on this machine. With a plugin's world, that is not known. */
  hasLocalPaths: boolean;
  /** The environment for programs, without the keys. */
  env: Record<string, string>;
  /** Stops the wait for an MCP server to start. */
  signal?: AbortSignal;
}

/** What the built-in plugins are made with. */
export interface BuiltInContext {
  env: Environment;
  secrets: Secrets;
  /** The store's file, which the sandbox hides. */
  storePath: string;
  /** Whether caches may be written to Verbatim's home. With a store in memory they may not. */
  keepsFiles: boolean;
  /** The providers that the runtime's sessions share. Absent outside a session. */
  providerPool?: ProviderPool;
  /** Whether the user has trusted a project's file, by its absolute path. Absent outside a session. */
  isTrusted?: SetupAccess['isTrusted'];
  /** Whether the set-ups of other programs are used. It does not change while a session is open. */
  otherSetups?: boolean;
  /** Absent until a world is open. */
  workspace?: Workspace;
  /** What creator mode may do to the running composition. Absent outside a session. */
  creatorHost?: CreatorHost;
}

type RowConfig = Record<string, unknown> | undefined;

/** Undefined stands for a plugin that would have nothing to do, and so is not mounted. */
type CreatedRow = Mount['row'] | undefined;

/** A row that a config can insert by its id alone. */
export interface BuiltIn {
  id: string;
  create(context: BuiltInContext, config: RowConfig): CreatedRow | Promise<CreatedRow>;
  /** The plugin's policy. A replay needs it even when the plugin is not made. */
  replay?: ReplayPolicy;
}

/** The plugin that provides the standard loop. */
export const loopPlugin = definePlugin({ id: 'loop', setup: ({ provide }) => provide(loop, standardLoop) });

/** This plugin does nothing itself. The rows of the MCP servers are mounted only while its row is enabled. */
export const mcpSwitch = definePlugin({ id: 'mcp', setup() {} });

const builtIns: BuiltIn[] = [
  always(sqlStore),
  always(loopPlugin),
  always(compaction),
  always(codingPrompt),
  always(environment),
  always(todo),
  always(teams),
  always(mcpSwitch),
  always(persistentBash),
  always({ ...codeMode, replay: { rebuildsTools: true } }),
  ...toolPlugins.map(always),
  whenConfigured(lsp),
  whenConfigured(shellHooks),
  whenConfigured(claudeHooks),
  {
    id: 'models',
    create: (context, config) => ({ plugin: modelProviders(context, context.providerPool), config }),
    replay: { rebuildsModelOptions: true },
  },
  { id: 'tool-web_fetch', create: ({ env }, config) => ({ plugin: webFetchPlugin(env), config }) },
  { id: 'otel', create: ({ env }, config) => ({ plugin: telemetry(env), config }) },
  { id: 'subagents', create: ({ env }, config) => ({ plugin: subagentProviders(env), config }) },
  { id: 'creator', create: ({ creatorHost }, config) => creatorHost && { plugin: creator(creatorHost), config } },
  { id: 'worlds', create: createWorldsRow },
  { id: 'agents-md', create: createAgentsMdRow },
  { id: 'delegation', create: createDelegationRow },
  { id: 'skills', create: createSkillsRow },
];

/** The built-in rows by id. The rows of MCP servers are not listed, because the user names them. */
export const BUILT_INS = new Map(builtIns.map((builtIn) => [builtIn.id, builtIn]));

/** Whether `BUILT_INS` has a row with this id. */
export function isBuiltIn(id: string): boolean {
  return BUILT_INS.has(id);
}

/** Finds a built-in row, or the row of an MCP server. Without `serverName`, a server is named after its row. */
export function findBuiltIn(id: string, serverName?: string): BuiltIn | undefined {
  if (!isMcpRow(id)) return BUILT_INS.get(id);

  const name = serverName ?? id.slice(MCP_ROW_PREFIX.length);
  return { id, create: (context, config) => createMcpRow(id, name, context, config), replay: MCP_REPLAY_POLICY };
}

function always(plugin: Plugin): BuiltIn {
  return { id: plugin.id, create: (_context, config) => ({ plugin, config }), replay: plugin.replay };
}

/** The plugin is left out unless some key of its configuration holds an entry. */
function whenConfigured(plugin: Plugin): BuiltIn {
  function create(_context: BuiltInContext, config: RowConfig): PluginRow | undefined {
    const hasEntries = Object.values(config ?? {}).some((value) => JSON.stringify(value) !== '{}');
    return hasEntries ? { plugin, config } : undefined;
  }
  return { id: plugin.id, create, replay: plugin.replay };
}

function createWorldsRow({ env, storePath }: BuiltInContext, config: RowConfig): PluginRow {
  return { plugin: standardWorlds({ verbatimHome: resolveHome(env), store: storePath }), config };
}

function createAgentsMdRow(context: BuiltInContext, config: RowConfig): PluginRow {
  const plugin = instructions(setupAccess(context));
  return { plugin, config: { userFile: join(resolveHome(context.env), 'AGENTS.md'), ...config } };
}

function createDelegationRow(context: BuiltInContext, config: RowConfig): PluginRow {
  const userFolder = join(resolveHome(context.env), 'agents');
  return { plugin: delegation(setupAccess(context)), config: { userFolder, ...config } };
}

/** The skills plugin is mounted only if there is a skill or a command. Its configuration is checked either way. */
async function createSkillsRow(context: BuiltInContext, config: RowConfig): Promise<PluginRow | undefined> {
  const access = setupAccess(context);
  const row = tidyRow({
    plugin: skills(access, false),
    config: { userFolders: userSkillFolders(context.env), ...config },
  });
  checkRow(row);
  if (!context.workspace) return undefined;

  const files = await locateSkills(context.workspace.world, { ...access, userFolders: row.config.userFolders });
  return files.length > 0 ? { ...row, plugin: skills(access, files.some(isForModelByDefault)) } : undefined;
}

/** A row may be made before the workspace is open, so the functions look at the context only when they are called. */
function setupAccess(context: BuiltInContext): SetupAccess {
  return {
    env: context.env,
    otherSetups: context.otherSetups ?? false,
    isLocal: () => context.workspace?.hasLocalPaths ?? false,
    isTrusted: (path, action) => context.isTrusted?.(path, action) ?? false,
  };
}

/** The row is lazy, because an MCP plugin starts its server as soon as it is made. */
function createMcpRow(id: string, name: string, context: BuiltInContext, config: RowConfig): LazyRow | undefined {
  const { env, secrets, workspace } = context;
  // The entry is checked as a plugin's configuration, so that a mistake in it is reported in the same way.
  const server = checkRow({ plugin: { id, config: lenient(completeServer), setup() {} }, config }) as McpServer;
  if (!workspace || server.disabled) return undefined;

  const openWorld = (cwd = '.') => {
    const base = workspace.isLocal ? workspace.world.cwd : '.';
    return new LocalWorld(resolve(base, cwd), workspace.env);
  };
  return () => {
    const plugin = mcpPlugin(name, server, { openWorld, env, secrets, signal: workspace.signal });
    return { plugin: { ...plugin, id } };
  };
}
