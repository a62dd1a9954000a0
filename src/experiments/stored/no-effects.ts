// A probe must run no tool, and leave its origin as it is. A tapped body may ask the server to do otherwise.
import { VerbatimError } from '../../events/errors.js';
import { asObjects, type JsonObject } from '../../events/fields.js';
import { isServerTool, listTools, serverToolFields, toolName } from '../server-tools.js';
import type { BodyDraft } from './body-draft.js';

/** Refuses a body whose effects cannot be taken out. */
export function checkHasNoEffects(body: JsonObject): void {
  const refusal = (cause: string) => new VerbatimError('unavailable', `${cause}, so it cannot be sent again.`);
  if (body.conversation) throw refusal('The request adds to a conversation that the server keeps');
  if (body.prompt) throw refusal('The request names a prompt that the server keeps, which may turn on tools');

  // The history of such a request may hold an approval, on which the server would make the call at once.
  const callsServers = asObjects(body.mcp_servers).length > 0 || listTools(body).some(({ type }) => type === 'mcp');
  if (callsServers) throw refusal("The request lets the model's server call tools on MCP servers");
}

/** Names the tools of a body that the server would run. */
export function listServerTools(body: JsonObject): string[] {
  return [...listTools(body).filter(isServerTool).map(toolName), ...serverToolFields(body)];
}

/** Takes out the tools that the server would run. */
export function removeServerTools({ body, removed }: BodyDraft): void {
  for (const field of serverToolFields(body)) delete body[field];

  const tools = listTools(body);
  if (!tools.some(isServerTool)) return;
  for (const tool of tools) {
    if (isServerTool(tool)) removed.add(tool);
    // This lets code on the server call the tool, and no such code is left.
    delete tool.allowed_callers;
  }
}
