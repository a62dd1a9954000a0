import { counted } from '../../../events/texts.js';
import { mcpRowId } from '../../../plugins/mcp/names.js';
import { type Line, styled } from '../../views/layout.js';
import { serverLines } from '../../views/reports/mcp-servers.js';
import type { TerminalApp } from '../app.js';
import { askAboutServers } from '../session/server-approval.js';

/** Lists the session's MCP servers with what each gives it, and asks about those that wait for a yes. */
export async function showServers({ sessions, display, current }: TerminalApp): Promise<void> {
  const session = await sessions.acquire(current.id);
  const manager = sessions.defaults.mcpServers({
    otherSetups: false,
    ...session.state.headers.configured?.data.settings,
  });
  const { servers, warnings } = await manager.list();

  const lines = servers.flatMap((server) => {
    const tools = server.state === 'enabled' ? [toolsLine(session.countTools(mcpRowId(server.name)))] : [];
    return [...serverLines([server]), ...tools];
  });
  const advice =
    servers.length > 0
      ? '"verbatim mcp" adds, removes and logs in.'
      : 'There are no MCP servers. Add one with "verbatim mcp add".';
  display.print([...lines, ...warnings.map((text) => styled('yellow', `! ${text}`)), styled('dim', advice)]);
  await askAboutServers(manager, display);
}

function toolsLine(count: number): Line {
  if (count > 0) return `  ${counted(count, 'tool')} in this session`;
  return styled('yellow', '  No tools in this session. If it did not start, "verbatim doctor" says why.');
}
