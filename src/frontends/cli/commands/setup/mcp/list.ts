import { serverLines } from '../../../../views/reports/mcp-servers.js';
import type { CommandDefinition } from '../../../command.js';
import { printJson, report, show } from '../../../output/terminal.js';
import { addMcpFlags, type McpFlags, openManager } from './manager.js';

export const listCommand: CommandDefinition = {
  name: 'list',
  description: 'show the servers that a session here would have; it starts none',
  declare: addMcpFlags,
  action: list,
};

export const approveCommand = answerCommand('approve', 'let servers of Claude Code and Codex start');
export const declineCommand = answerCommand('decline', 'do without servers of Claude Code and Codex');

async function list(flags: McpFlags): Promise<number> {
  const manager = await openManager(flags);
  const { servers, warnings } = await manager.list();
  if (flags.json) {
    printJson({ servers, warnings });
    return 0;
  }

  show(serverLines(servers));
  if (servers.length === 0) report('There are no MCP servers. Add one with "verbatim mcp add".');
  for (const text of warnings) report(`Warning: ${text}`);
  return 0;
}

function answerCommand(name: 'approve' | 'decline', description: string): CommandDefinition {
  async function answer(names: string[], flags: McpFlags): Promise<number> {
    const manager = await openManager(flags);
    const { servers } = await manager[name](names.length > 0 ? names : undefined);
    if (flags.json) printJson({ servers });
    else if (servers.length > 0) show(serverLines(servers));
    else report('No server waits for an answer.');
    return servers.length > 0 ? 0 : 1;
  }

  return {
    name,
    description,
    declare: (command) => addMcpFlags(command.argument('[names...]', 'default: all that wait for an answer')),
    action: answer,
  };
}
