import * as z from 'zod';
import { source } from '../../../events/vocabulary.js';
import type { Findings } from '../../../projections/questions/bisection.js';
import type { ExperimentRecord } from '../../../projections/questions/experiment.js';

const counts = z.object({ hits: z.int(), samples: z.int() });
const stretches = z.array(z.tuple([z.int(), z.int()]));

const link = z.object({
  kind: z.enum(['call', 'request', 'prompt', 'file', 'section', 'tool', 'summary', 'agent', 'origin']),
  seq: z.int(),
  text: z.string(),
});

const match = z.object({
  session: z.string(),
  seq: z.int(),
  type: z.string(),
  source,
  kind: z.enum([
    'section',
    'tool',
    'message',
    'reasoning',
    'call',
    'external',
    'record',
    'cut',
    'original',
    'response',
  ]),
  excerpt: z.object({ before: z.string(), match: z.string(), after: z.string() }),
  firstRequest: z.int().nullable(),
  lastRequest: z.int().nullable(),
  shownIn: stretches,
  removedBy: z.int().nullable(),
  chain: z.array(link),
});

const cause = counts.extend({
  group: z.int(),
  part: z.string(),
  seq: z.int(),
  source,
  label: z.string(),
  lines: stretches.nullable(),
  excerpt: z.string(),
  isGiven: z.boolean(),
  // A cause is still worth showing with a chain that this release cannot read.
  why: match.nullable().catch(null),
});

const findings = z.object({
  ending: z.enum(['complete', 'rare', 'unconditional', 'unclear', 'stopped']),
  isInOriginal: z.boolean().nullable(),
  baseline: counts,
  causes: z.array(cause),
});

/** What a finished search has logged. An imported log may hold any result, and one of another shape gives nothing. */
export function loggedFindings({ kind, result }: ExperimentRecord): Findings | undefined {
  return kind === 'bisect' ? findings.safeParse(result).data : undefined;
}
