import { asObject, asObjects, asString, type JsonObject } from '../../events/fields.js';
import { fullToolName } from './tool-name.js';

/** The keys and indexes that lead from the top of a JSON text to one value. */
export type JsonPath = (string | number)[];

/** One text, image, tool or call of another program's request. */
export interface BodyItem {
  /** A `system` item has the role of a system or a developer, wherever in the body it stands. */
  role: 'system' | 'tool' | 'user' | 'assistant' | 'reasoning' | 'call' | 'result';
  /** The item as a whole: a block of a message, an entry of a list, or a bare string. */
  path: JsonPath;
  /** The string that holds `text`. An item that is no plain text, such as an image or a call, has none. */
  textPath?: JsonPath;
  text: string;
  /** The name of a tool, or of the tool that a call is for. */
  name?: string;
  /** The id of a call, or of the call that a result answers. */
  callId?: string;
  /** For a part of a result, the block or the message that is the whole result. */
  resultPath?: JsonPath;
  isImage?: boolean;
  /** For a tool, its description. */
  description?: string;
  /** Whether the server keeps a tool's schema from the model until the model searches for it. */
  isDeferred?: boolean;
}

type Role = BodyItem['role'];

/** Lists the items of a body of Chat Completions, Messages or Responses: tools, system prompt, and then history. */
export function listBodyItems(body: JsonObject): BodyItem[] {
  const list = 'messages' in body ? 'messages' : 'input';
  const history =
    typeof body[list] === 'string'
      ? contentItems('user', body[list], [list])
      : asObjects(body[list]).flatMap((message, index) => messageItems(message, [list, index]));

  return [
    ...toolItems(body.tools, ['tools']),
    ...contentItems('system', body.system, ['system']),
    ...contentItems('system', body.instructions, ['instructions']),
    ...history,
  ];
}

function toolItems(tools: unknown, listPath: JsonPath, namespace?: string): BodyItem[] {
  return asObjects(tools).flatMap((tool, index): BodyItem[] => {
    const path = [...listPath, index];
    const { cache_control, ...definition } = asObject(tool.function ?? tool);
    const name = fullToolName(definition.name ?? tool.type, namespace);
    if (tool.type === 'namespace') return toolItems(tool.tools, [...path, 'tools'], name);

    const isDeferred = definition.defer_loading === true;
    return [
      {
        role: 'tool',
        path,
        text: JSON.stringify(definition),
        name,
        description: asString(definition.description),
        isDeferred,
      },
    ];
  });
}

function messageItems(message: JsonObject, path: JsonPath): BodyItem[] {
  const contentPath = [...path, 'content'];
  if (message.type === 'additional_tools') return toolItems(message.tools, [...path, 'tools']);

  switch (message.role) {
    case undefined:
      return responsesItems(message, path);
    case 'assistant':
      return replyItems(message, path);
    case 'tool':
      return resultItems(message.tool_call_id, message.content, contentPath);
    default:
      return contentItems(message.role === 'user' ? 'user' : 'system', message.content, contentPath);
  }
}

/** Chat Completions has a reply's reasoning and calls beside its content. */
function replyItems(message: JsonObject, path: JsonPath): BodyItem[] {
  const reasoning = ['reasoning_content', 'reasoning']
    .filter((field) => asString(message[field]) !== '')
    .map((field): BodyItem => ({ role: 'reasoning', path: [...path, field], text: asString(message[field]) }));
  const calls = asObjects(message.tool_calls).map((call, index) => {
    const { name, arguments: input } = asObject(call.function);
    return callItem(call.id, name, input, [...path, 'tool_calls', index]);
  });
  return [...reasoning, ...contentItems('assistant', message.content, [...path, 'content']), ...calls];
}

/** Reads an item of the Responses API that is no message. */
function responsesItems(item: JsonObject, path: JsonPath): BodyItem[] {
  const type = asString(item.type);
  if (type === 'reasoning') {
    const paragraphs = [...asObjects(item.summary), ...asObjects(item.content)].map(({ text }) => asString(text));
    return [{ role: 'reasoning', path, text: paragraphs.join('\n\n') }];
  }
  if (type.endsWith('_call')) {
    const name = fullToolName(item.name ?? type, item.namespace);
    return [callItem(item.call_id, name, item.arguments ?? item.input ?? item.action, path)];
  }
  if (!item.call_id) return [{ role: 'system', path, text: `[${type}]` }];

  const isContent = typeof item.output === 'string' || Array.isArray(item.output);
  if (isContent) return resultItems(item.call_id, item.output, [...path, 'output']);
  const text = JSON.stringify(item.output ?? item.tools ?? {});
  return [{ role: 'result', path, text, callId: asString(item.call_id), resultPath: path }];
}

function contentItems(role: Role, content: unknown, path: JsonPath): BodyItem[] {
  if (typeof content === 'string') return [{ role, path, textPath: path, text: content }];
  return asObjects(content).flatMap((block, index) => blockItems(role, block, [...path, index]));
}

function blockItems(role: Role, block: JsonObject, path: JsonPath): BodyItem[] {
  const type = asString(block.type);
  if (type === 'tool_result') return resultItems(block.tool_use_id, block.content, [...path, 'content']);
  if (type === 'tool_use') return [callItem(block.id, block.name, block.input, path)];
  if (type.endsWith('thinking')) return [{ role: 'reasoning', path, text: asString(block.thinking) }];
  if (typeof block.text === 'string') return [{ role, path, textPath: [...path, 'text'], text: block.text }];
  return [{ role, path, text: `[${type || 'content'}]`, isImage: type.includes('image') }];
}

function callItem(id: unknown, name: unknown, input: unknown, path: JsonPath): BodyItem {
  const text = typeof input === 'string' ? input : JSON.stringify(input ?? {});
  return { role: 'call', path, text, name: asString(name), callId: asString(id) };
}

function resultItems(id: unknown, content: unknown, path: JsonPath): BodyItem[] {
  const items = contentItems('result', content, path);
  const whole = { callId: asString(id), resultPath: path.slice(0, -1) };
  const atLeastOne = items.length > 0 ? items : contentItems('result', '', path);
  return atLeastOne.map((item) => ({ ...item, ...whole }));
}
