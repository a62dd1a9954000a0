import type { ItemKind, ItemLabel } from '../item.js';

const MCP_TOOL = /^mcp__(.+?)__/;

/** The name of the MCP server that a tool belongs to, if it belongs to one. */
export const serverOfTool = (tool: string | undefined): string | undefined => tool?.match(MCP_TOOL)?.[1];

/** A tool's name as its MCP server knows it. Any other tool keeps its name. */
export const withoutServer = (tool: string): string => tool.replace(MCP_TOOL, '');

/** The start of a key for each kind of item that a program, and not its user or its model, is the source of. */
const KEY_PREFIXES: Partial<Record<ItemKind, string>> = {
  system: 'system',
  schema: 'schema',
  instructions: 'instructions',
  note: 'note',
  result: 'result',
  summary: 'summary',
  unlogged: 'unlogged',
};

/**
 * An item's row by source in another program's session. The log has one source for all that the program wrote, so the
 * key says what the item is, such as `system:Tone`, `schema:Bash`, `mcp:github` or `instructions:CLAUDE.md`.
 */
export function foreignSourceKey(label: Omit<ItemLabel, 'sourceKey'>, server = serverOfTool(label.tool)): string {
  const { kind, name, tool, file } = label;
  const prefix = KEY_PREFIXES[kind];
  if (!prefix) return kind === 'prompt' ? 'user' : 'model';
  if (server) return `mcp:${server}`;

  const subject = tool ?? name ?? file;
  return subject ? `${prefix}:${subject}` : prefix;
}
