import { callsOf } from '../../events/content.js';
import { parseObject } from '../../events/json.js';
import type { Plan } from '../codec.js';
import type { Tag } from '../entry.js';
import { weighContent, weighText } from '../weights.js';
import { listBodyItems } from './body-items.js';
import { type TaggedItem, tagItems } from './item-events.js';
import { fileOfCall } from './named-file.js';
import { type Subject, splitIntoPassages, type TextKind } from './passages.js';

/** A part of a body that the tap has stored. Its tag is that of the event that holds it. */
export interface BodyPart extends Tag, Omit<Subject, 'kind'> {
  kind: Subject['kind'] | 'tool' | 'assistant' | 'reasoning' | 'call';
  /** What the part is, such as `system Harness`, `tool Bash`, `instructions /app/CLAUDE.md` or `result of Read`. */
  label: string;
  /** The tool of a schema, a call or a result. A tool of an MCP server is named `mcp__<server>__<tool>`. */
  tool?: string;
  /** A tool's text is the JSON of its definition, and a call's is its arguments. */
  text: string;
  /** An estimate. A deferred tool has none, since it reaches the model only as the result of a search. */
  tokens: number;
  /** The item of the body that holds the part, and where in that item's text the part begins. */
  item: TaggedItem;
  offset: number;
}

/** The body does not give an image's size. This is about what a screenshot takes. */
const IMAGE_WEIGHT = 1200;
const MCP_TOOL = /^mcp__(.+?)__/;

/**
 * Splits a stored body of any protocol into parts: tools first, then the system prompt, then the history. `plan` is
 * that of the body's request. Where the server keeps the history, the body and its parts hold only the end of it.
 */
export function splitStoredBody(body: string, plan: Pick<Plan, 'header' | 'entries'>): BodyPart[] {
  const items = tagItems(listBodyItems(parseObject(body) ?? {}), plan);
  const calls = new Map<string | undefined, Partial<BodyPart>>();

  return items.flatMap((item) => {
    switch (item.role) {
      case 'tool':
        return toPart(item, { kind: 'tool', ...toolFields(item), tokens: item.isDeferred ? 0 : undefined });
      case 'reasoning':
        return toPart(item, { kind: 'reasoning', tokens: weighReasoning(item) });
      case 'assistant':
        return toPart(item, { kind: 'assistant' });
      case 'call':
        calls.set(item.callId, { ...toolFields(item), file: fileOfCall(item.text) });
        return toPart(item, { ...calls.get(item.callId), kind: 'call' });
      case 'result':
        return textParts(item, 'result', calls.get(item.callId) ?? loggedCall(item));
      default:
        return textParts(item, textKind(item, item.seq === plan.header.seq));
    }
  });
}

function textParts(item: TaggedItem, kind: TextKind, call: Partial<BodyPart> = {}): BodyPart[] {
  let offset = 0;
  return splitIntoPassages(item.text, kind).map((passage) => {
    const tokens = item.isImage ? IMAGE_WEIGHT : undefined;
    const part = toPart(item, { ...(passage.kind === 'result' && call), ...passage, offset, tokens });
    offset += passage.text.length;
    return part;
  });
}

function textKind({ role, source }: TaggedItem, isInHeader: boolean): TextKind {
  if (role === 'system') return isInHeader ? 'system' : 'reminder';
  return source === 'user' || isInHeader ? 'user' : 'reminder';
}

function toPart(item: TaggedItem, fields: Partial<BodyPart> & Pick<BodyPart, 'kind'>): BodyPart {
  const { text = item.text, offset = 0, tokens = weighText(text) } = fields;
  return { ...fields, seq: item.seq, source: item.source, label: labelOf(fields), text, tokens, item, offset };
}

function labelOf({ kind, name, tool, file, server }: Partial<BodyPart>): string {
  if (kind === 'call' || kind === 'result') return `${kind} of ${tool ?? 'a tool'}`;
  return [kind, tool ?? name ?? file ?? server].filter(Boolean).join(' ');
}

function toolFields({ name = '' }: Pick<TaggedItem, 'name'>): Partial<BodyPart> {
  return { tool: name, server: name.match(MCP_TOOL)?.[1] };
}

/** The call of a result may be in the part of the history that the server keeps. */
function loggedCall({ reply, callId }: TaggedItem): Partial<BodyPart> {
  const call = callsOf(reply?.content ?? []).find(({ id }) => id === callId);
  return call ? { ...toolFields(call), file: fileOfCall(call.arguments) } : {};
}

/** Signed reasoning shows little of what it stands for. The reply's other blocks leave this much of its output. */
function weighReasoning({ text, reply }: TaggedItem): number {
  const blocks = reply?.content ?? [];
  const others = blocks.filter(({ type }) => type !== 'reasoning');
  const share = ((reply?.outputTokens ?? 0) - weighContent(others)) / Math.max(1, blocks.length - others.length);
  return Math.max(weighText(text), Math.round(share));
}
