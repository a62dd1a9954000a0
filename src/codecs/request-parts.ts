import { type Call, callsOf, textOf } from '../events/content.js';
import { callTitle } from '../events/texts.js';
import type { Header } from '../events/vocabulary.js';
import type { Plan } from './codec.js';
import type { Entry, InputEntry, ReplyEntry, Tag } from './entry.js';
import { weighContent, weighText } from './weights.js';

// Logged probes name parts by their ids and lines, so neither the ids nor the texts may ever change.

/** A part of a request that a probe can remove or replace. */
export interface RequestPart extends Tag {
  /** What an edit calls the part: an event's `seq`, `system:<section>` or `tool:<name>`. */
  id: string;
  kind: 'section' | 'tool' | 'message' | 'reply' | 'result';
  /** What the part is, for people, such as `tool bash` or `result of read NOTES.md`. */
  label: string;
  /** The text whose lines an edit counts. A tool's is its description, and a reply's ends with a line for each call. */
  text: string;
  /** An estimate. */
  tokens: number;
  /** For a result, the id of the reply that made the call. Removing that reply removes the result too. */
  reply?: string;
  /** In a tapped request, what the program has put into this part, such as an instruction file, with its lines. */
  passages?: { label: string; lines: [number, number]; file?: string; server?: string }[];
}

/** The parts of a request, in the order in which the model reads them. */
export function listParts({ header, entries }: Pick<Plan, 'header' | 'entries'>): RequestPart[] {
  return [...headerParts(header.seq, header.data), ...entries.flatMap(entryParts)];
}

/** The ids of a header's sections, or of its tools. A name that comes again gets a number, as in `system:rules#2`. */
export function headerPartIds(prefix: 'system' | 'tool', items: readonly { name: string }[]): string[] {
  const counts = new Map<string, number>();
  return items.map(({ name }) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? `${prefix}:${name}` : `${prefix}:${name}#${count}`;
  });
}

/** The lines of a reply's text. Each of its calls is one more line after these. */
export function replyTextLines({ content }: Pick<ReplyEntry, 'content'>): string[] {
  const text = textOf(content);
  return text === '' ? [] : text.split('\n');
}

function headerParts(seq: number, { system, tools }: Header): RequestPart[] {
  const sectionIds = headerPartIds('system', system);
  const sectionParts = system.map(({ name, source, text }, index): RequestPart => {
    const id = sectionIds[index] ?? name;
    return { id, seq, source, kind: 'section', label: `system ${name}`, text, tokens: weighText(text) };
  });

  const toolIds = headerPartIds('tool', tools);
  const toolParts = tools.map(({ name, source, description, parameters }, index): RequestPart => {
    const id = toolIds[index] ?? name;
    const tokens = weighText(description + JSON.stringify(parameters));
    return { id, seq, source, kind: 'tool', label: `tool ${name}`, text: description, tokens };
  });
  return [...toolParts, ...sectionParts];
}

function entryParts(entry: Entry): RequestPart[] {
  const common = { id: String(entry.tag.seq), ...entry.tag, tokens: weighContent(entry.content) };
  if (entry.role === 'user') {
    return [{ ...common, kind: 'message', label: inputLabel(entry), text: textOf(entry.content) }];
  }

  const text = [...replyTextLines(entry), ...callsOf(entry.content).map(callLine)].join('\n');
  return [{ ...common, kind: 'reply', label: 'assistant', text }, ...resultParts(entry)];
}

function inputLabel({ isSummary, key }: InputEntry): string {
  if (isSummary) return 'summary';
  return key === undefined ? 'user' : 'context';
}

const callLine = (call: Call) => `→ ${call.name} ${call.arguments}`.replaceAll('\n', ' ');

function resultParts(reply: ReplyEntry): RequestPart[] {
  return callsOf(reply.content).flatMap((call, index): RequestPart[] => {
    const result = reply.results[index];
    if (!result) return [];

    const { seq, source, data } = result;
    return [
      {
        id: String(seq),
        seq,
        source,
        kind: 'result',
        label: `result of ${callTitle(call).split('\n', 1)[0]}`,
        text: textOf(data.content),
        tokens: weighContent(data.content),
        reply: String(reply.tag.seq),
      },
    ];
  });
}
