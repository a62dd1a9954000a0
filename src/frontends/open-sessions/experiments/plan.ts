import * as z from 'zod';
import { VerbatimError } from '../../../events/errors.js';
import type { Edit } from '../../../events/vocabulary.js';
import type { WhatIfOptions } from '../../../experiments/whatif.js';
import { selectorOf } from '../../views/reports/experiments.js';

const optionalText = z.string().optional();
const edit = z.object({ part: z.string(), lines: z.tuple([z.int(), z.int()]).optional(), text: optionalText });

/** What an experiment asks. It has the fields that the experiment's log has. */
export const question = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('whatif'), edits: z.array(edit), samples: z.number() }),
  z.object({
    kind: z.literal('bisect'),
    match: optionalText,
    ignoreCase: z.boolean().optional(),
    judge: optionalText,
    judgeModel: optionalText,
  }),
]);
export type Question = z.infer<typeof question>;

/** What the user may set anew each time that an experiment goes on. */
export const terms = z.object({
  baseUrl: optionalText,
  maxCost: z.number().optional(),
  maxRequests: z.number().optional(),
});
export type Terms = z.infer<typeof terms>;

export const plan = terms.extend({ question, model: optionalText });
/** An experiment as the user has set it up. */
export type Plan = z.infer<typeof plan>;

/** Turns edits into the options that `whatif` turns back into the same edits. */
export function editOptions(edits: readonly Edit[]): Pick<WhatIfOptions, 'without' | 'replace'> {
  const without = edits.filter(({ text }) => text === undefined).map(selectorOf);
  const replacements = edits.flatMap((change) => {
    if (change.text === undefined) return [];
    // `whatif` drops one line break from a text that replaces lines.
    return [[selectorOf(change), change.lines ? `${change.text}\n` : change.text]];
  });

  const replace = Object.fromEntries(replacements);
  if (Object.keys(replace).length < replacements.length) throw new VerbatimError('usage', 'A part is replaced twice.');
  return { without, replace };
}
