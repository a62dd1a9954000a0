import { STAND_IN } from '../../codecs/edit-text.js';
import type { BodyItem, JsonPath } from '../../codecs/stored/body-items.js';
import { asObject, asObjects, type JsonObject } from '../../events/fields.js';
import { isObject } from '../../events/json.js';
import type { Protocol } from '../../foreign/tap/exchange.js';

/** The fields in which Chat Completions has a reply's reasoning as text, and the one in which it is signed. */
const CHAT_REASONING = ['reasoning_content', 'reasoning'];
const CHAT_SIGNED_REASONING = 'reasoning_details';

/**
 * A parsed body that is being changed. What is to go is only marked, so that the paths of all items hold until
 * `tidyBody` takes it out.
 */
export class BodyDraft {
  readonly body: JsonObject;
  readonly protocol: Protocol;
  /** The objects that are to leave their lists. */
  readonly removed = new Set<unknown>();
  /** The messages whose content was one string, which is gone. */
  readonly blanked = new Set<unknown>();
  /** For a removed block or message, the one that takes its place. */
  readonly inserted = new Map<unknown, JsonObject>();

  constructor(body: JsonObject, protocol: Protocol) {
    this.body = body;
    this.protocol = protocol;
  }

  /** Takes an item out. A call's result is an item of its own. */
  remove(item: BodyItem): void {
    const target = this.#at(item.path);
    if (isObject(target)) this.removed.add(target);
    else if (item.path[0] === 'input' && item.path.length === 1) this.body.input = STAND_IN;
    else if (item.path.length === 1) delete this.body[String(item.path[0])];
    else this.#blank(this.#messageOf(item));
  }

  /** Gives an item another text. A tool's is its description. An image or a call is replaced by the text. */
  setText(item: BodyItem, text: string): void {
    const target = asObject(this.#at(item.path));
    if (item.role === 'tool') asObject(target.function ?? target).description = text;
    else if (item.textPath) this.#set(item.textPath, text);
    else if (item.role === 'result' && item.path.length === 2) replaceOutput(target, text);
    else this.#replaceByText(item, text);
  }

  /** Takes out the whole result of which this item is a part. */
  removeResult({ resultPath = [] }: BodyItem): void {
    this.removed.add(this.#at(resultPath));
  }

  /** A stand-in for a result does not tell whether the call failed. */
  clearError({ resultPath = [] }: BodyItem): void {
    delete asObject(this.#at(resultPath)).is_error;
  }

  /** Takes out the reasoning of the reply that has these items. With `onlySigned`, what is plain text stays. */
  removeReasoning(items: BodyItem[], { onlySigned }: { onlySigned: boolean }): void {
    if (this.protocol === 'chat') {
      for (const item of items) this.#clearChatReasoning(this.#messageOf(item), onlySigned);
      return;
    }

    const reasoning = items.filter(({ role }) => role === 'reasoning');
    for (const item of reasoning) this.remove(item);
    // The Responses API refuses an item's id without the reasoning that the item followed.
    if (reasoning.length > 0) for (const item of items) delete this.#messageOf(item).id;
  }

  /** A message that says this text, in the body's protocol. */
  textMessage(role: 'user' | 'assistant', text: string): JsonObject {
    if (this.protocol === 'chat') return { role, content: text };
    const message = { role, content: [this.#textBlock(role, text)] };
    return this.protocol === 'responses' ? { type: 'message', ...message } : message;
  }

  /** DeepSeek wants the field on every reply, and the text too beside any call. */
  #clearChatReasoning(message: JsonObject, onlySigned: boolean): void {
    delete message[CHAT_SIGNED_REASONING];
    const keepsCall = asObjects(message.tool_calls).some((call) => !this.removed.has(call));
    if (onlySigned || keepsCall) return;
    for (const field of CHAT_REASONING) if (message[field]) message[field] = '';
  }

  #blank(message: JsonObject): void {
    message.content = '';
    this.blanked.add(message);
  }

  #textBlock(role: 'user' | 'assistant', text: string): JsonObject {
    if (this.protocol !== 'responses') return { type: 'text', text };
    return role === 'user' ? { type: 'input_text', text } : { type: 'output_text', text, annotations: [] };
  }

  #replaceByText(item: BodyItem, text: string): void {
    const role = item.role === 'call' || item.role === 'assistant' ? 'assistant' : 'user';
    const target = this.#at(item.path);
    this.removed.add(target);

    if (item.path.length === 2) this.inserted.set(target, this.textMessage(role, text));
    else if (item.path.at(-2) === 'tool_calls') addChatText(this.#messageOf(item), text);
    else this.inserted.set(target, this.#textBlock(role, text));
  }

  #messageOf({ path }: BodyItem): JsonObject {
    return asObject(this.#at(path.slice(0, 2)));
  }

  #at(path: JsonPath): unknown {
    return path.reduce<unknown>(
      (value, key) => (Array.isArray(value) ? value[Number(key)] : asObject(value)[key]),
      this.body,
    );
  }

  #set(path: JsonPath, value: unknown): void {
    asObject(this.#at(path.slice(0, -1)))[String(path.at(-1))] = value;
  }
}

/** A result of the Responses API that is no text. That of a search for tools can only be emptied. */
function replaceOutput(result: JsonObject, text: string): void {
  if ('tools' in result) result.tools = [];
  else result.output = text;
}

function addChatText(message: JsonObject, text: string): void {
  const { content } = message;
  if (Array.isArray(content)) message.content = [...asObjects(content), { type: 'text', text }];
  else message.content = content ? `${content}\n${text}` : text;
}
