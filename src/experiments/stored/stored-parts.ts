import type { Plan } from '../../codecs/codec.js';
import { headerPartIds, listParts, type RequestPart } from '../../codecs/request-parts.js';
import { type BodyPart, splitStoredBody } from '../../codecs/stored/body-parts.js';
import type { TaggedItem } from '../../codecs/stored/item-events.js';

/** A part of a stored body, with the items of the body that make it up. Each item is some of the part's lines. */
export interface StoredPart {
  part: RequestPart;
  items: TaggedItem[];
}

/** What probes need to know of a stored body. */
export interface StoredLayout {
  parts: StoredPart[];
  /** All items, those too that are in no part. */
  items: TaggedItem[];
}

const PASSAGE_KINDS = ['instructions', 'skills', 'skill', 'mcp', 'system', 'reminder'];

/** The lines that an item adds to its part. A tool's are its description, and a call is one line. */
export function itemText({ role, name, description = '', text }: TaggedItem): string {
  if (role === 'call') return `→ ${name} ${text}`.replaceAll('\n', ' ');
  return role === 'tool' ? description : text;
}

/** Finds the parts of a request in its stored body. They have the ids that they would have in any other request. */
export function layOutStoredBody(body: string, plan: Plan): StoredLayout {
  const piecesByItem = new Map<TaggedItem, BodyPart[]>();
  for (const piece of splitStoredBody(body, plan)) append(piecesByItem, piece.item, piece);
  const items = [...piecesByItem.keys()];

  const ids = partIds(items, plan);
  const itemsById = new Map<string, TaggedItem[]>();
  for (const [item, id] of ids) append(itemsById, id, item);

  const logged = new Map(listParts(plan).map((part) => [part.id, part]));
  const parts = [...itemsById].map(([id, ofPart]): StoredPart => {
    // A reply's calls are its last lines.
    const ordered = [...ofPart].sort((a, b) => Number(a.role === 'call') - Number(b.role === 'call'));
    const pieces = ordered.flatMap((item) => piecesByItem.get(item) ?? []);
    const outline = logged.get(id) ?? toolOutline(id, plan);
    return { part: describePart(outline, ordered, pieces), items: ordered };
  });
  return { parts, items };
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Reasoning is in no part. Nor is what the log leaves out of the header, such as Claude Code's note on billing. */
function partIds(items: TaggedItem[], { header }: Plan): Map<TaggedItem, string> {
  const tools = items.filter(({ role }) => role === 'tool');
  const toolNames = tools.map(({ name = '' }) => ({ name }));
  const toolIds = headerPartIds('tool', toolNames);
  const ids = new Map(tools.map((tool, index) => [tool, toolIds[index] ?? '']));

  const sectionIds = headerPartIds('system', header.data.system);
  let section = 0;
  for (const item of items) {
    if (item.role === 'tool' || item.role === 'reasoning') continue;
    if (item.seq !== header.seq) ids.set(item, String(item.seq));
    else if (item.text.toWellFormed() === header.data.system[section]?.text) ids.set(item, sectionIds[section++] ?? '');
  }
  return ids;
}

/** The logged header lacks deferred tools, and an older one also those that Codex sends in its input. */
function toolOutline(id: string, { header }: Plan): RequestPart {
  return { id, seq: header.seq, source: 'plugin:tap', kind: 'tool', label: id.replace(':', ' '), text: '', tokens: 0 };
}

function describePart(outline: RequestPart, items: TaggedItem[], pieces: BodyPart[]): RequestPart {
  const text = items.map(itemText).join('\n');
  const tokens = pieces.reduce((sum, piece) => sum + piece.tokens, 0);
  if (outline.kind === 'tool' || outline.kind === 'reply') return { ...outline, text, tokens };

  const passages = findPassages(pieces);
  const isOnePassage = outline.kind === 'message' && pieces.length === 1;
  const isProgramsOwn = outline.kind === 'message' && outline.source !== 'user';
  const label = (isOnePassage && passages[0]?.label) || (isProgramsOwn ? 'context' : outline.label);
  return { ...outline, label, text, tokens, passages };
}

/** Gives the lines of what the program has put into a part, such as an instruction file. */
function findPassages(pieces: BodyPart[]): NonNullable<RequestPart['passages']> {
  let line = 1;
  return pieces.flatMap(({ kind, label, file, server, text, offset, item }) => {
    // A piece ends with a line end, unless it ends its item.
    const endsItem = offset + text.length === item.text.length;
    const first = line;
    line += text.split('\n').length - (endsItem ? 0 : 1);

    const isNamed = PASSAGE_KINDS.includes(kind) && label !== 'system' && label !== 'reminder';
    return isNamed ? [{ label, file, server, lines: [first, line - 1] }] : [];
  });
}
