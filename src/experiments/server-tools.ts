// A model's server runs some tools by itself, such as a web search. A probe must run no tool, so it offers none of them.
import type { StepSetup } from '../core/turn/step-setup.js';
import { asObject, asObjects, asString, type JsonObject } from '../events/fields.js';

/** The fields of a body that turn such a tool on, at Anthropic, OpenAI, OpenRouter, xAI and Alibaba. */
const SERVER_TOOL_FIELDS = [
  'mcp_servers',
  'container',
  'web_search_options',
  'plugins',
  'search_parameters',
  'enable_search',
  'enable_code_interpreter',
];

/**
 * The types of the tools whose calls come back to the program, without their dates. Any other type is taken for the
 * server's. A search for tools may run on the server, but reads only the request.
 */
const HARMLESS_TYPES = [
  'function',
  'custom',
  'namespace',
  'apply_patch',
  'local_shell',
  'computer',
  'computer_use_preview',
  'bash',
  'text_editor',
  'memory',
  'wait',
  'browser_toolset',
  'computer_toolset',
  'tool_search',
  'tool_search_tool_regex',
  'tool_search_tool_bm25',
];
const DATE_SUFFIX = /_\d{8}$/;

/** The fields of a body that turn on a tool of the server's. */
export function serverToolFields(body: unknown): string[] {
  return SERVER_TOOL_FIELDS.filter((field) => asObject(body)[field]);
}

/** Takes those fields out of what the config, or the log, adds to each request. */
export function withoutServerToolFields(setup: StepSetup): StepSetup {
  const { header } = setup;
  const fields = serverToolFields(header.options.body);
  if (fields.length === 0) return setup;

  const kept = Object.entries(asObject(header.options.body)).filter(([field]) => !fields.includes(field));
  return { ...setup, header: { ...header, options: { ...header.options, body: Object.fromEntries(kept) } } };
}

/** All the tools of another program's body. Codex may send some as items of the input, and groups some in namespaces. */
export function listTools(body: JsonObject): JsonObject[] {
  const listed = [body, ...asObjects(body.input)].flatMap(({ tools }) => asObjects(tools));
  return listed.flatMap((tool) => [tool, ...asObjects(tool.tools)]);
}

export function isServerTool({ type, environment }: JsonObject): boolean {
  if (type === 'shell') return (asObject(environment).type ?? 'local') !== 'local';
  return typeof type === 'string' && !HARMLESS_TYPES.includes(type.replace(DATE_SUFFIX, ''));
}

/** The name of a tool, or of the tool that a `tool_choice` asks for. Some built-in tools have only a type. */
export function toolName(tool: JsonObject): string {
  return asString(asObject(tool.function ?? tool).name ?? tool.type);
}
