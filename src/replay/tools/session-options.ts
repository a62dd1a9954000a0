import type { Grants, Rights } from '../../events/rights.js';
import type { Selection } from '../../events/settings.js';
import type { Data } from '../../events/vocabulary.js';
import type { SessionOptions } from '../../session/options.js';
import type { PlanOptions } from '../plan.js';
import { PLUGINS_LEFT_OUT } from './recorded-work.js';

/** What the tools of a replay may do, beside what today's config allows. */
export interface ToolRights extends Omit<Grants, 'ask'> {
  /** The default is `workspace-write`, whatever the log or the config says. */
  sandbox?: Rights['sandbox'];
}

/**
 * The options of the session that runs one agent's calls again. Of the log it takes only names among the user's own
 * presets, and what narrows the agent's rights. Config, trust and plugins' code come from the user's own folder, so
 * nothing that the log has put in the copy is loaded.
 */
export function optionsForCalls(
  options: PlanOptions & ToolRights,
  { settings, permissions }: Data<'session/configured'>,
  recorded: Selection,
  { workspace, copy }: { workspace: string; copy: string },
): SessionOptions {
  const { sandbox = 'workspace-write', network, writable, allow, deny = [], passEnv } = options;
  const { plugins, tools, without = [], patch, trustProject } = options;
  return {
    cwd: copy,
    copyOf: [workspace],
    projectFolder: workspace,
    trustProject,

    preset: options.preset ?? recorded.preset,
    profile: options.profile ?? recorded.profile,
    otherSetups: options.otherSetups ?? recorded.otherSetups,
    patch,
    plugins,
    tools,
    without: [...new Set([...without, ...PLUGINS_LEFT_OUT, 'otel'])],
    toolSchemas: 'full',
    recordFiles: true,
    // A user's own tool could start an agent too.
    maxDepth: 0,

    sandbox,
    network,
    writable,
    allow,
    passEnv,
    deny: [...deny, ...(settings.deny ?? []), ...(permissions?.deny ?? [])],
    readOnly: settings.readOnly,
  };
}
