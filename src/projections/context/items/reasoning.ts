import type { Plan } from '../../../codecs/codec.js';
import type { ReplyEntry } from '../../../codecs/entry.js';
import { entryUnits } from '../../../codecs/units.js';
import { weighContent } from '../../../codecs/weights.js';
import type { Block } from '../../../events/content.js';

const isReasoning = ({ type }: Block) => type === 'reasoning';

/** Weighs a reply's reasoning. The weight is 0 if the reply has none. */
export function weighReasoning({ codec }: Plan, { content, outputTokens }: ReplyEntry): number {
  const reasoning = content.filter(isReasoning);
  const textWeight = weighContent(reasoning);

  // Signed reasoning shows little of what it stands for, and the log keeps no signature of another program's.
  const mayBeHidden = reasoning.some(({ opaque }) => opaque || codec.isSketch);
  if (!mayBeHidden) return textWeight;
  return Math.max(textWeight, outputTokens - weighContent(content.filter((block) => !isReasoning(block))));
}

/** Whether a request holds a reply's reasoning. The codec decides that, so only its output can tell. */
export function sendsReasoning(plan: Plan, reply: ReplyEntry): boolean {
  const encodedLength = (content: Block[]) => {
    const entry = { ...reply, content, results: reply.results.map(() => undefined) };
    const units = entryUnits({ ...plan, entries: [entry] }, entry, 0);
    return units.reduce((length, { text }) => length + text.length, 0);
  };
  return encodedLength(reply.content) > encodedLength(reply.content.filter((block) => !isReasoning(block)));
}
