import { STAND_IN } from '../../codecs/edit-text.js';
import { asObject, asObjects, asString, type JsonObject } from '../../events/fields.js';
import { toolName } from '../server-tools.js';
import type { BodyDraft } from './body-draft.js';
import { keepCacheMarkers } from './cache-markers.js';

/** The fields that hold the lists of which an edit can remove a member. */
const LISTS = ['tools', 'system', 'messages', 'input', 'content', 'output', 'tool_calls'];

/** Takes out what a draft has marked, and mends what a server would then refuse. */
export function tidyBody(draft: BodyDraft): void {
  const { body } = draft;
  const history = asObjects(body.messages ?? body.input);

  const removedTools = removeDependentsOfTools(draft);
  markEmptied(draft, body);
  fillGaps(draft, history);
  keepCacheMarkers(draft);
  takeOutMarked(draft, body);

  if (removedTools.size > 0) dropToolChoice(body, removedTools);
  if (draft.protocol === 'messages') demoteMisplacedSystemMessages(history, asObjects(body.messages));
}

const listsOf = (holder: JsonObject) => LISTS.filter((field) => Array.isArray(holder[field]));

/** Anthropic refuses a reference to a tool that is gone, and deferred tools with no other. Gives the removed names. */
function removeDependentsOfTools({ body, removed, inserted }: BodyDraft): Set<string> {
  const tools = asObjects(body.tools);
  const remaining = tools.filter((tool) => !removed.has(tool));
  if (remaining.length < tools.length && remaining.every((tool) => tool.defer_loading)) {
    for (const tool of remaining) removed.add(tool);
  }

  const names = new Set(tools.filter((tool) => removed.has(tool)).map(toolName));
  const blocks = asObjects(body.messages).flatMap(({ content }) => asObjects(content));
  for (const block of blocks.flatMap(({ content }) => asObjects(content))) {
    if (removed.has(block) || !names.has(asString(block.tool_name))) continue;
    removed.add(block);
    inserted.set(block, { type: 'text', text: STAND_IN });
  }
  return names;
}

/** Marks each message or group of tools that the edits have left with nothing. */
function markEmptied(draft: BodyDraft, holder: JsonObject): void {
  const members = listsOf(holder).flatMap((field) => asObjects(holder[field]));
  for (const member of members) markEmptied(draft, member);

  const isGone = (member: JsonObject) => draft.removed.has(member) && !draft.inserted.has(member);
  const hadContent = members.length > 0 || draft.blanked.has(holder);
  const hasText = asString(holder.content) !== '';
  if (hadContent && !hasText && members.every(isGone)) draft.removed.add(holder);
}

/** Whose side of the conversation a message or an item is on. */
function sideOf({ role, type }: JsonObject): 'user' | 'assistant' | 'system' {
  if (role === 'user' || role === 'tool' || asString(type).endsWith('_output')) return 'user';
  return role === 'assistant' || type === 'reasoning' || asString(type).endsWith('_call') ? 'assistant' : 'system';
}

/** Servers want something from the user's side before each reply and at the end. A stand-in fills each such gap. */
function fillGaps(draft: BodyDraft, history: JsonObject[]): void {
  const shownFor = (message: JsonObject) => (draft.removed.has(message) ? draft.inserted.get(message) : message);

  // The user's messages between each two replies that stay.
  const stretches: JsonObject[][] = [[]];
  for (const message of history) {
    const shown = shownFor(message);
    if (shown && sideOf(shown) === 'assistant') stretches.push([]);
    else if (sideOf(message) === 'user') stretches.at(-1)?.push(message);
  }

  for (const messages of stretches) {
    const [first] = messages;
    if (first && !messages.some(shownFor)) draft.inserted.set(first, draft.textMessage('user', STAND_IN));
  }
}

/** Servers refuse some lists when they are empty, so a list that has become empty goes too. */
function takeOutMarked(draft: BodyDraft, holder: JsonObject): void {
  for (const field of listsOf(holder)) {
    const list = holder[field] as unknown[];
    if (list.length === 0) continue;

    const kept = list.flatMap((member) => (draft.removed.has(member) ? (draft.inserted.get(member) ?? []) : [member]));
    // The list stays the same object, by which its bytes are found again.
    list.splice(0, list.length, ...kept);
    if (kept.length === 0) delete holder[field];
    for (const member of asObjects(kept)) takeOutMarked(draft, member);
  }
}

function dropToolChoice(body: JsonObject, removedTools: Set<string>): void {
  const choice = asObject(body.tool_choice);
  const namesRemovedTool = [choice, ...asObjects(choice.tools)].some((tool) => removedTools.has(toolName(tool)));
  if (!body.tools || namesRemovedTool) delete body.tool_choice;
  if (!body.tools) delete body.parallel_tool_calls;
}

/** Anthropic takes a system message only after the user's, and only before a reply or at the end. */
function demoteMisplacedSystemMessages(before: JsonObject[], after: JsonObject[]): void {
  const isWellPlaced = (list: JsonObject[], index: number) =>
    list[index - 1]?.role === 'user' && (list[index + 1]?.role ?? 'assistant') === 'assistant';

  for (const [index, message] of after.entries()) {
    if (message.role !== 'system' || isWellPlaced(after, index)) continue;
    if (isWellPlaced(before, before.indexOf(message))) makeUserMessage(message);
  }
}

/** Turns a system message within the history of Messages into one of the user's. */
export function makeUserMessage(message: JsonObject): void {
  message.role = 'user';
  delete message.output_config;
}
