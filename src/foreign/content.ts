import type { Block } from '../events/content.js';
import { asObject, asObjects, asString, type JsonObject } from '../events/fields.js';
import type { ForeignTool } from '../seams/importer.js';

// The tap and the importers share these readers of messages, in the shapes that vendors and other agents give them.

const CALL_TYPES = ['tool_use', 'toolCall', 'tool-call'];

const INJECTED_TAG =
  /^\s*<(system-reminder|context|local-command-\w+|task-notification|\w+_(context|instructions|notification|aborted))\b/;
const INJECTED_HEADING = /^\s*# AGENTS\.md instructions/;

/** Whether a program, and not the user, added a text to the user's side of a conversation. Programs label such texts. */
export const isInjected = (text: string): boolean => INJECTED_TAG.test(text) || INJECTED_HEADING.test(text);

/** Returns the parts of a message's content, which may also be a bare string. */
export const contentParts = (content: unknown): JsonObject[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : asObjects(content);

/** Returns the text of one part. An image, or any other part without text, becomes a note such as `[image]`. */
export const partText = ({ type, text }: JsonObject): string =>
  typeof text === 'string' ? text : `[${asString(type) || 'content'}]`;

/** Returns the text of each part of a message's content. */
export const readTexts = (content: unknown): string[] => contentParts(content).map(partText);

/** Returns a message's content as one text, with a newline between its parts. */
export const readText = (content: unknown): string => readTexts(content).join('\n');

/** Returns a string as it is, and any other value as JSON. */
export const textOrJson = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? {}));

/** Makes the block of a tool call from fields that have not been checked. */
export const callBlock = (id: unknown, name: unknown, input: unknown): Block => ({
  type: 'call',
  id: asString(id),
  name: asString(name),
  arguments: textOrJson(input),
});

/** Reads a block of a reply as Anthropic, Pi, DeepSeek Harness and OpenCode write one. Other kinds give undefined. */
export function readBlock(block: JsonObject): Block | undefined {
  const type = asString(block.type);
  if (type === 'text') return { type, text: asString(block.text) };
  if (type === 'thinking' || type === 'reasoning') {
    return { type: 'reasoning', text: asString(block.thinking ?? block.text) };
  }
  if (CALL_TYPES.includes(type)) return callBlock(block.id, block.name, block.input ?? block.arguments);
  return undefined;
}

/** Reads those blocks of a reply that Verbatim has a kind for. */
export const readBlocks = (blocks: JsonObject[]): Block[] =>
  blocks.map(readBlock).filter((block) => block !== undefined);

/** Reads what an item of the Responses API adds to a reply. It returns undefined if the model did not write the item. */
export function readResponsesBlocks(item: JsonObject): Block[] | undefined {
  if (item.role === 'assistant') return [{ type: 'text', text: readTexts(item.content).join('') }];
  if (item.type === 'reasoning') {
    const paragraphs = [...readTexts(item.summary), ...readTexts(item.content)];
    return [{ type: 'reasoning', text: paragraphs.join('\n\n') }];
  }
  if (!asString(item.type).endsWith('_call')) return undefined;

  // A call with no id is one that the server runs itself.
  if (!item.call_id) return [];
  return [callBlock(item.call_id, item.name ?? item.type, item.arguments ?? item.input ?? item.action)];
}

/** Reads the text of a tool's result from an item of the Responses API. */
export function readResponsesResult({ output, tools }: JsonObject): string {
  return Array.isArray(output) ? readText(output) : textOrJson(asObject(output).content ?? output ?? tools);
}

/**
 * Reads a list of tool definitions in any vendor's shape, without those that the server keeps from the model until it
 * searches for them. It returns undefined for a value that is not a list.
 */
export const readTools = (tools: unknown): ForeignTool[] | undefined =>
  Array.isArray(tools) ? asObjects(tools).filter(isShownTool).map(readTool) : undefined;

const isShownTool = (tool: JsonObject) => tool.defer_loading !== true;

function readTool(tool: JsonObject): ForeignTool {
  const definition = asObject(tool.function ?? tool);
  const { name = tool.type, description, input_schema, parameters, cache_control, ...otherFields } = definition;
  return {
    name: asString(name),
    description: asString(description),
    // A tool that is built into the server has no schema, so its settings stand in for one.
    parameters: asObject(input_schema ?? parameters ?? otherFields),
  };
}
