import type * as z from 'zod';
import { type Part, textOf } from '../content.js';
import { keysAndValues } from '../json.js';
import type { Source } from './values.js';

/** A text that an event holds, as `why` searches it and the web app shows it. */
export interface EventText {
  /** No request can show a `record`, or what an `external` agent did. */
  kind: 'section' | 'tool' | 'message' | 'reasoning' | 'call' | 'external' | 'record';
  /** The name of the section, the tool or the called tool. */
  name?: string;
  source: Source;
  text: string;
}

/** How the data of one event type is presented to people. */
export interface Presentation<Data> {
  /** The event's line in `verbatim log` and in the UIs. */
  describe(data: Data, session: string): string;
  /** The texts in which `why` and `sessions --search` look. */
  texts(data: Data, source: Source): EventText[];
}

/** An event type: the schema of its data, and how that data is presented. */
export interface EventDefinition<Schema extends z.ZodType = z.ZodType> extends Presentation<z.infer<Schema>> {
  data: Schema;
}

/** Shows the data as JSON, and searches all of it as a record. Every plugin's event is presented in this way. */
export const DEFAULT_PRESENTATION: Presentation<unknown> = {
  describe: (data) => JSON.stringify(data),
  texts: (data, source) => [{ kind: 'record', source, text: keysAndValues(data).join('\n') }],
};

/**
 * Declares an event type. Only the schema is required. The event's blobs are found from the schema, and the event may
 * come at any point of a session unless `invariants/order.ts` has a rule for it.
 *
 * @example
 * 'session/labelled': defineEvent({
 *   data: z.object({ label: z.string() }),
 *   describe: ({ label }) => label,
 * }),
 */
export function defineEvent<Schema extends z.ZodType>(
  definition: { data: Schema } & Partial<Presentation<z.infer<Schema>>>,
): EventDefinition<Schema> {
  return { ...DEFAULT_PRESENTATION, ...definition };
}

/** The `texts` of an event that searches pass over. */
export const noTexts = (): EventText[] => [];

/** The `texts` of an event whose `content` is a message to the model. */
export function messageTexts({ content }: { content: Part[] }, source: Source): EventText[] {
  return [{ kind: 'message', source, text: textOf(content) }];
}
