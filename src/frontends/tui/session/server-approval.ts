import type { McpManager } from '../../../config/servers/manager.js';
import { styled } from '../../views/layout.js';
import { serverLines } from '../../views/reports/mcp-servers.js';
import { oneLine } from '../../views/text.js';
import { NO_OR_YES } from '../input/forms.js';
import type { Display } from '../screen/display.js';

/** Asks about the MCP servers of other programs that wait for an answer. With Esc, they are asked about next time. */
export async function askAboutServers(manager: McpManager, display: Display): Promise<void> {
  const { servers } = await manager.list();
  const waiting = servers.filter(({ state }) => state === 'unapproved');
  if (waiting.length === 0) return;

  const programs = [...new Set(waiting.map(({ program }) => program))].join(' and ');
  const lead = `You have set up these MCP servers for ${programs}. They would run outside the sandbox.`;
  display.print([styled('bold', lead), ...serverLines(waiting)]);

  const names = waiting.map(({ name }) => name);
  const options = names.length > 1 ? [...NO_OR_YES, { value: 'choose', hint: 'one by one' }] : NO_OR_YES;
  const answer = await display.ask({ title: 'Use them in Verbatim too?', options });
  if (answer !== 'choose') return store(manager, names, answer);

  for (const name of names) {
    const ownAnswer = await display.ask({ title: `Use ${oneLine(name)}?`, options: NO_OR_YES });
    if (!ownAnswer) return;
    await store(manager, [name], ownAnswer);
  }
}

async function store(manager: McpManager, names: string[], answer: string | undefined): Promise<void> {
  if (answer === 'yes') await manager.approve(names);
  else if (answer === 'no') await manager.decline(names);
}
