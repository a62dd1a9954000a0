import { type Block, callsOf, imagesOf, type Part, textOf, textParts } from '../events/content.js';
import type { Edit, EventOf } from '../events/vocabulary.js';
import type { Codec, HeaderEvent, Plan } from './codec.js';
import { coversLine, editsByPart, editText, REASONING, removesWhole, STAND_IN } from './edit-text.js';
import type { Entry, InputEntry, ReplyEntry } from './entry.js';
import { isBlank } from './frozen/history-rules.js';
import { headerPartIds, replyTextLines } from './request-parts.js';

// Logged probes are rebuilt through this file and `edit-text.ts`, so what they make of an edit must never change.

type EditsByPart = ReadonlyMap<string, Edit[]>;
type Result = EventOf<'tool/result'>;

/** Gives the plan of a probe: that of the original request, with some parts removed or replaced. */
export function editPlan(plan: Plan, edits: readonly Edit[]): Plan {
  const byPart = editsByPart(edits);
  return { ...plan, header: editHeader(plan.header, byPart), entries: editHistory(plan, byPart) };
}

function editHistory({ codec, header, entries }: Plan, byPart: EditsByPart): Entry[] {
  const edited = entries.map((entry) => editEntry(entry, byPart, codec));
  const firstEdited = edited.findIndex((entry, index) => entry !== entries[index]);
  if (firstEdited < 0) return entries;

  const remaining = rebaseAfter(firstEdited, edited).filter((entry) => !isBlank(entry));
  return withStandIns(remaining, header.seq);
}

function editHeader(header: HeaderEvent, byPart: EditsByPart): HeaderEvent {
  const sectionEdits = headerPartIds('system', header.data.system).map((id) => byPart.get(id));
  const toolEdits = headerPartIds('tool', header.data.tools).map((id) => byPart.get(id));
  if (![...sectionEdits, ...toolEdits].some(Boolean)) return header;

  const system = header.data.system.flatMap((section, index) => {
    const edits = sectionEdits[index] ?? [];
    return removesWhole(edits) ? [] : [{ ...section, text: editText(section.text, edits) }];
  });
  const tools = header.data.tools.flatMap((tool, index) => {
    const edits = toolEdits[index] ?? [];
    return removesWhole(edits) ? [] : [{ ...tool, description: editText(tool.description, edits) }];
  });
  return { ...header, data: { ...header.data, system, tools } };
}

/** Gives the same entry back if no edit touches it. A removed entry is left blank. */
function editEntry(entry: Entry, byPart: EditsByPart, codec: Codec): Entry {
  const edits = byPart.get(String(entry.tag.seq));
  if (entry.role === 'user') return edits ? { ...entry, content: editContent(entry.content, edits) } : entry;

  const reply = editResults(entry, byPart);
  // An edited reply no longer follows from the reasoning behind it.
  if (edits) return withoutReasoning(editReply(reply, edits), codec);
  return byPart.has(REASONING) ? withoutReasoning(reply, codec) : reply;
}

/** Images stay unless the whole part is removed or replaced. */
function editContent(content: Part[], edits: Edit[]): Part[] {
  const text = editText(textOf(content), edits);
  const images = edits.every(({ lines }) => lines) ? imagesOf(content) : [];
  return text.trim() === '' ? images : [...textParts(text), ...images];
}

function editResults(reply: ReplyEntry, byPart: EditsByPart): ReplyEntry {
  const results = reply.results.map((result) => {
    const edits = result && byPart.get(String(result.seq));
    return result && edits ? editResult(result, edits) : result;
  });
  return results.every((result, index) => result === reply.results[index]) ? reply : { ...reply, results };
}

/** A call must keep a result. The stand-in does not even tell whether the call failed. */
function editResult(result: Result, edits: Edit[]): Result {
  const edited = editContent(result.data.content, edits);
  const content = edited.length > 0 ? edited : textParts(STAND_IN);
  const outcome = edits.every(({ lines }) => lines) ? result.data.outcome : 'ok';
  return { ...result, data: { ...result.data, content, outcome } };
}

/** A call whose line is edited goes, and takes its result along. */
function editReply(reply: ReplyEntry, edits: Edit[]): ReplyEntry {
  if (removesWhole(edits)) return { ...reply, content: [], results: [] };

  const textLines = replyTextLines(reply);
  const calls = callsOf(reply.content);
  const isKept = (_: unknown, index: number) => !coversLine(edits, textLines.length + index + 1);

  // The empty lines hold the places of the calls, so that a text can replace one.
  const text = editText([...textLines, ...calls.map(() => '')].join('\n'), edits).trimEnd();
  const textBlocks: Block[] = text === '' ? [] : [{ type: 'text', text }];
  const reasoning = reply.content.filter(({ type }) => type === 'reasoning');
  const content = [...reasoning, ...textBlocks, ...calls.filter(isKept)];
  return { ...reply, content, results: reply.results.filter(isKept) };
}

/** Signatures and item ids go too, because they stand for reasoning or are valid only beside it. */
function withoutReasoning(reply: ReplyEntry, codec: Codec): ReplyEntry {
  const hasReasoning = reply.content.some(({ type, opaque }) => type === 'reasoning' || opaque);
  if (!hasReasoning) return reply;

  // Chat's servers may refuse calls that come back without their reasoning. Only what Claude has signed can go.
  if (codec.id === 'chat' && reply.results.length > 0) return { ...reply, isRebased: true };

  const spoken = reply.content.filter(({ type }) => type !== 'reasoning');
  return { ...reply, content: spoken.map((block) => ({ ...block, opaque: undefined })) };
}

/** Claude's signature on a reply's reasoning holds only while all that came before the reply is unchanged. */
function rebaseAfter(index: number, entries: Entry[]): Entry[] {
  return entries.map((entry, at) => (at > index && entry.role === 'assistant' ? { ...entry, isRebased: true } : entry));
}

/** Servers want something from the user's side before each reply and at the end. A stand-in fills each such gap. */
function withStandIns(entries: Entry[], seq: number): Entry[] {
  const standIn: InputEntry = { role: 'user', seq, tag: { seq, source: 'core' }, content: textParts(STAND_IN) };
  const fillerAfter = (entry: Entry | undefined) => (entry && endsOnUserSide(entry) ? [] : [standIn]);

  const filled = entries.flatMap((entry, index) =>
    entry.role === 'assistant' ? [...fillerAfter(entries[index - 1]), entry] : [entry],
  );
  return [...filled, ...fillerAfter(entries.at(-1))];
}

const endsOnUserSide = (entry: Entry) => entry.role === 'user' || entry.results.length > 0;
