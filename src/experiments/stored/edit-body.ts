import { editsByPart, editText, REASONING, STAND_IN } from '../../codecs/edit-text.js';
import { isOfReply, type TaggedItem } from '../../codecs/stored/item-events.js';
import type { Edit } from '../../events/vocabulary.js';
import type { BodyDraft } from './body-draft.js';
import { itemText, type StoredLayout, type StoredPart } from './stored-parts.js';

/** The new text of each item that edits touch. A blank one is to be removed. */
type NewTexts = Map<TaggedItem, string>;

/**
 * Makes a probe's edits in a stored body, by the rules that `editPlan` has for Verbatim's own requests.
 * `keepsSignatures` says whether the server takes the signed reasoning of the original request.
 */
export function editBody(draft: BodyDraft, layout: StoredLayout, edits: Edit[], keepsSignatures: boolean): void {
  const byPart = editsByPart(edits);
  const editedParts = layout.parts.filter(({ part }) => byPart.has(part.id));
  for (const stored of editedParts) editPart(draft, layout, stored, byPart.get(stored.part.id) ?? []);
  const edited = new Set(editedParts.flatMap(({ items }) => items));

  // Claude's signature holds only while all that came before it is unchanged. OpenAI's holds anywhere.
  const firstEdited = draft.protocol === 'responses' ? -1 : layout.items.findIndex((item) => edited.has(item));
  const stale = new Set(firstEdited < 0 ? [] : layout.items.slice(firstEdited));
  for (const reply of listReplies(layout.items)) {
    const losesAll = byPart.has(REASONING) || reply.some((item) => edited.has(item));
    const losesSigned = !keepsSignatures || reply.some((item) => stale.has(item));
    if (losesAll || losesSigned) draft.removeReasoning(reply, { onlySigned: !losesAll });
  }
}

function editPart(draft: BodyDraft, layout: StoredLayout, { part, items }: StoredPart, edits: Edit[]): void {
  const texts = editItems(items, edits);
  keepResult(draft, items, texts, edits);

  // A tool stays when only the lines of its description go.
  const keepsBlank = part.kind === 'tool' && edits.every(({ lines, text }) => lines || text !== undefined);
  for (const [item, text] of texts) {
    if (isBlank(text) && !keepsBlank) draft.remove(item);
    else draft.setText(item, text);
    if (item.role === 'call') removeResults(draft, layout, item);
  }
}

/** A call must keep a result, so a stand-in takes the place of one that has nothing left. */
function keepResult(draft: BodyDraft, items: TaggedItem[], texts: NewTexts, edits: Edit[]): void {
  const [first] = items;
  if (first?.role !== 'result') return;

  if (items.every((item) => isBlank(texts.get(item) ?? item.text))) texts.set(first, STAND_IN);
  if (edits.some(({ lines }) => lines === undefined)) draft.clearError(first);
}

const isBlank = (text: string) => text.trim() === '';

/** Shares the edits of a part out among its items. What replaces some lines goes into the item of the first of them. */
function editItems(items: TaggedItem[], edits: Edit[]): NewTexts {
  const whole = edits.find(({ lines }) => lines === undefined);
  if (whole) return new Map(items.map((item, index) => [item, index === 0 ? (whole.text ?? '') : '']));

  const texts: NewTexts = new Map();
  let linesBefore = 0;
  for (const item of items) {
    const text = itemText(item);
    const count = text.split('\n').length;
    const own = edits.flatMap((edit) => editWithin(edit, linesBefore, count));
    if (own.length > 0) texts.set(item, editText(text, own));
    linesBefore += count;
  }
  return texts;
}

/** An edit as it applies to `count` lines that have `linesBefore` lines before them, if it touches those. */
function editWithin({ part, lines = [1, 1], text }: Edit, linesBefore: number, count: number): Edit[] {
  const first = lines[0] - linesBefore;
  const last = lines[1] - linesBefore;
  if (last < 1 || first > count) return [];
  return [first < 1 ? { part, lines: [1, last] } : { part, lines: [first, last], text }];
}

function removeResults(draft: BodyDraft, { items }: StoredLayout, call: TaggedItem): void {
  const answersCall = ({ role, reply, callId }: TaggedItem) =>
    role === 'result' && reply === call.reply && callId === call.callId;
  for (const result of items.filter(answersCall)) draft.removeResult(result);
}

/** Groups the items of each reply. */
function listReplies(items: TaggedItem[]): TaggedItem[][] {
  const replies = new Map<number, TaggedItem[]>();
  for (const item of items.filter(isOfReply)) replies.set(item.seq, [...(replies.get(item.seq) ?? []), item]);
  return [...replies.values()];
}
