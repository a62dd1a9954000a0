import { asString } from '../../events/fields.js';

/**
 * The name of a tool that the Responses API lists in a namespace. Codex gives each MCP server one, and such a tool
 * gets the name that Claude Code would give it: `mcp__<server>__<tool>`. Any other tool keeps its own name.
 */
export function fullToolName(name: unknown, namespace: unknown): string {
  const group = asString(namespace).replace(/__$/, '');
  return group.startsWith('mcp__') ? `${group}__${asString(name)}` : asString(name);
}
